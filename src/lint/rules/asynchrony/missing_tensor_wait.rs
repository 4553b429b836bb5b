use super::queue::{Age, Mark, is_mbarrier_wait};
use super::race::{Bearing, Race, Work, distinct, mnemonic};
use super::tensor_memory::{Action, have_same_address, timeline};
use super::timeline::{Direction, Timeline, is_call};
use crate::ast::Instruction;
use crate::isa::Op;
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
tcgen05.st.sync.aligned.32x32b.x1.b32 [%r1], {%r2};
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r3}, [%r1];
",
    good: "\
tcgen05.st.sync.aligned.32x32b.x1.b32 [%r1], {%r2};
tcgen05.wait::st.sync.aligned;
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r3}, [%r1];
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let is_mark =
        |op: &Op| matches!(op, Op::Tcgen05WaitSt(_) | Op::Tcgen05Commit(_)) || is_mbarrier_wait(op);
    let Some(timeline) = timeline(context.flow(), is_mark) else { return };
    let flow = timeline.flow;
    let stores =
        Action::Store.all(&timeline).into_iter().filter_map(|it| after_store(&timeline, it));
    for race in distinct(&timeline, stores.collect(), awaits_stores) {
        let message = "tensor memory is read while a `tcgen05.st` to it may be pending";
        let finding = report.warning(race.span, message);
        race.label(flow, finding, "started here", "the wait");
        finding.help("put `tcgen05.wait::st.sync.aligned` after the store");
    }
    let computed =
        Action::Compute.all(&timeline).into_iter().filter_map(|it| after_compute(&timeline, it));
    for race in distinct(&timeline, computed.collect(), |it| it.op().is_some_and(is_mbarrier_wait))
    {
        let name = race.work.op().map_or("", |it| it.name());
        let message = format!("tensor memory is read while a `{name}` into it may be pending");
        let finding = report.warning(race.span, message);
        race.label(flow, finding, "started here", "its completion");
        finding.help(match race.progress.age {
            Age::Uncommitted => "follow it with `tcgen05.commit`, and wait for that mbarrier",
            _ => "wait for the mbarrier of its `tcgen05.commit` with `mbarrier.try_wait`",
        });
    }
}

fn awaits_stores(event: Instruction) -> bool {
    matches!(event.op(), Some(Op::Tcgen05WaitSt(_))) || is_call(event)
}

fn after_store<'a>(timeline: &Timeline<'a>, start: Instruction<'a>) -> Option<Race<'a>> {
    let flow = timeline.flow;
    // Warps address their own lanes, so a store that is never awaited need not show its reader.
    let is_abandoned = !timeline.meets(Direction::Forward, start, awaits_stores)?;
    Work { timeline, start, mark: |it| Mark::drain_if(awaits_stores(it)) }.race(|event, looped| {
        let reads = matches!(Action::at(event), Some(Action::Load | Action::Compute));
        match reads && (is_abandoned || !looped && have_same_address(flow, start, event)) {
            true => Bearing::Needs(mnemonic(flow, event)),
            false => Bearing::None,
        }
    })
}

fn compute_mark(event: Instruction) -> Option<Mark> {
    match event.op()? {
        Op::Tcgen05Commit(_) => Some(Mark::Commit),
        op if is_mbarrier_wait(op) => Some(Mark::Wait(0)),
        _ => Mark::drain_if(is_call(event)),
    }
}

fn after_compute<'a>(timeline: &Timeline<'a>, start: Instruction<'a>) -> Option<Race<'a>> {
    let flow = timeline.flow;
    let comes = |wanted| {
        let is_it = |it| compute_mark(it).is_some_and(|it| it == wanted || it == Mark::Drain);
        timeline.meets(Direction::Forward, start, is_it)
    };
    let is_abandoned = !comes(Mark::Commit)? || !comes(Mark::Wait(0))?;
    let race =
        Work { timeline, start, mark: compute_mark }.race(|event, looped| {
            match Action::at(event) {
                Some(Action::Load)
                    if is_abandoned || !looped && have_same_address(flow, start, event) =>
                {
                    Bearing::Needs(mnemonic(flow, event))
                }
                Some(Action::Compute) if have_same_address(flow, start, event) => Bearing::Replaces,
                _ => Bearing::None,
            }
        })?;
    // One warp may wait, and pass the news on through a barrier.
    let waits = |it| compute_mark(it).is_some_and(|it| it != Mark::Commit);
    let may_be_relayed =
        race.progress.age != Age::Uncommitted && timeline.beside(start)?.into_iter().any(waits);
    (race.skip.is_none() && !may_be_relayed).then_some(race)
}
