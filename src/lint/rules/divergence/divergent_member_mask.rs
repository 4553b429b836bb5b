use super::fork::report_fork;
use super::member_mask::report_absent;
use crate::analysis::run::{FaultKind, Party};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "divergent-member-mask",
    group: Group::Suspicious,
    summary: "A member mask that names lanes which may go another way.",
    explanation: "\
An instruction with a member mask waits for every lane in the mask that has not exited. Here a \
condition sends some of those lanes elsewhere. Either it depends on something unknown, such as the \
size of the input, and the code works only if the warp happens to agree. Or the lanes go on to other \
work, and the instruction stalls until they exit and gets no values from them. Take the mask from \
`vote.sync.ballot` on the condition, before the branch.",
    bad: "\
.entry k(.param .u64 out, .param .u32 n)
{
    .reg .pred %p1;
    .reg .b32 %r<4>;
    .reg .b64 %rd1;
    mov.u32 %r1, %tid.x;
    ld.param.u32 %r2, [n];
    ld.param.u64 %rd1, [out];
    setp.lt.u32 %p1, %r1, %r2;
    @%p1 redux.sync.add.u32 %r2, %r1, 0xffffffff;
    st.global.u32 [%rd1], %r2;
}
",
    good: "\
.entry k(.param .u64 out, .param .u32 n)
{
    .reg .pred %p1;
    .reg .b32 %r<4>;
    .reg .b64 %rd1;
    mov.u32 %r1, %tid.x;
    ld.param.u32 %r2, [n];
    ld.param.u64 %rd1, [out];
    setp.lt.u32 %p1, %r1, %r2;
    vote.sync.ballot.b32 %r3, %p1, 0xffffffff;
    @%p1 redux.sync.add.u32 %r2, %r1, %r3;
    st.global.u32 [%rd1], %r2;
}
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence() {
        match it.kind {
            FaultKind::Diverged { party: Party::Members, is_fatal: false, present, absent } => {
                report_absent(it, present, absent, report)
            }
            FaultKind::MayDiverge(Party::Members) => {
                report_fork(
                    it,
                    "waits for the whole warp, but some lanes may go another way",
                    report,
                )
                .help(
                    "take the mask from `vote.sync.ballot` on the condition, before the lanes part",
                );
            }
            _ => {}
        }
    }
}
