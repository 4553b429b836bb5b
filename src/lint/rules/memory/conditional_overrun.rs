use super::out_of_bounds;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "conditional-overrun",
    group: Group::Suspicious,
    summary: "An access that takes some thread outside its variable, for some parameters.",
    explanation: "\
As for `out-of-bounds`, a thread's index is outside the variable, but only on a path that the \
parameters choose. The host may never choose it. A function is reported once.",
    bad: "\
// ptxfmt: block(32)
.shared .align 4 .b8 tile[128];
mov.u32 %r1, %nctaid.x;
setp.lt.u32 %p1, %r1, 32;
mov.u32 %r2, %laneid;
mov.u32 %r3, tile;
mad.lo.u32 %r3, %r2, 4, %r3;
@%p1 st.shared.u32 [%r3+128], 0;
",
    good: "\
// ptxfmt: block(32)
.shared .align 4 .b8 tile[256];
mov.u32 %r1, %nctaid.x;
setp.lt.u32 %p1, %r1, 32;
mov.u32 %r2, %laneid;
mov.u32 %r3, tile;
mad.lo.u32 %r3, %r2, 4, %r3;
@%p1 st.shared.u32 [%r3+128], 0;
",
    checks: &[Check::Function(|context, report| out_of_bounds::check(context, false, report))],
};
