use crate::ast::FunctionKind;
use crate::lint::rules::prelude::*;
use crate::sema::{Declaration, Declared, Duplicate, HIDDEN_REGISTER, is_predefined};

pub const RULE: Rule = Rule {
    name: "duplicate-name",
    group: Group::Spec,
    summary: "A name that is defined twice in one scope.",
    explanation: "\
Registers, variables, labels and functions share one set of names, and a function's parameters are \
in the scope of its body. `%r<4>` defines `%r0` to `%r3`. An inner block may use a name again, so \
code that is pasted more than once, such as an `asm` statement with a label, needs `{` and `}` \
around it.",
    bad: "LOOP:\nadd.u32 %r1, %r1, 1;\nLOOP:\nret;\n",
    good: "LOOP:\nadd.u32 %r1, %r1, 1;\nDONE:\nret;\n",
    checks: &[Check::Module(in_module), Check::Function(in_function)],
};

fn in_module(context: &ModuleContext, report: &mut Report) {
    for duplicate in context.globals.redeclared.iter().filter(|it| !it.is_redeclaration()) {
        describe(context, report, duplicate);
    }
    for declared in context.globals.declared() {
        if declared.count.is_none() && is_predefined(declared.text) {
            predefined(context, report, declared);
        }
    }
}

fn predefined(context: &ModuleContext, report: &mut Report, declared: &Declared) {
    let (name, is_special) = (context.code(declared.name), declared.text.starts_with(b"%"));
    let owner = if is_special { "a special register" } else { "a register of `ptxas`'s own" };
    report.error(declared.name, format!("{name} is already the name of {owner}"));
}

fn in_function(context: &FunctionContext, report: &mut Report) {
    // A lost brace merges scopes, and loose statements may be meant for several functions.
    let is_loose = context.function.kind == FunctionKind::Fragment && !context.module.template;
    if !context.body.damaged && !is_loose {
        context.names.duplicates.iter().for_each(|it| describe(context, report, it));
    }
    // Until such a label is defined, its name means the register.
    let is_label = |it: &&Declared| matches!(it.declaration, Declaration::Label(_));
    if let Some(label) =
        context.names.declared.iter().filter(|it| it.text == HIDDEN_REGISTER).find(is_label)
    {
        let mut entities = context.names.entities.iter();
        if entities.any(|it| it.declared_at == Some(label.name) && it.first_use < label.name) {
            predefined(context, report, label);
        }
    }
}

fn describe(context: &ModuleContext, report: &mut Report, duplicate: &Duplicate) {
    let Duplicate { first, second } = duplicate;
    let written = |it: &Declared| match it.count {
        Some(count) => format!("`{}<{count}>`", String::from_utf8_lossy(context.text(it.name))),
        None => context.code(it.name),
    };
    let (old, new) = (written(first), written(second));
    let (old_noun, new_noun) = (first.declaration.noun(), second.declaration.noun());
    let message = match (first.count, second.count) {
        (Some(_), Some(_)) if old != new => format!("{new} declares the names of {old} again"),
        (Some(_), None) => format!("{new} is already declared, as one of {old}"),
        (None, Some(_)) => format!("{new} includes {old}, which is already declared"),
        _ if old_noun == new_noun => format!("the {new_noun} {new} is defined twice"),
        _ => format!("{new} is already the name of a {old_noun}"),
    };
    let finding = report.error(second.name, message).label(first.name, "first defined here");
    if matches!(
        [first.declaration, second.declaration],
        [Declaration::Label(_), Declaration::Label(_)]
    ) {
        finding.help("rename one, or put each with its branches in a `{ }` block of its own");
    }
}
