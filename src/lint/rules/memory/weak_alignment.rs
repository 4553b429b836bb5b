use super::misaligned_access;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "weak-alignment",
    group: Group::Suspicious,
    summary: "An access that is wider than its variable's declared alignment.",
    explanation: "\
A variable is only as aligned as its `.align` or its element type says, so a wider access works by \
the luck of the layout. Dynamic shared memory is not reported, nor a shared variable that the sizes \
of the others leave aligned. A function is reported once.",
    bad: "\
.local .align 4 .b8 frame[128];
ld.local.v2.u32 {%r1, %r2}, [frame+8];
",
    good: "\
.local .align 8 .b8 frame[128];
ld.local.v2.u32 {%r1, %r2}, [frame+8];
",
    checks: &[Check::Function(|context, report| misaligned_access::check(context, false, report))],
};
