//! Rules on addresses and accesses to memory.

mod conditional_overrun;
mod local_atomic;
mod misaligned_access;
mod out_of_bounds;
mod stale_load;
mod unwritten_shared;
mod weak_alignment;
mod wrong_address_space;

pub const RULES: &[&crate::lint::Rule] = &[
    &out_of_bounds::RULE,
    &conditional_overrun::RULE,
    &misaligned_access::RULE,
    &weak_alignment::RULE,
    &wrong_address_space::RULE,
    &local_atomic::RULE,
    &stale_load::RULE,
    &unwritten_shared::RULE,
];
