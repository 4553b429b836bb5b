//! What the benchmarks share. Each uses a part of it.
#![allow(dead_code)]

pub mod inputs;
pub mod process;
pub mod timing;
