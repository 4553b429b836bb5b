//! Names such as `%rd12`, which are nearly all that a compiler writes.

use super::digits::last_digits;
use crate::source::Span;

/// One or two small letters, with or without a `%` before them, as a number other than 0.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stem(pub u16);

impl Stem {
    #[inline]
    pub fn of(text: &[u8]) -> Option<Self> {
        let (letters, base) = text.strip_prefix(b"%").map_or((text, 27 * 27), |rest| (rest, 0));
        let rank = |letter: u8| letter.is_ascii_lowercase().then(|| u16::from(letter - b'a') + 1);
        match *letters {
            [first] => Some(Self(base + rank(first)?)),
            [first, second] => Some(Self(base + rank(first)? + 27 * rank(second)?)),
            _ => None,
        }
    }
}

/// The [`Stem`] of a name and how many digits follow it, if that is all there is to the name.
#[derive(Clone, Copy, Default)]
pub struct Numbered(u16);

impl Numbered {
    #[inline]
    pub fn of(name: &[u8]) -> Self {
        let digits = name.iter().rev().take(7).take_while(|byte| byte.is_ascii_digit()).count();
        let stem = Stem::of(&name[..name.len() - digits]).filter(|_| digits > 0);
        stem.map_or(Self(0), |stem| Self(stem.0 << 3 | digits as u16))
    }

    /// It is the default for any other name.
    #[inline(always)]
    pub fn stem(self) -> Stem {
        Stem(self.0 >> 3)
    }

    /// The number of the name at `span`, unless that is at the very start of the source.
    #[inline(always)]
    pub fn number(self, source: &[u8], span: Span) -> Option<u32> {
        let word = source.get(..span.end as usize)?.last_chunk()?;
        Some(last_digits(word, usize::from(self.0 & 7)))
    }
}
