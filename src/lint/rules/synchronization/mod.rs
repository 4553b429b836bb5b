//! Rules on how the threads of a block, and the blocks of a grid, wait for each other.

mod barrier_count;
mod early_block_exit;
mod latent_race;
mod mbarrier_count;
mod register_budget;
mod shared_race;
mod unfenced_flag;
mod weak_spin;

pub const RULES: &[&crate::lint::Rule] = &[
    &shared_race::RULE,
    &latent_race::RULE,
    &barrier_count::RULE,
    &mbarrier_count::RULE,
    &register_budget::RULE,
    &weak_spin::RULE,
    &early_block_exit::RULE,
    &unfenced_flag::RULE,
];
