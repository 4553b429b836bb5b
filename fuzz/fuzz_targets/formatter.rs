//! Formatting passes its proof, settles and keeps comments. The last bytes choose how.
#![no_main]

use ptxfmt_fuzz::invariants;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[ref source @ .., high, low, seed] = input else { return };
    let (style, place) = (invariants::style(seed), usize::from(u16::from_be_bytes([high, low])));
    invariants::formatting_settles(source, &style);
    invariants::comment_survives(source, place / 2, place % 2 == 0, &style);
});
