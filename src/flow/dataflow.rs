//! A driver for forward data-flow problems.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::cfg::{BlockId, Cfg};

/// How often the average block may be visited before the driver gives up.
const MOST_VISITS: usize = 64;

impl Cfg {
    /// The state at the start of each block, by its index, or `None` where no path leads.
    ///
    /// `transfer` takes a state through a block. `join` merges its second state into its first, and
    /// says whether that changed. If the states do not settle, every one is `None`.
    pub fn forward<S: Clone>(
        &self,
        entry: S,
        mut transfer: impl FnMut(BlockId, &mut S),
        mut join: impl FnMut(&mut S, &S) -> bool,
    ) -> Vec<Option<S>> {
        let mut states = vec![None; self.block_count()];
        states[Self::ENTRY.index()] = Some(entry);
        let mut queued = vec![false; self.block_count()];
        // By sweep and then by rank: an edge that goes backwards waits for the next sweep.
        let mut queue = BinaryHeap::from([Reverse((0u32, 0))]);
        for _ in 0..MOST_VISITS * self.block_count() {
            let Some(Reverse((sweep, rank))) = queue.pop() else { return states };
            let block = self.order()[rank as usize];
            queued[block.index()] = false;
            let Some(mut state) = states[block.index()].clone() else { continue };
            transfer(block, &mut state);
            for &next in self.successors(block) {
                let changed = match &mut states[next.index()] {
                    Some(known) => join(known, &state),
                    unknown => unknown.replace(state.clone()).is_none(),
                };
                if changed && !std::mem::replace(&mut queued[next.index()], true) {
                    let next = self.rank(next);
                    queue.push(Reverse((sweep + u32::from(next <= rank), next)));
                }
            }
        }
        vec![None; self.block_count()]
    }
}
