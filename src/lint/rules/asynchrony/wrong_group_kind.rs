use crate::analysis::run::FaultKind;
use crate::ir::{Operation, Queue};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "wrong-group-kind",
    group: Group::Correctness,
    summary: "A commit or wait for `cp.async` where the bulk one is needed, or the other way round.",
    explanation: "\
`cp.async` copies and bulk copies are counted in separate groups. `cp.async.commit_group`, \
`cp.async.wait_group` and `cp.async.wait_all` ignore bulk copies, and their `cp.async.bulk` \
namesakes ignore the others, so the copy stays pending.",
    bad: "\
// ptxfmt: block(1)
.shared .align 16 .b8 tile[16];
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
cp.async.commit_group;
cp.async.bulk.wait_group 0;
",
    good: "\
// ptxfmt: block(1)
.shared .align 16 .b8 tile[16];
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
cp.async.bulk.commit_group;
cp.async.bulk.wait_group 0;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let mut reported = rustc_hash::FxHashSet::default();
    for it in context.evidence() {
        let (FaultKind::Pending { progress, .. } | FaultKind::LeftPending(progress)) = it.kind
        else {
            continue;
        };
        let Some(stray) =
            progress.stray.filter(|&it| reported.insert(it)).map(|stray| it.ir.inst(stray))
        else {
            continue;
        };
        let (prefix, kind) = match progress.queue {
            Some(Queue::Bulk) => ("cp.async.bulk", "bulk copies"),
            _ => ("cp.async", "`cp.async` copies"),
        };
        let (verb, right) = match stray.operation() {
            Operation::Commit(_) => ("commit", Some("commit_group")),
            _ => ("wait for", (!stray.operands().is_empty()).then_some("wait_group")),
        };
        let span = it.mnemonic(stray.id);
        let finding =
            report.warning(span, format!("`{}` does not {verb} {kind}", stray.semantics().name));
        finding.label(
            it.mnemonic(it.fault.other.unwrap_or(it.fault.at).inst),
            "this copy stays pending",
        );
        match right.map(|it| format!("{prefix}.{it}")) {
            Some(right) => finding.help(format!("use `{right}`")).likely_fix(span, right),
            None => {
                finding.help(format!("use `{prefix}.commit_group` and `{prefix}.wait_group 0`"))
            }
        };
    }
}
