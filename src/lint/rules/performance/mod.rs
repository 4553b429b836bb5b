//! Rules on what may run slowly. Each reports a function at most once, and counts the rest.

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

/// What ends a message about one of several: " (and 2 more calls in this function)".
fn and_more(count: usize, noun: &str) -> String {
    match count {
        0 => String::new(),
        _ => {
            let more = crate::wording::counted(count, &format!("more {noun}"));
            format!(" (and {more} in this function)")
        }
    }
}
