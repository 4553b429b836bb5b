//! Rules on what may run slowly.

pub const RULES: &[&crate::lint::Rule] = &[];
