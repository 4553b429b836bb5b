//! Rules on what threads have to do together.

pub const RULES: &[&crate::lint::Rule] = &[];
