use crate::analysis::run::FaultKind;
use crate::lint::rules::prelude::*;
use crate::wording::counted;

pub const RULE: Rule = Rule {
    name: "mbarrier-count",
    group: Group::Correctness,
    summary: "An mbarrier that gets too few or too many arrivals, or a wait for the wrong phase.",
    explanation: "\
A phase of an mbarrier ends after the number of arrivals that `mbarrier.init` gave. With fewer, or \
with a wait on the parity of a phase that never comes, the kernel hangs. With more, phases go by \
unseen, and a wait passes early or misses its turn.",
    bad: "\
// ptxfmt: block(32)
.shared .align 8 .b64 ready;
elect.sync _|%p1, 0xffffffff;
@%p1 mbarrier.init.shared.b64 [ready], 64;
bar.sync 0;
mbarrier.arrive.shared.b64 _, [ready];
WAIT:
mbarrier.try_wait.parity.shared.b64 %p2, [ready], 0;
@!%p2 bra WAIT;
",
    good: "\
// ptxfmt: block(32)
.shared .align 8 .b64 ready;
elect.sync _|%p1, 0xffffffff;
@%p1 mbarrier.init.shared.b64 [ready], 32;
bar.sync 0;
mbarrier.arrive.shared.b64 _, [ready];
WAIT:
mbarrier.try_wait.parity.shared.b64 %p2, [ready], 0;
@!%p2 bra WAIT;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence() {
        let (message, help) = match it.kind {
            FaultKind::MbarrierStuck { phase, expected, arrived } => (
                format!(
                    "{} waits here for ever: phase {phase} of the mbarrier at {} expects {}, and gets {arrived}",
                    it.own_thread(),
                    it.place(),
                    counted(expected, "arrival")
                ),
                if arrived == 0 {
                    "check the parity: the first phase is awaited with 0, and the next with 1"
                } else {
                    "make the count in `mbarrier.init` that of the threads which arrive"
                },
            ),
            FaultKind::MbarrierOverfull { expected, arrived } => (
                format!(
                    "this mbarrier expects {} in a phase, but gets {arrived} before any wait has passed",
                    counted(expected, "arrival")
                ),
                "let only that many threads arrive, or raise the count in `mbarrier.init`",
            ),
            _ => continue,
        };
        let finding = it.warn(report, it.mnemonic(it.fault.at.inst), message).help(help);
        if let Some(init) = it.fault.other {
            finding.label(it.mnemonic(init.inst), "the count is set here");
        }
    }
}
