//! Finds reads of shared memory that a copy is still filling, whichever way the copy completes.

use super::memory::{Memory, Place};
use super::queue::{Age, Debt, Mark};
use super::race::{Bearing, Progress, Race, Work};
use super::timeline::{Direction, Point, Step, Timeline, is_call};
use crate::ast::Instruction;
use crate::isa::Op;

pub struct Arrivals<'t, 'a> {
    pub timeline: &'t Timeline<'a>,
    pub memory: &'t Memory<'a>,
    pub is_copy: fn(&Op) -> bool,
    /// What an event does for the given copy or, without one, for any copy.
    pub mark: &'t dyn Fn(Instruction<'a>, Option<Instruction<'a>>) -> Option<Mark>,
}

impl<'t, 'a> Arrivals<'t, 'a> {
    pub fn destinations(&self) -> impl Iterator<Item = &'t Place<'a>> {
        self.memory.places.iter().filter(|it| it.writes() && self.copies(it.instruction))
    }

    pub fn races(&self) -> Vec<Race<'a>> {
        let mut races: Vec<Race> = self.destinations().filter_map(|it| self.race(it)).collect();
        if races.is_empty() && self.timeline.is_kernel() {
            let reads = self.memory.places.iter().filter(|it| it.reads() && it.home.is_some());
            races.extend(reads.filter_map(|it| self.read_of_nothing(it)));
        }
        races
    }

    fn copies(&self, event: Instruction) -> bool {
        event.op().is_some_and(self.is_copy)
    }

    pub fn work(
        &self,
        copy: Instruction<'a>,
    ) -> Work<'t, 'a, impl Fn(Instruction<'a>) -> Option<Mark>> {
        let mark = self.mark;
        Work { timeline: self.timeline, start: copy, mark: move |it| mark(it, Some(copy)) }
    }

    /// A read of the very bytes that the copy writes.
    fn race(&self, copy: &Place<'a>) -> Option<Race<'a>> {
        self.work(copy.instruction).race(|event, looped| {
            let mut places = self.memory.at(event).iter();
            let read = places.find(|it| it.reads() && self.memory.meets(copy, it, looped));
            read.map_or(Bearing::None, |it| Bearing::Needs(it.operand.span()))
        })
    }

    /// A read whose address is not known, but before which nothing can have reached its variable.
    fn read_of_nothing(&self, read: &Place<'a>) -> Option<Race<'a>> {
        let write_in = |event| self.memory.at(event).iter().find(|it| may_supply(it, read));
        let (early, mut pending) = (read.instruction, None);
        let may_be_filled = self.timeline.walk(
            Direction::BeforeFirstRun,
            early,
            Debt::NO_WAIT,
            |point, debt| {
                let Point::Event(event) = point else { return Step::Go };
                if is_call(event) {
                    return Step::Found;
                } else if let Some(mark) = (self.mark)(event, None) {
                    *debt = debt.before(mark);
                } else if let Some(write) = write_in(event) {
                    if debt.is_paid() || !self.copies(event) {
                        return Step::Found;
                    }
                    // Of the pending copies, the earliest is the one that must be complete.
                    if write.shares_home(read) {
                        pending = Some(event);
                    }
                }
                Step::Go
            },
        )?;
        let work = pending.filter(|_| !may_be_filled)?;
        if self.timeline.beside(early)?.into_iter().any(|it| is_call(it) || write_in(it).is_some())
        {
            return None;
        }
        let span = read.operand.span();
        self.work(work).race(|it, _| match it.index == early.index {
            true => Bearing::Needs(span),
            false => Bearing::None,
        })
    }

    /// A read of copied data in a loop that commits the copy again and again, and never waits.
    pub fn endless(&self, copy: &Place<'a>) -> Option<Race<'a>> {
        let work = copy.instruction;
        let mut is_repeated = false;
        let start = (false, false);
        let may_wait =
            self.timeline.walk(Direction::Forward, work, start, |point, (commits, waits)| {
                let Point::Event(event) = point else { return Step::Go };
                match (self.mark)(event, Some(work)) {
                    _ if event.index == work.index && *waits => return Step::Found,
                    _ if event.index == work.index => {
                        is_repeated |= *commits;
                        return Step::Stop;
                    }
                    Some(Mark::Commit) => *commits = true,
                    Some(_) => *waits = true,
                    None => {}
                }
                Step::Go
            })?;
        if may_wait || !is_repeated {
            return None;
        }
        self.timeline.spend(self.memory.places.len())?;
        let is_copied = |read: &Place<'a>| {
            self.timeline.spend(self.memory.places.len()).is_some()
                && self.destinations().any(|it| self.memory.meets_at_first(it, read))
        };
        let follows = |a, b: Instruction| {
            self.timeline.meets(Direction::Forward, a, |it| it.index == b.index)
        };
        let read = self.memory.places.iter().find(|it| {
            it.reads()
                && it.shares_home(copy)
                && self.memory.sample(it).latch.is_some()
                && is_copied(it)
                && follows(work, it.instruction) == Some(true)
                && follows(it.instruction, work) == Some(true)
        })?;
        let progress = Progress { age: Age::Committed(0), last_wait: None };
        let span = read.operand.span();
        Some(Race { work, early: read.instruction, span, progress, skip: None })
    }
}

fn may_supply(write: &Place, read: &Place) -> bool {
    // The address that `tcgen05.alloc` leaves is no part of a tile.
    let is_handle = matches!(write.instruction.op(), Some(Op::Tcgen05Alloc(_)));
    write.writes() && write.may_meet(read) && !(is_handle && read.bytes != write.bytes)
}
