//! Which way a run should go where it has the choice: towards what no run has seen yet.

use super::super::Analysis;
use super::plan::{Plan, Role};
use crate::ir::{BlockId, Operation};
use crate::isa::Effects;

/// The worth of the best path from each block to the exit.
pub struct Guide {
    /// For a choice that some launch is sure to take, and for one that may be impossible.
    worth: Vec<[i32; 2]>,
    /// For each loop's header, the worth of its best exit.
    exits: Vec<[i32; 2]>,
    /// For each step, how many before it have each property of [`Contents`].
    counts: Vec<[u32; 5]>,
    /// Whether it is for the first run, which passes by synchronisation where it can.
    pub is_first: bool,
}

const DEAD_END: i32 = i32::MIN / 2;

/// What some blocks contain.
pub struct Contents {
    pub accesses: bool,
    pub writes: bool,
    /// Whether they wait for other warps.
    pub waits: bool,
    pub has_mbarrier: bool,
    pub starts_work: bool,
}

impl Guide {
    pub fn new(analysis: &Analysis, plan: &Plan, seen: &[bool], is_first: bool) -> Self {
        let (ir, cfg) = (&analysis.ir, &analysis.ir.cfg);
        let (mut own, mut counts) = (vec![[0; 2]; cfg.len()], vec![[0; 5]]);
        for (step, &is_seen) in plan.steps.iter().zip(seen) {
            let operation = (step.role != Role::Leaves).then(|| ir.inst(step.inst).operation());
            let has_mbarrier = matches!(operation, Some(Operation::Mbarrier(_)));
            let waits = has_mbarrier && step.role == Role::Synchronizes
                || matches!(operation, Some(Operation::Barrier(_)));
            let starts_work =
                operation.is_some() && ir.inst(step.inst).effects().contains(Effects::ASYNC);
            let accesses = matches!(step.role, Role::Reads | Role::Writes);
            let (before, has) = (
                counts[counts.len() - 1],
                [
                    accesses,
                    step.role == Role::Writes,
                    waits,
                    has_mbarrier && !accesses,
                    starts_work,
                ],
            );
            counts.push(std::array::from_fn(|it| before[it] + u32::from(has[it])));
            let gain = match (step.role, is_seen) {
                (Role::Reads | Role::Writes, false) => [64, 64],
                (Role::Reads | Role::Writes, true) => [1, 1],
                (Role::Synchronizes, _) if is_first => [-1, 16],
                (Role::Synchronizes, false) => [64, 64],
                (Role::Synchronizes, true) => [0, 16],
                (Role::Converges | Role::TouchesFragment, false) => [2, 2],
                _ => [0, 0],
            };
            let own = &mut own[step.block as usize];
            *own = [0, 1].map(|it| (own[it] + gain[it]).min(1 << 12));
        }
        let mut leaving = vec![Vec::new(); cfg.len()];
        for block in cfg.blocks() {
            for &next in cfg.successors(block) {
                let left = cfg.loops_around(block).take(4).take_while(|it| !it.contains(&next));
                left.for_each(|it| leaving[it.end as usize - 1].push((it.start, block, next)));
            }
        }
        let mut guide = Self {
            worth: vec![[0; 2]; cfg.len()],
            exits: vec![[DEAD_END; 2]; cfg.len()],
            counts,
            is_first,
        };
        for block in cfg.blocks().rev() {
            // An outer loop comes first, since an inner one may leave for its header.
            leaving[block as usize].sort_unstable();
            for &(header, from, to) in &leaving[block as usize] {
                let known = guide.exits[header as usize];
                guide.exits[header as usize] =
                    [0, 1].map(|it| known[it].max(guide.worth(from, to, it == 1)));
            }
            guide.worth[block as usize] = [0, 1].map(|it| {
                let best = cfg
                    .successors(block)
                    .iter()
                    .map(|&next| guide.worth(block, next, it == 1))
                    .max();
                best.unwrap_or(DEAD_END).saturating_add(own[block as usize][it])
            });
        }
        guide
    }

    pub fn worth(&self, from: BlockId, to: BlockId, is_opaque: bool) -> i32 {
        match to > from {
            true => self.worth[to as usize][usize::from(is_opaque)],
            false => self.best_exit(to, is_opaque).max(0).saturating_add(1),
        }
    }

    pub fn best_exit(&self, header: BlockId, is_opaque: bool) -> i32 {
        self.exits[header as usize][usize::from(is_opaque)]
    }

    pub fn is_dead_end(&self, from: BlockId, to: BlockId) -> bool {
        self.worth(from, to, false) < DEAD_END / 2
    }

    pub fn contents(&self, steps: std::ops::Range<usize>) -> Contents {
        let has = |it: usize| self.counts[steps.end][it] > self.counts[steps.start][it];
        Contents {
            accesses: has(0),
            writes: has(1),
            waits: has(2),
            has_mbarrier: has(3),
            starts_work: has(4),
        }
    }
}
