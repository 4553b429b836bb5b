//! Which versions of registers are read, and where each has to be kept.

use std::ops::Range;

use super::lists::Lists;
use super::{BlockId, Flow, Origin, Version};
use crate::sema::EntityId;

/// The blocks that may be visited for each node of the body. Many values that live across many
/// blocks would otherwise take quadratic time.
const STEPS_PER_NODE: usize = 64;

/// A version is needed in this block, by the statements before this one.
type Need = (BlockId, u32);

pub struct Liveness {
    /// By version.
    needs: Lists<Need>,
    /// The registers with a read that could not be traced to its writes.
    untraced: Vec<bool>,
}

impl Liveness {
    /// Whether an instruction may read what was written to `register` as `version`.
    pub fn is_read(&self, version: Version, register: EntityId) -> bool {
        self.untraced[register.index()] || !self.needs.get(version.index()).is_empty()
    }
}

impl Flow<'_> {
    /// Only instructions count as readers, and not the caller that takes a result.
    pub fn liveness(&self) -> Liveness {
        self.trace(|_| true)
    }

    /// Whether `version` is what a loop carries round in a register that was unset before it.
    fn enters_loop_unset(&self, version: Version) -> bool {
        let Origin::Phi(block, inputs) = self.origin(version) else { return false };
        let cfg = self.cfg();
        inputs.contains(&Version::INITIAL)
            && cfg.predecessors(block).iter().any(|&from| cfg.rank(from) >= cfg.rank(block))
    }

    /// The needs of the versions that `matter`.
    fn trace(&self, matter: impl Fn(Version) -> bool) -> Liveness {
        let (cfg, ssa) = (self.cfg(), self.ssa());
        let mut untraced = vec![false; self.names.entities.len()];
        let mut needs: Vec<(u32, Need)> = Vec::new();
        for instruction in self.body.instructions() {
            for read in self.mentions_in(instruction).filter(|it| it.reads()) {
                let need = (cfg.block_of(instruction), instruction.index + 1);
                match ssa.seen_by(read.operand) {
                    Version::UNKNOWN => untraced[read.entity.index()] = true,
                    version => needs.push((version.0, need)),
                }
            }
        }
        // What is needed also needs the versions that it may be left from.
        let (mut is_followed, mut next) = (vec![false; ssa.version_count()], 0);
        while let Some(&(version, _)) = needs.get(next) {
            next += 1;
            if std::mem::replace(&mut is_followed[version as usize], true)
                || !matter(Version(version))
            {
                continue;
            }
            match self.origin(Version(version)) {
                Origin::Phi(block, inputs) => {
                    let ends = cfg.predecessors(block).iter();
                    let ends = ends.map(|&from| (from, cfg.statements(from).end as u32));
                    needs.extend(inputs.iter().map(|it| it.0).zip(ends));
                }
                Origin::Write(write)
                    if write.instruction.guard().is_some()
                        || write.operand.selector().is_some() =>
                {
                    let need = (cfg.block_of(write.instruction), write.instruction.index + 1);
                    match ssa.seen_by(write.operand) {
                        Version::UNKNOWN => untraced[write.entity.index()] = true,
                        before => needs.push((before.0, need)),
                    }
                }
                _ => {}
            }
        }
        Liveness { needs: Lists::grouped(ssa.version_count(), &needs), untraced }
    }

    /// Gives each written version the runs of statements before which it has to be kept. If that is
    /// too much work, the later versions are left out.
    pub fn live_ranges(&self, mut visit: impl FnMut(Version, EntityId, Range<usize>)) {
        // Such a value is all but always set anew in each pass, as the accumulator of `wgmma` is.
        let is_kept = |version| !self.enters_loop_unset(version);
        let (cfg, ssa, liveness) = (self.cfg(), self.ssa(), self.trace(is_kept));
        let mut steps = STEPS_PER_NODE * self.body.nodes.len();
        let mut ends: Vec<Option<u32>> = vec![None; cfg.block_count()];
        let (mut pending, mut blocks) = (Vec::new(), Vec::new());
        for version in (0..ssa.version_count() as u32).map(Version).filter(|&it| is_kept(it)) {
            let (register, home, start) = match self.origin(version) {
                Origin::Write(it) => {
                    (it.entity, cfg.block_of(it.instruction), it.instruction.index as usize + 1)
                }
                Origin::Phi(block, _) => {
                    let phi = &ssa.phis[version.index() - ssa.writes.len()];
                    (EntityId(phi.register), block, cfg.statements(block).start)
                }
                Origin::Unknown | Origin::Initial => continue,
            };
            // The write dominates every need, so walking backwards always ends at its block.
            pending.extend_from_slice(liveness.needs.get(version.index()));
            while let Some((block, end)) = pending.pop() {
                let Some(left) = steps.checked_sub(1) else { return };
                steps = left;
                let known = ends[block.index()];
                ends[block.index()] = known.max(Some(end));
                if known.is_none() {
                    blocks.push(block);
                    let earlier = if block == home { &[] } else { cfg.predecessors(block) };
                    pending.extend(earlier.iter().map(|&it| (it, cfg.statements(it).end as u32)));
                }
            }
            for block in blocks.drain(..) {
                let start = if block == home { start } else { cfg.statements(block).start };
                let end = ends[block.index()].take().map_or(start, |end| end as usize);
                visit(version, register, start..end);
            }
        }
    }
}
