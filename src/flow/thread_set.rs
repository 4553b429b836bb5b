//! The threads of one block.

use std::ops::{BitAnd, BitOr, Sub};

use crate::ast::Function;
use crate::ast::item::DirectiveKind;

pub const WARP: usize = 32;
pub(super) const LARGEST_BLOCK: usize = 1024;

/// What a kernel's directives say of the blocks that it runs in.
#[derive(Clone, Copy)]
pub struct BlockShape {
    /// From `.reqntid`.
    pub sides: Option<[usize; 3]>,
    /// The number of threads or, without `sides`, the most that there can be.
    pub count: usize,
}

impl BlockShape {
    pub fn of(function: &Function) -> Self {
        let stated = |kind| {
            let values = &function.prototype.directive(kind)?.values;
            let side =
                |axis: usize| values.get(axis).map_or(1, |it| it.value.min(1 << 16) as usize);
            let sides = [0, 1, 2].map(side);
            let count = sides.into_iter().fold(1, usize::saturating_mul);
            (1..=LARGEST_BLOCK).contains(&count).then_some((sides, count))
        };
        match stated(DirectiveKind::ReqNtid) {
            Some((sides, count)) => Self { sides: Some(sides), count },
            None => {
                let most = stated(DirectiveKind::MaxNtid).map_or(LARGEST_BLOCK, |it| it.1);
                Self { sides: None, count: most }
            }
        }
    }
}

/// One word for each warp, with one bit for each lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadSet(pub [u32; LARGEST_BLOCK / WARP]);

impl ThreadSet {
    pub fn of(threads: impl Iterator<Item = usize>) -> Self {
        let mut set = Self::default();
        threads.for_each(|it| set.0[it / WARP] |= 1 << (it % WARP));
        set
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn contains(&self, thread: usize) -> bool {
        self.0[thread / WARP] >> (thread % WARP) & 1 == 1
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..LARGEST_BLOCK).filter(|&it| self.contains(it))
    }

    /// Whether some aligned group of `size` threads has members in both sets.
    pub fn shares_group(&self, other: &Self, size: usize) -> bool {
        let has_some = |warps: &[u32]| warps.iter().any(|&it| it != 0);
        let mut groups = self.0.chunks(size / WARP).zip(other.0.chunks(size / WARP));
        groups.any(|(own, other)| has_some(own) && has_some(other))
    }

    fn combined(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        Self(std::array::from_fn(|warp| combine(self.0[warp], other.0[warp])))
    }
}

impl BitAnd for ThreadSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combined(other, u32::bitand)
    }
}

impl BitOr for ThreadSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combined(other, u32::bitor)
    }
}

impl Sub for ThreadSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combined(other, |own, other| own & !other)
    }
}
