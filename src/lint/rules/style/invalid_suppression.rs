use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "invalid-suppression",
    group: Group::Correctness,
    summary: "A `ptxfmt:` comment that is malformed, or names no rule that it can silence.",
    explanation: "\
Such a comment has no effect. `allow` takes the names of rules and groups, in parentheses and \
separated by commas. Syntax errors cannot be suppressed. `block` and `dynamic-shared`, which state \
a launch, take whole numbers.",
    bad: "SPARE: // ptxfmt: allow(unused-lable)\nret;\n",
    good: "SPARE: // ptxfmt: allow(unused-label)\nret;\n",
    // The comments are checked as they are read.
    checks: &[],
};
