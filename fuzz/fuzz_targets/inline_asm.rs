//! The hosts of inline PTX and the rules behind them take any bytes.
#![no_main]

use ptxfmt_fuzz::invariants;

libfuzzer_sys::fuzz_target!(|source: &[u8]| invariants::asm_findings_are_in_place(source));
