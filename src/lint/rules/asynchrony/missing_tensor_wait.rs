use super::pending::{label_start, pending};
use crate::ir::Queue;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-tensor-wait",
    group: Group::Correctness,
    summary: "Tensor memory that is read before the `tcgen05` operation that writes it is complete.",
    explanation: "\
`tcgen05.st` is complete after `tcgen05.wait::st`. `tcgen05.mma`, `tcgen05.cp` and `tcgen05.shift` \
are complete once a `tcgen05.commit` has followed them and its mbarrier has been waited for. A \
barrier waits for none of them.",
    bad: "\
// ptxfmt: block(32)
mov.b32 %r1, 0;
tcgen05.st.sync.aligned.32x32b.x1.b32 [%r1], {%r2};
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r3}, [%r1];
",
    good: "\
// ptxfmt: block(32)
mov.b32 %r1, 0;
tcgen05.st.sync.aligned.32x32b.x1.b32 [%r1], {%r2};
tcgen05.wait::st.sync.aligned;
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r3}, [%r1];
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let queues = [Queue::TensorStore, Queue::TensorCore];
    for (it, progress, writes) in queues.into_iter().flat_map(|it| pending(context, Some(it))) {
        let name = it.fault.other.map_or("", |start| it.ir.inst(start.inst).semantics().name);
        let message = match writes {
            Some(true) => format!(
                "{} overwrites {} while a `{name}` may still read it",
                it.own_thread(),
                it.place()
            ),
            _ => format!(
                "{} reads tensor memory while a `{name}` into it may be pending",
                it.own_thread()
            ),
        };
        let finding = it.warn(report, it.mnemonic(it.fault.at.inst), message);
        label_start(
            it,
            finding.help(match (progress.queue, progress.is_committed) {
                (Some(Queue::TensorStore), _) => {
                    "put `tcgen05.wait::st.sync.aligned` after the store, before any barrier"
                }
                (_, false) => "follow it with `tcgen05.commit`, and wait for that mbarrier",
                (_, true) => {
                    "wait for the mbarrier of its `tcgen05.commit` with `mbarrier.try_wait`"
                }
            }),
        );
    }
}
