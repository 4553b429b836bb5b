use super::fork::report_fork;
use crate::analysis::run::{FaultKind, Party};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "conditional-barrier",
    group: Group::Suspicious,
    summary: "A barrier of the block under a test of the thread's number against an unknown bound.",
    explanation: "\
The kernel is right only if the bound falls between blocks, as when the host rounds a size up. \
Otherwise some threads go round the barrier, as for `divergent-barrier`.",
    bad: "\
.entry k(.param .u64 out, .param .u32 n)
{
    .reg .pred %p1;
    .reg .b32 %r<4>;
    .reg .b64 %rd1;
    mov.u32 %r1, %tid.x;
    ld.param.u32 %r2, [n];
    ld.param.u64 %rd1, [out];
    setp.ge.u32 %p1, %r1, %r2;
    @%p1 bra JOIN;
    bar.sync 0;
JOIN:
    st.global.u32 [%rd1+4], 0;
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
    setp.ge.u32 %p1, %r1, %r2;
    @%p1 bra JOIN;
    st.global.u32 [%rd1+4], 0;
JOIN:
    bar.sync 0;
}
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence().filter(|it| it.kind == FaultKind::MayDiverge(Party::Block)) {
        report_fork(it, "waits for the whole block, but a bound may keep some threads from it", report)
            .help("move the barrier to where every thread passes, and keep only the work under the condition");
    }
}
