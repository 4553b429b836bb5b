//! The bytes that some threads access.

use std::ops::Range;
use std::rc::Rc;

use super::coverage::{Coverage, Coverages, Placed};
use super::lanes::{Bounds, Numbers};
use super::threads::Threads;
use super::value::Home;

#[derive(Clone)]
pub struct Footprint {
    pub addresses: Numbers,
    pub threads: Threads,
    pub size: u32,
    pub home: Home,
    pub range: Range<i64>,
    pub varying_bits: u32,
    coverage: Rc<Coverage>,
}

thread_local! {
    static AT_ONE_ADDRESS: Coverages = Coverages::default();
}

impl Footprint {
    pub fn new(addresses: Numbers, threads: Threads, size: u32, home: Home) -> Self {
        let bounds_without = |common: u64| {
            let own = |thread| addresses.at(thread).wrapping_sub(common);
            Bounds::of(own(threads.first()), threads.iter().map(own))
        };
        let mut shift = addresses.common as i32;
        let mut coverage = match &addresses.lanes {
            Some(it) => it.coverages.get(&threads, size, || bounds_without(addresses.common)),
            None => AT_ONE_ADDRESS.with(|it| it.get(&threads, size, Bounds::default)),
        };
        // Offsets that wrap round cover other cells than they would elsewhere.
        if [coverage.bounds.least, coverage.bounds.greatest]
            .iter()
            .any(|it| it.checked_add(shift).is_none())
        {
            (shift, coverage) = (0, Coverage::new(&threads, size, bounds_without(0)));
        }
        let Bounds { least, greatest, varying_bits } = coverage.bounds;
        let range = (least + shift).into()..i64::from(greatest + shift) + i64::from(size);
        Self { addresses, threads, size, home, range, varying_bits, coverage }
    }

    #[inline]
    pub fn at(&self, thread: usize) -> i64 {
        (self.addresses.at(thread) as i32).into()
    }

    /// Whether `bytes` and those from its lowest to its highest have any in common.
    #[inline]
    pub fn overlaps(&self, bytes: &Range<i64>) -> bool {
        self.range.start < bytes.end && bytes.start < self.range.end
    }

    /// Its cells of `1 << shift` bytes. It has to lie within shared memory.
    pub fn cells(&self, shift: u32) -> Placed {
        let first = self.range.start as usize >> shift;
        let offset = |thread| self.at(thread) as usize - (first << shift);
        let phase = (self.range.start as usize - (first << shift)) as u32;
        Placed { first, cells: self.coverage.cells(shift, phase, offset) }
    }

    /// The steps that it may take to work out its cells, and to mark them.
    pub fn cost(&self, shift: u32) -> usize {
        let threads = if self.addresses.lanes.is_some() { self.threads.len() } else { 2 };
        let extent = (self.range.end - self.range.start) as usize;
        ((threads * self.size as usize + extent) >> shift) / 1024
    }

    /// Whether each of its threads has the same bytes in `earlier`.
    #[inline]
    pub fn repeats(&self, earlier: &Self) -> bool {
        self.addresses.common as u32 == earlier.addresses.common as u32
            && self.addresses.lanes == earlier.addresses.lanes
            && self.size <= earlier.size
            && earlier.threads.covers(&self.threads)
    }
}
