use super::out_of_bounds;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "conditional-overrun",
    group: Group::Suspicious,
    summary: "An indexed access that is past the end of its variable whenever it runs.",
    explanation: "\
The constant part of the address is already outside the variable, as for `out-of-bounds`, but the \
access depends on a condition. Compilers leave such accesses in the passes of an unrolled loop that \
never run. In code written by hand it is a fault.",
    bad: "\
.shared .align 4 .b8 tile[128];
mov.u32 %r1, %ctaid.x;
setp.lt.u32 %p1, %r1, 32;
mov.u32 %r2, %laneid;
mov.u32 %r3, tile;
mad.lo.u32 %r3, %r2, 4, %r3;
@%p1 st.shared.u32 [%r3+128], 0;
",
    good: "\
.shared .align 4 .b8 tile[256];
mov.u32 %r1, %ctaid.x;
setp.lt.u32 %p1, %r1, 32;
mov.u32 %r2, %laneid;
mov.u32 %r3, tile;
mad.lo.u32 %r3, %r2, 4, %r3;
@%p1 st.shared.u32 [%r3+128], 0;
",
    checks: &[Check::Function(|context, report| out_of_bounds::check(context, false, report))],
};
