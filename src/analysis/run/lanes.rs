//! What the threads of a block add to a number that they share. Kernels work out the same few of
//! these again and again, so each is kept once, with what follows from it.

use std::cell::{OnceCell, RefCell};
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::coverage::Coverages;
use super::threads::{LaneMasks, MOST_WARPS, WARP};
use crate::ir::Arithmetic;

/// With more than this remembered, all is forgotten. It should fit in a core's cache.
const MOST_BYTES: usize = 512 << 10;

pub struct Lanes {
    pub first_thread: usize,
    /// The first is 0, and some other is not.
    pub values: Box<[u64]>,
    /// The same for equal values.
    pub digest: u64,
    /// No other of this thread's has it.
    serial: u64,
    bounds: OnceCell<Bounds>,
    odd: OnceCell<Box<LaneMasks>>,
    pub coverages: Coverages,
}

/// One number, plus one for each thread. Only as many low bits count as its register has.
#[derive(Clone, Default)]
pub struct Numbers {
    pub common: u64,
    pub lanes: Option<Rc<Lanes>>,
}

/// Of the low 32 bits, which is all that an offset has.
#[derive(Clone, Copy, Default)]
pub struct Bounds {
    pub least: i32,
    pub greatest: i32,
    /// The bits in which some differ.
    pub varying_bits: u32,
}

impl Bounds {
    pub fn of(first: u64, values: impl Iterator<Item = u64>) -> Self {
        let start = Self { least: first as i32, greatest: first as i32, varying_bits: 0 };
        values.fold(start, |all, it| Self {
            least: all.least.min(it as i32),
            greatest: all.greatest.max(it as i32),
            varying_bits: all.varying_bits | (it ^ first) as u32,
        })
    }
}

/// Equal ones are mostly the same allocation, but not once the memo has been emptied.
impl PartialEq for Lanes {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.serial == other.serial
            || (self.digest, self.first_thread) == (other.digest, other.first_thread)
                && self.values == other.values
    }
}

impl Lanes {
    #[inline]
    pub fn bounds(&self) -> Bounds {
        *self.bounds.get_or_init(|| Bounds::of(0, self.values.iter().copied()))
    }

    /// The threads in which the lowest bit is set.
    pub fn odd(&self) -> &LaneMasks {
        self.odd.get_or_init(|| {
            let mut masks = Box::new([0; MOST_WARPS]);
            for (thread, &value) in (self.first_thread..).zip(&self.values) {
                masks[thread / WARP % MOST_WARPS] |= (value as u32 & 1) << (thread % WARP);
            }
            masks
        })
    }
}

/// Arithmetic on some numbers, in a range of threads.
#[derive(PartialEq, Eq)]
pub struct Question {
    arithmetic: Arithmetic,
    threads: (u32, u32),
    commons: [u64; 4],
    serials: [u64; 4],
}

impl Question {
    #[inline]
    pub fn new(
        arithmetic: Arithmetic,
        commons: [u64; 4],
        lanes: [Option<&Lanes>; 4],
        threads: &Range<usize>,
    ) -> Self {
        let serials = lanes.map(|it| it.map_or(0, |it| it.serial));
        Self { arithmetic, threads: (threads.start as u32, threads.end as u32), commons, serials }
    }
}

impl Hash for Question {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (std::mem::discriminant(&self.arithmetic.operator), self.threads).hash(state);
        (0..4).for_each(|it| state.write_u64(self.commons[it] ^ self.serials[it].rotate_left(32)));
    }
}

#[derive(Default)]
struct Memo {
    by_digest: FxHashMap<u64, Rc<Lanes>>,
    answers: FxHashMap<Question, Numbers>,
    bytes: usize,
    serial: u64,
}

thread_local! {
    static MEMO: RefCell<Memo> = RefCell::default();
}

impl Memo {
    fn make_room(&mut self, bytes: usize) {
        self.bytes += bytes;
        if self.bytes > MOST_BYTES {
            self.by_digest.clear();
            self.answers.clear();
            self.bytes = 0;
        }
    }
}

impl Numbers {
    pub const fn uniform(common: u64) -> Self {
        Self { common, lanes: None }
    }

    /// From the value in each thread.
    pub fn of(first_thread: usize, mut values: Vec<u64>) -> Self {
        let common = values.first().copied().unwrap_or(0);
        let (mut any, mut sum, mut weighted) = (0, first_thread as u64, 0_u64);
        for value in &mut values {
            *value = value.wrapping_sub(common);
            any |= *value;
            sum = sum.wrapping_add(*value);
            weighted = weighted.wrapping_add(sum);
        }
        if any == 0 {
            return Self::uniform(common);
        }
        let digest = mix(mix(any, sum), weighted);
        let lanes = MEMO.with_borrow_mut(|memo| {
            let is_same = |it: &&Rc<Lanes>| it.first_thread == first_thread && *it.values == values;
            if let Some(known) = memo.by_digest.get(&digest).filter(is_same) {
                return Rc::clone(known);
            }
            memo.make_room(size_of::<Lanes>() + size_of_val(&values[..]));
            memo.serial += 1;
            let lanes = Rc::new(Lanes {
                first_thread,
                values: values.into(),
                digest,
                serial: memo.serial,
                bounds: OnceCell::new(),
                odd: OnceCell::new(),
                coverages: Coverages::default(),
            });
            memo.by_digest.insert(digest, Rc::clone(&lanes));
            lanes
        });
        Self { common, lanes: Some(lanes) }
    }

    /// Calls `work_out` only if the question is new.
    #[inline]
    pub fn answer(question: Question, work_out: impl FnOnce() -> Self) -> Self {
        MEMO.with_borrow(|memo| memo.answers.get(&question).cloned()).unwrap_or_else(|| {
            let answer = work_out();
            MEMO.with_borrow_mut(|memo| {
                memo.make_room(size_of::<(Question, Self)>());
                memo.answers.insert(question, answer.clone());
            });
            answer
        })
    }
}

#[inline]
pub fn mix(one: u64, other: u64) -> u64 {
    let product = (one.rotate_left(23) ^ other).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}
