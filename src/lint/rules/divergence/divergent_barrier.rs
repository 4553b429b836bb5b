use super::splits::{distinct, report_split};
use crate::flow::{Doubts, Meeting, Split};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "divergent-barrier",
    group: Group::Correctness,
    summary: "A barrier of the block under a condition that differs between its threads.",
    explanation: "\
`bar.sync` and `barrier.sync.aligned` need every thread of the block to run the same instruction. \
If a branch, a guard or the end of a loop depends on the thread, the kernel may hang, or pass the \
barrier too early. A barrier in each arm is no better, unless both are `barrier.sync` without \
`.aligned`.

Threads that leave and only exit are not waited for, so they are not reported. A barrier with a \
thread count is for some warps only, and is left to `divergent-aligned`.",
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
    let Some(flow) = context.flow_if(Doubts::DIVERGENCE) else { return };
    let is_barrier = |it: &&Split| matches!(it.meeting, Meeting::Block | Meeting::Unaligned);
    // An unaligned barrier may pair with any other that some threads miss.
    let has_partner = flow.splits().iter().filter(is_barrier).nth(1).is_some();
    let is_wrong = |split: &Split, _| match split.meeting {
        Meeting::Unaligned => !has_partner && split.rival.is_none(),
        meeting => meeting == Meeting::Block,
    };
    for found in distinct(flow, is_wrong) {
        report_split(context, found, "waits for the whole block, but only some threads come to it", report)
            .help("move the barrier to where every thread passes, and keep only the work under the condition");
    }
}
