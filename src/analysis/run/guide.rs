//! Which way a run should go where it has the choice: towards what no run has seen yet.

use std::ops::Range;

use super::plan::{Plan, Position, Role, Step};
use crate::ir::{BlockId, Cfg, Ir, Operation};
use crate::isa::Effects;

/// The worth of the best path from each block to the exit.
pub struct Guide {
    /// For a choice that some launch is sure to take, and for one that may be impossible.
    worth: Vec<[i32; 2]>,
    /// For each loop's header, the worth of its best exit.
    exits: Vec<[i32; 2]>,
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

/// What all the guides of a function are made from.
pub struct Survey {
    /// The steps that do more than compute or leave their block.
    pub stops: Vec<Position>,
    /// For each block, how many before it have each property of [`Contents`].
    counts: Vec<[u32; 5]>,
    pub last_wait: Option<Position>,
    /// The edges that leave a loop, after the loop's last block and its header, in that order.
    exits: Vec<(BlockId, BlockId, BlockId, BlockId)>,
}

impl Survey {
    pub fn of(ir: &Ir, plan: &Plan) -> Self {
        let is_stop =
            |&it: &Position| !matches!(plan.steps[it].role, Role::Computes | Role::Leaves);
        let stops: Vec<Position> = (0..plan.steps.len()).filter(is_stop).collect();
        let (cfg, mut last_wait) = (&ir.cfg, None);
        let (mut counts, mut so_far) = (Vec::with_capacity(cfg.len() + 1), [0; 5]);
        for &position in &stops {
            let Step { inst, block, role, .. } = plan.steps[position];
            let (operation, effects) = (ir.inst(inst).operation(), ir.inst(inst).effects());
            let has_mbarrier = matches!(operation, Operation::Mbarrier(_));
            let waits = has_mbarrier && role == Role::Synchronizes
                || matches!(operation, Operation::Barrier(_));
            let accesses = matches!(role, Role::Reads | Role::Writes);
            let starts_work = effects.contains(Effects::ASYNC);
            let has =
                [accesses, role == Role::Writes, waits, has_mbarrier && !accesses, starts_work];
            counts.resize(block as usize + 1, so_far);
            so_far = std::array::from_fn(|it| so_far[it] + u32::from(has[it]));
            last_wait = waits.then_some(position).or(last_wait);
        }
        counts.resize(cfg.len() + 1, so_far);
        let mut exits = Vec::new();
        for block in cfg.blocks() {
            for &next in cfg.successors(block) {
                let left = cfg.loops_around(block).take(4).take_while(|it| !it.contains(&next));
                exits.extend(left.map(|it| (it.end - 1, it.start, block, next)));
            }
        }
        exits.sort_unstable();
        Self { stops, counts, last_wait, exits }
    }

    #[inline]
    pub fn contents(&self, blocks: Range<BlockId>) -> Contents {
        let [before, after] = [blocks.start, blocks.end].map(|it| &self.counts[it as usize]);
        let has = |it: usize| after[it] > before[it];
        Contents {
            accesses: has(0),
            writes: has(1),
            waits: has(2),
            has_mbarrier: has(3),
            starts_work: has(4),
        }
    }
}

impl Guide {
    pub fn new(cfg: &Cfg, plan: &Plan, survey: &Survey, seen: &[bool], is_first: bool) -> Self {
        let mut own = vec![[0; 2]; cfg.len()];
        for (step, is_seen) in survey.stops.iter().map(|&it| (plan.steps[it], seen[it])) {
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
        let mut guide = Self {
            worth: vec![[0; 2]; cfg.len()],
            exits: vec![[DEAD_END; 2]; cfg.len()],
            is_first,
        };
        let mut exits = &survey.exits[..];
        let best = |one: [i32; 2], other: [i32; 2]| [one[0].max(other[0]), one[1].max(other[1])];
        for block in cfg.blocks().rev() {
            // An outer loop comes first, since an inner one may leave for its header.
            let ending = exits.iter().rev().take_while(|it| it.0 == block).count();
            for &(_, header, from, to) in
                exits.split_off(exits.len() - ending..).unwrap_or_default()
            {
                guide.exits[header as usize] =
                    best(guide.exits[header as usize], guide.worths(from, to));
            }
            let onward = cfg.successors(block).iter().map(|&next| guide.worths(block, next));
            let (onward, own) = (onward.reduce(best).unwrap_or([DEAD_END; 2]), own[block as usize]);
            guide.worth[block as usize] = [0, 1].map(|it| onward[it].saturating_add(own[it]));
        }
        guide
    }

    #[inline]
    fn worths(&self, from: BlockId, to: BlockId) -> [i32; 2] {
        match to > from {
            true => self.worth[to as usize],
            false => self.exits[to as usize].map(|it| it.max(0).saturating_add(1)),
        }
    }

    #[inline]
    pub fn worth(&self, from: BlockId, to: BlockId, is_opaque: bool) -> i32 {
        self.worths(from, to)[usize::from(is_opaque)]
    }

    pub fn best_exit(&self, header: BlockId, is_opaque: bool) -> i32 {
        self.exits[header as usize][usize::from(is_opaque)]
    }

    pub fn is_dead_end(&self, from: BlockId, to: BlockId) -> bool {
        self.worth(from, to, false) < DEAD_END / 2
    }
}
