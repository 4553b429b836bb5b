//! Finds what the accesses and the synchronisation of a function depend on.

use super::super::{Analysis, Definitions, Reaching};
use super::plan::{Need, Plan, Role};
use crate::ir::{BlockId, Inst, InstId, Operand, Operation, Usage};
use crate::isa::OperandName;

/// What is needed of each instruction's results, and whether the branch of each block matters.
pub fn of(analysis: &Analysis, plan: &Plan, roles: &[Role]) -> Option<(Vec<Need>, Vec<bool>)> {
    let (ir, cfg, budget) = (&analysis.ir, &analysis.ir.cfg, analysis.budget());
    let roots = (0..).zip(roles).filter(|it| *it.1 != Role::Computes).map(|it| it.0);
    let mut slice = Slice {
        analysis,
        definitions: analysis.definitions(),
        plan,
        roles,
        needs: vec![Need::None; ir.len()],
        registers: vec![Need::None; ir.registers.len()],
        has_part: vec![false; cfg.len()],
        last_added: 0,
        pending: roots.filter(|&it| cfg.is_reachable(cfg.block_of(it))).collect(),
    };
    slice.follow_inputs();
    let mut decides = vec![false; cfg.len()];
    // For each block, the first block from it on that has a part of the slice.
    let mut next_needed = vec![BlockId::MAX; cfg.len() + 1];
    // Only what a loop carries takes another sweep.
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        budget.spend(cfg.len() / 4 + 1).then_some(())?;
        for block in cfg.blocks().rev() {
            let index = block as usize;
            if !decides[index]
                && cfg.successors(block).len() > 1
                && slice.controls_any(block, &next_needed)
            {
                (decides[index], slice.has_part[index], slice.last_added) = (true, true, 0);
                slice.branch(block);
                is_changed |= slice.last_added > block;
            }
            let next = if slice.has_part[index] { block } else { next_needed[index + 1] };
            // The branches of a loop control the blocks before them too.
            let is_new = std::mem::replace(&mut next_needed[index], next) != next;
            is_changed |= is_new && next == block && cfg.loops_around(block).next().is_some();
        }
    }
    Some((slice.needs, decides))
}

struct Slice<'a> {
    analysis: &'a Analysis,
    definitions: &'a Definitions,
    plan: &'a Plan,
    roles: &'a [Role],
    needs: Vec<Need>,
    /// What is needed of every write of each register.
    registers: Vec<Need>,
    /// For each block, whether it has a part of the slice, and the last that has been given one.
    has_part: Vec<bool>,
    last_added: BlockId,
    /// The instructions whose inputs are yet to be marked.
    pending: Vec<InstId>,
}

/// The operands that say how an instruction synchronises or what it covers.
fn is_control(name: OperandName) -> bool {
    use OperandName::*;
    matches!(
        name,
        Barrier
            | Threads
            | Membermask
            | Count
            | TxCount
            | PhaseParity
            | State
            | Size
            | Columns
            | Taddr
            | ADescriptor
            | BDescriptor
            | Lane
            | Clamp
    )
}

impl Slice<'_> {
    fn controls_any(&self, block: BlockId, next_needed: &[BlockId]) -> bool {
        let analysis = self.analysis;
        let region = self.plan.region(analysis, block);
        // A failed assertion says what the kernel may count on.
        let asserts = analysis
            .ir
            .cfg
            .successors(block)
            .iter()
            .any(|&it| !analysis.postdominators().contains(it));
        let next = next_needed[region.start as usize].min(next_needed[block as usize + 1]);
        next < if asserts { BlockId::MAX } else { region.end }
    }

    fn branch(&mut self, block: BlockId) {
        let ir = &self.analysis.ir;
        // The block of a jump table is empty, and its index is an operand of the jumps to it.
        let sources = if ir.cfg.instructions(block).is_empty() {
            ir.cfg.predecessors(block)
        } else {
            &[block][..]
        };
        for jump in sources.iter().filter_map(|&it| ir.insts_in(it).next_back()) {
            jump.mentions().for_each(|it| self.operand(it, Need::Value));
        }
        self.follow_inputs();
    }

    fn follow_inputs(&mut self) {
        while let Some(id) = self.pending.pop() {
            let inst = self.analysis.ir.inst(id);
            if !std::mem::replace(&mut self.has_part[inst.block() as usize], true) {
                self.last_added = self.last_added.max(inst.block());
            }
            self.inputs(inst, self.needs[id as usize], self.roles[id as usize]);
        }
    }

    #[inline]
    fn inputs(&mut self, inst: Inst, need: Need, role: Role) {
        let is_root = !matches!(role, Role::Computes | Role::TouchesFragment);
        let of_value = match inst.operation() {
            Operation::Move(_)
            | Operation::Compute(_)
            | Operation::ToGeneric(_)
            | Operation::FromGeneric(_)
            | Operation::MapToBlock
            | Operation::Collective(_) => need,
            Operation::Test(..) | Operation::IsInSpace(_) => need.min(Need::Value),
            Operation::Copy { is_tensor: true, .. } => Need::Identity,
            _ => need.min(Need::Identity),
        };
        for (index, operand) in
            inst.mentions().filter(|it| it.1.is_read() && it.1.register().is_some())
        {
            let is_followed = || {
                inst.accesses()
                    .any(|it| it.address == index && self.plan.is_followed(self.analysis, it))
            };
            let need = match () {
                () if inst.is_guarded() && index == inst.indices().start => Need::Value,
                () if is_root && operand.usage.contains(Usage::ADDRESS) && is_followed() => {
                    Need::Address
                }
                () if is_root
                    && is_control(operand.name)
                    && (need != Need::None
                        || !matches!(operand.name, OperandName::Lane | OperandName::Clamp)) =>
                {
                    Need::Value
                }
                () => of_value,
            };
            self.operand((index, operand), need);
        }
    }

    #[inline(always)]
    fn operand(&mut self, (index, operand): (u32, &Operand), need: Need) {
        let mut raise = |writer: InstId| {
            if self.needs[writer as usize] < need {
                self.needs[writer as usize] = need;
                self.pending.push(writer);
            }
        };
        if let Reaching::One(writer) = self.definitions.reaching(index) {
            raise(writer);
        } else if let Some(register) = operand.register()
            && self.registers[register as usize] < need
        {
            self.registers[register as usize] = need;
            self.definitions.writers(register).for_each(raise);
        }
    }
}
