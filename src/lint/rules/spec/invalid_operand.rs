use crate::lint::rules::prelude::*;
use crate::sema::operands::{Misfit, Mismatch, Problem};

pub const RULE: Rule = Rule {
    name: "invalid-operand",
    group: Group::Spec,
    summary: "An operand of the wrong kind, type, width or value, or the wrong number of operands.",
    explanation: "\
A register has to be as wide as the instruction's type, but `ld`, `st` and `cvt` also take a wider \
one. A `.b` register fits any type of its width.",
    bad: ".reg .b32 %r<3>;\nadd.s64 %r0, %r1, %r2;\n",
    good: ".reg .b32 %r<3>;\nadd.s32 %r0, %r1, %r2;\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for (instruction, mismatch) in &context.typing.mismatches {
        let mnemonic = &instruction.mnemonic().text;
        match mismatch {
            Mismatch::Count => report.error(
                instruction.span(),
                format!("`{mnemonic}` takes another number of operands"),
            ),
            Mismatch::Operand(_, Misfit { problem: Problem::Address(_), .. }) => continue,
            Mismatch::Operand(position, misfit) => {
                let span = misfit.operand.full_span();
                report.error(
                    span,
                    format!(
                        "{} cannot be operand {} of `{mnemonic}`",
                        context.code(span),
                        position + 1
                    ),
                )
            }
        };
    }
}
