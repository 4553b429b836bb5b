//! As `rules`, on programs that are mostly valid, since only those reach the flow analyses.
#![no_main]

use ptxfmt_fuzz::{invariants, programs};

libfuzzer_sys::fuzz_target!(|choices: &[u8]| invariants::fixes_settle(
    programs::variant(choices).as_bytes()
));
