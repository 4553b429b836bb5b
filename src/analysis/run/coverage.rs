//! The cells of shared memory that an access covers, as bits. With them, most accesses are seen to
//! meet no other thread's without a look at any one thread.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use wide::u64x4;

use super::super::Budget;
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
    /// The index and the bits of each word that is not empty, or follows one.
    words: Vec<(u32, u64)>,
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
        // A word has to follow each that is not empty, to take the bits that a shift moves on.
        words.push(0);
        let is_kept = |at: usize| words[at] != 0 || at > 0 && words[at - 1] != 0;
        let words = (0..words.len()).filter(|&it| is_kept(it)).map(|it| (it as u32, words[it]));
        Self { words: words.collect(), has_repeats: repeated != 0 }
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
        let mut carried = 0;
        for &(index, bits) in &self.cells.words {
            visit(start + index as usize, bits << by | carried);
            carried = bits >> 1 >> (63 - by);
        }
    }

    fn words(&self) -> Range<usize> {
        let last = self.cells.words.last().map_or(0, |it| it.0 as usize);
        self.first / 64..self.first / 64 + last + 1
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

/// What has happened to 64 cells since the block last met. It has a mask for each of the constants below.
type Word = u64x4;

/// The cells that have been accessed: at all, other than by reads, and other than by atomics.
const ACCESSED: usize = 0;
const MODIFIED: usize = 1;
const PLAIN: usize = 2;
/// Those that more than one thread may have accessed.
const SHARED: usize = 3;

/// The cells that are in use.
#[derive(Default)]
pub struct Occupancy {
    words: Vec<Word>,
    /// The words that may not be empty.
    used: Option<Range<usize>>,
    written_before: Vec<u64>,
}

impl Occupancy {
    /// Adds an access, and says whether it may conflict with an earlier one. `has_twin` says whether
    /// each of its threads has made an access at the same place since the block last met.
    pub fn add(&mut self, access: &Placed, kind: AccessKind, has_twin: impl Fn() -> bool) -> bool {
        let own = self.make_room(access);
        let used = self.used.get_or_insert(own.clone());
        *used = used.start.min(own.start)..used.end.max(own.end);
        let (rivals, marks) = match kind {
            AccessKind::Read => (MODIFIED, [true, false, true]),
            AccessKind::Write => (ACCESSED, [true, true, true]),
            AccessKind::Atomic => (PLAIN, [true, true, false]),
        };
        let marks = [marks[ACCESSED], marks[MODIFIED], marks[PLAIN], access.cells.has_repeats];
        let marks = Word::from(marks.map(|it| u64::from(it).wrapping_neg()));
        let mut met = Word::ZERO;
        access.for_each_word(|index, bits| met |= self.words[index] & Word::splat(bits));
        let (met, mut conflicts) = (met.to_array(), met.as_array()[rivals]);
        if met[ACCESSED] != 0 && !has_twin() {
            access.for_each_word(|index, bits| {
                let word = self.words[index].as_mut_array();
                word[SHARED] |= word[ACCESSED] & bits;
            });
        } else {
            conflicts &= met[SHARED];
        }
        access.for_each_word(|index, bits| self.words[index] |= marks & Word::splat(bits));
        conflicts != 0
    }

    /// Adds a write that races with nothing.
    pub fn add_written(&mut self, cells: &Placed) {
        self.make_room(cells);
        cells.for_each_word(|index, bits| self.written_before[index] |= bits);
    }

    fn make_room(&mut self, cells: &Placed) -> Range<usize> {
        let words = cells.words();
        if self.words.len() < words.end {
            self.words.resize(words.end, Word::ZERO);
            self.written_before.resize(words.end, 0);
        }
        words
    }

    pub fn clear(&mut self, budget: &Budget) {
        let used = self.used.take().unwrap_or_default();
        budget.spend(used.len() / 32);
        for index in used {
            self.written_before[index] |=
                std::mem::take(&mut self.words[index]).as_array()[MODIFIED];
        }
    }

    /// A bit for each cell of a word that has been written since the run started.
    #[inline]
    fn written(&self, index: usize) -> u64 {
        self.words.get(index).map_or(0, |it| it.as_array()[MODIFIED] | self.written_before[index])
    }

    pub fn was_written(&self, cell: usize) -> bool {
        self.written(cell / 64) >> (cell % 64) & 1 == 1
    }

    pub fn were_all_written(&self, cells: &Placed) -> bool {
        let mut missing = 0;
        cells.for_each_word(|index, bits| missing |= bits & !self.written(index));
        missing == 0
    }

    /// How many of the cells before `end` have been written.
    pub fn count_written(&self, end: usize) -> usize {
        let below_end = |at: usize| !u64::MAX.unbounded_shl(end.saturating_sub(64 * at) as u32);
        (0..self.words.len())
            .map(|it| (self.written(it) & below_end(it)).count_ones() as usize)
            .sum()
    }
}
