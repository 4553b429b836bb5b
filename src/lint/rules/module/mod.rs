//! Rules on headers, declarations, names and calls.

pub const RULES: &[&crate::lint::Rule] = &[];
