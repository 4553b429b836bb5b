use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: crate::preprocessor::PREPROCESSOR,
    group: Group::Suspicious,
    summary: "What the C preprocessor warns of: a macro that gets another meaning, or a `#warning`.",
    explanation: "\
A second `#define` with another body silently changes every later use, which is seldom meant when \
the first is in a header or comes from `-D`. What the preprocessor rejects is a `syntax` error.",
    bad: "#define ONE 1\n#define ONE 2\nmov.u32 %r1, ONE;\n",
    good: "#ifndef ONE\n#define ONE 1\n#endif\nmov.u32 %r1, ONE;\n",
    // The preprocessor reports it.
    checks: &[],
};
