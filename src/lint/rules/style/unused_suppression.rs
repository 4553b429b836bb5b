use crate::lint::rules::prelude::*;
use crate::source::Span;
use crate::wording::code;

pub const RULE: Rule = Rule {
    name: "unused-suppression",
    group: Group::Style,
    summary: "A name in a `ptxfmt: allow` comment that silences nothing.",
    explanation: "\
It is left over from a fault that has been fixed, or it stands at the wrong statement, and it \
would hide a new fault. A name is judged only when every rule that it stands for is selected.",
    bad: "add.u32 %r1, %r2, 1; // ptxfmt: allow(invalid-operand)\n",
    good: "add.u32 %r1, %r2, 1;\n",
    // It is known only once all the others have run.
    checks: &[],
};

pub fn report(report: &mut Report, source: &[u8], name: Span) {
    report
        .warning(
            name,
            format!("there is no finding of {} to silence here", code(&source[name.range()])),
        )
        .help("remove the name, or move the comment to the statement that it is for");
}
