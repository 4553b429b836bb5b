//! Rules on the values in registers.

mod missing_result;
mod unset_carry;
mod unwritten_register;

pub const RULES: &[&crate::lint::Rule] =
    &[&unwritten_register::RULE, &unset_carry::RULE, &missing_result::RULE];
