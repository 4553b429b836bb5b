use crate::analysis::run::FaultKind;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "tensor-memory-leak",
    group: Group::Correctness,
    summary: "Tensor memory that a kernel allocates and does not free.",
    explanation: "\
A kernel must free every column that it has allocated with `tcgen05.dealloc` before it ends, or \
the launch fails. `tcgen05.relinquish_alloc_permit` frees nothing.",
    bad: "\
// ptxfmt: block(32)
.shared .align 4 .b32 handle;
tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [handle], 64;
ld.shared.b32 %r1, [handle];
tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 32;
",
    good: "\
// ptxfmt: block(32)
.shared .align 4 .b32 handle;
tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [handle], 64;
ld.shared.b32 %r1, [handle];
tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 64;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence() {
        let FaultKind::TensorLeak { allocated, freed } = it.kind else { continue };
        let message = match freed {
            0 => "the kernel can end with this tensor memory never freed".into(),
            _ => format!("{allocated} columns are allocated, but only {freed} are freed"),
        };
        let finding = it.warn(report, it.mnemonic(it.fault.at.inst), message);
        finding.help("free all of it with `tcgen05.dealloc`, on every path");
        if let Some(free) = it.fault.other {
            finding.label(it.mnemonic(free.inst), "freed here");
        }
    }
}
