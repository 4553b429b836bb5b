//! Rules on what could be left out, or said better.

pub mod invalid_suppression;
pub mod unused_suppression;

pub const RULES: &[&crate::lint::Rule] = &[&invalid_suppression::RULE, &unused_suppression::RULE];
