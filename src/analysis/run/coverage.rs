//! The cells of shared memory that an access covers, as bits. With them, most accesses are seen to
//! meet no other thread's without a look at any one thread.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

use super::fault::AccessKind;
use super::lanes::Bounds;
use super::threads::Threads;

/// How many ways to use the same offsets are remembered.
const MOST_COVERAGES: usize = 8;

/// What some threads cover with their offsets, wherever those start from.
pub struct Coverage {
    threads: Threads,
    size: u32,
    pub bounds: Bounds,
    /// With the bytes in a cell as a power of two, and the place of the lowest address in its cell.
    cells: OnceCell<((u32, u32), Rc<CellSet>)>,
}

/// The latest coverages of one list of offsets.
#[derive(Default)]
pub struct Coverages(RefCell<Vec<Rc<Coverage>>>);

impl Coverages {
    pub fn get(&self, threads: &Threads, size: u32, bounds: impl Fn() -> Bounds) -> Rc<Coverage> {
        let mut all = self.0.borrow_mut();
        if let Some(known) = all.iter().rfind(|it| it.size == size && it.threads == *threads) {
            return Rc::clone(known);
        } else if all.len() == MOST_COVERAGES {
            all.remove(0);
        }
        Rc::clone(all.push_mut(Coverage::new(threads, size, bounds())))
    }
}

impl Coverage {
    pub fn new(threads: &Threads, size: u32, bounds: Bounds) -> Rc<Self> {
        Rc::new(Self { threads: threads.clone(), size, bounds, cells: OnceCell::new() })
    }

    /// `offset` gives a thread's bytes from the start of the lowest cell, which `phase` is the least of.
    pub fn cells(&self, shift: u32, phase: u32, offset: impl Fn(usize) -> usize) -> Rc<CellSet> {
        let work_out = || {
            // At one address, two threads stand for all.
            let count = if self.bounds.varying_bits == 0 { 2 } else { usize::MAX };
            let starts = self.threads.iter().take(count).map(|it| offset(it) >> shift);
            Rc::new(CellSet::of(starts, (self.size as usize >> shift).max(1)))
        };
        match self.cells.get_or_init(|| ((shift, phase), work_out())) {
            (known, cells) if *known == (shift, phase) => Rc::clone(cells),
            _ => work_out(),
        }
    }
}

/// Cells, counted from the lowest.
pub struct CellSet {
    /// The index and the bits of each word that is not empty.
    words: SmallVec<[(u32, u64); 4]>,
    /// Whether two threads may have a cell in common.
    pub has_repeats: bool,
}

impl CellSet {
    fn of(starts: impl Iterator<Item = usize>, length: usize) -> Self {
        let (mut words, mut repeated) = (Vec::new(), 0);
        for start in starts {
            let (mut at, end) = (start, start + length);
            words.resize(words.len().max(end.div_ceil(64)), 0_u64);
            while at < end {
                let count = (end - at).min(64 - at % 64);
                let bits = u64::MAX >> (64 - count) << (at % 64);
                repeated |= words[at / 64] & bits;
                words[at / 64] |= bits;
                at += count;
            }
        }
        Self {
            words: (0..).zip(words).filter(|it| it.1 != 0).collect(),
            has_repeats: repeated != 0,
        }
    }
}

/// A set of cells at its place in memory.
#[derive(Clone)]
pub struct Placed {
    pub first: usize,
    pub cells: Rc<CellSet>,
}

impl Placed {
    #[inline(always)]
    fn for_each_word(&self, mut visit: impl FnMut(usize, u64)) {
        let (start, by) = (self.first / 64, self.first as u32 % 64);
        for &(index, bits) in &self.cells.words {
            visit(start + index as usize, bits << by);
            visit(start + index as usize + 1, bits >> 1 >> (63 - by));
        }
    }

    fn words(&self) -> Range<usize> {
        let last = self.cells.words.last().map_or(0, |it| it.0 as usize);
        self.first / 64..self.first / 64 + last + 2
    }

    pub fn word_count(&self) -> usize {
        self.cells.words.len()
    }

    pub fn contains(&self, cell: usize) -> bool {
        let (words, at) = (&self.cells.words, cell.wrapping_sub(self.first));
        let found = words.binary_search_by_key(&(at / 64), |it| it.0 as usize);
        found.is_ok_and(|it| words[it].1 >> (at % 64) & 1 == 1)
    }
}

/// What has happened to 64 cells since the block last met.
#[derive(Clone, Copy, Default)]
struct Word {
    read: u64,
    written: u64,
    updated: u64,
    /// Those that more than one thread may have accessed.
    shared: u64,
}

/// The cells that are in use.
#[derive(Default)]
pub struct Occupancy {
    words: Vec<Word>,
    /// The words that may not be empty.
    used: Option<Range<usize>>,
    ever_written: Vec<u64>,
}

impl Occupancy {
    /// Adds an access, and says whether it may conflict with an earlier one. `has_twin` says whether
    /// each of its threads has made an access at the same place since the block last met.
    pub fn add(&mut self, access: &Placed, kind: AccessKind, has_twin: impl Fn() -> bool) -> bool {
        let own = access.words();
        if self.words.len() < own.end {
            self.words.resize(own.end, Word::default());
            self.ever_written.resize(own.end, 0);
        }
        let used = self.used.get_or_insert(own.clone());
        *used = used.start.min(own.start)..used.end.max(own.end);
        let [reads, writes, updates] = [AccessKind::Read, AccessKind::Write, AccessKind::Atomic]
            .map(|it| u64::from(it == kind).wrapping_neg());
        let (mut taken, mut conflicts, mut shared_conflicts) = (0, 0, 0);
        access.for_each_word(|index, bits| {
            let word = &self.words[index];
            let rivals = word.written | word.read & !reads | word.updated & !updates;
            taken |= bits & (word.written | word.read | word.updated) & !word.shared;
            conflicts |= bits & rivals;
            shared_conflicts |= bits & rivals & word.shared;
        });
        let is_own = taken != 0 && has_twin();
        let [is_foreign, has_repeats] =
            [!is_own, access.cells.has_repeats].map(|it| u64::from(it).wrapping_neg());
        access.for_each_word(|index, bits| {
            let word = &mut self.words[index];
            word.shared |=
                bits & ((word.written | word.read | word.updated) & is_foreign | has_repeats);
            word.read |= bits & reads;
            word.written |= bits & writes;
            word.updated |= bits & updates;
            self.ever_written[index] |= bits & !reads;
        });
        (if is_own { shared_conflicts } else { conflicts }) != 0
    }

    pub fn clear(&mut self) {
        self.words[self.used.take().unwrap_or_default()].fill(Word::default());
    }

    pub fn was_written(&self, cell: usize) -> bool {
        self.ever_written.get(cell / 64).is_some_and(|it| it >> (cell % 64) & 1 == 1)
    }

    pub fn were_all_written(&self, cells: &Placed) -> bool {
        let mut missing = 0;
        cells.for_each_word(|at, bits| missing |= bits & !self.ever_written.get(at).unwrap_or(&0));
        missing == 0
    }

    /// How many of the cells before `end` have been written.
    pub fn count_written(&self, end: usize) -> usize {
        let below_end = |at: usize| !u64::MAX.unbounded_shl(end.saturating_sub(64 * at) as u32);
        let words = self.ever_written.iter().enumerate();
        words.map(|(at, bits)| (bits & below_end(at)).count_ones() as usize).sum()
    }
}
