//! The blanks between two tokens.

use wide::u8x16;

use super::block;

/// Line feeds and then spaces, counted, so that the printer need not read them again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Gap(u16);

impl Gap {
    pub const NONE: Self = Self(0);
    pub const SPACE: Self = Self(1);
    /// Anything else, or more than can be counted.
    pub const OTHER: Self = Self(u16::MAX);
    /// No token has this gap.
    pub const NEVER: Self = Self(u16::MAX - 1);

    #[inline]
    pub const fn new(breaks: usize, spaces: usize) -> Option<Self> {
        if breaks < 0xFF && spaces <= 0xFF {
            Some(Self((breaks << 8 | spaces) as u16))
        } else {
            None
        }
    }

    #[inline]
    pub fn is(self, breaks: usize, spaces: usize) -> bool {
        Self::new(breaks, spaces) == Some(self)
    }

    /// Whether it ends a line, perhaps has an empty one, and then has `spaces`.
    #[inline(always)]
    pub fn is_indent(self, spaces: u8) -> bool {
        self.0.wrapping_sub(1 << 8) & !(1 << 8) == u16::from(spaces)
    }

    /// Whether it is empty or has only spaces.
    #[inline]
    pub fn is_spaces(self) -> bool {
        self.0 <= 0xFF
    }

    #[inline]
    pub fn breaks(self) -> Option<usize> {
        (self != Self::OTHER).then_some(usize::from(self.0 >> 8))
    }

    /// The gap at `start`, and where it ends.
    #[inline(always)]
    pub fn read(source: &[u8], start: usize) -> (Self, usize) {
        match block(source, start) {
            Some([b'!'..=0xFF, _]) => (Self::NONE, start),
            Some([b' ', b'!'..=0xFF]) => (Self::SPACE, start + 1),
            _ => Self::read_long(source, start),
        }
    }

    /// The gap at `start` and its end, if it is one line feed and a few spaces.
    #[inline(always)]
    pub fn read_indent(source: &[u8], start: usize) -> Option<(Self, usize)> {
        let [b'\n', line @ ..] = block::<17>(source, start)? else { return None };
        let others = !u8x16::from_array(*line).simd_eq(u8x16::splat(b' ')).to_bitmask();
        let spaces = others.trailing_zeros() as usize;
        (*line.get(spaces)? > b' ').then_some((Self(1 << 8 | spaces as u16), start + 1 + spaces))
    }

    #[inline(always)]
    fn read_long(source: &[u8], start: usize) -> (Self, usize) {
        if let Some(found) = Self::read_indent(source, start) {
            return found;
        }
        let mut end = start;
        while source.get(end) == Some(&b'\n') {
            end += 1;
        }
        let line_start = end;
        while let Some(bytes) = block::<8>(source, end) {
            let other = bytes.iter().position(|&byte| byte != b' ');
            end += other.unwrap_or(8);
            if other.is_some() {
                break;
            }
        }
        if source.get(end).is_some_and(|&byte| byte > b' ') {
            return (Self::new(line_start - start, end - line_start).unwrap_or(Self::OTHER), end);
        }
        while let Some(b' ' | b'\t' | b'\r' | b'\n' | 0x0c | 0x1a) = source.get(end) {
            end += 1;
        }
        (Self::OTHER, end)
    }
}
