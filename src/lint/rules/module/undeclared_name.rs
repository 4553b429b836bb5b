use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::undeclared_advice::{Missing, advise, dangling_comma, instruction_at};
use crate::ast::{FunctionKind, ItemKind};
use crate::diagnostic::Finding;
use crate::lint::rules::prelude::*;
use crate::sema::{Declaration, Declared, split_number};
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "undeclared-name",
    group: Group::Spec,
    summary: "A name that is not in scope.",
    explanation: "\
Everything but a label must be declared before it is used, and nothing can be named outside its \
`{ }` block. `%r<4>` declares `%r0` to `%r3`, and not `%r4`. A name is reported once in a function, \
and names that differ only in their number are reported together.",
    bad: ".reg .b32 %x<4>;\nmov.b32 %x4, 0;\n",
    good: ".reg .b32 %x<5>;\nmov.b32 %x4, 0;\n",
    checks: &[Check::Module(in_module), Check::Function(in_function)],
};

/// This bounds the search for what was meant, which would otherwise be quadratic.
const MOST_EXPLAINED: usize = 32;

fn in_module(context: &ModuleContext, report: &mut Report) {
    if context.module.damaged {
        return;
    }
    let mut names = Vec::new();
    for (within, item) in context.module.nested_items() {
        match &item.kind {
            ItemKind::Alias { alias, aliasee } => names.extend([*alias, *aliasee]),
            ItemKind::Variable(variable) if within.is_none() => {
                let addresses = variable.initializer.iter().flat_map(|it| &it.addresses);
                names.extend(addresses.map(|address| address.name));
            }
            _ => {}
        }
    }
    names.retain(|&name| context.globals.visible_at(context.module, name).is_none());
    report_all(context, report, &names, None, MOST_EXPLAINED);
}

fn in_function(context: &FunctionContext, report: &mut Report) {
    let is_loose = context.function.kind == FunctionKind::Fragment && !context.module.template;
    if context.body.damaged || context.module.damaged || is_loose {
        return;
    }
    // An unknown instruction may be a misspelt declaration, or no code at all.
    let in_unknown =
        context.names.undeclared.iter().filter(|&&it| is_in_unknown_instruction(context, it));
    let excused: FxHashSet<_> = in_unknown.map(|&it| context.text(it)).collect();
    let mut names = Vec::new();
    for &name in context.names.undeclared.iter().filter(|&&it| !excused.contains(context.text(it)))
    {
        match context.names.missing_in_range.get(&name.start) {
            Some(number) => {
                let stem = context.text(name).to_str_lossy();
                report.error(
                    name,
                    format!("this range includes `{stem}{number}`, but there is no such label"),
                );
            }
            None if let Some(comma) = dangling_comma(context, name) => {
                report
                    .error(comma, "this statement is unfinished: an operand has to follow the `,`")
                    .label(name, "so this is read as an operand, which is not declared");
            }
            None => names.push(name),
        }
    }
    report_all(context, report, &names, Some(context), context.most_explained.min(MOST_EXPLAINED));
}

fn is_in_unknown_instruction(context: &FunctionContext, name: Span) -> bool {
    instruction_at(context, name).is_some_and(|it| it.mnemonic().has_unknown_name())
}

fn report_all(
    context: &ModuleContext,
    report: &mut Report,
    names: &[Span],
    function: Option<&FunctionContext>,
    most_explained: usize,
) {
    if names.is_empty() {
        return;
    }
    let locals = function.map_or(&[][..], |it| &it.names.declared);
    let ranges: FxHashSet<_> =
        locals.iter().filter(|it| it.count.is_some()).map(|it| it.text).collect();
    let (mut groups, mut places) = (Vec::new(), FxHashMap::default());
    for &name in names {
        let text = context.text(name);
        let is_register =
            |(stem, _): &(&[u8], u64)| stem.starts_with(b"%") || ranges.contains(stem);
        let numbered = split_number(text).filter(is_register);
        let (key, number) = numbered.unwrap_or((text, 0));
        let place = *places.entry((key, numbered.is_some())).or_insert_with(|| {
            groups.push(Missing { uses: Vec::new(), highest: 0 });
            groups.len() - 1
        });
        let group = &mut groups[place];
        group.highest = group.highest.max(number);
        group.uses.push(name);
    }
    for (index, missing) in groups.iter().enumerate() {
        let locals = if index < most_explained { Some(locals) } else { None };
        describe(context, function, report, missing, locals);
    }
}

/// Without `locals`, it does not look for a cause.
fn describe(
    context: &ModuleContext,
    function: Option<&FunctionContext>,
    report: &mut Report,
    missing: &Missing,
    locals: Option<&[Declared]>,
) {
    let (span, text) = (missing.uses[0], context.text(missing.uses[0]));
    let stem = split_number(text).map(|(stem, _)| stem);
    let is_range_of = |it: &&Declared| it.count.is_some() && Some(it.text) == stem;
    let nearby = || locals.into_iter().flatten();
    // It may be a special register that ptxfmt does not know.
    if context.header.is_newer() && text.starts_with(b"%") && !nearby().any(|it| is_range_of(&it)) {
        return;
    }
    let name = context.code(span);
    let finding = report.error(span, format!("{name} is not declared"));
    let elsewhere = nearby()
        .filter(|it| it.declares(text))
        .min_by_key(|it| it.name.start.abs_diff(span.start))
        .or_else(|| Some(context.globals.find(text)?.0));
    if let Some(declared) = elsewhere {
        out_of_scope(finding, &name, declared);
    } else if let Some(range) =
        nearby().filter(is_range_of).rfind(|it| it.scope.touches(span.start))
    {
        past_range(context, finding, range, missing);
    } else if text.starts_with(b"_optix_") || text.starts_with(b"_rt_") {
        finding.help(
            "OptiX resolves `_optix_*` and `_rt_*` calls itself; allow them with \
             `// ptxfmt: allow-file(undeclared-name)`, or with `per-file-ignores` under `[lint]` \
             in ptxfmt.toml",
        );
    } else if locals.is_some() {
        advise(context, function, finding, missing);
    }
}

fn out_of_scope(finding: &mut Finding, name: &str, declared: &Declared) {
    let (noun, is_later) = (declared.declaration.noun(), declared.scope.end > finding.span.start);
    let (message, help) = match declared.declaration {
        Declaration::Label(_) => (
            format!("the label {name} is inside another block"),
            "a branch can leave a `{ }` block but not enter one; move the label out of it",
        ),
        Declaration::Function(_) if is_later => (
            format!("the {noun} {name} is used before it is declared"),
            "move it up, or declare it above with its header and a `;`",
        ),
        _ if is_later => {
            (format!("the {noun} {name} is used before it is declared"), "move the declaration up")
        }
        _ => (
            format!("the {noun} {name} is declared in a block that has ended"),
            "move the declaration out of its `{ }` block",
        ),
    };
    finding.message = message;
    finding.label(declared.name, "declared here").help(help);
}

fn past_range(context: &ModuleContext, finding: &mut Finding, range: &Declared, missing: &Missing) {
    let Some(count) = range.declaration.variable().and_then(|it| it.count) else { return };
    let stem = context.text(range.name).to_str_lossy();
    finding.message += &match count.value {
        0 => format!(": `{stem}<0>` declares nothing"),
        1 => format!(": `{stem}<1>` declares only `{stem}0`"),
        count => format!(": `{stem}<{count}>` declares `{stem}0` to `{stem}{}`", count - 1),
    };
    let own = split_number(context.text(missing.uses[0])).map_or(0, |(_, number)| number);
    let needed = missing.highest.max(own).saturating_add(1);
    finding
        .label(range.name, "declared here")
        .help(format!("`{stem}<{needed}>` would cover every use"))
        .likely_fix(count.span, needed.to_string());
}
