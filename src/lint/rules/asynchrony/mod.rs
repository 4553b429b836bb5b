//! Rules on operations that complete later.

pub const RULES: &[&crate::lint::Rule] = &[];
