//! How the rules show that threads have parted.

use crate::diagnostic::Finding;
use crate::lint::evidence::Evidence;
use crate::lint::rules::prelude::*;

/// Reports the instruction, which is the subject of `predicate`, with the condition that parts the threads.
pub fn report_fork<'r>(it: Evidence, predicate: &str, report: &'r mut Report) -> &'r mut Finding {
    let finding =
        it.warn(report, it.mnemonic(it.fault.at.inst), format!("{} {predicate}", it.name()));
    if let Some(other) = it.fault.other {
        let fork = it.ir.inst(other.inst);
        let label = match other.thread == it.fault.at.thread {
            true => "this compares the thread's number with a value that is not known".into(),
            false => format!(
                "this lets {} through, and keeps {} away",
                it.own_thread(),
                it.thread(other)
            ),
        };
        finding.label(fork.guard().map_or(fork.span(), |it| it.span), label);
    }
    finding
}
