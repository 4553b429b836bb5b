//! How the rules show that asynchronous work is still pending.

use crate::analysis::run::{FaultKind, Progress};
use crate::diagnostic::Finding;
use crate::ir::Queue;
use crate::lint::evidence::Evidence;
use crate::lint::rules::prelude::*;

/// The faults about work in `queue`, with its progress and whether the early access writes. There
/// is no access if the kernel ends. A commit or a wait of the wrong kind has a rule of its own.
pub fn pending<'a>(
    context: &'a FunctionContext<'a>,
    queue: Option<Queue>,
) -> impl Iterator<Item = (Evidence<'a>, Progress, Option<bool>)> {
    let all = context.evidence().filter_map(|it| match it.kind {
        FaultKind::Pending { progress, writes } => Some((it, progress, Some(writes))),
        FaultKind::LeftPending(progress) => Some((it, progress, None)),
        _ => None,
    });
    all.filter(move |it| it.1.queue == queue && it.1.stray.is_none())
}

pub fn verb(writes: bool) -> &'static str {
    if writes { "writes" } else { "reads" }
}

pub fn label_start(it: Evidence, finding: &mut Finding) {
    if let Some(start) = it.fault.other {
        finding.label(it.mnemonic(start.inst), format!("{} starts it here", it.thread(start)));
    }
}

/// `prefix` is what the names of the queue's commit and wait start with.
pub fn explain(it: Evidence, progress: Progress, prefix: &str, finding: &mut Finding) {
    label_start(it, finding);
    let (label, help) = match (progress.is_committed, progress.missed_by) {
        (true, Some(_)) => (
            "this wait leaves its group pending",
            format!("wait with a lower count, such as `{prefix}.wait_group 0`"),
        ),
        (true, None) => ("", format!("wait for it with `{prefix}.wait_group`")),
        (false, Some(_)) => (
            "this waits only for what has been committed",
            format!("put `{prefix}.commit_group` before the wait"),
        ),
        (false, None) => ("", format!("add `{prefix}.commit_group` and `{prefix}.wait_group 0`")),
    };
    if let Some(wait) = progress.missed_by {
        finding.label(it.ir.inst(wait).span(), label);
    }
    finding.help(help);
}
