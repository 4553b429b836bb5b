use super::shared_race;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "lockstep-race",
    group: Group::Suspicious,
    summary: "A lane overwrites shared memory that another lane of its warp has just read.",
    explanation: "\
From sm_70 on nothing promises that the lanes of a warp stay in step, so this is a race by the \
manual. It works while they do, and NVIDIA's own reductions rely on that. In a kernel with no \
barrier of the block, which orders its lanes by hand, `shared-race` reports it.",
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
