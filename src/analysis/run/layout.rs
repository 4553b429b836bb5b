//! Where the variables of a run stand.

use std::ops::Range;

use super::launch::Launch;
use super::value::Home;
use crate::ir::{Ir, VariableId};
use crate::isa::StateSpace;

/// The shared memory of each block of a cluster starts this far after the one before.
pub const BLOCK_STRIDE: u64 = 1 << 24;
/// More than any GPU has, to leave room for guessed sizes.
const SHARED_BYTES: i64 = 1 << 20;
/// The system keeps the start of shared memory for itself.
const FIRST_SHARED: u64 = 1024;
/// The variables of the other spaces are never compared, so they all stand here.
const OTHER_VARIABLES: u64 = 1 << 16;

/// What `cvta` adds to an address in `space`. The low 32 bits stay as they are.
pub fn window(space: StateSpace) -> u64 {
    if space == StateSpace::Global { 0 } else { (1 + space as u64) << 48 }
}

pub fn is_in_window(address: u64, space: StateSpace) -> bool {
    address.wrapping_add(1 << 47) >> 48 == window(space) >> 48
}

pub struct Layout {
    addresses: Vec<u64>,
    sizes: Vec<Option<u64>>,
    /// The shared variables, by address. Those of dynamic size come last, all at one place.
    shared: Vec<VariableId>,
    pub static_end: u64,
}

impl Layout {
    pub fn of(ir: &Ir) -> Self {
        let sizes: Vec<_> = ir.variables.iter().map(|it| it.size).collect();
        let mut shared: Vec<VariableId> = (0..)
            .zip(&ir.variables)
            .filter(|it| it.1.space == StateSpace::Shared)
            .map(|it| it.0)
            .collect();
        shared.sort_by_key(|&it| sizes[it as usize].is_none());
        let (mut addresses, mut end) = (vec![OTHER_VARIABLES; sizes.len()], FIRST_SHARED);
        for &id in &shared {
            let address =
                end.next_multiple_of(ir.variables[id as usize].alignment.clamp(128, 1024));
            addresses[id as usize] = address;
            end = sizes[id as usize]
                .map_or(address, |it| address.saturating_add(it).min(SHARED_BYTES as u64));
        }
        Self { addresses, sizes, shared, static_end: end }
    }

    pub fn address(&self, variable: VariableId) -> u64 {
        self.addresses[variable as usize]
    }

    /// The addresses in a variable, and whether that is sure to be all.
    pub fn extent(&self, home: Home, launch: Launch) -> (Range<i64>, bool) {
        let Home::Variable(id) = home else { return (0..SHARED_BYTES, false) };
        let start = self.address(id) as i64;
        match self.sizes[id as usize]
            .or(launch.dynamic_shared)
            .filter(|&it| (it as i64) < SHARED_BYTES - start)
        {
            Some(size) => (start..start + size as i64, true),
            None => (start..SHARED_BYTES, false),
        }
    }

    /// The shared variable at an address, and the offset in it.
    pub fn locate(&self, home: Home, address: i64) -> Option<(VariableId, i64)> {
        let id = match home {
            Home::Variable(id) => id,
            _ => *self.shared.iter().rfind(|&&it| self.address(it) as i64 <= address)?,
        };
        Some((id, address - self.address(id) as i64))
    }
}
