use super::pending::{explain, pending, verb};
use crate::ir::Queue;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-copy-wait",
    group: Group::Correctness,
    summary: "Shared memory that is used before the `cp.async` that fills it is complete.",
    explanation: "\
A barrier does not wait for `cp.async`. The thread that started a copy must run \
`cp.async.wait_all`, or commit it with `cp.async.commit_group` and then run \
`cp.async.wait_group N`, which leaves the latest N groups pending. Other threads need a barrier \
after that, which `shared-race` checks.",
    bad: "\
// ptxfmt: block(1)
.shared .align 4 .b32 tile[1];
cp.async.ca.shared.global [tile], [%rd1], 4;
cp.async.commit_group;
cp.async.wait_group 1;
ld.shared.u32 %r1, [tile];
st.global.u32 [%rd1], %r1;
",
    good: "\
// ptxfmt: block(1)
.shared .align 4 .b32 tile[1];
cp.async.ca.shared.global [tile], [%rd1], 4;
cp.async.commit_group;
cp.async.wait_group 0;
ld.shared.u32 %r1, [tile];
st.global.u32 [%rd1], %r1;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for (it, progress, writes) in pending(context, Some(Queue::Copy)) {
        let message = format!(
            "{} {} {} while a `cp.async` into it may be pending",
            it.own_thread(),
            verb(writes == Some(true)),
            it.place()
        );
        explain(it, progress, "cp.async", it.warn(report, it.address(it.fault.at.inst), message));
    }
}
