use crate::analysis::run::FaultKind;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "early-tensor-release",
    group: Group::Correctness,
    summary: "Tensor memory that another warp overwrites before a `tcgen05.ld` of it has ended.",
    explanation: "\
`tcgen05.ld` only starts a load. Neither a barrier nor an arrival on an mbarrier waits for it, so \
the warp that is told to go on may overwrite the columns first. The load has ended after \
`tcgen05.wait::ld`, or once one of its registers has been read.",
    bad: "\
// ptxfmt: block(160)
mov.b32 %r1, 0;
mov.u32 %r2, %tid.x;
setp.lt.u32 %p1, %r2, 32;
setp.ge.u32 %p2, %r2, 128;
@%p1 tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r3}, [%r1];
bar.sync 0;
@%p2 tcgen05.st.sync.aligned.32x32b.x1.b32 [%r1], {%r2};
",
    good: "\
// ptxfmt: block(160)
mov.b32 %r1, 0;
mov.u32 %r2, %tid.x;
setp.lt.u32 %p1, %r2, 32;
setp.ge.u32 %p2, %r2, 128;
@%p1 tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r3}, [%r1];
tcgen05.wait::ld.sync.aligned;
bar.sync 0;
@%p2 tcgen05.st.sync.aligned.32x32b.x1.b32 [%r1], {%r2};
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence().filter(|it| it.kind == FaultKind::TensorReleasedEarly) {
        let Some(load) = it.fault.other else { continue };
        let message = format!(
            "{} hands this tensor memory back while its load may still be reading it",
            it.thread(load)
        );
        it.warn(report, it.mnemonic(load.inst), message)
            .label(it.mnemonic(it.fault.at.inst), format!("{} overwrites it here", it.own_thread()))
            .help("put `tcgen05.wait::ld.sync.aligned` before the arrival or the barrier that releases it");
    }
}
