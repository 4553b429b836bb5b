use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::Instruction;
use crate::flow::{Access, Base, Doubts, Flow, Origin, WARP};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "stale-load",
    group: Group::Correctness,
    summary: "A non-coherent load of memory that the kernel has stored to.",
    explanation: "\
`ld.global.nc` and `ldu` go through a cache that stores do not update, so they are only for data \
that stays the same while the kernel runs. After a store, by the same thread or by another, they \
may give the old value, and no barrier or fence changes that. In CUDA C++ the cause is `__ldg`, or \
`const __restrict__` on a pointer that has an alias.",
    bad: "\
.entry k(.param .u64 p)
{
.reg .b32 %r;
.reg .b64 %rd;
ld.param.u64 %rd, [p];
st.global.u32 [%rd], 1;
ld.global.nc.u32 %r, [%rd];
}
",
    good: "\
.entry k(.param .u64 p)
{
.reg .b32 %r;
.reg .b64 %rd;
ld.param.u64 %rd, [p];
st.global.u32 [%rd], 1;
ld.global.u32 %r, [%rd];
}
",
    checks: &[Check::Function(check)],
};

/// The pairs of accesses, the threads and the blocks that may be looked at for each statement.
const STEPS_PER_STATEMENT: usize = 64;
const FEWEST_STEPS: usize = 1 << 18;

struct Search<'a> {
    flow: Flow<'a>,

    steps: usize,
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.flow_if(Doubts::COHERENCE) else { return };
    // Addresses without a base are comparable only if they have the same index.
    let key = |access: &Access| {
        let address = flow.value(access.address);
        (address.base, if address.base == Base::None { address.index } else { 0 })
    };
    let mut stores: FxHashMap<_, Vec<Access>> = FxHashMap::default();
    for store in flow.accesses().filter(Access::may_change_global) {
        stores.entry(key(&store)).or_default().push(store);
    }
    let steps = FEWEST_STEPS + STEPS_PER_STATEMENT * flow.body.statements.len();
    let mut search = Search { flow, steps };
    for load in flow.accesses().filter(|it| it.instruction.op().is_some_and(Access::is_noncoherent))
    {
        for &store in stores.get(&key(&load)).into_iter().flatten() {
            let Some(feeds) = search.feeds(store, load) else { return };
            if feeds {
                let span = load.instruction.mnemonic_span(context.module.source);
                let message =
                    format!("{} may miss what this kernel has stored there", context.code(span));
                report
                    .warning(span, message)
                    .label(store.address.span(), "stored here")
                    .help("use a plain `ld.global` for memory that the kernel changes");
                break;
            }
        }
    }
}

/// Each answer is missing once the work has run out.
impl<'a> Search<'a> {
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.checked_sub(steps)?;
        Some(())
    }

    fn feeds(&mut self, store: Access<'a>, load: Access<'a>) -> Option<bool> {
        self.spend(1)?;
        let (stored, loaded) = (self.flow.value(store.address), self.flow.value(load.address));
        let overlap = -i64::from(load.demand.size) + 1..i64::from(store.demand.size);
        if loaded.distance_from(&stored).is_some_and(|it| overlap.contains(&it)) {
            let follows = !self.are_exclusive(store.instruction, load.instruction)
                && self.follows(store, load, stored.is_exact())?;
            return Some(follows);
        }
        Some(
            stored.base != Base::None
                && self.is_ordered(store, load)
                && self.overlap_across_threads(store, load)?,
        )
    }

    fn are_exclusive(&self, one: Instruction, other: Instruction) -> bool {
        let ssa = self.flow.ssa();
        one.guard().zip(other.guard()).is_some_and(|(one, other)| {
            ssa.seen_by(one) == ssa.seen_by(other) && one.is_inverted() != other.is_inverted()
        })
    }

    /// Whether a path leads from the store to the load on which an address that may vary stays put.
    fn follows(&mut self, store: Access<'a>, load: Access<'a>, is_fixed: bool) -> Option<bool> {
        let (flow, cfg) = (self.flow, self.flow.cfg());
        let (from, to) = (cfg.block_of(store.instruction), cfg.block_of(load.instruction));
        if from == to && store.instruction.index < load.instruction.index {
            return Some(true);
        }
        let home = |access: Access<'a>| match flow
            .origin(flow.ssa().seen_by(access.address.parts().next()?))
        {
            Origin::Write(write) => Some(cfg.block_of(write.instruction)),
            Origin::Phi(block, _) => Some(block),
            Origin::Initial | Origin::Unknown => None,
        };
        let homes = [home(store), home(load)].map(|it| it.filter(|_| !is_fixed));
        let (mut seen, mut pending) = (FxHashSet::default(), vec![from]);
        while let Some(block) = pending.pop() {
            for &next in cfg.successors(block) {
                self.spend(1)?;
                // A loop that holds neither address's definition leaves both as they are.
                let renews = cfg.rank(next) <= cfg.rank(block)
                    && homes.iter().flatten().any(|&home| cfg.rank(home) >= cfg.rank(next));
                if !renews && next == to {
                    return Some(true);
                }
                pending.extend((!renews && seen.insert(next)).then_some(next));
            }
        }
        Some(false)
    }

    /// Whether the store comes first, and they are not in rival arms of a branch.
    fn is_ordered(&self, store: Access<'a>, load: Access<'a>) -> bool {
        let (flow, cfg) = (self.flow, self.flow.cfg());
        let (from, to) = (cfg.block_of(store.instruction), cfg.block_of(load.instruction));
        let join = flow.postdominators().parent(from);
        flow.dominates(store.instruction, load.instruction)
            || (cfg.rank(from) < cfg.rank(join)
                && flow.postdominators().contains(from)
                && flow.dominators().dominates(join, to))
    }

    fn overlap_across_threads(&mut self, store: Access<'a>, load: Access<'a>) -> Option<bool> {
        let starts: BTreeSet<i64> = self.flow.offsets(store).map(|it| it.1).collect();
        self.spend(WARP.max(starts.len()))?;
        Some(
            !starts.is_empty()
                && self.flow.offsets(load).any(|(_, start)| {
                    let before =
                        starts.range(..start.saturating_add(load.demand.size.into())).next_back();
                    before.is_some_and(|it| it.saturating_add(store.demand.size.into()) > start)
                }),
        )
    }
}
