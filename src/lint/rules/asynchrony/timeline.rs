//! The few instructions that matter to a rule, and walks along the paths between them.

use std::cell::Cell;
use std::hash::Hash;

use rustc_hash::FxHashSet;

use crate::ast::Instruction;
use crate::flow::{BlockId, Cfg, Flow};
use crate::isa::modifier::Space;
use crate::isa::{Decoded, Effects, Op};
use crate::sema::Declaration;

/// All the walks of one timeline may take this many steps, and this many more for each statement.
const FREE_STEPS: usize = 250_000;
const STEPS_PER_STATEMENT: usize = 16;

/// The functions that the driver supplies. None of them has to do with asynchronous work.
const SYSTEM_CALLS: [&[u8]; 4] = [b"vprintf", b"__assertfail", b"malloc", b"free"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
    /// Backward from the first run of an instruction, and so not round the loops that need it to have run.
    BeforeFirstRun,
}

/// What a walk comes to next.
#[derive(Clone, Copy)]
pub enum Point<'a> {
    Event(Instruction<'a>),
    /// From one block to the next, in the direction of the walk.
    Edge(BlockId, BlockId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Go,
    /// Leave this path.
    Stop,
    /// End the whole walk.
    Found,
}

pub struct Timeline<'a> {
    pub flow: Flow<'a>,
    /// In the order of the text, and all reachable.
    pub events: Vec<Instruction<'a>>,
    steps_left: Cell<usize>,
}

impl<'a> Timeline<'a> {
    /// The `wanted` instructions, and the calls that may hide some.
    pub fn of(flow: Flow<'a>, wanted: impl Fn(&Decoded) -> bool) -> Self {
        let selected = flow.body.select(|it| {
            it.decoded.as_ref().filter(|it| wanted(it) || it.effects.contains(Effects::CALL))
        });
        Self::with(flow, selected.map(|it| it.0))
    }

    pub fn with(flow: Flow<'a>, events: impl Iterator<Item = Instruction<'a>>) -> Self {
        let cfg = flow.cfg();
        let reachable = events.filter(|&it| cfg.is_reachable(cfg.block_of(it)));
        let events = reachable.filter(|&it| !is_call(it) || may_synchronize(flow, it)).collect();
        let steps = FREE_STEPS + STEPS_PER_STATEMENT * flow.body.statements.len();
        Self { flow, events, steps_left: Cell::new(steps) }
    }

    pub fn those(&self, wanted: impl Fn(&Op) -> bool) -> impl Iterator<Item = Instruction<'a>> {
        self.events.iter().copied().filter(move |it| it.op().is_some_and(&wanted))
    }

    pub fn is_kernel(&self) -> bool {
        self.flow.function.is_kernel()
    }

    /// Whether it is a kernel that leaves nothing of interest to other functions.
    pub fn is_whole(&self) -> bool {
        self.is_kernel() && !self.events.iter().any(|&it| is_call(it))
    }

    /// Counts work against the limit that keeps a rule near linear. There is nothing past it.
    pub fn spend(&self, steps: usize) -> Option<()> {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.unwrap_or(0));
        left.map(drop)
    }

    /// Follows every path from `start`, each with a state of its own, and says whether `visit` found
    /// what it looks for. There is no answer once the steps are spent.
    pub fn walk<S: Copy + Eq + Hash>(
        &self,
        direction: Direction,
        start: Instruction,
        state: S,
        mut visit: impl FnMut(Point<'a>, &mut S) -> Step,
    ) -> Option<bool> {
        let (cfg, is_forward) = (self.flow.cfg(), direction == Direction::Forward);
        let (block, at) = (cfg.block_of(start), start.index as usize);
        let whole = cfg.statements(block);
        let rest = if is_forward { at + 1..whole.end } else { whole.start..at };
        let (mut seen, mut waiting) = (FxHashSet::default(), Vec::new());
        let mut next = Some((block, rest, state));
        'paths: while let Some((block, statements, mut state)) =
            next.take().or_else(|| waiting.pop())
        {
            let before = |at| self.events.partition_point(|it| (it.index as usize) < at);
            let mut events = self.events[before(statements.start)..before(statements.end)].iter();
            while let Some(&event) = if is_forward { events.next() } else { events.next_back() } {
                self.spend(1)?;
                match visit(Point::Event(event), &mut state) {
                    Step::Go => {}
                    Step::Stop => continue 'paths,
                    Step::Found => return Some(true),
                }
            }
            for &to in if is_forward { cfg.successors(block) } else { cfg.predecessors(block) } {
                self.spend(1)?;
                if direction == Direction::BeforeFirstRun
                    && self.flow.dominators().dominates(cfg.block_of(start), to)
                {
                    continue;
                }
                let mut state = state;
                match visit(Point::Edge(block, to), &mut state) {
                    Step::Go if seen.insert((to, state)) => {
                        waiting.push((to, cfg.statements(to), state))
                    }
                    Step::Go | Step::Stop => {}
                    Step::Found => return Some(true),
                }
            }
        }
        Some(false)
    }

    /// A walk that looks only at the events.
    pub fn search(
        &self,
        direction: Direction,
        start: Instruction,
        mut visit: impl FnMut(Instruction<'a>) -> Step,
    ) -> Option<bool> {
        self.walk(direction, start, (), |point, ()| match point {
            Point::Event(event) => visit(event),
            Point::Edge(..) => Step::Go,
        })
    }

    /// Whether some path from `start` has a `wanted` event.
    pub fn meets(
        &self,
        direction: Direction,
        start: Instruction,
        mut wanted: impl FnMut(Instruction<'a>) -> bool,
    ) -> Option<bool> {
        self.search(direction, start, |it| if wanted(it) { Step::Found } else { Step::Go })
    }

    /// As [`Self::meets`], or whether another warp may run such an event at any time.
    pub fn meets_in_any_warp(
        &self,
        direction: Direction,
        start: Instruction,
        wanted: impl Fn(Instruction<'a>) -> bool,
    ) -> Option<bool> {
        Some(self.meets(direction, start, &wanted)? || self.beside(start)?.into_iter().any(wanted))
    }

    pub fn runs_once(&self, event: Instruction) -> bool {
        self.meets(Direction::Forward, event, |it| it.index == event.index) == Some(false)
    }

    /// The events that share no path with `event`: other warps may run them at any time.
    pub fn beside(&self, event: Instruction) -> Option<Vec<Instruction<'a>>> {
        let mut on_path = FxHashSet::from_iter([event.index]);
        for direction in [Direction::Forward, Direction::Backward] {
            self.search(direction, event, |it| {
                on_path.insert(it.index);
                Step::Go
            })?;
        }
        self.spend(self.events.len())?;
        Some(self.events.iter().copied().filter(|it| !on_path.contains(&it.index)).collect())
    }
}

pub fn goes_back(cfg: &Cfg, from: BlockId, to: BlockId) -> bool {
    cfg.rank(to) <= cfg.rank(from)
}

/// In a timeline, a call stands for whatever would put the code right.
pub fn is_call(instruction: Instruction) -> bool {
    instruction.effects().contains(Effects::CALL)
}

/// Whether a callee may wait, fence, allocate or store.
fn may_synchronize(flow: Flow, call: Instruction) -> bool {
    const ANY: Effects = Effects::CALL
        .union(Effects::ASYNC)
        .union(Effects::FENCE)
        .union(Effects::VOLATILE)
        .union(Effects::STORE);
    let is_private = |op| matches!(op, Op::St(it) if matches!(it.space, Some(Space::Param | Space::ParamFunc | Space::Local)));
    let callee = call.operands().find_map(|it| match flow.names.declaration(it)? {
        Declaration::Function(callee) => Some(callee),
        _ => None,
    });
    callee.is_none_or(|callee| match &callee.body {
        Some(body) => body.has(|it| it.effects.intersects(ANY) && !is_private(it.op)),
        None => !SYSTEM_CALLS.contains(&flow.module.text(callee.name)),
    })
}
