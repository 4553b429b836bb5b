use rustc_hash::FxHashSet;

use super::memory::Memory;
use super::queue::{Age, Mark, Queue};
use super::race::{Race, mnemonic};
use super::timeline::{Direction, Step, Timeline};
use super::{missing_bulk_wait, missing_copy_wait};
use crate::ast::Instruction;
use crate::isa::Op;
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
.shared .align 16 .b8 tile[16];
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
cp.async.commit_group;
cp.async.bulk.wait_group 0;
",
    good: "\
.shared .align 16 .b8 tile[16];
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
cp.async.bulk.commit_group;
cp.async.bulk.wait_group 0;
",
    checks: &[Check::Function(check)],
};

/// How the commits and waits of the other kind of copy are taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Strict,
    /// Those that have no work of their own count as what was meant, so that a slip is reported once.
    Lenient,
}

/// A kind of group, with the statements of the other kind that count for it.
pub struct Queues {
    own: Queue,
    strays: Vec<u32>,
}

impl Reading {
    pub fn queues(self, timeline: &Timeline, own: Queue) -> Queues {
        let other = other(own);
        let marks =
            timeline.those(|op| self == Self::Lenient && Queue::marked_by(op) == Some(other));
        let joins = |it: Instruction| it.op().and_then(Queue::joined_by) == Some(other);
        let is_unused = !timeline.flow.body.has(|it| Queue::joined_by(&it.op) == Some(other));
        let strays = marks.filter(|&it| {
            is_unused || timeline.meets(Direction::Backward, it, joins) == Some(false)
        });
        Queues { own, strays: strays.map(|it| it.index).collect() }
    }
}

impl Queues {
    fn is_stray(&self, event: Instruction) -> bool {
        self.strays.binary_search(&event.index).is_ok()
    }

    pub fn mark(&self, event: Instruction) -> Option<Mark> {
        (if self.is_stray(event) { other(self.own) } else { self.own }).mark(event)
    }
}

fn other(queue: Queue) -> Queue {
    if queue == Queue::Copy { Queue::Bulk } else { Queue::Copy }
}

type Races = for<'a> fn(&Timeline<'a>, &Memory<'a>, Reading) -> Vec<Race<'a>>;

fn check(context: &FunctionContext, report: &mut Report) {
    let has_marks = |queue| context.body.has(|it| Queue::marked_by(&it.op) == Some(queue));
    if has_marks(Queue::Bulk)
        && let Some(timeline) = missing_copy_wait::timeline(context)
    {
        check_queue(&timeline, Queue::Copy, missing_copy_wait::races, report);
    }
    if has_marks(Queue::Copy)
        && let Some(timeline) = missing_bulk_wait::timeline(context)
    {
        check_queue(&timeline, Queue::Bulk, missing_bulk_wait::races, report);
    }
}

fn check_queue(timeline: &Timeline, own: Queue, races: Races, report: &mut Report) {
    let queues = Reading::Lenient.queues(timeline, own);
    if queues.strays.is_empty() {
        return;
    }
    let (flow, memory) = (timeline.flow, Memory::of(timeline));
    let remaining: FxHashSet<u32> =
        races(timeline, &memory, Reading::Lenient).iter().map(|it| it.early.index).collect();
    let mut reported = FxHashSet::default();
    for race in races(timeline, &memory, Reading::Strict) {
        if remaining.contains(&race.early.index) {
            continue;
        }
        // A stray commit is not the fault if a right one has taken the copy.
        let is_committed = race.progress.age != Age::Uncommitted;
        let mut stray = None;
        timeline.search(Direction::Forward, race.work, |it| {
            let is_commit = queues.mark(it) == Some(Mark::Commit);
            stray = Some(it).filter(|&it| queues.is_stray(it) && !(is_commit && is_committed));
            if stray.is_some() { Step::Found } else { Step::Go }
        });
        let Some(stray) = stray.filter(|it| reported.insert(it.index)) else { continue };
        let prefix = own.prefix();
        let (verb, right) = match stray.op() {
            Some(Op::CpAsyncWaitAll(_)) => ("wait for", None),
            _ if queues.mark(stray) == Some(Mark::Commit) => ("commit", Some("commit_group")),
            _ => ("wait for", Some("wait_group")),
        };
        let (span, name) = (mnemonic(flow, stray), stray.op().map_or("", |it| it.name()));
        let kind = if own == Queue::Bulk { "bulk copies" } else { "`cp.async` copies" };
        let finding = report.warning(span, format!("`{name}` does not {verb} {kind}"));
        finding.label(mnemonic(flow, race.work), "this copy stays pending");
        match right.map(|it| format!("{prefix}.{it}")) {
            Some(right) => finding.help(format!("use `{right}`")).likely_fix(span, right),
            None => {
                finding.help(format!("use `{prefix}.commit_group` and `{prefix}.wait_group 0`"))
            }
        };
    }
}
