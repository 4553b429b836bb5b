use crate::inline_asm::Escape;
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "asm-unescaped-percent",
    group: Group::Suspicious,
    summary: "A register's `%` that is not doubled, in an `asm` statement with operands.",
    explanation: "\
nvcc lets `%laneid` pass, but clang takes the `%l` for an operand modifier and rejects the \
statement. Both accept `%%laneid`.",
    bad: "asm(\"mov.u32 %0, %laneid;\" : \"=r\"(lane));\n",
    good: "asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane));\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    for (_, span) in context.fragment.escapes().filter(|it| it.0 == Escape::Tolerated) {
        report
            .warning(
                span,
                format!("{} has an unescaped `%`, which clang rejects", context.written(span)),
            )
            .help("write `%%`")
            .likely_fix(Span::at(span.start), "%");
    }
}
