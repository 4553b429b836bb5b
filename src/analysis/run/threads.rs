//! Sets of the threads of one block.

use std::ops::Range;
use std::rc::Rc;

pub const WARP: usize = 32;
pub const MOST_THREADS: usize = 1024;
pub const MOST_WARPS: usize = MOST_THREADS / WARP;
pub const WARPS_IN_WARPGROUP: usize = 4;

/// A bit for each lane of each warp.
pub type LaneMasks = [u32; MOST_WARPS];

#[derive(Clone)]
pub struct Threads(Rc<Set>);

struct Set {
    lanes: LaneMasks,
    warps: u32,
    count: usize,
    range: Range<usize>,
}

impl PartialEq for Threads {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.covers(other)
    }
}

/// The positions of the set bits.
#[inline]
pub fn bits(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let next = mask.trailing_zeros() as usize;
        mask &= mask.wrapping_sub(1);
        (next < 32).then_some(next)
    })
}

impl Threads {
    /// The lanes that `lanes_of` gives for each of `warps`.
    #[inline]
    pub fn from_warps(warps: u32, mut lanes_of: impl FnMut(usize) -> u32) -> Self {
        let mut set = Set { lanes: [0; MOST_WARPS], warps: 0, count: 0, range: 0..0 };
        for warp in bits(warps) {
            let lanes = lanes_of(warp);
            if lanes != 0 {
                if set.count == 0 {
                    set.range.start = warp * WARP + lanes.trailing_zeros() as usize;
                }
                set.range.end = (warp + 1) * WARP - lanes.leading_zeros() as usize;
                (set.lanes[warp], set.warps) = (lanes, set.warps | 1 << warp);
                set.count += lanes.count_ones() as usize;
            }
        }
        Self(Rc::new(set))
    }

    pub fn first_n(count: usize) -> Self {
        Self::from_warps(u32::MAX, |warp| {
            !u32::MAX.unbounded_shl(count.saturating_sub(warp * WARP) as u32)
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.count
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.count == 0
    }

    /// From the first thread to the last.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.0.range.clone()
    }

    #[inline]
    pub fn first(&self) -> usize {
        self.0.range.start
    }

    /// A bit for each warp that has one of them.
    #[inline]
    pub fn warps(&self) -> u32 {
        self.0.warps
    }

    #[inline]
    pub fn lanes(&self, warp: usize) -> u32 {
        self.0.lanes[warp]
    }

    #[inline]
    pub fn contains(&self, thread: usize) -> bool {
        self.lanes(thread / WARP) >> (thread % WARP) & 1 == 1
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        bits(self.warps())
            .flat_map(|warp| bits(self.lanes(warp)).map(move |lane| warp * WARP + lane))
    }

    #[inline]
    pub fn covers(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
            || self.len() >= other.len()
                && bits(other.warps()).all(|it| other.lanes(it) & !self.lanes(it) == 0)
    }

    pub fn meets(&self, other: &Self) -> bool {
        bits(self.warps() & other.warps()).any(|it| self.lanes(it) & other.lanes(it) != 0)
    }

    /// Those of them that are in the masks. It is the same allocation if that is all of them.
    #[inline]
    pub fn masked(&self, mask_of: impl Fn(usize) -> u32) -> Self {
        match bits(self.warps()).all(|it| self.lanes(it) & !mask_of(it) == 0) {
            true => self.clone(),
            false => Self::from_warps(self.warps(), |it| self.lanes(it) & mask_of(it)),
        }
    }

    pub fn without(&self, other: &Self) -> Self {
        if other.covers(self) { Self::none() } else { self.masked(|warp| !other.lanes(warp)) }
    }

    pub fn union(&self, other: &Self) -> Self {
        if self.covers(other) {
            return self.clone();
        } else if other.covers(self) {
            return other.clone();
        }
        Self::from_warps(self.warps() | other.warps(), |it| self.lanes(it) | other.lanes(it))
    }

    pub fn filter(&self, keeps: impl Fn(usize) -> bool) -> Self {
        Self::from_warps(self.warps(), |warp| {
            bits(self.lanes(warp))
                .fold(0, |all, lane| all | u32::from(keeps(warp * WARP + lane)) << lane)
        })
    }

    pub fn none() -> Self {
        thread_local! {
            static NONE: Threads = Threads::from_warps(0, |_| 0);
        }
        NONE.with(Self::clone)
    }
}
