//! The slice of a function that a run needs: its shared accesses and its synchronisation, with the
//! instructions and the branches that those depend on. Most arithmetic is not in it.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::super::{Analysis, Base};
use super::slice;
use crate::ir::{Access, BlockId, Inst, InstId, Memory, Operation, Queue, Source, TensorMemory};
use crate::isa::{Effects, OperandName, StateSpace};

/// How much of a value has to be worked out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    None,
    /// Only whether it is uniform, and which other values it equals.
    Identity,
    Value,
    /// As well as that, a guess where it depends on data.
    Address,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Computes,
    /// It uses a register of a `wgmma` or a `tcgen05.ld`.
    TouchesFragment,
    Reads,
    Writes,
    Converges,
    Synchronizes,
    /// It is the end of its block.
    Leaves,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub inst: InstId,
    pub block: BlockId,
    pub need: Need,
    pub role: Role,
}

/// An index into [`Plan::steps`]. Threads at the lowest one run first, which makes them reconverge.
pub type Position = usize;

pub struct Plan {
    pub steps: Vec<Step>,
    /// The first step of each block, and then the number of steps.
    starts: Vec<Position>,
    /// For each block, where its arms reconverge: its immediate postdominator.
    pub joins: Vec<BlockId>,
    /// For each block, whether anything in the slice is control dependent on its branch.
    pub decides: Vec<bool>,
    /// The bases whose accesses are followed although they are not in shared memory.
    watched: FxHashSet<Base>,
    has_generic_shared: bool,
    /// For each register, whether asynchronous work may hold it.
    pub is_fragment: Vec<bool>,
    /// The last instruction that stores, calls or waits at a barrier, with its block.
    pub last_work: (BlockId, InstId),
    /// The bytes in the smallest shared access, as a power of two.
    pub granularity: u32,
}

impl Plan {
    /// There is none if no run could find anything.
    pub fn of(analysis: &Analysis) -> Option<Self> {
        const RUN_FOR: Effects = Effects::BARRIER
            .union(Effects::ALIGNED)
            .union(Effects::COLLECTIVE)
            .union(Effects::ASYNC);
        let (ir, cfg) = (&analysis.ir, &analysis.ir.cfg);
        let has_shared = ir.variables.iter().any(|it| it.space == StateSpace::Shared)
            || ir.accesses.iter().any(|it| it.memory == Memory::In(StateSpace::Shared));
        let watched = watched_bases(analysis);
        let has_roots = has_shared
            || ir.effects.intersects(RUN_FOR)
            || !watched.is_empty()
            || ir.has(|it| matches!(it, Operation::Barrier(_) | Operation::Mbarrier(_)));
        if analysis.takes_shortcuts && !has_roots {
            return None;
        }
        let postdominators = analysis.postdominators();
        let join = |block| {
            if postdominators.contains(block) { postdominators.parent(block) } else { cfg.exit() }
        };
        let is_work =
            |it: &Inst| it.effects().intersects(Effects::STORE | Effects::CALL | Effects::BARRIER);
        let last_work = cfg.blocks().rev().find_map(|it| ir.insts_in(it).rfind(is_work));
        let mut plan = Self {
            steps: Vec::new(),
            starts: Vec::with_capacity(cfg.len() + 1),
            joins: cfg.blocks().map(join).collect(),
            decides: Vec::new(),
            watched,
            has_generic_shared: has_shared,
            is_fragment: fragments(analysis),
            last_work: last_work.map_or((0, 0), |it| (it.block(), it.id)),
            granularity: 4,
        };
        let roles = plan.roles(analysis);
        let needs;
        (needs, plan.decides) = slice::of(analysis, &plan, &roles)?;
        plan.steps.reserve_exact(
            cfg.len()
                + needs
                    .iter()
                    .zip(&roles)
                    .filter(|it| it != &(&Need::None, &Role::Computes))
                    .count(),
        );
        for block in cfg.blocks() {
            plan.starts.push(plan.steps.len());
            for inst in cfg.instructions(block) {
                let (need, role) = (needs[inst as usize], roles[inst as usize]);
                if need != Need::None || role != Role::Computes {
                    plan.steps.push(Step { inst, block, need, role });
                }
            }
            let inst = cfg.instructions(block).end.wrapping_sub(1);
            plan.steps.push(Step { inst, block, need: Need::None, role: Role::Leaves });
        }
        plan.starts.extend([plan.steps.len(); 2]);
        Some(plan)
    }

    pub fn start(&self, block: BlockId) -> Position {
        self.starts[block as usize]
    }

    pub fn steps_in(&self, blocks: Range<BlockId>) -> Range<Position> {
        self.start(blocks.start)..self.start(blocks.end)
    }

    /// Whether threads that come to `block` have nothing left to do but exit.
    pub fn is_idle_from(&self, block: BlockId) -> bool {
        block > self.last_work.0
    }

    pub fn may_be_shared(&self, analysis: &Analysis, access: &Access) -> bool {
        match access.memory {
            Memory::Generic => {
                self.has_generic_shared
                    && analysis
                        .fact(access.address)
                        .space_of(access)
                        .is_none_or(|it| it == StateSpace::Shared)
            }
            memory => memory == Memory::In(StateSpace::Shared),
        }
    }

    pub fn watched_base(&self, analysis: &Analysis, access: &Access) -> Option<Base> {
        (!self.watched.is_empty())
            .then(|| analysis.fact(access.address).base)
            .filter(|it| self.watched.contains(it))
    }

    pub fn is_followed(&self, analysis: &Analysis, access: &Access) -> bool {
        (access.reads || access.writes)
            && (access.memory == Memory::Tensor
                || self.may_be_shared(analysis, access)
                || self.watched_base(analysis, access).is_some())
    }

    fn roles(&mut self, analysis: &Analysis) -> Vec<Role> {
        let ir = &analysis.ir;
        let by_mnemonic = ir.semantics.iter().map(|it| match it.operation {
            Operation::Commit(_)
            | Operation::Wait { .. }
            | Operation::Barrier(_)
            | Operation::Mbarrier(_)
            | Operation::WarpgroupFence
            | Operation::AsyncProxyFence(_)
            | Operation::SetRegisterCount
            | Operation::Call => Role::Synchronizes,
            Operation::TensorMemory(TensorMemory::Access(_)) | Operation::WarpgroupProduct(_) => {
                Role::Reads
            }
            Operation::TensorMemory(_) => Role::Synchronizes,
            _ if it.effects.intersects(Effects::ALIGNED | Effects::COLLECTIVE) => Role::Converges,
            _ => Role::Computes,
        });
        let by_mnemonic: Vec<Role> = by_mnemonic.collect();
        let is_silent = |it: &crate::ir::Operand| {
            matches!(it.source, Source::Function { is_known_to_be_silent: true, .. })
        };
        let mut roles = vec![Role::Computes; ir.len()];
        for inst in ir.landmarks() {
            if !(matches!(inst.operation(), Operation::Call)
                && inst.operands().iter().any(is_silent))
            {
                roles[inst.id as usize] = by_mnemonic[inst.mnemonic() as usize];
            }
        }
        if !self.is_fragment.is_empty() {
            for operand in (0..ir.operand_count() as u32).map(|it| ir.operand(it)) {
                let role = &mut roles[operand.instruction as usize];
                if *role == Role::Computes
                    && operand.register().is_some_and(|it| self.is_fragment[it as usize])
                {
                    *role = Role::TouchesFragment;
                }
            }
        }
        for access in &ir.accesses {
            let inst = ir.inst(access.instruction);
            // `ptxas` drops a load whose results nothing reads.
            let is_read = |it: &crate::ir::Operand| {
                it.register().is_some_and(|it| analysis.definitions().is_read(it))
            };
            let is_dead =
                || matches!(inst.operation(), Operation::Load(_)) && !inst.outputs().any(is_read);
            if !self.is_followed(analysis, access)
                || is_dead() && self.watched_base(analysis, access).is_none()
            {
                continue;
            }
            if access.memory != Memory::Tensor && access.size > 0 {
                self.granularity = self.granularity.min(access.size.trailing_zeros());
            }
            let role = &mut roles[access.instruction as usize];
            let is_init =
                matches!(inst.operation(), Operation::Mbarrier(crate::ir::Mbarrier::Init));
            if is_init || !matches!(*role, Role::Synchronizes | Role::Writes) {
                *role = if access.writes { Role::Writes } else { Role::Reads };
            }
        }
        roles
    }

    /// The blocks that may run or not by the branch at the end of `block`.
    pub fn region(&self, analysis: &Analysis, block: BlockId) -> Range<BlockId> {
        const DEEPEST_NESTING: usize = 16;
        let (join, mut region) =
            (self.joins[block as usize], block + 1..self.joins[block as usize].max(block + 1));
        for (depth, blocks) in analysis.ir.cfg.loops_around(block).enumerate() {
            if blocks.contains(&join) && join > block {
                break;
            } else if depth == DEEPEST_NESTING {
                return analysis.ir.cfg.blocks();
            }
            region = blocks.start..region.end.max(blocks.end);
            if blocks.contains(&join) {
                break;
            }
        }
        region
    }
}

/// The bases, outside shared memory, for which the static facts leave a fault possible that only a
/// thread's own address can show.
fn watched_bases(analysis: &Analysis) -> FxHashSet<Base> {
    let ir = &analysis.ir;
    let (mut watched, mut stored, mut at_risk) =
        (FxHashSet::default(), FxHashSet::default(), Vec::new());
    for (access, fact) in
        analysis.addresses().filter(|it| it.0.memory != Memory::In(StateSpace::Shared))
    {
        let is_sized =
            matches!(fact.base, Base::Variable(id) if ir.variables[id as usize].size.is_some());
        if !is_sized && !matches!(fact.base, Base::Argument(..)) {
            continue;
        }
        if fact.stride.is_some_and(|it| it != 0 && is_sized || it % access.alignment as i32 != 0) {
            watched.insert(fact.base);
        }
        let inst = ir.inst(access.instruction);
        let is_bulk = matches!(inst.operation(), Operation::Copy { queue: Some(Queue::Bulk), .. });
        if access.writes {
            stored.insert((fact.base, false));
            stored.insert((fact.base, is_bulk));
        } else if access.reads {
            at_risk.push((fact.base, !inst.effects().contains(Effects::NONCOHERENT)));
        }
    }
    watched.extend(at_risk.into_iter().filter(|it| stored.contains(it)).map(|it| it.0));
    watched
}

/// The registers of `wgmma` and `tcgen05.ld`, and their copies. It is empty if there are none.
fn fragments(analysis: &Analysis) -> Vec<bool> {
    let holds = |it| {
        matches!(
            it,
            Operation::WarpgroupProduct(_)
                | Operation::TensorMemory(TensorMemory::Access(Queue::TensorLoad))
        )
    };
    let ir = &analysis.ir;
    if !ir.has(holds) {
        return Vec::new();
    }
    let mut is_fragment = vec![false; ir.registers.len()];
    for inst in ir.reachable().filter(|it| holds(it.operation())) {
        let held = inst.operands().iter().filter(|it| it.is_written() || it.name == OperandName::A);
        held.filter_map(|it| it.register()).for_each(|it| is_fragment[it as usize] = true);
    }
    for (to, from) in ir.reachable().filter_map(super::fragments::copied) {
        is_fragment[to as usize] |= is_fragment[from as usize];
    }
    is_fragment
}
