//! The last write and two readers of each cell of shared memory.

use smallvec::SmallVec;

use super::fault::AccessKind;
use super::footprint::Footprint;
use super::threads::{MOST_THREADS, WARP, bits};

/// A record's number from 1, times `MOST_THREADS`, plus a thread. 0 is no access.
pub type Tag = u32;

const THREAD: Tag = MOST_THREADS as Tag - 1;
const LANE: Tag = WARP as Tag - 1;

pub const MOST_RECORDS: usize = Tag::MAX as usize / MOST_THREADS - 1;

/// The tag of a record's thread 0.
pub fn tag_of(record: usize) -> Tag {
    ((record + 1) * MOST_THREADS) as Tag
}

/// The index of the record, and the thread.
#[inline]
pub fn split(tag: Tag) -> (usize, usize) {
    (tag as usize / MOST_THREADS - 1, (tag & THREAD) as usize)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Cell {
    write: Tag,
    reads: [Tag; 2],
}

#[derive(Default)]
pub struct Cells {
    cells: Vec<Cell>,
    /// Atomics do not race with each other, so the last cannot stand for the writes before it. From
    /// the first atomic on, these hold the last plain write, and two atomics in place of the readers.
    behind_atomics: Vec<Cell>,
    /// The bytes in a cell, as a power of two.
    pub granularity: u32,
    /// Lower tags are of accesses that every thread knows of.
    pub first_live: Tag,
}

/// Gets a live access and the thread that meets it. It says whether the same would go for any other
/// lanes of their two warps.
type Meets<'a> = &'a mut dyn FnMut(Tag, usize) -> bool;

/// What an access does in a cell, besides meeting its last write.
type Steps = u8;
const MEETS_READS: Steps = 1;
const WRITES: Steps = 2;
const READS: Steps = 4;

struct Visit<'a> {
    tag: Tag,
    first_live: Tag,
    /// The bits in which a tag has to differ from a thread's own to matter.
    others: Tag,
    /// Records and warps that need not be met again by the present warp.
    settled: [Tag; 3],
    meets: Meets<'a>,
}

impl Visit<'_> {
    #[inline(always)]
    fn meet(&mut self, slot: usize, earlier: Tag, own: Tag) {
        if earlier >= self.first_live
            && (earlier ^ own) & self.others != 0
            && earlier | LANE != self.settled[slot]
            && (self.meets)(earlier, (own & THREAD) as usize)
        {
            self.settled[slot] = earlier | LANE;
        }
    }

    #[inline(always)]
    fn touch<const STEPS: Steps>(&mut self, cells: &mut [Cell], own: Tag) {
        let Some((first, rest)) = cells.split_first_mut() else { return };
        let mut before = *first;
        let mut after = self.updated::<STEPS>(before, own);
        *first = after;
        // The cells of a wide access mostly have one history.
        for cell in rest {
            if *cell != before {
                (before, after) = (*cell, self.updated::<STEPS>(*cell, own));
            }
            *cell = after;
        }
    }

    #[inline(always)]
    fn updated<const STEPS: Steps>(&mut self, cell: Cell, own: Tag) -> Cell {
        self.meet(0, cell.write, own);
        let [last, kept] = cell.reads;
        if STEPS & MEETS_READS != 0 {
            self.meet(1, last, own);
            self.meet(2, kept, own);
        }
        if STEPS & WRITES != 0 {
            Cell { write: own, ..cell }
        } else if STEPS & READS != 0 {
            // The second reader is of another warp if there is one, or else another thread.
            let distance = |it: Tag| {
                if it < self.first_live { 0 } else { 1 + ((it ^ own) & THREAD).min(WARP as Tag) }
            };
            Cell {
                reads: [own, if distance(last) >= distance(kept) { last } else { kept }],
                ..cell
            }
        } else {
            cell
        }
    }

    fn all<const STEPS: Steps>(&mut self, cells: &mut [Cell], shift: u32, footprint: &Footprint) {
        let threads = &footprint.threads;
        let length = (footprint.size as usize >> shift).max(1);
        let Some(lanes) = footprint.addresses.slice(&threads.range()) else {
            // At one address, the last thread and two neighbours stand for all. A reader's cell
            // keeps the first, which is the likeliest to write next.
            let start = footprint.at(threads.first()) as usize >> shift;
            let last = Some(threads.range().end - 1).filter(|_| threads.len() > 2);
            let mut some: SmallVec<[usize; 4]> = threads.iter().take(2).chain(last).collect();
            match last.filter(|_| STEPS & WRITES != 0) {
                Some(last) => some.insert(0, last),
                None => some.reverse(),
            }
            // The last writer comes last, or the others would see only its new write.
            let writer = cells.get(start).map(|it| it.write).filter(|&it| it >= self.first_live);
            some.sort_by_key(|&it| writer.is_some_and(|writer| it == split(writer).1));
            for thread in some {
                self.settled = [0; 3];
                self.touch::<STEPS>(
                    cells.get_mut(start..start + length).unwrap_or_default(),
                    self.tag + thread as Tag,
                );
            }
            return;
        };
        let (common, first) = (footprint.addresses.common, threads.first());
        for warp in bits(threads.warps()) {
            self.settled = [0; 3];
            for thread in bits(threads.lanes(warp)).map(|lane| warp * WARP + lane) {
                let start = lanes[thread - first].wrapping_add(common) as u32 as usize >> shift;
                self.touch::<STEPS>(
                    cells.get_mut(start..start + length).unwrap_or_default(),
                    self.tag + thread as Tag,
                );
            }
        }
    }
}

impl Cells {
    pub fn new(granularity: u32) -> Self {
        Self { granularity, first_live: 1, ..Self::default() }
    }

    /// The steps that it takes to enter an access.
    pub fn cost(&self, footprint: &Footprint) -> usize {
        let threads = if footprint.addresses.lanes.is_some() { footprint.threads.len() } else { 4 };
        (threads * (footprint.size as usize >> self.granularity).max(1)).div_ceil(16)
    }

    /// Enters an access. A thread's own earlier ones go to `meets` too, unless `are_own_ordered`.
    pub fn enter(
        &mut self,
        tag: Tag,
        footprint: &Footprint,
        kind: AccessKind,
        are_own_ordered: bool,
        meets: Meets,
    ) {
        let end = (footprint.range.end as usize >> self.granularity) + 2;
        if self.cells.len() < end {
            self.cells.resize(end, Cell::default());
        }
        let others = if are_own_ordered { THREAD } else { Tag::MAX };
        let mut visit = Visit { tag, first_live: self.first_live, others, settled: [0; 3], meets };
        let (shift, behind) = (self.granularity, &mut self.behind_atomics);
        if kind == AccessKind::Atomic && behind.is_empty() {
            behind.extend(self.cells.iter().map(|it| Cell { write: it.write, reads: [0; 2] }));
        }
        if !behind.is_empty() {
            behind.resize(self.cells.len(), Cell::default());
            match kind {
                AccessKind::Read => visit.all::<MEETS_READS>(behind, shift, footprint),
                AccessKind::Write => {
                    visit.all::<{ MEETS_READS | WRITES }>(behind, shift, footprint)
                }
                AccessKind::Atomic => visit.all::<READS>(behind, shift, footprint),
            }
        }
        match kind {
            AccessKind::Read => visit.all::<READS>(&mut self.cells, shift, footprint),
            _ => visit.all::<{ MEETS_READS | WRITES }>(&mut self.cells, shift, footprint),
        }
    }
}
