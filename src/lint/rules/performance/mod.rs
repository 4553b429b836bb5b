//! Rules on what may run slowly.

mod call_not_inlined;
mod double_precision;
mod integer_division;
mod large_shared_memory;
mod local_memory;
mod missing_launch_bounds;
mod narrow_accesses;
mod register_pressure;

pub const RULES: &[&crate::lint::Rule] = &[
    &call_not_inlined::RULE,
    &double_precision::RULE,
    &integer_division::RULE,
    &large_shared_memory::RULE,
    &local_memory::RULE,
    &missing_launch_bounds::RULE,
    &narrow_accesses::RULE,
    &register_pressure::RULE,
];
