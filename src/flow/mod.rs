//! Control flow, data flow, values and thread uniformity within one function.
//!
//! Each analysis is built when a rule first asks for it. Where one would take more than near-linear
//! time, it answers that it does not know.

mod access;
mod arithmetic;
mod cfg;
mod dataflow;
mod divergence;
mod dominators;
mod evaluate;
mod lists;
mod liveness;
mod meeting;
mod mentions;
mod phis;
mod sample;
mod spread;
mod ssa;
mod survey;
mod thread_set;
mod threads;
mod undefined;
mod uniformity;
mod value;

use std::cell::OnceCell;

use crate::ast::{Body, Function, Instruction, Module};
use crate::sema::Names;
use crate::sema::operands::Typing;
pub use access::Access;
pub use cfg::{BlockId, Cfg};
pub use divergence::Split;
pub use dominators::Dominators;
pub use evaluate::state_space;
pub use meeting::Meeting;
pub use mentions::Mention;
pub use sample::{Sample, Sampler};
pub use spread::Spread;
pub use ssa::{Origin, Ssa, Version};
pub use survey::Doubts;
pub use thread_set::{BlockShape, ThreadSet, WARP};
pub use threads::{Certainty, Choice};

pub use undefined::{Taint, Undefined};
pub use value::{Base, Pointer, Value};

/// The analyses of one function that have been built so far.
#[derive(Default)]
pub struct Analyses {
    doubts: OnceCell<Doubts>,
    cfg: OnceCell<Cfg>,
    dominators: OnceCell<Dominators>,
    postdominators: OnceCell<Dominators>,
    mentions: OnceCell<lists::Lists<(u32, u32)>>,
    ssa: OnceCell<Ssa>,
    values: OnceCell<evaluate::Memo>,
    threads: OnceCell<threads::Threads>,
    splits: OnceCell<Vec<Split>>,
}

/// A function whose instructions are all valid, and the way to its analyses.
#[derive(Clone, Copy)]
pub struct Flow<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
    pub body: &'a Body,
    pub names: &'a Names<'a>,
    pub typing: &'a Typing<'a>,
    pub analyses: &'a Analyses,
}

impl<'a> Flow<'a> {
    #[inline]
    pub fn cfg(&self) -> &'a Cfg {
        self.analyses.cfg.get_or_init(|| Cfg::of(self))
    }

    #[inline]
    pub fn dominators(&self) -> &'a Dominators {
        self.analyses.dominators.get_or_init(|| Dominators::of(self.cfg()))
    }

    /// The dominators on the paths that lead backwards from the exit.
    pub fn postdominators(&self) -> &'a Dominators {
        self.analyses.postdominators.get_or_init(|| Dominators::backwards(self.cfg()))
    }

    #[inline]
    pub fn ssa(&self) -> &'a Ssa {
        self.analyses.ssa.get_or_init(|| Ssa::of(self))
    }

    #[inline]
    pub fn instructions(
        &self,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = Instruction<'a>> + use<'a> {
        let body = self.body;
        self.cfg().statements(block).filter_map(|index| body.instruction(index))
    }

    /// In the order of the text.
    pub fn reachable_instructions(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        let cfg = self.cfg();
        self.body.instructions().filter(|&it| cfg.is_reachable(cfg.block_of(it)))
    }

    /// The branch, return or exit that ends a block, or whatever else comes last.
    #[inline]
    pub fn last_instruction(&self, block: BlockId) -> Option<Instruction<'a>> {
        self.instructions(block).next_back()
    }

    /// Whether every path to `later` passes `earlier` first. Guards are not considered.
    pub fn dominates(&self, earlier: Instruction, later: Instruction) -> bool {
        let (from, to) = (self.cfg().block_of(earlier), self.cfg().block_of(later));
        if from == to { earlier.index < later.index } else { self.dominators().dominates(from, to) }
    }
}
