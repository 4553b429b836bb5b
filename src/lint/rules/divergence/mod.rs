//! Rules on the instructions that threads have to run together.

mod divergent_aligned;
mod divergent_barrier;
mod divergent_member_mask;
mod member_mask;
mod splits;

pub const RULES: &[&crate::lint::Rule] = &[
    &divergent_barrier::RULE,
    &divergent_aligned::RULE,
    &member_mask::RULE,
    &divergent_member_mask::RULE,
];
