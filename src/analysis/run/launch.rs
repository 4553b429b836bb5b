//! The launches that a kernel may have.

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::threads::{MOST_THREADS, WARP};
use crate::ir::Ir;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Launch {
    pub block: [u32; 3],
    /// The bytes of dynamic shared memory, if the user has stated them.
    pub dynamic_shared: Option<u64>,
}

impl Launch {
    pub fn threads(self) -> usize {
        self.block.iter().map(|&it| it as usize).fold(1, usize::saturating_mul)
    }

    /// The `%tid` of a thread.
    pub fn position(self, thread: usize) -> [u32; 3] {
        let (thread, [x, y, _]) = (thread as u32, self.block);
        if thread < x { [thread, 0, 0] } else { [thread % x, thread / x % y, thread / x / y] }
    }
}

/// What is known of the size of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockSize {
    Exactly([u32; 3]),
    AtMost([u32; 3]),
    Unknown,
}

/// The likeliest come first.
const LINES: [u32; 11] = [256, 128, 64, 32, 512, 1024, 96, 192, 384, 160, 768];
/// Blocks of less than a warp are rare, but they explain arrays that are too small for any other.
const SHORT_LINES: [u32; 3] = [16, 8, 4];
const WIDTHS: [u32; 10] = [32, 16, 8, 64, 4, 128, 2, 256, 1, 512];

/// The shapes to try, from the likeliest. The first is small if `is_per_warp`: then one warp is
/// much like another.
pub fn shapes(ir: &Ir, size: BlockSize, is_per_warp: bool) -> Vec<[u32; 3]> {
    let (most, stated) = match size {
        BlockSize::Exactly(shape) => {
            return Vec::from_iter(Some(shape).filter(|&block| {
                (1..=MOST_THREADS).contains(&Launch { block, dynamic_shared: None }.threads())
            }));
        }
        BlockSize::AtMost(block) => (
            Launch { block, dynamic_shared: None }.threads().clamp(1, MOST_THREADS) as u32,
            Some(block),
        ),
        BlockSize::Unknown => (MOST_THREADS as u32, None),
    };
    let is_read = ir.reads_thread;
    let first = [is_per_warp.then_some(64), stated.map(|_| most)];
    let mut shapes: Vec<_> = stated
        .filter(|it| it[1] * it[2] > 1 && it.iter().product::<u32>() == most)
        .into_iter()
        .collect();
    for threads in first.into_iter().flatten().chain(LINES).filter(|&it| it <= most) {
        // One warp is nearly always one row.
        shapes.extend((threads <= WARP as u32).then_some([threads, 1, 1]));
        if is_read[1] || is_read[2] {
            let widths = WIDTHS.into_iter().filter(|it| {
                threads % it == 0 && threads > *it && (threads.is_power_of_two() || threads == most)
            });
            for (x, rest) in widths.map(|it| (it, threads / it)) {
                shapes.extend(is_read[1].then_some([x, rest, 1]));
                let depths = [2, 4, 8, rest].into_iter().filter(|it| {
                    is_read[2] && x >= 4 && rest % it == 0 && (is_read[1] || *it == rest)
                });
                shapes.extend(depths.map(|it| [x, rest / it, it]));
            }
        }
        shapes.push([threads, 1, 1]);
    }
    shapes.extend(
        SHORT_LINES.into_iter().filter(|&it| it <= most && stated.is_none()).map(|it| [it, 1, 1]),
    );
    let mut seen = FxHashSet::with_capacity_and_hasher(shapes.len(), FxBuildHasher);
    shapes.retain(|it| seen.insert(*it));
    shapes
}
