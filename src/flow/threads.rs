//! Which threads of a block come to each instruction.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::thread_set::{BlockShape, ThreadSet, WARP};
use super::uniformity::{Uniformity, Variation};
use super::{Access, Base, BlockId, Cfg, Flow, Spread, Version};
use crate::ast::{FunctionKind, Instruction, Operand};
use crate::isa::{Effects, Op};

/// How sure it is that all the threads of a set come to a place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// A condition that could not be worked out may keep any of them away.
    Possible,
    /// They do, unless their whole warp goes elsewhere or they exit early.
    Likely,
    #[default]
    Certain,
}

/// No other threads come here.
#[derive(Clone, Copy, Default)]
pub struct Arrivals {
    pub threads: ThreadSet,
    pub certainty: Certainty,
}

/// What a predicate does to the threads that test it.
#[derive(Clone, Copy)]
pub enum Choice {
    /// It holds for these.
    Known(ThreadSet),
    Unknown(Spread),
}

impl Choice {
    fn narrow(
        self,
        Arrivals { threads, certainty }: Arrivals,
        holds: bool,
        others_exit: bool,
    ) -> Arrivals {
        let (threads, limit) = match self {
            Self::Known(set) if holds => (threads & set, certainty),
            Self::Known(set) => (threads - set, certainty),
            Self::Unknown(Spread::UNKNOWN) => (threads, Certainty::Possible),
            Self::Unknown(it) if it.differs_in_warp() && !others_exit => {
                (threads, Certainty::Possible)
            }
            Self::Unknown(_) => (threads, Certainty::Likely),
        };
        Arrivals { threads, certainty: certainty.min(limit) }
    }
}

pub(super) struct Threads {
    shape: BlockShape,
    uniformity: RefCell<Uniformity>,
    /// By the version of the predicate, and whether it is inverted.
    choices: RefCell<FxHashMap<(Version, bool), Choice>>,
    /// By block.
    arrivals: Vec<Arrivals>,
    is_idle: Vec<bool>,
}

impl Threads {
    fn of(flow: &Flow) -> Self {
        let (cfg, shape) = (flow.cfg(), BlockShape::of(flow.function));
        let uniformity = RefCell::new(Uniformity::new(shape));
        let arrivals = vec![Arrivals::default(); cfg.block_count()];
        let mut this = Self {
            shape,
            uniformity,
            choices: RefCell::default(),
            arrivals,
            is_idle: idle_blocks(flow),
        };
        this.arrivals[Cfg::ENTRY.index()].threads = ThreadSet::of(0..shape.count);
        for &block in cfg.order() {
            let above = flow.dominators().parent(block);
            if flow.postdominators().dominates(block, above) {
                this.arrivals[block.index()].certainty = this.arrivals[above.index()].certainty;
            }
            this.pass_on(flow, block);
        }
        this
    }

    fn pass_on(&mut self, flow: &Flow, block: BlockId) {
        let (cfg, here) = (flow.cfg(), self.arrivals[block.index()]);
        let successors = cfg.successors(block);
        let choice = match (successors, flow.last_instruction(block).and_then(Instruction::guard)) {
            ([_], None) => None,
            ([_] | [_, _], Some(guard)) => Some(self.choice(flow, guard)),
            _ => Some(Choice::Unknown(Spread::UNKNOWN)),
        };
        let others_exit =
            successors.len() == 1 || successors.iter().any(|it| self.is_idle[it.index()]);
        for (position, &next) in (1..).zip(successors) {
            if cfg.rank(next) > cfg.rank(block) {
                let holds = position < successors.len();
                let passed = choice.map_or(here, |it| it.narrow(here, holds, others_exit));
                let next = &mut self.arrivals[next.index()];
                next.threads = next.threads | passed.threads;
                next.certainty = next.certainty.min(passed.certainty);
            }
        }
    }

    fn choice<'a>(&self, flow: &Flow<'a>, predicate: Operand<'a>) -> Choice {
        let key = (flow.ssa().seen_by(predicate), predicate.is_inverted());
        if key.0 == Version::UNKNOWN {
            return self.new_choice(flow, predicate);
        }
        *self.choices.borrow_mut().entry(key).or_insert_with(|| self.new_choice(flow, predicate))
    }

    fn new_choice<'a>(&self, flow: &Flow<'a>, predicate: Operand<'a>) -> Choice {
        let it = self.uniformity.borrow_mut().of(flow, predicate, Base::None);
        if !it.is_known() {
            return Choice::Unknown(it.spread);
        }
        Choice::Known(ThreadSet::of(
            (0..self.shape.count).filter(|&thread| it.value_in(thread) != Some(0)),
        ))
    }
}

/// The blocks from which a thread does nothing that can be seen, and then ends.
fn idle_blocks(flow: &Flow) -> Vec<bool> {
    let cfg = flow.cfg();
    let mut busy: Vec<BlockId> =
        flow.reachable_instructions().filter(is_work).map(|it| cfg.block_of(it)).collect();
    // A thread that returns goes on in the caller.
    if flow.function.kind == FunctionKind::Device
        && !flow.body.has(|it| matches!(it.op, Op::Exit(_)))
    {
        busy.push(cfg.exit());
    }
    cfg.leading_to(busy).into_iter().map(|it| !it).collect()
}

pub(super) fn is_work(instruction: &Instruction) -> bool {
    const WORK: Effects = Effects::STORE
        .union(Effects::ATOMIC)
        .union(Effects::CALL)
        .union(Effects::BARRIER)
        .union(Effects::ALIGNED)
        .union(Effects::COLLECTIVE);
    instruction.effects().intersects(WORK)
}

impl<'a> Flow<'a> {
    fn threads(&self) -> &'a Threads {
        self.analyses.threads.get_or_init(|| Threads::of(self))
    }

    pub fn variation(&self, operand: Operand<'a>) -> Variation {
        self.threads().uniformity.borrow_mut().of(self, operand, Base::None)
    }

    /// The threads that may make an access, each with its offset from the address's base, if that
    /// follows from its position. Unless the size of a block is known, they are of the first warp.
    pub fn offsets(&self, access: Access<'a>) -> impl Iterator<Item = (usize, i64)> + use<> {
        let Threads { shape, uniformity, .. } = self.threads();
        let offsets =
            uniformity.borrow_mut().of(self, access.address, self.value(access.address).base);
        let count = match shape.sides {
            _ if !offsets.is_known() => 0,
            Some(_) => shape.count,
            None => WARP,
        };
        let threads = self.running(access.instruction).threads;
        (0..count).filter_map(move |it| {
            Some((it, offsets.value_in(it).filter(|_| threads.contains(it))?))
        })
    }

    pub fn choice(&self, predicate: Operand<'a>) -> Choice {
        self.threads().choice(self, predicate)
    }

    /// The threads that run an instruction, which its guard may narrow.
    pub fn running(&self, instruction: Instruction<'a>) -> Arrivals {
        let here = self.arrivals(self.cfg().block_of(instruction));
        instruction.guard().map_or(here, |it| self.choice(it).narrow(here, true, false))
    }

    pub(super) fn arrivals(&self, block: BlockId) -> Arrivals {
        self.threads().arrivals[block.index()]
    }

    pub(super) fn is_idle(&self, block: BlockId) -> bool {
        self.threads().is_idle[block.index()]
    }
}
