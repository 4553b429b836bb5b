use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{FunctionKind, ItemKind};
use crate::diagnostic::Finding;
use crate::isa::tables::tables;
use crate::lint::rules::prelude::*;
use crate::sema::{Declaration, Declared, split_number};
use crate::source::Span;
use crate::wording::{closest, counted};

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

/// These bound the search for what was meant, which would otherwise be quadratic.
const MOST_EXPLAINED: usize = 32;
const MOST_LOCALS: usize = 2048;
const MOST_GLOBALS: usize = 256;

/// The uses of one undeclared name, or of the registers that one range would declare.
struct Missing {
    first: Span,
    highest: u64,
    uses: usize,
}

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
    report_all(context, report, &names, &[], MOST_EXPLAINED);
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
            None => names.push(name),
        }
    }
    report_all(
        context,
        report,
        &names,
        &context.names.declared,
        context.most_explained.min(MOST_EXPLAINED),
    );
}

fn is_in_unknown_instruction(context: &FunctionContext, name: Span) -> bool {
    let statements = &context.body.statements;
    let index = statements.partition_point(|it| it.span.end <= name.start);
    let instruction = (index < statements.len()).then(|| context.body.instruction(index)).flatten();
    instruction.is_some_and(|it| it.mnemonic().has_unknown_name())
}

fn report_all(
    context: &ModuleContext,
    report: &mut Report,
    names: &[Span],
    locals: &[Declared],
    most_explained: usize,
) {
    if names.is_empty() {
        return;
    }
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
            groups.push(Missing { first: name, highest: 0, uses: 0 });
            groups.len() - 1
        });
        let group = &mut groups[place];
        (group.highest, group.uses) = (group.highest.max(number), group.uses + 1);
    }
    for (index, missing) in groups.iter().enumerate() {
        let locals = if index < most_explained { Some(locals) } else { None };
        describe(context, report, missing, locals);
    }
}

/// Without `locals`, it does not look for a cause.
fn describe(
    context: &ModuleContext,
    report: &mut Report,
    missing: &Missing,
    locals: Option<&[Declared]>,
) {
    let (span, text) = (missing.first, context.text(missing.first));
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
    } else if let Some(locals) = locals {
        suggest(context, finding, locals, missing);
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
    let own = split_number(context.text(missing.first)).map_or(0, |(_, number)| number);
    let needed = missing.highest.max(own).saturating_add(1);
    finding
        .label(range.name, "declared here")
        .help(format!("`{stem}<{needed}>` would cover every use"))
        .likely_fix(count.span, needed.to_string());
}

fn suggest(context: &ModuleContext, finding: &mut Finding, locals: &[Declared], missing: &Missing) {
    let (span, text) = (missing.first, context.text(missing.first));
    let numbered = split_number(text);
    let visible = |it: &&Declared| it.scope.touches(span.start);
    let globals = context.globals.declared();
    let earlier = &globals[..globals.partition_point(|it| it.scope.start < span.start)];
    let declared = (locals.iter().filter(visible).take(MOST_LOCALS))
        .chain(earlier.iter().rev().take(MOST_GLOBALS));
    let mut candidates = Vec::new();
    for it in declared {
        let name = context.text(it.name).to_str_lossy();
        match it.count {
            Some(count)
                if split_number(name.as_bytes()).is_some() && text.starts_with(name.as_bytes()) =>
            {
                finding.label(it.name, format!("`{name}<{count}>` is declared here")).help(
                    "the name of a range cannot end in a digit, or its members cannot be used",
                );
                return;
            }
            Some(count) => {
                let number = numbered.map_or(0, |(_, number)| number);
                candidates.extend((number < count).then(|| format!("{name}{number}").into()));
            }
            None => candidates.push(name),
        }
    }
    let specials = tables().special_registers.iter().map(|it| it.name);
    let word = text.to_str_lossy();
    let own = candidates.iter().map(|it| &**it);
    let meant = closest(&word, own.clone().chain(specials)).or_else(|| only_longer(&word, own));
    // Many uses point to a missing declaration, rather than to a slip.
    match (meant, numbered) {
        (Some(meant), _) if missing.uses == 1 || numbered.is_none() => {
            finding.message += &format!("; did you mean `{meant}`?");
            finding.likely_fix(span, meant);
        }
        (_, Some((stem, _))) if text.starts_with(b"%") => {
            let (stem, count) = (stem.to_str_lossy(), missing.highest.saturating_add(1));
            let uses = counted(missing.uses, "use");
            finding.help(format!("`.reg .TYPE {stem}<{count}>;` would cover its {uses}"));
        }
        _ => {}
    }
}

/// The one candidate that `word` is the start or the end of, as with a mangled name.
fn only_longer<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const SHORTEST: usize = 4;
    let mut longer = candidates.filter(|it| it.starts_with(word) || it.ends_with(word));
    longer.next().filter(|_| word.len() >= SHORTEST && longer.next().is_none())
}
