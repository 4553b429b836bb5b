//! Reaching definitions: which write each read of a register sees.
//!
//! Compilers write most registers once, so one pass in the order of the blocks settles most reads,
//! with no SSA form. A read that it cannot tie to one write may see any of them.

use super::{Analysis, Budget};
use crate::ir::{BlockId, InstId, Ir, RegisterId, Usage};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reaching {
    One(InstId),
    Several,
    /// No path has written the register when the read first runs.
    Nothing,
}

const SEVERAL: u32 = u32::MAX;
const NOTHING: u32 = u32::MAX - 1;
const END: u32 = u32::MAX;

/// One link in the list of a register's writes, which is in the order of the blocks.
#[derive(Clone, Copy)]
struct Write {
    inst: InstId,
    block: BlockId,
    /// Whether the old value, or a part of it, may stay.
    is_partial: bool,
    next: u32,
}

pub struct Definitions {
    /// For each operand.
    reaching: Vec<u32>,
    writes: Vec<Write>,
    /// For each register, the start of its list.
    first: Vec<u32>,
    /// For each register, whether some read of it is not tied to one write.
    pub(super) is_merged: Vec<bool>,
    pub(super) is_read: Vec<bool>,
    pub(super) has_unwritten_read: bool,
}

impl Definitions {
    pub(super) fn of(analysis: &Analysis) -> Self {
        let (ir, count) = (&analysis.ir, analysis.ir.registers.len());
        let mut all = Self {
            reaching: vec![SEVERAL; ir.operand_count()],
            writes: Vec::with_capacity(ir.len()),
            first: vec![END; count],
            is_merged: vec![false; count],
            is_read: vec![false; count],
            has_unwritten_read: false,
        };
        all.link_writes(ir);
        let mut search = Search {
            analysis,
            budget: analysis.budget(),
            marks: Vec::new(),
            stamp: 0,
            written_by: vec![END; count],
        };
        // The writes were listed from the last to the first.
        let (mut latest, mut next_write) = (vec![END; count], all.writes.len());
        for block in ir.cfg.blocks() {
            for inst in ir.insts_in(block) {
                for (index, operand) in inst.mentions().filter(|it| it.1.is_read()) {
                    let Some(register) = operand.register() else { continue };
                    let found = search.resolve(&all, register, latest[register as usize], block);
                    (all.reaching[index as usize], all.is_read[register as usize]) = (found, true);
                    if found >= NOTHING {
                        all.is_merged[register as usize] = true;
                        all.has_unwritten_read |= found == NOTHING;
                    }
                }
                for register in inst.outputs().filter_map(|it| it.register()) {
                    next_write -= 1;
                    latest[register as usize] = next_write as u32;
                }
            }
        }
        all
    }

    fn link_writes(&mut self, ir: &Ir) {
        for block in ir.cfg.blocks().rev() {
            for inst in ir.insts_in(block).rev() {
                for output in inst.operands().iter().rev().filter(|it| it.is_written()) {
                    let Some(register) = output.register() else { continue };
                    let is_partial =
                        inst.guard().is_some() || output.usage.contains(Usage::PARTIAL);
                    let next = std::mem::replace(
                        &mut self.first[register as usize],
                        self.writes.len() as u32,
                    );
                    self.writes.push(Write { inst: inst.id, block, is_partial, next });
                }
            }
        }
    }

    #[inline]
    pub fn reaching(&self, operand: u32) -> Reaching {
        match self.reaching[operand as usize] {
            SEVERAL => Reaching::Several,
            NOTHING => Reaching::Nothing,
            inst => Reaching::One(inst),
        }
    }

    /// The reachable instructions that write `register`, in the order of the blocks.
    pub fn writers(&self, register: RegisterId) -> impl Iterator<Item = InstId> + Clone {
        self.list(register).map(|it| it.inst)
    }

    fn list(&self, register: RegisterId) -> impl Iterator<Item = &Write> + Clone {
        let first = self.writes.get(self.first[register as usize] as usize);
        std::iter::successors(first, |it| self.writes.get(it.next as usize))
    }
}

struct Search<'a> {
    analysis: &'a Analysis,
    budget: Budget<'a>,
    /// For each block: `stamp` if it writes the register in question, and one more once it is seen.
    marks: Vec<u32>,
    stamp: u32,
    /// For each register, a block that some path reaches with the register written.
    written_by: Vec<BlockId>,
}

impl Search<'_> {
    /// `latest` is the last write before the read, in the order of the blocks.
    #[inline]
    fn resolve(
        &mut self,
        all: &Definitions,
        register: RegisterId,
        latest: u32,
        block: BlockId,
    ) -> u32 {
        let is_input = self.analysis.ir.registers[register as usize].is_input;
        let Some(write) = all.writes.get(latest as usize) else {
            return if is_input || self.is_written(all, register, block) {
                SEVERAL
            } else {
                NOTHING
            };
        };
        let is_only = write.next == END && all.first[register as usize] == latest && !is_input;
        let dominates =
            write.block == block || self.analysis.dominators().dominates(write.block, block);
        if !dominates && !is_input && !self.is_written(all, register, block) {
            return NOTHING;
        }
        // A later write comes round to the read if a loop holds both, but not the latest write.
        let is_renewed = || {
            let later = all.writes.get(write.next as usize).map_or(BlockId::MAX, |it| it.block);
            let loops = self.analysis.ir.cfg.loops_around(block);
            let mut loops = loops.take_while(|it| it.start > write.block);
            loops.any(|it| later < it.end || !self.budget.spend(1))
        };
        match is_only || dominates && !write.is_partial && !is_renewed() {
            true => write.inst,
            false => SEVERAL,
        }
    }

    /// Whether some path may write `register` before it first comes to `block`.
    fn is_written(&mut self, all: &Definitions, register: RegisterId, block: BlockId) -> bool {
        let (cfg, dominators) = (&self.analysis.ir.cfg, self.analysis.dominators());
        let known = self.written_by[register as usize];
        if known != END && dominators.dominates(known, block) {
            return true;
        }
        self.stamp += 2;
        self.marks.resize(cfg.len(), 0);
        let mut may_be_written = false;
        for write in all.list(register).filter(|it| !dominators.dominates(block, it.block)) {
            let next = cfg
                .successors(write.block)
                .iter()
                .take(2)
                .find(|&&it| dominators.dominates(it, block));
            if let Some(&next) = next.filter(|&&it| it > write.block) {
                self.written_by[register as usize] = next;
                return true;
            } else if !self.budget.spend(1) {
                return true;
            }
            self.marks[write.block as usize] = self.stamp;
            may_be_written = true;
        }
        let mut pending = Vec::from_iter(may_be_written.then_some(block));
        while let Some(later) = pending.pop() {
            for &earlier in cfg.predecessors(later) {
                let mark = std::mem::replace(&mut self.marks[earlier as usize], self.stamp + 1);
                if mark == self.stamp || !self.budget.spend(1) {
                    self.written_by[register as usize] = block;
                    return true;
                } else if mark != self.stamp + 1 && !dominators.dominates(block, earlier) {
                    pending.push(earlier);
                }
            }
        }
        false
    }
}
