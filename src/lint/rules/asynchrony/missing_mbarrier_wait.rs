use super::arrival::Arrivals;
use super::memory::{Memory, Place};
use super::queue::{Mark, bulk_completion, is_mbarrier_wait};
use super::race::{Race, distinct, mnemonic};
use super::timeline::{Timeline, is_call};
use super::touch::may_touch_shared;
use crate::ast::Instruction;
use crate::flow::Flow;
use crate::isa::Op;
use crate::isa::modifier::Completion;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-mbarrier-wait",
    group: Group::Correctness,
    summary: "Shared memory that is read before the mbarrier of its bulk copy has been waited for.",
    explanation: "\
A bulk copy into shared memory tells only its mbarrier that it is complete: neither a barrier nor \
`cp.async.bulk.wait_group` waits for it. Run `mbarrier.try_wait` on that mbarrier in a loop, until \
it gives true. A `try_wait` whose result is ignored is no wait, since it may give up early.",
    bad: "\
.shared .align 16 .b8 tile[16];
.shared .align 8 .b64 full;
mbarrier.init.shared.b64 [full], 1;
mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%rd1], 16, [full];
bar.sync 0;
ld.shared.u32 %r1, [tile];
",
    good: "\
.shared .align 16 .b8 tile[16];
.shared .align 8 .b64 full;
mbarrier.init.shared.b64 [full], 1;
mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%rd1], 16, [full];
WAIT:
mbarrier.try_wait.parity.shared.b64 %p1, [full], 0;
@!%p1 bra WAIT;
ld.shared.u32 %r1, [tile];
",
    checks: &[Check::Function(check)],
};

/// How many ignored tests are looked at for a label.
const MOST_IGNORED: usize = 64;

fn is_copy(op: &Op) -> bool {
    bulk_completion(op) == Some(Completion::MbarrierCompleteTxBytes)
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.flow().filter(|it| it.body.has(|it| is_copy(&it.op))) else { return };
    let timeline = Timeline::of(flow, may_touch_shared);
    let memory = Memory::of(&timeline);
    let (waits, ignored): (Vec<_>, Vec<_>) =
        timeline.those(is_mbarrier_wait).partition(|&it| is_heeded(flow, it));
    let is_for = |wait: Instruction<'_>, copy: Instruction<'_>| {
        let pair = memory.mbarrier(wait).zip(memory.mbarrier(copy));
        pair.is_none_or(|(wait, copy)| wait.may_meet(copy))
    };
    let mark = |event: Instruction<'_>, copy: Option<Instruction<'_>>| {
        let is_wait = event.op().is_some_and(is_mbarrier_wait)
            && waits.binary_search_by_key(&event.index, |it| it.index).is_ok();
        Mark::drain_if(is_call(event) || is_wait && copy.is_none_or(|it| is_for(event, it)))
    };
    let arrivals = Arrivals { timeline: &timeline, memory: &memory, is_copy, mark: &mark };
    let mut races = arrivals.races();
    // Another warp may wait, and pass the news on through a barrier.
    races.retain(|race| {
        let beside = timeline.beside(race.work);
        beside.is_some_and(|it| it.into_iter().all(|it| mark(it, Some(race.work)).is_none()))
    });
    if races.is_empty() && timeline.is_whole() {
        let is_abandoned = |copy: &&Place| {
            timeline.spend(waits.len()).is_some()
                && waits.iter().all(|&wait| mark(wait, Some(copy.instruction)).is_none())
        };
        let abandoned = arrivals.destinations().find(is_abandoned);
        races.extend(abandoned.map(|it| Race::at_exit(flow, it.instruction)));
    }
    for race in distinct(&timeline, races, |it| mark(it, None).is_some()) {
        let name = memory.name(&memory.at(race.work)[0]);
        let message = match race.is_at_exit() {
            true => format!("nothing waits for the mbarrier of this copy into {name}"),
            false => format!("{name} is read while a bulk copy into it may be pending"),
        };
        let finding = report.warning(race.span, message);
        race.label(flow, finding, "started here", "the wait");
        if let Some(&wait) = ignored.iter().take(MOST_IGNORED).find(|&&it| is_for(it, race.work)) {
            finding.label(mnemonic(flow, wait), "the result of this test is ignored");
        }
        finding.help("run `mbarrier.try_wait` on the copy's mbarrier until it gives true");
    }
}

/// Whether anything reads the predicate that a wait gives.
fn is_heeded<'a>(flow: Flow<'a>, wait: Instruction<'a>) -> bool {
    let Some(done) = flow.mentions_in(wait).find(|it| it.writes()) else { return true };
    // It is nearly always read at once, which saves listing all the mentions.
    let next = (wait.index as usize + 1..flow.body.statements.len()).take(4);
    let mut near =
        next.filter_map(|it| flow.body.instruction(it)).flat_map(|it| flow.mentions_in(it));
    near.any(|it| it.entity == done.entity && it.reads())
        || flow.mentions_of(done.entity).any(|it| it.reads())
}
