use super::fork::report_fork;
use crate::analysis::run::{FaultKind, Party};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "divergent-barrier",
    group: Group::Correctness,
    summary: "A barrier of the block that some threads go round, by their numbers.",
    explanation: "\
`bar.sync` and `barrier.sync.aligned` need every lane of a warp to run the same instruction, and \
every warp to come to the barrier. Otherwise the kernel may hang, or pass the barrier too early. \
Before sm_70 that goes for `barrier.sync` too.

Whole warps may each run the barrier in their own arm, and threads that only exit are not waited \
for. A condition that also depends on the input is left to `conditional-barrier`, and a barrier \
with a thread count to `divergent-aligned` and `barrier-count`.",
    bad: "\
mov.u32 %r1, %tid.x;
setp.ge.u32 %p1, %r1, 16;
@%p1 bra JOIN;
bar.sync 0;
JOIN:
st.shared.u32 [%r1], 0;
",
    good: "\
mov.u32 %r1, %ctaid.x;
setp.ge.u32 %p1, %r1, 16;
@%p1 bra JOIN;
bar.sync 0;
JOIN:
st.shared.u32 [%r1], 0;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context
        .evidence()
        .filter(|it| matches!(it.kind, FaultKind::Diverged { party: Party::Block, .. }))
    {
        report_fork(it, "waits for the whole block, but only some threads come to it", report)
            .help("move the barrier to where every thread passes, and keep only the work under the condition");
    }
}
