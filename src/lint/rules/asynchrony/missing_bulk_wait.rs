use super::pending::{explain, pending};
use crate::ir::Queue;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-bulk-wait",
    group: Group::Correctness,
    summary: "A bulk copy to global memory that is still pending when its memory is needed.",
    explanation: "\
A copy with `.bulk_group` reads shared memory until `cp.async.bulk.commit_group` and \
`cp.async.bulk.wait_group` have covered it. Before that its source must not be overwritten, and \
the kernel must not end, which hands the shared memory to another block. `wait_group.read` is \
enough for both, but not for reading the destination.",
    bad: "\
// ptxfmt: block(1)
.shared .align 16 .b8 tile[16];
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
cp.async.bulk.commit_group;
",
    good: "\
// ptxfmt: block(1)
.shared .align 16 .b8 tile[16];
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
cp.async.bulk.commit_group;
cp.async.bulk.wait_group.read 0;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for (it, progress, writes) in pending(context, Some(Queue::Bulk)) {
        let message = match writes {
            None => "the kernel ends while this bulk copy may still read shared memory".into(),
            Some(true) => format!(
                "{} overwrites {} while a bulk copy may still read it",
                it.own_thread(),
                it.place()
            ),
            Some(false) => format!(
                "{} reads global memory while a bulk copy into it may be pending",
                it.own_thread()
            ),
        };
        let span = if writes.is_some() {
            it.address(it.fault.at.inst)
        } else {
            it.mnemonic(it.fault.at.inst)
        };
        let finding = it.warn(report, span, message);
        explain(it, progress, "cp.async.bulk", finding);
        if writes == Some(false) {
            finding
                .help("commit the copy, and wait with `cp.async.bulk.wait_group` without `.read`");
        }
    }
}
