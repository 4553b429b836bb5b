//! Rules on addresses and accesses.

pub const RULES: &[&crate::lint::Rule] = &[];
