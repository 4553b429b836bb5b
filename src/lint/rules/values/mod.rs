//! Rules on the values in registers.

pub const RULES: &[&crate::lint::Rule] = &[];
