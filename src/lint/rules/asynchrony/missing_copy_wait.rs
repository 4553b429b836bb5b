use super::arrival::Arrivals;
use super::memory::{Memory, Place};
use super::queue::{Age, Mark, Queue, is_mbarrier_wait};
use super::race::{Race, distinct};
use super::timeline::{Direction, Point, Step, Timeline};
use super::touch::may_touch_shared;
use super::wrong_group_kind::Reading;
use crate::ast::Instruction;
use crate::isa::Op;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-copy-wait",
    group: Group::Correctness,
    summary: "Shared memory that is read before the `cp.async` that fills it is complete.",
    explanation: "\
A barrier does not wait for `cp.async`. The thread that started a copy must run \
`cp.async.wait_all`, or commit it with `cp.async.commit_group` and then run \
`cp.async.wait_group N`, which leaves the latest N groups pending. The rule counts the groups \
along each path. It also reports a kernel that never waits for any copy into a variable.",
    bad: "\
.shared .align 4 .b32 tile[1];
cp.async.ca.shared.global [tile], [%rd1], 4;
cp.async.commit_group;
cp.async.wait_group 1;
ld.shared.u32 %r1, [tile];
",
    good: "\
.shared .align 4 .b32 tile[1];
cp.async.ca.shared.global [tile], [%rd1], 4;
cp.async.commit_group;
cp.async.wait_group 0;
ld.shared.u32 %r1, [tile];
",
    checks: &[Check::Function(check)],
};

fn is_copy(op: &Op) -> bool {
    matches!(op, Op::CpAsync(_))
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(timeline) = timeline(context) else { return };
    let memory = Memory::of(&timeline);
    for race in races(&timeline, &memory, Reading::Lenient) {
        let name = memory.name(&memory.at(race.work)[0]);
        let message = match race.is_at_exit() {
            true => format!("nothing waits for this copy into {name}"),
            false => format!("{name} is read while a `cp.async` into it may be pending"),
        };
        race.explain(timeline.flow, report.warning(race.span, message), Queue::Copy);
    }
}

pub fn timeline<'a>(context: &'a FunctionContext) -> Option<Timeline<'a>> {
    let flow = context.flow().filter(|it| it.body.has(|it| is_copy(&it.op)))?;
    Some(Timeline::of(flow, |it| may_touch_shared(it) || Queue::marked_by(&it.op).is_some()))
}

pub fn races<'a>(timeline: &Timeline<'a>, memory: &Memory<'a>, reading: Reading) -> Vec<Race<'a>> {
    let queues = reading.queues(timeline, Queue::Copy);
    // An mbarrier can take over the copies, and then any thread may be the one to wait.
    let may_be_awaited = !timeline.is_whole() || timeline.those(is_mbarrier_wait).next().is_some();
    let hands_over = |it: Instruction| matches!(it.op(), Some(Op::CpAsyncMbarrierArrive(_)));
    let mark =
        |event, _| queues.mark(event).or(Mark::drain_if(may_be_awaited && hands_over(event)));
    let arrivals = Arrivals { timeline, memory, is_copy, mark: &mark };
    let mut races = arrivals.races();
    if races.is_empty() {
        // The copies of one block share their fate, so the first speaks for all.
        let mut copies: Vec<&Place> = arrivals.destinations().collect();
        copies.dedup_by_key(|it| (timeline.flow.cfg().block_of(it.instruction), it.home));
        races.extend(copies.iter().filter_map(|it| arrivals.endless(it)));
        if races.is_empty() && timeline.is_kernel() {
            races.extend(copies.iter().find_map(|it| never_awaited(&arrivals, it)));
        }
    }
    distinct(timeline, races, |it| queues.mark(it).is_some_and(|it| it != Mark::Commit))
}

/// A pipeline may fetch past its end and leave that pending, but not all that it fetches.
fn never_awaited<'a>(arrivals: &Arrivals<'_, 'a>, copy: &Place<'a>) -> Option<Race<'a>> {
    for other in arrivals.destinations() {
        arrivals.timeline.spend(1)?;
        let (start, age) = (other.instruction, Age::Uncommitted);
        let is_awaited = || {
            arrivals.timeline.walk(Direction::Forward, start, age, |point, age| {
                let Point::Event(event) = point else { return Step::Go };
                *age = (arrivals.mark)(event, Some(start)).map_or(*age, |it| age.after(it));
                if *age == Age::Complete { Step::Found } else { Step::Go }
            })
        };
        if (other.home.is_none() || copy.home.is_none() || other.shares_home(copy)) && is_awaited()?
        {
            return None;
        }
    }
    arrivals.work(copy.instruction).left_pending()
}
