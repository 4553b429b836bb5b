use super::shared_race;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "latent-race",
    group: Group::Suspicious,
    summary: "A race in shared memory of a kind that shipped kernels get away with.",
    explanation: "\
There are two kinds. In one, a lane overwrites what another lane of its warp has just used, or reads \
what its `cp.async` has fetched. From sm_70 on nothing promises that lanes stay in step, but \
NVIDIA's own reductions rely on it. The other takes a second pass of a loop over the grid, which the \
host avoids by launching enough blocks. A function is reported once.",
    bad: "\
// ptxfmt: block(32)
.shared .align 4 .b8 sums[256];
mov.u32 %r1, %tid.x;
mov.u32 %r2, sums;
mad.lo.u32 %r2, %r1, 4, %r2;
st.shared.u32 [%r2], %r1;
bar.sync 0;
ld.shared.u32 %r3, [%r2+4];
st.shared.u32 [%r2], %r3;
",
    good: "\
// ptxfmt: block(32)
.shared .align 4 .b8 sums[256];
mov.u32 %r1, %tid.x;
mov.u32 %r2, sums;
mad.lo.u32 %r2, %r1, 4, %r2;
st.shared.u32 [%r2], %r1;
bar.sync 0;
ld.shared.u32 %r3, [%r2+4];
bar.warp.sync 0xffffffff;
st.shared.u32 [%r2], %r3;
",
    checks: &[Check::Function(|context, report| shared_race::check(context, true, report))],
};
