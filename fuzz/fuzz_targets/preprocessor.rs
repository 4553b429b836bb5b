//! Any bytes expand or are refused, and each finding lies in written text.
#![no_main]

use ptxfmt_fuzz::invariants;

libfuzzer_sys::fuzz_target!(|source: &[u8]| invariants::expansion_is_in_place(source));
