use crate::diagnostic::SYNTAX;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: SYNTAX,
    group: Group::Spec,
    summary: "Text that cannot be read as PTX.",
    explanation: "\
A file with a syntax error is never rewritten, so this rule cannot be turned off. The parser goes \
on at the next statement, and one run reports every syntax error. A file in another encoding or \
format, such as UTF-16 or XML, gets one finding that names it.",
    bad: "mov.u32 %r1, 1\nret;\n",
    good: "mov.u32 %r1, 1;\nret;\n",
    // The parser reports these.
    checks: &[],
};
