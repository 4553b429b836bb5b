use crate::analysis::run::FaultKind;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "barrier-count",
    group: Group::Correctness,
    summary: "A barrier that gets too few or too many threads.",
    explanation: "\
Barriers pair by number, and each completes when as many threads have come as it counts. With too \
few the kernel hangs. With too many, with counts that disagree, or with a second `bar.arrive` before \
the first has been consumed, the wrong threads meet. Threads that have exited are not waited for.",
    bad: "\
// ptxfmt: block(128)
bar.sync 1, 256;
",
    good: "\
// ptxfmt: block(128)
bar.sync 1, 128;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence() {
        let (message, label, help) = match it.kind {
            FaultKind::BarrierStuck { barrier, expected, arrived } => (
                format!(
                    "{} waits here for ever: barrier {barrier} needs {expected} threads, and {arrived} come",
                    it.own_thread()
                ),
                "waits here instead",
                "give every thread that takes part the same barrier, and count just those",
            ),
            FaultKind::BarrierOverfull { barrier, expected, arrived } => (
                format!(
                    "{arrived} threads come to barrier {barrier} together, but it counts {expected}"
                ),
                "",
                "count every thread that takes part, or give each team its own barrier",
            ),
            FaultKind::BarrierCountsDiffer { barrier, counts: [own, other] } => (
                format!(
                    "{} counts {own} threads for barrier {barrier}, but another counts {other}",
                    it.own_thread()
                ),
                "gives the other count",
                "give the same count wherever threads meet at one barrier",
            ),
            FaultKind::ArrivesTwice { barrier } => (
                format!(
                    "{} comes to barrier {barrier} again before it has completed",
                    it.own_thread()
                ),
                "first arrives here",
                "wait at a second barrier until the consumers have passed this one",
            ),
            _ => continue,
        };
        let finding = it.warn(report, it.mnemonic(it.fault.at.inst), message).help(help);
        if let Some(other) = it.fault.other.filter(|other| other.inst != it.fault.at.inst) {
            finding.label(it.mnemonic(other.inst), format!("{} {label}", it.thread(other)));
        }
    }
}
