use rustc_hash::FxHashMap;

use super::removal::Confidence;
use super::usage::{report_variables, unused_in};
use crate::ast::{ItemKind, Variable};
use crate::isa::{StateSpace, Version};
use crate::lexer::{Lexer, words};
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "unused-variable",
    group: Group::Style,
    summary: "A variable in memory that is declared and never named.",
    explanation: "\
Variables with a linkage, such as `.visible` or `.extern`, and those that debug information names \
are left alone. `lint --fix` removes only the `.param` variables of calls, unless `.target` has \
`debug`. The others stay: the host can look up `.global` and `.const` variables by name, and \
`.shared` and `.local` ones set the layout of their memory.",
    bad: ".entry k()\n{\n    .shared .b32 spare[32];\n    ret;\n}\n",
    good: ".entry k()\n{\n    ret;\n}\n",
    checks: &[Check::Module(of_module), Check::Function(of_function)],
};

fn is_private(variable: &Variable) -> bool {
    variable.specifiers.linkage.is_none()
}

fn confidence(context: &ModuleContext, variable: &Variable) -> Confidence {
    // The first kernels declare their parameters in their bodies.
    let has_parameter_lists = context.header.version.is_some_and(|it| it >= Version(1, 4));
    match variable.specifiers.space {
        StateSpace::Param if has_parameter_lists => Confidence::if_optimised(&context.header),
        _ => Confidence::Likely,
    }
}

fn of_function(context: &FunctionContext, report: &mut Report) {
    let Some(is_unused) = unused_in(context) else { return };
    report_variables(context, report, &context.body.items, |variable| {
        let in_memory = variable.specifiers.space != StateSpace::Reg;
        (in_memory && is_private(variable) && is_unused(variable.name))
            .then(|| confidence(context, variable))
    });
}

/// Functions are resolved one by one, so this counts how often each name is written instead.
fn of_module(context: &ModuleContext, report: &mut Report) {
    let module = context.module;
    let is_candidate = |variable: &Variable| is_private(variable) && variable.count.is_none();
    let mut mentions: FxHashMap<&[u8], u32> = FxHashMap::default();
    for item in &module.items {
        if let ItemKind::Variable(variable) = &item.kind
            && is_candidate(variable)
        {
            mentions.insert(context.text(variable.name), 0);
        }
    }
    if mentions.is_empty() || !module.syntax_errors.is_empty() {
        return;
    }
    let tokens = Lexer::new(module.source, Span::of(0..module.source.len())).code();
    for word in tokens.flat_map(|(_, span)| words(context.text(span))) {
        if let Some(count) = mentions.get_mut(word) {
            *count += 1;
        }
    }
    report_variables(context, report, &module.items, |variable| {
        (is_candidate(variable) && mentions.get(context.text(variable.name)) == Some(&1))
            .then(|| confidence(context, variable))
    });
}
