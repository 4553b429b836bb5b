use crate::analysis::run::{FaultKind, Unallocated};
use crate::ir::{Operation, TensorMemory};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "unallocated-tensor-memory",
    group: Group::Correctness,
    summary: "Tensor memory that is used or freed while none is allocated.",
    explanation: "\
A kernel owns only the columns that `tcgen05.alloc` has given it, and only until `tcgen05.dealloc`. \
It cannot allocate after `tcgen05.relinquish_alloc_permit`.",
    bad: "\
// ptxfmt: block(32)
mov.b32 %r1, 0;
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r2}, [%r1];
",
    good: "\
// ptxfmt: block(32)
.shared .align 4 .b32 handle;
tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [handle], 32;
ld.shared.b32 %r1, [handle];
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r2}, [%r1];
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence() {
        let FaultKind::TensorUnallocated(misuse) = it.kind else { continue };
        let verb = if it.inst().operation() == Operation::TensorMemory(TensorMemory::Free) {
            "freed"
        } else {
            "used"
        };
        let (message, label) = match misuse {
            Unallocated::Never => {
                (format!("tensor memory is {verb}, but none has been allocated"), "")
            }
            Unallocated::Freed => {
                (format!("tensor memory is {verb} after it was freed"), "freed here")
            }
            Unallocated::Relinquished => {
                ("tensor memory is allocated after the permit was given up".into(), "given up here")
            }
            Unallocated::Excess { allocated, freed } => (
                format!("{freed} columns are freed, but only {allocated} are allocated"),
                "allocated here",
            ),
        };
        let finding = it.warn(report, it.mnemonic(it.fault.at.inst), message);
        match it.fault.other {
            Some(other) => finding.label(it.mnemonic(other.inst), label),
            None => finding.help("allocate it first with `tcgen05.alloc`"),
        };
    }
}
