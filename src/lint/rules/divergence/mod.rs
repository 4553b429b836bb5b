//! Rules on the instructions that threads have to run together.

mod conditional_barrier;
mod divergent_aligned;
mod divergent_barrier;
mod divergent_member_mask;
mod fork;
mod member_mask;

pub const RULES: &[&crate::lint::Rule] = &[
    &divergent_barrier::RULE,
    &conditional_barrier::RULE,
    &divergent_aligned::RULE,
    &member_mask::RULE,
    &divergent_member_mask::RULE,
];
