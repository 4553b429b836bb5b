use super::pending::pending;
use crate::ir::Queue;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "pending-tensor-load",
    group: Group::Suspicious,
    summary: "A `tcgen05.ld` that is still pending when the kernel ends.",
    explanation: "\
Without `tcgen05.wait::ld`, a load may still be reading when the tensor memory is freed, or when \
the kernel ends. Reading the loaded registers before the wait is not reported: the manual promises \
that such a dependency is respected, and Triton relies on it.",
    bad: "\
// ptxfmt: block(32)
.shared .align 4 .b32 handle;
tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [handle], 32;
ld.shared.b32 %r1, [handle];
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r2}, [%r1];
tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 32;
",
    good: "\
// ptxfmt: block(32)
.shared .align 4 .b32 handle;
tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [handle], 32;
ld.shared.b32 %r1, [handle];
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r2}, [%r1];
tcgen05.wait::ld.sync.aligned;
tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 32;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    if let Some((it, ..)) = pending(context, Some(Queue::TensorLoad)).next() {
        report
            .warning(it.mnemonic(it.fault.at.inst), "no `tcgen05.wait::ld` follows this load")
            .help("put `tcgen05.wait::ld.sync.aligned` after it");
    }
}
