use super::memory::{Memory, Place};
use super::queue::{Mark, Queue};
use super::race::{Bearing, Race, Work, distinct};
use super::timeline::Timeline;
use super::touch::{takes_descriptors, touches_memory};
use super::wrong_group_kind::Reading;
use crate::ast::Instruction;
use crate::isa::Op;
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
.shared .align 16 .b8 tile[16];
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
cp.async.bulk.commit_group;
",
    good: "\
.shared .align 16 .b8 tile[16];
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
cp.async.bulk.commit_group;
cp.async.bulk.wait_group.read 0;
",
    checks: &[Check::Function(check)],
};

fn is_copy(op: &Op) -> bool {
    Queue::joined_by(op) == Some(Queue::Bulk)
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(timeline) = timeline(context) else { return };
    let memory = Memory::of(&timeline);
    for race in races(&timeline, &memory, Reading::Lenient) {
        let place = memory.at(race.early).iter().find(|it| it.operand.span() == race.span);
        let message = match place {
            None => "the kernel ends while this bulk copy may still read shared memory".into(),
            Some(it) if it.is_shared() => {
                format!("{} is overwritten while a bulk copy may still read it", memory.name(it))
            }
            Some(_) => "global memory is read while a bulk copy into it may be pending".into(),
        };
        let finding = report.warning(race.span, message);
        race.explain(timeline.flow, finding, Queue::Bulk);
        if place.is_some_and(|it| !it.is_shared())
            && timeline.events.iter().any(|&it| only_reads(it))
        {
            finding
                .help("commit the copy, and wait with `cp.async.bulk.wait_group` without `.read`");
        }
    }
}

pub fn timeline<'a>(context: &'a FunctionContext) -> Option<Timeline<'a>> {
    let flow = context.flow().filter(|it| it.body.has(|it| is_copy(&it.op)))?;
    Some(Timeline::of(flow, |it| {
        touches_memory(it) && !takes_descriptors(&it.op) || Queue::marked_by(&it.op).is_some()
    }))
}

pub fn races<'a>(timeline: &Timeline<'a>, memory: &Memory<'a>, reading: Reading) -> Vec<Race<'a>> {
    let queues = reading.queues(timeline, Queue::Bulk);
    let race = |start| {
        let until_read = Work { timeline, start, mark: |it| queues.mark(it) };
        let until_written =
            Work { timeline, start, mark: |it| queues.mark(it).filter(|_| !only_reads(it)) };
        let bearing = |own: &Place<'a>, event, looped| {
            let conflicts = |it: &Place| if own.is_shared() { it.writes() } else { !it.writes() };
            let mut places = memory.at(event).iter().filter(|it| !it.is_mbarrier && conflicts(it));
            let place = places.find(|it| memory.meets(own, it, looped));
            place.map_or(Bearing::None, |it| Bearing::Needs(it.operand.span()))
        };
        let early_use = memory.at(start).iter().find_map(|own| match own.is_shared() {
            true => until_read.race(|event, looped| bearing(own, event, looped)),
            false => until_written.race(|event, looped| bearing(own, event, looped)),
        });
        early_use.or_else(|| timeline.is_kernel().then(|| until_read.left_pending())?)
    };
    let races = timeline.those(is_copy).filter_map(race).collect();
    distinct(timeline, races, |it| queues.mark(it).is_some_and(|it| it != Mark::Commit))
}

fn only_reads(wait: Instruction) -> bool {
    matches!(wait.op(), Some(Op::CpAsyncBulkWaitGroup(it)) if it.read)
}
