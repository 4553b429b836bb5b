//! The values of runs of digits.

/// The value of the first `count` bytes of `word`, which are from one to eight decimal digits.
#[inline(always)]
pub fn decimal_in_word(word: u64, count: u32) -> u32 {
    let digits = word.wrapping_shl(64 - 8 * count) & 0x0F0F_0F0F_0F0F_0F0F;
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}

/// The value of the `count` decimal digits that `text` starts with. They are from 1 to 19.
#[inline(always)]
pub fn decimal(text: &[u8], count: usize) -> u64 {
    match text.first_chunk() {
        Some(&word) if count <= 8 => decimal_in_word(u64::from_le_bytes(word), count as u32).into(),
        _ => text[..count].iter().fold(0, |value, digit| value * 10 + u64::from(digit & 0xF)),
    }
}

/// The value of at most 16 hexadecimal digits.
#[inline]
pub fn hexadecimal(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |bits, digit| bits << 4 | u64::from((digit & 0xF) + 9 * (digit >> 6)))
}
