use super::pending::{explain, pending};
use crate::ir::Queue;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-wgmma-wait",
    group: Group::Correctness,
    summary: "A register or a tile that is used while a `wgmma.mma_async` may still be working on it.",
    explanation: "\
Until `wgmma.commit_group` and `wgmma.wait_group` have covered a `wgmma.mma_async`, its \
accumulators may be neither read nor written, and the registers that hold A may not be written. \
`wgmma.wait_group N` leaves the latest N groups pending. Compilers copy accumulators with `mov` \
and leave it to `ptxas` to merge the registers, so a copy is followed rather than reported.",
    bad: "\
.version 8.0
.target sm_90a
.entry k()
{
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %rd0, %rd1, 0, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned;
    st.global.b32 [%rd2], %r0;
}
",
    good: "\
.version 8.0
.target sm_90a
.entry k()
{
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %rd0, %rd1, 0, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned;
    wgmma.wait_group.sync.aligned 0;
    st.global.b32 [%rd2], %r0;
}
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for (it, progress, writes) in pending(context, Some(Queue::Wgmma)) {
        let (span, subject) = match it.fault.register {
            Some(span) => (span, context.code(span)),
            None => (it.address(it.fault.at.inst), it.place()),
        };
        let verb = if writes == Some(true) { "written" } else { "read" };
        let message = format!(
            "{subject} is {verb} by {} while a `wgmma.mma_async` on it may be pending",
            it.own_thread()
        );
        explain(it, progress, "wgmma", it.warn(report, span, message));
    }
}
