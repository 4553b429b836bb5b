//! Rules on `asm` statements in CUDA C++.

pub const RULES: &[&crate::lint::Rule] = &[];
