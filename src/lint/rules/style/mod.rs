//! Rules on what could be left out, or said better.

mod dead_result;
mod deprecated_feature;
pub mod invalid_suppression;
mod preprocessor;
mod removal;
mod unreachable_code;
mod unused_label;
mod unused_register;
pub mod unused_suppression;
mod unused_variable;
mod usage;

pub const RULES: &[&crate::lint::Rule] = &[
    &dead_result::RULE,
    &deprecated_feature::RULE,
    &invalid_suppression::RULE,
    &preprocessor::RULE,
    &unreachable_code::RULE,
    &unused_label::RULE,
    &unused_register::RULE,
    &unused_suppression::RULE,
    &unused_variable::RULE,
];
