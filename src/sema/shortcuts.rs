//! The innermost ranges of short stems such as `%rd`, through which nearly every name is found.

use crate::lexer::digits::decimal_in_word;

const LONGEST_STEM: usize = 7;

#[derive(Default)]
pub struct Shortcuts([Shortcut; 32]);

#[derive(Clone, Copy, Default)]
struct Shortcut {
    /// Its bytes, from the lowest. The rest are zero.
    stem: u64,
    range: u32,
    count: u32,
}

#[inline(always)]
fn slot(stem: u64) -> usize {
    (stem.wrapping_mul(MULTIPLIER) >> 59) as usize
}

/// It gives each of the stems that compilers use a slot of its own.
const MULTIPLIER: u64 = 0x8D88_348A_7EED_8D15;

impl Shortcuts {
    /// With a `count` of 0, the stem has no shortcut.
    pub fn set(&mut self, stem: &[u8], range: u32, count: u64) {
        if stem.len() <= LONGEST_STEM {
            let stem = stem.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            let count = count.try_into().unwrap_or(u32::MAX);
            self.0[slot(stem)] = Shortcut { stem, range, count };
        }
    }

    /// The range of the name of `length` bytes that `text` starts with, and its number there.
    /// It has no branch that depends on the digits, since that would often be mispredicted.
    #[inline(always)]
    pub fn find(&self, text: &[u8], length: u32) -> Option<(usize, u64)> {
        let word = u64::from_le_bytes(*text.first_chunk().filter(|_| (1..=8).contains(&length))?);
        // Of the bytes that a name can have, only the digits have bit 4 without bit 6.
        let others = (!word | word >> 2) & 0x1010_1010_1010_1010;
        let digits = (others << (64 - 8 * length)).leading_zeros() / 8;
        let stem_bits = 8 * length.checked_sub(digits).filter(|_| digits > 0)?;
        let (stem, number) =
            (word & !(u64::MAX << stem_bits), decimal_in_word(word >> stem_bits, digits));
        let shortcut = &self.0[slot(stem)];
        (shortcut.stem == stem && number < shortcut.count)
            .then_some((shortcut.range as usize, number.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stems_of_compilers_are_all_found_at_once() {
        let stems =
            ["%p", "%r", "%rd", "%rs", "%rq", "%rc", "%f", "%fd", "%h", "%hh", "%rl", "%fl"];
        let mut shortcuts = Shortcuts::default();
        (0..).zip(stems).for_each(|(range, stem)| shortcuts.set(stem.as_bytes(), range, 20_000));
        let find =
            |name: &str| shortcuts.find(format!("{name}9, %r1234").as_bytes(), name.len() as u32);
        for (range, stem) in stems.into_iter().enumerate() {
            assert_eq!(find(&format!("{stem}0")), Some((range, 0)));
            assert_eq!(find(&format!("{stem}19876")), Some((range, 19876)));
            assert_eq!(
                [find(stem), find(&format!("{stem}20000")), find(&format!("{stem}1x"))],
                [None; 3]
            );
        }
    }
}
