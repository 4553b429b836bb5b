//! Asynchronous work, from its start until a wait or an mbarrier shows that it is complete.

use smallvec::SmallVec;

use super::fault::Progress;
use super::order::{Order, Time};
use super::threads::{MOST_WARPS, Threads, WARP, bits};
use crate::ir::{InstId, Queue};

pub type WorkId = usize;

/// Older work than this much counts as complete. No pipeline is that deep.
const MOST_PENDING: usize = 512;

pub struct Work {
    pub inst: InstId,
    /// There is none if only an mbarrier tells that it is complete.
    pub queue: Option<Queue>,
    pub threads: Threads,
    /// Whether a wait with `.read` leaves it pending.
    needs_full_wait: bool,
    /// For each warp, how many commits have followed.
    commits: [u8; MOST_WARPS],
    /// The warps that have yet to wait for it, and when the others did.
    pending_warps: u32,
    waited_at: [Time; MOST_WARPS],
    /// The mbarriers that track it, as agents of a clock, and since when.
    signals: SmallVec<[(usize, Time); 2]>,
    is_forgotten: bool,
    /// A commit or a wait that was meant for it, but is of another queue.
    stray: Option<InstId>,
    /// The last wait that left it pending.
    pub missed_by: Option<InstId>,
}

impl Work {
    pub fn progress(&self) -> Progress {
        Progress {
            queue: self.queue,
            is_committed: self.is_committed(),
            stray: self.stray,
            missed_by: self.missed_by,
        }
    }

    fn is_committed(&self) -> bool {
        self.commits[self.threads.first() / WARP] > 0 || !self.signals.is_empty()
    }

    /// Whether `thread` can count on the part that `starter` started.
    pub fn is_complete(&self, starter: usize, thread: usize, order: &Order) -> bool {
        let (from, to) = (starter / WARP, thread / WARP);
        self.is_forgotten
            || self.pending_warps >> from & 1 == 0
                && (starter == thread || order.precedes(from, self.waited_at[from], to))
            || self.signals.iter().any(|&(agent, since)| order.knows(to, agent, since))
    }

    /// Whether the thread that started it has waited for it.
    pub fn is_awaited(&self, starter: usize, order: &Order) -> bool {
        self.is_complete(starter, starter, order)
    }

    /// Whether it is complete for all, now that the whole block has met.
    pub fn is_over(&self, warp: usize, order: &Order) -> bool {
        self.is_forgotten
            || self.pending_warps == 0
            || self.signals.iter().any(|&(agent, since)| order.knows(warp, agent, since))
    }

    /// With no agent, the mbarrier is not modelled, so nothing can be said of the work.
    pub fn signal(&mut self, agent: Option<usize>, now: Time) {
        match agent {
            Some(agent) if self.signals.iter().all(|it| it.0 != agent) => {
                self.signals.push((agent, now))
            }
            Some(_) => {}
            None => self.is_forgotten = true,
        }
    }

    pub fn finish(&mut self, warps: u32, now: Time) {
        bits(warps & self.pending_warps).for_each(|warp| self.waited_at[warp] = now);
        self.pending_warps &= !warps;
    }

    /// The warps in which some of `threads` have it pending.
    fn pending_in(&self, threads: &Threads) -> u32 {
        let warps = bits(self.pending_warps & threads.warps());
        warps
            .filter(|&it| self.threads.lanes(it) & threads.lanes(it) != 0)
            .fold(0, |all, it| all | 1 << it)
    }
}

#[derive(Default)]
pub struct Works {
    pub all: Vec<Work>,
    pending: Vec<WorkId>,
    pub has_waited_for_bulk: bool,
}

impl Works {
    pub fn start(
        &mut self,
        inst: InstId,
        queue: Option<Queue>,
        threads: &Threads,
        needs_full_wait: bool,
    ) -> WorkId {
        self.all.push(Work {
            inst,
            queue,
            threads: threads.clone(),
            needs_full_wait,
            commits: [0; MOST_WARPS],
            pending_warps: threads.warps(),
            waited_at: [0; MOST_WARPS],
            signals: SmallVec::new(),
            is_forgotten: false,
            stray: None,
            missed_by: None,
        });
        if self.pending.len() == MOST_PENDING {
            self.all[self.pending.remove(0)].is_forgotten = true;
        }
        self.pending.push(self.all.len() - 1);
        self.all.len() - 1
    }

    pub fn pending(&self) -> impl Iterator<Item = &Work> {
        self.pending.iter().map(|&it| &self.all[it]).filter(|it| !it.needs_full_wait)
    }

    pub fn pending_count(&self) -> usize {
        self.pending.len()
    }

    fn each(&mut self, queue: Queue, threads: &Threads, mut act: impl FnMut(&mut Work, u32)) {
        for &id in &self.pending {
            let work = &mut self.all[id];
            let warps = if work.queue == Some(queue) { work.pending_in(threads) } else { 0 };
            if warps != 0 {
                act(work, warps);
            }
        }
    }

    pub fn commit(&mut self, queue: Queue, threads: &Threads) {
        self.each(queue, threads, |work, warps| {
            bits(warps).for_each(|warp| work.commits[warp] = work.commits[warp].saturating_add(1));
        });
    }

    /// Completes all but the latest `left` groups or, with no number, all work whether committed or not.
    pub fn wait(
        &mut self,
        inst: InstId,
        queue: Queue,
        threads: &Threads,
        left: Option<u64>,
        only_reads: bool,
        now: Time,
    ) {
        self.has_waited_for_bulk |= queue == Queue::Bulk;
        self.each(queue, threads, |work, warps| {
            let is_old =
                |&warp: &usize| left.is_none_or(|left| u64::from(work.commits[warp]) > left);
            let done = bits(warps).filter(is_old).fold(0, |all, it| all | 1 << it);
            work.finish(if only_reads && work.needs_full_wait { 0 } else { done }, now);
            work.missed_by =
                Some(inst).filter(|_| work.pending_warps & warps != 0).or(work.missed_by);
        });
        self.pending.retain(|&it| self.all[it].pending_warps != 0);
    }

    /// Notes a commit or a wait of `queue`, which has no work, on the work of its look-alike.
    pub fn note_stray(&mut self, inst: InstId, queue: Queue, threads: &Threads, is_commit: bool) {
        let other = match queue {
            Queue::Copy => Queue::Bulk,
            Queue::Bulk => Queue::Copy,
            _ => return,
        };
        if !self.pending().any(|it| it.queue == Some(queue)) {
            self.each(other, threads, |work, _| {
                work.stray =
                    work.stray.or(Some(inst).filter(|_| !(is_commit && work.is_committed())));
            });
        }
    }

    /// Lets an mbarrier track the work that `threads` have pending in a queue.
    pub fn hand_over(&mut self, queue: Queue, threads: &Threads, agent: Option<usize>, now: Time) {
        self.each(queue, threads, |work, _| work.signal(agent, now));
    }

    pub fn forget_pending(&mut self, is_of: fn(Option<Queue>) -> bool) {
        self.pending.retain(|&it| {
            self.all[it].is_forgotten |= is_of(self.all[it].queue);
            !self.all[it].is_forgotten
        });
    }

    pub fn drop_finished(&mut self, warp: usize, order: &Order) {
        self.pending.retain(|&it| !self.all[it].is_over(warp, order));
    }
}
