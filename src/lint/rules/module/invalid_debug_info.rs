use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::ItemKind;
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "invalid-debug-info",
    group: Group::Spec,
    summary: "A `.file`, `.loc` or debug section that is at odds with the others.",
    explanation: "\
Each `.file` has an index of its own, and each label in the sections a name of its own. The place \
after `inlined_at` must be that of an earlier `.loc`. The `.target` option `debug` needs debug \
sections. A `.loc` whose file is not declared gets a note.",
    bad: ".file 1 \"a.cu\"\n.file 1 \"b.cu\"\n",
    good: ".file 1 \"a.cu\"\n.file 2 \"b.cu\"\n",
    checks: &[Check::Module(directives), Check::Module(locations)],
};

fn directives(context: &ModuleContext, report: &mut Report) {
    let (mut files, mut labels) = (FxHashMap::default(), FxHashMap::default());
    let (mut debug_option, mut has_section) = (None, false);
    for item in &context.module.items {
        match &item.kind {
            ItemKind::File { index, .. } => {
                if let Some(earlier) = files.insert(index.value, item.span) {
                    report
                        .error(index.span, format!("the file index {} is used twice", index.value))
                        .label(earlier, "first used here");
                }
            }
            ItemKind::Section(section) => {
                has_section = true;
                labels.reserve(section.labels.len());
                for &label in &section.labels {
                    if let Some(earlier) = labels.insert(context.text(label), label) {
                        report
                            .error(
                                label,
                                format!("the label {} is defined twice", context.code(label)),
                            )
                            .label(earlier, "first defined here");
                    }
                }
            }
            ItemKind::Dwarf => has_section = true,
            ItemKind::Target(words) => {
                debug_option =
                    debug_option.or(words.iter().find(|&&it| context.text(it) == b"debug"))
            }
            _ => {}
        }
    }
    if let Some(&option) =
        debug_option.filter(|_| !has_section && context.module.syntax_errors.is_empty())
    {
        report
            .error(option, "the option `debug` needs debug sections, and the module has none")
            .help("remove the option, or keep the `.section` blocks that the compiler wrote");
    }
}

fn locations(context: &ModuleContext, report: &mut Report) {
    let module = context.module;
    if context.header.version_span.is_none() || !module.syntax_errors.is_empty() {
        return;
    }
    let mut files: FxHashSet<u64> = (module.items.iter())
        .filter_map(|item| match item.kind {
            ItemKind::File { index, .. } => Some(index.value),
            _ => None,
        })
        .collect();
    let locations =
        || module.functions().flat_map(|it| &it.body).flat_map(|body| body.locations.iter());
    // Few places are inlined at, so it is those that are kept, until each turns up.
    let mut unseen: FxHashSet<_> = locations().filter_map(|it| Some(it.inlined?.1)).collect();
    let mut last_file = None;
    for location in locations() {
        let file = location.position[0];
        if last_file.replace(file) != Some(file) && files.insert(file.into()) {
            report
                .note(location.span, format!("no `.file` has the index {file}"))
                .help(format!("add `.file {file} \"path\"` outside the functions"));
        }
        if unseen.is_empty() {
            continue;
        }
        if let Some((_, place @ [file, line, column])) = location.inlined
            && unseen.remove(&place)
        {
            report
                .error(
                    location.span,
                    format!(
                        "`inlined_at {file} {line} {column}` is not the place of an earlier `.loc`"
                    ),
                )
                .help(format!("put `.loc {file} {line} {column}` before it"))
                .likely_fix(Span::at(location.span.start), format!(".loc {file} {line} {column} "));
        }
        unseen.remove(&location.position);
    }
}
