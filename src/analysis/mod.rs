//! What can be known about one function: static facts over all paths, and the faults that a run of
//! one block shows.
//!
//! Each analysis is built when a rule first asks for it.

mod budget;
mod definitions;
mod fact;
mod facts;
mod liveness;
pub mod run;
mod unwritten;

use std::cell::{Cell, OnceCell};

use self::budget::Budget;
pub use self::definitions::{Definitions, Reaching};
pub use self::fact::{Base, Fact, Pointer};
use self::facts::Facts;
pub use self::liveness::Liveness;
pub use self::unwritten::{Outcome, UnwrittenUse};
use crate::ir::{Access, BlockId, Dominators, Inst, Ir};

pub struct Analysis {
    pub ir: Ir,
    /// Whether to skip work that cannot yield a finding. Only the test of that claim turns it off.
    takes_shortcuts: bool,
    is_partial: Cell<bool>,
    dominators: OnceCell<Dominators>,
    postdominators: OnceCell<Dominators>,
    definitions: OnceCell<Definitions>,
    facts: OnceCell<Facts>,
    liveness: OnceCell<Option<Liveness>>,
    unwritten: OnceCell<Vec<UnwrittenUse>>,
}

impl Analysis {
    pub fn of(ir: Ir, takes_shortcuts: bool) -> Self {
        Self {
            ir,
            takes_shortcuts,
            is_partial: Cell::new(false),
            dominators: OnceCell::new(),
            postdominators: OnceCell::new(),
            definitions: OnceCell::new(),
            facts: OnceCell::new(),
            liveness: OnceCell::new(),
            unwritten: OnceCell::new(),
        }
    }

    /// The analysis of another IR, made in the same way.
    pub fn like(&self, ir: Ir) -> Self {
        Self::of(ir, self.takes_shortcuts)
    }

    /// Whether an analysis has used up its budget, or has met something that it does not model.
    pub fn is_partial(&self) -> bool {
        self.is_partial.get()
    }

    fn budget(&self) -> Budget<'_> {
        Budget::new(self.ir.len(), &self.is_partial)
    }

    #[inline]
    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::of(&self.ir.cfg))
    }

    #[inline]
    pub fn postdominators(&self) -> &Dominators {
        self.postdominators.get_or_init(|| Dominators::backwards(&self.ir.cfg))
    }

    #[inline]
    pub fn definitions(&self) -> &Definitions {
        self.definitions.get_or_init(|| Definitions::of(self))
    }

    #[inline]
    fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| Facts::of(self))
    }

    /// What holds of an operand on every path.
    #[inline]
    pub fn fact(&self, operand: u32) -> Fact {
        self.facts().of_operand(&self.ir, self.definitions(), operand)
    }

    /// The reachable accesses, each with what holds of its address.
    pub fn addresses(&self) -> impl Iterator<Item = (&Access, Fact)> {
        let all = self.ir.accesses.iter().zip(self.facts().addresses.iter().copied());
        all.filter(|it| self.ir.cfg.is_reachable(self.ir.cfg.block_of(it.0.instruction)))
    }

    /// There is none if it would take too long.
    pub fn liveness(&self) -> Option<&Liveness> {
        self.liveness.get_or_init(|| Liveness::of(self)).as_ref()
    }

    pub fn unwritten_uses(&self) -> &[UnwrittenUse] {
        self.unwritten.get_or_init(|| unwritten::uses(self))
    }

    /// The one instruction that has written what an operand reads, if there is just one.
    pub fn writer(&self, operand: u32) -> Option<Inst<'_>> {
        match self.definitions().reaching(operand) {
            Reaching::One(inst) => Some(self.ir.inst(inst)),
            _ => None,
        }
    }

    /// Whether every thread that runs to the end runs `inst`.
    pub fn always_runs(&self, inst: Inst) -> bool {
        inst.guard().is_none() && self.postdominators().dominates(inst.block(), 0)
    }

    /// For each block, whether a path leads from its end to an instruction that is `wanted`.
    pub fn leads_to(&self, wanted: impl Fn(Inst) -> bool) -> Vec<bool> {
        let cfg = &self.ir.cfg;
        let mut pending: Vec<BlockId> =
            self.ir.reachable().filter(|&it| wanted(it)).map(Inst::block).collect();
        pending.dedup();
        let mut leads = vec![false; cfg.len()];
        while let Some(block) = pending.pop() {
            let sources = cfg.predecessors(block).iter();
            pending
                .extend(sources.filter(|&&it| !std::mem::replace(&mut leads[it as usize], true)));
        }
        leads
    }
}
