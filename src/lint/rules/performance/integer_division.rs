use super::and_more;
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
shift, so that is not reported. A function is reported once, at its first such instruction.",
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
    let mut slow = divisions.filter_map(|(it, ())| {
        Some((it, it.operands().nth(2).filter(|divisor| divisor.constant().is_none())?))
    });
    let Some((first, divisor)) = slow.next() else { return };
    let (span, others) =
        (first.mnemonic_span(context.module.source), and_more(slow.count(), "division"));
    report
        .warning(
            span,
            format!("{} takes dozens of machine instructions{others}", context.code(span)),
        )
        .label(divisor.span(), "the divisor is not a constant")
        .help(
            "shift or mask for a power of two, or multiply by a reciprocal worked out beforehand",
        );
}
