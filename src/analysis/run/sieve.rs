//! Lets through the accesses that may race. Only those are followed thread by thread.

use std::ops::Range;

use super::super::Budget;
use super::coverage::Occupancy;
use super::fault::AccessKind;
use super::footprint::Footprint;
use super::record::{Precision, Record};

/// How far back an access looks for one by the same threads at the same places.
const MOST_TWINS: usize = 64;
const MOST_DEFERRED: usize = 1024;

/// The accesses so far. Everything else names them by their index.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    pub records: &'a [Record],
    /// The asynchronous ones that are not yet over, in order.
    pub in_flight: &'a [usize],
    pub budget: &'a Budget<'a>,
}

/// From the lowest to the highest of some bytes.
#[derive(Default)]
struct Hull(Option<Range<i64>>);

impl Hull {
    fn add(&mut self, Footprint { range, .. }: &Footprint) {
        let hull = self.0.get_or_insert(range.clone());
        *hull = hull.start.min(range.start)..hull.end.max(range.end);
    }

    fn meets(&self, footprint: &Footprint) -> bool {
        self.0.as_ref().is_some_and(|it| footprint.overlaps(it))
    }
}

#[derive(Default)]
pub struct Sieve {
    pub occupancy: Occupancy,
    /// Of the accesses in it: the writes, and those that a made-up address can race with.
    written: Hull,
    real: Hull,
    /// The reads outside `written`, which are not in `occupancy` yet.
    distant_reads: Vec<usize>,
    /// Those in it that have been held back. They go on only if one that may race comes near.
    deferred: Vec<usize>,
    /// The first record since the block last met.
    first_current: usize,
}

/// With room enough, made-up addresses show no race with each other.
fn is_real(record: &Record) -> bool {
    record.precision != Precision::MadeUp || record.is_crowded
}

impl Sieve {
    /// Takes the last record. If it may race, this gives the earlier ones that it has to meet.
    pub fn sift(&mut self, past: Past, meets_itself: bool) -> Option<Vec<usize>> {
        let index = past.records.len() - 1;
        let record @ Record { footprint, .. } = &past.records[index];
        let is_near = |it: &mut usize| footprint.overlaps(&past.records[*it].footprint.range);
        if record.kind != AccessKind::Read {
            past.budget.spend(self.distant_reads.len() / 8);
            for read in self.distant_reads.extract_if(.., is_near).collect::<Vec<_>>() {
                self.occupy(past, read);
                self.deferred.push(read);
            }
        } else if !self.written.meets(footprint) && self.distant_reads.len() < MOST_DEFERRED {
            self.distant_reads.push(index);
            return None;
        }
        let may_count = is_real(record) || self.real.meets(footprint);
        let meets_earlier = self.occupy(past, index) && may_count;
        if self.deferred.len() >= MOST_DEFERRED {
            Some(std::mem::take(&mut self.deferred))
        } else if meets_earlier {
            past.budget.spend(self.deferred.len() / 8);
            Some(self.deferred.extract_if(.., is_near).collect())
        } else if meets_itself {
            Some(Vec::new())
        } else {
            self.deferred.push(index);
            None
        }
    }

    /// Takes the cells of a record, and says whether it may conflict with an earlier one.
    fn occupy(&mut self, past: Past, index: usize) -> bool {
        let record @ Record { footprint, .. } = &past.records[index];
        if record.kind != AccessKind::Read {
            self.written.add(footprint);
        }
        if is_real(record) {
            self.real.add(footprint);
        }
        let has_twin = || {
            let earlier = past.records.get(self.first_current..index).unwrap_or_default();
            let is_twin = |it: &Record| footprint.repeats(&it.footprint) && it.is_evidence();
            // Asynchronous work can race with its own thread.
            past.in_flight.is_empty() && earlier.iter().rev().take(MOST_TWINS).any(is_twin)
        };
        past.budget.spend(record.cells().word_count() / 8);
        self.occupancy.add(record.cells(), record.kind, has_twin)
    }

    /// The whole block has met, so only the accesses in flight can still race.
    pub fn restart(&mut self, past: Past) {
        let is_in_flight = |it: &usize| past.in_flight.binary_search(it).is_ok();
        self.deferred.retain(is_in_flight);
        self.distant_reads.retain(is_in_flight);
        self.occupancy.clear(past.budget);
        (self.written, self.real) = Default::default();
        self.first_current = past.records.len();
        past.in_flight.iter().for_each(|&it| _ = self.occupy(past, it));
    }
}
