//! Reaching definitions: which write each read of a register sees.
//!
//! Compilers write most registers once, so one pass in the order of the blocks settles most reads,
//! with no SSA form. A read that it cannot tie to one write may see any of them.

use rustc_hash::FxHashMap;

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

#[derive(Clone, Copy)]
struct Register {
    /// The start of its list.
    first: u32,
    /// Whether it has one write, and no value before that.
    is_written_once: bool,
    is_read: bool,
    /// Whether some read of it is not tied to one write.
    is_merged: bool,
}

pub struct Definitions {
    /// For each operand.
    reaching: Vec<u32>,
    writes: Vec<Write>,
    registers: Vec<Register>,
    pub(super) has_unwritten_read: bool,
}

impl Definitions {
    pub(super) fn of(analysis: &Analysis) -> Self {
        let (ir, count, dominators) =
            (&analysis.ir, analysis.ir.registers.len(), analysis.dominators());
        let unused =
            Register { first: END, is_written_once: false, is_read: false, is_merged: false };
        let mut all = Self {
            reaching: vec![SEVERAL; ir.operand_count()],
            writes: Vec::with_capacity(ir.len()),
            registers: vec![unused; count],
            has_unwritten_read: false,
        };
        all.link_writes(ir);
        let mut search = Search {
            analysis,
            budget: analysis.budget(),
            marks: Vec::new(),
            stamp: 0,
            progress: FxHashMap::default(),
        };
        for block in ir.cfg.blocks() {
            for (index, operand) in ir.mentions_in(block) {
                let Some(id) = operand.register().filter(|_| operand.is_read()) else { continue };
                let register = &mut all.registers[id as usize];
                register.is_read = true;
                let comes_first = |it: &&Write| {
                    dominators.dominates(it.block, block)
                        & ((it.block != block) | (it.inst < operand.instruction))
                };
                let only = all.writes.get(register.first as usize).filter(comes_first);
                all.reaching[index as usize] = match only.filter(|_| register.is_written_once) {
                    Some(write) => write.inst,
                    None => {
                        let found = search.resolve(&all, id, (block, operand.instruction));
                        all.registers[id as usize].is_merged |= found >= NOTHING;
                        all.has_unwritten_read |= found == NOTHING;
                        found
                    }
                };
            }
        }
        all
    }

    fn link_writes(&mut self, ir: &Ir) {
        for block in ir.cfg.blocks().rev() {
            for (_, output) in ir.mentions_in(block).rev().filter(|it| it.1.is_written()) {
                let Some(id) = output.register() else { continue };
                let (register, inst) = (&mut self.registers[id as usize], output.instruction);
                let is_partial = ir.inst(inst).is_guarded() | output.usage.contains(Usage::PARTIAL);
                let next = std::mem::replace(&mut register.first, self.writes.len() as u32);
                register.is_written_once = (next == END) & !ir.registers[id as usize].is_input;
                self.writes.push(Write { inst, block, is_partial, next });
            }
        }
    }

    #[inline]
    pub(super) fn is_read(&self, register: RegisterId) -> bool {
        self.registers[register as usize].is_read
    }

    #[inline]
    pub(super) fn is_merged(&self, register: RegisterId) -> bool {
        self.registers[register as usize].is_merged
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
        let first = self.writes.get(self.registers[register as usize].first as usize);
        std::iter::successors(first, |it| self.writes.get(it.next as usize))
    }
}

struct Search<'a> {
    analysis: &'a Analysis,
    budget: Budget<'a>,
    /// For each block: `stamp` if it writes the register in question, and one more once it is seen.
    marks: Vec<u32>,
    stamp: u32,
    progress: FxHashMap<RegisterId, Progress>,
}

/// What the search has learnt of a register from the reads so far.
#[derive(Clone, Copy)]
struct Progress {
    /// Its last write before the present read, in the order of the blocks.
    latest: u32,
    /// A block that some path reaches with the register written.
    written_by: BlockId,
}

impl Search<'_> {
    /// The reads have to come in the order of the blocks.
    #[inline(never)]
    fn resolve(&mut self, all: &Definitions, register: RegisterId, read: (BlockId, InstId)) -> u32 {
        let (block, is_input) = (read.0, self.analysis.ir.registers[register as usize].is_input);
        let Register { first, is_written_once: is_only, .. } = all.registers[register as usize];
        let Progress { latest, written_by } =
            self.progress.entry(register).or_insert(Progress { latest: END, written_by: END });
        while let next = all.writes.get(*latest as usize).map_or(first, |it| it.next)
            && all.writes.get(next as usize).is_some_and(|it| (it.block, it.inst) < read)
        {
            *latest = next;
        }
        let latest = all.writes.get(*latest as usize);
        let has_value = is_input
            || *written_by != END && self.analysis.dominators().dominates(*written_by, block);
        let Some(write) = latest else {
            return if has_value || self.is_written(all, register, block) {
                SEVERAL
            } else {
                NOTHING
            };
        };
        let dominates =
            write.block == block || self.analysis.dominators().dominates(write.block, block);
        if !dominates && !has_value && !self.is_written(all, register, block) {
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
                self.progress.entry(register).and_modify(|it| it.written_by = next);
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
                    self.progress.entry(register).and_modify(|it| it.written_by = block);
                    return true;
                } else if mark != self.stamp + 1 && !dominators.dominates(block, earlier) {
                    pending.push(earlier);
                }
            }
        }
        false
    }
}
