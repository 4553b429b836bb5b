//! Finds an instruction that comes too early: before some work that it depends on is complete.
//!
//! Not every path through the graph can be taken, so one bad path is not enough. Either all the paths
//! from the work to the instruction are bad, or one is that hangs on a single free decision.

use super::queue::{Age, Mark, Queue};
use super::timeline::{Direction, Point, Step, Timeline, goes_back};
use crate::ast::{Instruction, Operand};
use crate::diagnostic::Finding;
use crate::flow::{BlockId, Flow};
use crate::isa::Op;
use crate::source::Span;

/// How many instructions are tried for one piece of work.
const MOST_SUSPECTS: usize = 4;

/// How an instruction bears on the work.
#[derive(Clone, Copy)]
pub enum Bearing {
    None,
    /// It needs the work to be complete, on account of this operand or mnemonic.
    Needs(Span),
    /// From here on the work no longer matters, or later work answers for it.
    Replaces,
}

/// Where one path stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Progress {
    pub age: Age,
    /// The statement of the last wait that left the work pending.
    pub last_wait: Option<u32>,
}

impl Progress {
    pub const START: Self = Self { age: Age::Uncommitted, last_wait: None };

    pub fn pass(&mut self, instruction: Instruction, mark: Mark) {
        self.age = self.age.after(mark);
        if self.age == Age::Complete {
            self.last_wait = None;
        } else if let Mark::Wait(_) = mark {
            self.last_wait = Some(instruction.index);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Race<'a> {
    pub work: Instruction<'a>,
    /// The instruction that comes too early. Where that is the end of the kernel, it is the work.
    pub early: Instruction<'a>,
    pub span: Span,
    pub progress: Progress,
    /// The guard or branch that skips the wait, if other paths have one.
    pub skip: Option<Instruction<'a>>,
}

/// One piece of work on a timeline.
pub struct Work<'t, 'a, M> {
    pub timeline: &'t Timeline<'a>,
    pub start: Instruction<'a>,
    pub mark: M,
}

impl<'a, M: Fn(Instruction<'a>) -> Option<Mark>> Work<'_, 'a, M> {
    /// `bearing` is also told whether the path has gone round a loop.
    pub fn race(
        &self,
        mut bearing: impl FnMut(Instruction<'a>, bool) -> Bearing,
    ) -> Option<Race<'a>> {
        let (flow, work) = (self.timeline.flow, self.start);
        let mut suspects = Vec::<Race>::new();
        let start = (Progress::START, false);
        self.timeline.walk(Direction::Forward, work, start, |point, (progress, looped)| {
            let event = match point {
                Point::Event(event) if event.index == work.index => return Step::Stop,
                Point::Event(event) => event,
                Point::Edge(from, to) => {
                    *looped |= goes_back(flow.cfg(), from, to);
                    return Step::Go;
                }
            };
            if let Some(mark) = (self.mark)(event) {
                if progress.age.after(mark) != Age::Complete {
                    progress.pass(event, mark);
                } else if event.guard().is_none() {
                    return Step::Stop;
                }
                return Step::Go;
            }
            match bearing(event, *looped) {
                Bearing::Needs(span) if may_follow(flow, work, event) => {
                    suspects.push(Race {
                        work,
                        early: event,
                        span,
                        progress: *progress,
                        skip: None,
                    });
                    if suspects.len() == MOST_SUSPECTS { Step::Found } else { Step::Stop }
                }
                Bearing::Replaces => Step::Stop,
                _ => Step::Go,
            }
        })?;
        suspects.sort_by_key(|it| it.early.index);
        let mut replaces = |it| matches!(bearing(it, true), Bearing::Replaces);
        suspects.into_iter().find_map(|race| {
            if self.may_be_over_at(race.early, &mut replaces)? {
                self.skipping_path(race, &mut replaces)
            } else {
                Some(race)
            }
        })
    }

    /// Whether some path completes or replaces the work on its way to `goal`.
    fn may_be_over_at(
        &self,
        goal: Instruction,
        replaces: &mut impl FnMut(Instruction<'a>) -> bool,
    ) -> Option<bool> {
        self.timeline.walk(Direction::Forward, self.start, Age::Uncommitted, |point, age| {
            let Point::Event(event) = point else { return Step::Go };
            if event.index == goal.index {
                return if *age == Age::Complete { Step::Found } else { Step::Stop };
            }
            if let Some(mark) = (self.mark)(event) {
                *age = age.after(mark);
            } else if event.index == self.start.index || replaces(event) {
                return Step::Stop;
            }
            Step::Go
        })
    }

    /// The race again, if the work always comes first and just one decision leaves it pending.
    /// Two decisions may exclude each other, and one in a later loop may depend on the pass.
    fn skipping_path(
        &self,
        race: Race<'a>,
        replaces: &mut impl FnMut(Instruction<'a>) -> bool,
    ) -> Option<Race<'a>> {
        let (flow, cfg) = (self.timeline.flow, self.timeline.flow.cfg());
        let is_free = |it: Instruction| it.guard().is_some_and(|it| !is_constant(flow, it));
        if is_free(race.work) || is_free(race.early) || !flow.dominates(race.work, race.early) {
            return None;
        }
        let starts_loop =
            |to: BlockId| cfg.predecessors(to).last().is_some_and(|&it| goes_back(cfg, it, to));
        let mut found = None;
        let start = (Progress::START, None::<u32>);
        self.timeline.walk(Direction::Forward, race.work, start, |point, (progress, skip)| {
            match point {
                Point::Edge(_, to) if starts_loop(to) => return Step::Stop,
                Point::Edge(from, _) if cfg.successors(from).len() > 1 => {
                    let branch = flow.last_instruction(from).filter(|&it| is_free(it));
                    if branch.is_none_or(|it| skip.replace(it.index).is_some()) {
                        return Step::Stop;
                    }
                }
                Point::Edge(..) => {}
                Point::Event(event) if event.index == race.early.index => {
                    let skip = skip.and_then(|it| flow.body.instruction(it as usize));
                    found = Some(Race { progress: *progress, skip, ..race });
                    return Step::Found;
                }
                Point::Event(event) => match (self.mark)(event) {
                    Some(_) if skip.is_none() && is_free(event) => *skip = Some(event.index),
                    Some(mark) => progress.pass(event, mark),
                    None if replaces(event) => return Step::Stop,
                    None => {}
                },
            }
            if progress.age == Age::Complete { Step::Stop } else { Step::Go }
        })?;
        found
    }

    /// The work as a race with the end of the function, if its last run is pending on every path there.
    pub fn left_pending(&self) -> Option<Race<'a>> {
        let (flow, work) = (self.timeline.flow, self.start);
        let mut at_exit = None;
        let may_complete =
            self.timeline.walk(Direction::Forward, work, Progress::START, |point, progress| {
                match point {
                    Point::Event(event) if event.index == work.index => return Step::Stop,
                    Point::Event(event) => {
                        (self.mark)(event).into_iter().for_each(|it| progress.pass(event, it))
                    }
                    Point::Edge(_, to) if to != flow.cfg().exit() => {}
                    Point::Edge(..) if progress.age == Age::Complete => return Step::Found,
                    Point::Edge(..) => at_exit = Some(*progress),
                }
                Step::Go
            })?;
        let progress = at_exit.filter(|_| !may_complete)?;
        Some(Race { progress, ..Race::at_exit(flow, work) })
    }
}

/// Whether one thread can be expected to run `later` after `earlier`, given a path between them.
fn may_follow(flow: Flow, earlier: Instruction, later: Instruction) -> bool {
    let are_opposed = earlier.guard().zip(later.guard()).is_some_and(|(a, b)| {
        flow.names.id(a) == flow.names.id(b) && a.is_inverted() != b.is_inverted()
    });
    // What is conditional at the top of a loop may be for the first pass alone.
    let rank = |it| flow.cfg().rank(flow.cfg().block_of(it));
    let is_above = (rank(later), later.index) < (rank(earlier), earlier.index);
    let is_as_sure = later.guard().is_none() || earlier.guard().is_some();
    !are_opposed && (!is_above || is_as_sure && flow.dominates(later, earlier))
}

fn is_constant(flow: Flow, predicate: Operand) -> bool {
    flow.writer(predicate).is_some_and(|it| matches!(it.op(), Some(Op::Mov(_))))
}

pub fn mnemonic(flow: Flow, instruction: Instruction) -> Span {
    instruction.mnemonic_span(flow.module.source)
}

impl<'a> Race<'a> {
    pub fn at_exit(flow: Flow, work: Instruction<'a>) -> Self {
        Self {
            work,
            early: work,
            span: mnemonic(flow, work),
            progress: Progress::START,
            skip: None,
        }
    }

    pub fn is_at_exit(&self) -> bool {
        self.early.index == self.work.index
    }

    /// Points at the work, and at the predicate that lets a path go round what is `skipped`.
    pub fn label(&self, flow: Flow, finding: &mut Finding, work: &str, skipped: &str) {
        if !self.is_at_exit() {
            finding.label(mnemonic(flow, self.work), work);
        }
        if let Some(guard) = self.skip.and_then(Instruction::guard) {
            finding.label(guard.span(), format!("{skipped} depends on this predicate"));
        }
    }

    /// Says why the commits and waits of `queue` leave the work pending, and what would do.
    pub fn explain(&self, flow: Flow, finding: &mut Finding, queue: Queue) {
        self.label(flow, finding, "started here", "its completion");
        let prefix = queue.prefix();
        let wait = self.progress.last_wait.and_then(|it| flow.body.instruction(it as usize));
        let help = match (self.progress.age, wait) {
            (Age::Committed(later), Some(wait)) => {
                finding.label(wait.span(), "this wait leaves its group pending");
                format!("after the commit, `{prefix}.wait_group {later}` would cover it")
            }
            (Age::Committed(later), None) => {
                format!("wait for it with `{prefix}.wait_group {later}`")
            }
            (_, Some(wait)) => {
                finding.label(wait.span(), "this waits only for what has been committed");
                format!("put `{prefix}.commit_group` before the wait")
            }
            (_, None) => format!("add `{prefix}.commit_group` and `{prefix}.wait_group 0`"),
        };
        finding.help(help);
    }
}

/// Keeps the first race of each stretch between two marks, since one edit ends them all.
pub fn distinct<'a>(
    timeline: &Timeline<'a>,
    mut races: Vec<Race<'a>>,
    is_mark: impl Fn(Instruction<'a>) -> bool,
) -> Vec<Race<'a>> {
    if races.len() > 1 {
        let marks: Vec<u32> =
            timeline.events.iter().filter(|&&it| is_mark(it)).map(|it| it.index).collect();
        // The latest work needs the strictest wait.
        races.sort_by_key(|it| (it.early.index, std::cmp::Reverse(it.work.index)));
        races.dedup_by_key(|race| marks.partition_point(|&it| it < race.early.index));
    }
    races
}
