use crate::analysis::run::FaultKind;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "unwritten-shared",
    group: Group::Correctness,
    summary: "A read of shared memory that no thread has written.",
    explanation: "\
Shared memory starts with whatever an earlier block left in it. The rule speaks only where the \
stores before the read depend on nothing but the threads' numbers.",
    bad: "\
// ptxfmt: block(64)
.shared .align 4 .b8 tile[256];
mov.u32 %r1, %tid.x;
mov.u32 %r2, tile;
mad.lo.u32 %r2, %r1, 4, %r2;
setp.lt.u32 %p1, %r1, 32;
@%p1 st.shared.u32 [%r2], 0;
bar.sync 0;
ld.shared.u32 %r3, [%r2];
st.global.u32 [%rd1], %r3;
",
    good: "\
// ptxfmt: block(64)
.shared .align 4 .b8 tile[256];
mov.u32 %r1, %tid.x;
mov.u32 %r2, tile;
mad.lo.u32 %r2, %r1, 4, %r2;
setp.lt.u32 %p1, %r1, 64;
@%p1 st.shared.u32 [%r2], 0;
bar.sync 0;
ld.shared.u32 %r3, [%r2];
st.global.u32 [%rd1], %r3;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence().filter(|it| it.kind == FaultKind::Unwritten) {
        let message =
            format!("{} reads {}, which no thread has written", it.own_thread(), it.place());
        it.warn(report, it.address(it.fault.at.inst), message)
            .help("fill that part first, and then synchronize; or check the index");
    }
}
