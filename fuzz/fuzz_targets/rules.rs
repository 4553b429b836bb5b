//! Every rule takes any bytes, and the fixes settle.
#![no_main]

use ptxfmt_fuzz::invariants;

libfuzzer_sys::fuzz_target!(|source: &[u8]| invariants::fixes_settle(source));
