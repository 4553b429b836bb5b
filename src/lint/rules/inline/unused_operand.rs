use crate::inline_asm::{Constraint, Direction};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "asm-unused-operand",
    group: Group::Suspicious,
    summary: "An `asm` input that the template never names.",
    explanation: "\
Most often another number stands in the place of its own. A `+` operand is not reported, since \
listing one is the usual way to keep the uses of a value on one side of a wait or a fence.",
    bad: "asm(\"min.u32 %0, %1, %1;\" : \"=r\"(least) : \"r\"(a), \"r\"(b));\n",
    good: "asm(\"min.u32 %0, %1, %2;\" : \"=r\"(least) : \"r\"(a), \"r\"(b));\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    if !context.is_sound() {
        return;
    }
    let operands = &context.statement.operands;
    let mut is_named = vec![false; operands.len()];
    let named = context.template.references.iter().filter_map(|it| it.operand);
    named.for_each(|index| is_named[index] = true);
    for (index, operand) in operands.iter().enumerate() {
        let is_tied = matches!(operand.constraint, Constraint::Tied(_));
        if !is_named[index] && operand.direction == Direction::In && !is_tied {
            report
                .warning(
                    operand.span,
                    format!("the template never uses this operand{}", context.numbered(index)),
                )
                .help("check the numbers in the template, or remove the operand");
        }
    }
}
