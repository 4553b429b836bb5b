//! Rules on the values in registers.

mod missing_result;
mod unset_carry;
mod unwritten_on_one_path;
mod unwritten_register;

pub const RULES: &[&crate::lint::Rule] = &[
    &unwritten_register::RULE,
    &unwritten_on_one_path::RULE,
    &unset_carry::RULE,
    &missing_result::RULE,
];
