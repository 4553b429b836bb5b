use super::queue::Mark;
use super::race::{Bearing, Work, distinct, mnemonic};
use super::tensor_memory::{Action, have_same_address, timeline};
use super::timeline::is_call;
use crate::ast::Instruction;
use crate::isa::Op;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "pending-tensor-load",
    group: Group::Suspicious,
    summary: "A `tcgen05.ld` with no `tcgen05.wait::ld` before its memory is given up.",
    explanation: "\
Without `tcgen05.wait::ld`, a load may still be reading when the tensor memory is overwritten or \
freed, or when the kernel ends. Reading the loaded registers before the wait is not reported: the \
manual promises that such a dependency is respected, and Triton relies on it.",
    bad: "\
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r2}, [%r1];
tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 32;
",
    good: "\
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r2}, [%r1];
tcgen05.wait::ld.sync.aligned;
tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 32;
",
    checks: &[Check::Function(check)],
};

fn awaits_loads(event: Instruction) -> bool {
    matches!(event.op(), Some(Op::Tcgen05WaitLd(_))) || is_call(event)
}

fn check(context: &FunctionContext, report: &mut Report) {
    let is_wait = |op: &Op| matches!(op, Op::Tcgen05WaitLd(_));
    let Some(timeline) = timeline(context.flow(), is_wait) else { return };
    let (timeline, flow) = (&timeline, timeline.flow);
    let race = |start| {
        let work = Work { timeline, start, mark: |it| Mark::drain_if(awaits_loads(it)) };
        let race = work.race(|event, looped| match Action::at(event) {
            Some(Action::Free) => Bearing::Needs(mnemonic(flow, event)),
            // A store of what was loaded is ordered by its registers.
            Some(Action::Compute) if !looped && have_same_address(flow, start, event) => {
                Bearing::Needs(mnemonic(flow, event))
            }
            _ => Bearing::None,
        });
        race.or_else(|| timeline.is_kernel().then(|| work.left_pending())?)
    };
    let races = Action::Load.all(timeline).into_iter().filter_map(race).collect();
    for race in distinct(timeline, races, awaits_loads) {
        let message = match Action::at(race.early) {
            Some(Action::Free) => {
                "no `tcgen05.wait::ld` follows this load before its memory is freed"
            }
            Some(Action::Compute) => {
                "no `tcgen05.wait::ld` follows this load before its memory is reused"
            }
            _ => "no `tcgen05.wait::ld` follows this load",
        };
        let finding = report.warning(mnemonic(flow, race.work), message);
        if !race.is_at_exit() {
            finding.label(race.span, "the load may still be pending here");
        }
        finding.help("put `tcgen05.wait::ld.sync.aligned` after it");
    }
}
