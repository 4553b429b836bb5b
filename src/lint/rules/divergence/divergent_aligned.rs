use super::fork::report_fork;
use crate::analysis::run::{FaultKind, Party};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "divergent-aligned",
    group: Group::Correctness,
    summary: "An `.aligned` instruction that only some threads of a warp run, by their numbers.",
    explanation: "\
Every thread of a warp has to run the same `mma`, `wmma`, `ldmatrix`, `tcgen05.ld` or other \
`.aligned` instruction, and `wgmma` needs all four warps of a warpgroup. Otherwise the result is \
undefined, or the kernel hangs. A condition on the number of the warp is fine. Threads that have \
exited are excused at a barrier, but not at the others.",
    bad: "\
mov.u32 %r1, %laneid;
setp.lt.u32 %p1, %r1, 8;
@%p1 ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [%r1];
st.shared.u32 [%r1], %r2;
",
    good: "\
mov.u32 %r1, %laneid;
ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [%r1];
st.shared.u32 [%r1], %r2;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence() {
        let group = match it.kind {
            FaultKind::Diverged { party: Party::Warp, .. } => "warp",
            FaultKind::Diverged { party: Party::Warpgroup, .. } => "warpgroup",
            _ => continue,
        };
        report_fork(
            it,
            &format!("needs the whole {group}, but only some of its threads come to it"),
            report,
        )
        .help(format!("run it in every thread, or under a condition that the {group} agrees on"));
    }
}
