//! The values of runs of digits.

/// The value of the last `count` bytes of `word`, which are decimal digits. It has no loop, whose
/// end would often be mispredicted.
#[inline(always)]
pub fn last_digits(word: &[u8; 8], count: usize) -> u32 {
    static MASKS: [u64; 9] = {
        let (mut masks, mut count) = ([0; 9], 1);
        while count < masks.len() {
            masks[count] = masks[count - 1] >> 8 | 0x0F << 56;
            count += 1;
        }
        masks
    };
    let digits = u64::from_le_bytes(*word) & MASKS[count];
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}

/// The value of the `count` decimal digits that `text` ends with. They are at most 19.
#[inline(always)]
pub fn decimal(text: &[u8], count: usize) -> u64 {
    match text.last_chunk() {
        Some(word) if count <= 8 => last_digits(word, count).into(),
        _ => (text[text.len() - count..].iter())
            .fold(0, |value, it| value * 10 + u64::from(it & 0xF)),
    }
}

/// The value of at most 16 hexadecimal digits.
#[inline]
pub fn hexadecimal(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |bits, digit| bits << 4 | u64::from((digit & 0xF) + 9 * (digit >> 6)))
}
