use super::removal::Confidence;
use super::usage::{report_variables, unused_in};
use crate::isa::StateSpace;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "unused-register",
    group: Group::Style,
    summary: "A register that is declared and never named.",
    explanation: "\
It costs nothing, but it misleads the reader, and may mean that another register stands where this \
one was meant. A range such as `%r<8>` is reported only if none of its registers is used. \
`lint --fix` removes the declaration.",
    bad: ".entry k()\n{\n    .reg .b32 %spare;\n    ret;\n}\n",
    good: ".entry k()\n{\n    ret;\n}\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(is_unused) = unused_in(context) else { return };
    report_variables(context, report, &context.body.items, |variable| {
        (variable.specifiers.space == StateSpace::Reg && is_unused(variable.name))
            .then_some(Confidence::Certain)
    });
}
