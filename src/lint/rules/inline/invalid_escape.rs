use crate::inline_asm::Escape;
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "asm-invalid-escape",
    group: Group::Spec,
    summary: "A `%`, `$` or brace in a template that the compiler rejects or passes on wrongly.",
    explanation: "\
In a statement with operands, `%%` stands for a `%`. A single one before a letter and a digit, as \
in `%r1`, is taken for an operand with a modifier, and one before a space is dropped. In a \
statement without operands, nvcc copies the text as it is, so there `%%` reaches `ptxas`. For \
LLVM, and so in Python, a `$` that starts no operand is written `$$`. In Rust, braces are doubled.",
    bad: "asm(\"{ .reg .b32 %t1; not.b32 %t1, %1; neg.s32 %0, %t1; }\" : \"=r\"(y) : \"r\"(x));\n",
    good: "asm(\"{ .reg .b32 t1; not.b32 t1, %1; neg.s32 %0, t1; }\" : \"=r\"(y) : \"r\"(x));\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    for (escape, span) in context.fragment.escapes() {
        let text = &context.source[span.range()];
        let (fault, wrong, right) = match (escape, text.first()) {
            (Escape::Tolerated, _) => continue,
            (Escape::LikeModifier, _) => ("is taken for an operand with a modifier", "%", "%%"),
            (Escape::Alone, _) => ("is dropped by nvcc", "%", "%%"),
            (Escape::Doubled, _) => {
                ("is not unescaped by nvcc in a statement without operands", "%%", "%")
            }
            (Escape::Stray, Some(b'{')) => ("starts no operand", "{", "{{"),
            (Escape::Stray, Some(b'}')) => ("ends no operand", "}", "}}"),
            (Escape::Stray, _) => ("is no operand", "$", "$$"),
        };
        let finding = report.error(span, format!("{} {fault}", context.written(span)));
        finding.help(format!("write `{right}` for a `{}` in the PTX", &right[..1]));
        if text.starts_with(wrong.as_bytes()) {
            finding.likely_fix(Span::new(span.start, span.start + wrong.len() as u32), right);
        }
    }
}
