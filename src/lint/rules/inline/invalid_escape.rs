use crate::inline_asm::Percent;
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "asm-invalid-escape",
    group: Group::Spec,
    summary: "A `%` in an `asm` template that nvcc rejects or passes on wrongly.",
    explanation: "\
In a statement with operands, `%%` stands for a `%`. A single one before a letter and a digit, as \
in `%r1`, is taken for an operand with a modifier, and one before a space is dropped. In a \
statement without operands, nvcc copies the text as it is, so there `%%` reaches `ptxas`.",
    bad: "asm(\"{ .reg .b32 %t1; not.b32 %t1, %1; neg.s32 %0, %t1; }\" : \"=r\"(y) : \"r\"(x));\n",
    good: "asm(\"{ .reg .b32 t1; not.b32 t1, %1; neg.s32 %0, t1; }\" : \"=r\"(y) : \"r\"(x));\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    for (percent, span) in context.fragment.percents() {
        let (fault, right) = match percent {
            Percent::Tolerated => continue,
            Percent::LikeModifier => ("is taken for an operand with a modifier", "%%"),
            Percent::Alone => ("is dropped by nvcc", "%%"),
            Percent::Doubled => ("is not unescaped by nvcc in a statement without operands", "%"),
        };
        let finding = report.error(span, format!("{} {fault}", context.cpp(span)));
        finding.help(format!("write `{right}` for a `%` in the PTX"));
        let wrong = if percent == Percent::Doubled { "%%" } else { "%" };
        if context.source[span.range()].starts_with(wrong.as_bytes()) {
            finding.likely_fix(Span::new(span.start, span.start + wrong.len() as u32), right);
        }
    }
}
