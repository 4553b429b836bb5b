//! Rules on what could be left out, or said better.

pub const RULES: &[&crate::lint::Rule] = &[];
