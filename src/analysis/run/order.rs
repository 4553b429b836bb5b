//! Happens-before, as a vector clock for each warp.
//!
//! What one lane releases or acquires counts for its whole warp. That can hide a race, but cannot
//! make one up.

use super::threads::{MOST_WARPS, bits};

/// Steps of the run. Nothing happens at 0.
pub type Time = u32;

/// For each warp, and then each mbarrier, the time before which all that it did is known.
#[derive(Clone, Default)]
pub struct Clock(Vec<Time>);

impl Clock {
    #[inline]
    pub fn get(&self, agent: usize) -> Time {
        self.0.get(agent).copied().unwrap_or(0)
    }

    pub fn set(&mut self, agent: usize, time: Time) {
        self.0.resize(self.0.len().max(agent + 1), 0);
        self.0[agent] = time;
    }

    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = (*own).max(*other));
    }
}

#[derive(Default)]
pub struct Order {
    now: Time,
    /// The last time that the whole block met.
    block_met: Time,
    /// The last time that the lanes of each warp met.
    warp_met: [Time; MOST_WARPS],
    clocks: [Clock; MOST_WARPS],
}

impl Order {
    pub fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub fn meet_in_warps(&mut self, warps: u32) {
        let now = self.tick();
        bits(warps).for_each(|warp| self.warp_met[warp] = now);
    }

    pub fn meet_in_block(&mut self) {
        self.block_met = self.tick();
    }

    pub fn release(&mut self, warps: u32, into: &mut Clock) {
        self.meet_in_warps(warps);
        for warp in bits(warps) {
            into.join(&self.clocks[warp]);
            into.set(warp, self.now);
        }
    }

    pub fn acquire(&mut self, warps: u32, from: &Clock) {
        self.meet_in_warps(warps);
        bits(warps).for_each(|warp| self.clocks[warp].join(from));
    }

    /// Whether what a thread of `earlier` did at `time` is known to another thread, of `warp`.
    #[inline]
    pub fn precedes(&self, earlier: usize, time: Time, warp: usize) -> bool {
        time < self.block_met
            || if earlier == warp {
                time < self.warp_met[warp]
            } else {
                self.knows(warp, earlier, time)
            }
    }

    #[inline]
    pub fn knows(&self, warp: usize, agent: usize, time: Time) -> bool {
        time < self.clocks[warp].get(agent)
    }
}
