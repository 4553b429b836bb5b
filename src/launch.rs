//! What a user states of a kernel's launch, as plain data.

use std::collections::BTreeMap;

/// In one block.
pub const MOST_THREADS: u64 = 1024;

/// Launches by the name of their kernel, as in the PTX or as in C++.
pub type NamedLaunches = BTreeMap<String, StatedLaunch>;

/// How a kernel is launched, as far as the user has said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatedLaunch {
    /// The threads along each axis.
    pub block: Option<[u32; 3]>,
    /// The bytes of dynamic shared memory.
    pub dynamic_shared: Option<u64>,
}

impl StatedLaunch {
    /// The sides of a block, which may leave out `y` and `z`.
    pub fn block_of(sides: &[u64]) -> Result<[u32; 3], String> {
        let threads = sides.iter().copied().fold(1, u64::saturating_mul);
        match (1..=3).contains(&sides.len()) && (1..=MOST_THREADS).contains(&threads) {
            true => Ok(std::array::from_fn(|axis| sides.get(axis).map_or(1, |&it| it as u32))),
            false => {
                Err(format!("a block has one to three sides, and 1 to {MOST_THREADS} threads"))
            }
        }
    }

    /// `other` fills in what this leaves out.
    pub fn or(self, other: Self) -> Self {
        Self {
            block: self.block.or(other.block),
            dynamic_shared: self.dynamic_shared.or(other.dynamic_shared),
        }
    }
}
