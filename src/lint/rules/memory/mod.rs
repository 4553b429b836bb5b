//! Rules on addresses and accesses to memory.

mod conditional_overrun;
mod misaligned_access;
mod out_of_bounds;
mod stale_load;
mod wrong_address_space;

pub const RULES: &[&crate::lint::Rule] = &[
    &out_of_bounds::RULE,
    &conditional_overrun::RULE,
    &misaligned_access::RULE,
    &wrong_address_space::RULE,
    &stale_load::RULE,
];
