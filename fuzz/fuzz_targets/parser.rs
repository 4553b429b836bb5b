//! Any bytes give a tree whose parts lie in the source.
#![no_main]

use ptxfmt_fuzz::invariants;

libfuzzer_sys::fuzz_target!(|source: &[u8]| invariants::parsing_is_in_place(source));
