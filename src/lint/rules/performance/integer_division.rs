use crate::isa::Op;
use crate::isa::modifier::Type;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "integer-division",
    group: Group::Performance,
    summary: "An integer `div` or `rem` by a value that is not a constant.",
    explanation: "\
GPUs have no integer divider. Each of these becomes a sequence of some twenty instructions, and a \
much longer one for 64 bits. `ptxas` turns division by a constant into a multiplication or a \
shift, so that is not reported.",
    bad: "div.u32 %r1, %r2, %r3;\n",
    good: "shr.u32 %r1, %r2, %r3;\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let divisions = context.body.select(|mnemonic| match mnemonic.decoded.as_ref()?.op {
        Op::Div(div) if !matches!(div.ty, Type::F32 | Type::F64) => Some(()),
        Op::Rem(_) => Some(()),
        _ => None,
    });
    for (instruction, ()) in divisions {
        let Some(divisor) = instruction.operands().nth(2).filter(|it| it.constant().is_none())
        else {
            continue;
        };
        let span = instruction.mnemonic_span(context.module.source);
        report
            .warning(span, format!("{} takes dozens of machine instructions", context.code(span)))
            .label(divisor.span(), "the divisor is not a constant")
            .help("shift or mask for a power of two, or multiply by a reciprocal worked out beforehand");
    }
}
