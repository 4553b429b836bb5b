use crate::analysis::run::FaultKind;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-wgmma-fence",
    group: Group::Correctness,
    summary: "A `wgmma.mma_async` with no `wgmma.fence` since its registers were written.",
    explanation: "\
`wgmma.fence` must come before a kernel's first `wgmma.mma_async`, and between any write to a \
register and the next `wgmma.mma_async` that takes it as an accumulator or as a part of A. \
Operations of the same shape that go on with the same accumulators need no fence between them. \
Copies between registers are not reported, since compilers put them after the fence.",
    bad: "\
.version 8.0
.target sm_90a
.entry k()
{
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    wgmma.fence.sync.aligned;
    ld.global.v2.b32 {%r0, %r1}, [%rd2];
    wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %rd0, %rd1, 1, 1, 1, 0, 0;
}
",
    good: "\
.version 8.0
.target sm_90a
.entry k()
{
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    ld.global.v2.b32 {%r0, %r1}, [%rd2];
    wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %rd0, %rd1, 1, 1, 1, 0, 0;
}
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence().filter(|it| it.kind == FaultKind::MissingWarpgroupFence) {
        let message = match it.fault.register {
            Some(span) => format!("no `wgmma.fence` follows the write to {}", context.code(span)),
            None => "no `wgmma.fence` comes before this `wgmma.mma_async`".into(),
        };
        let finding = report.warning(it.mnemonic(it.fault.at.inst), message);
        finding.help("put `wgmma.fence.sync.aligned` directly before it");
        if let Some(write) = it.fault.other {
            finding.label(it.mnemonic(write.inst), "written here");
        }
    }
}
