//! The blanks between two tokens.

/// Line feeds and then spaces, counted, so that the printer need not read them again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Gap(u16);

impl Gap {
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

    #[inline]
    pub fn breaks(self) -> Option<usize> {
        (self != Self::OTHER).then_some(usize::from(self.0 >> 8))
    }

    /// The gap at `start`, and where it ends. Other blanks are left to logos.
    #[inline(always)]
    pub(super) fn read(source: &[u8], start: usize) -> (Self, usize) {
        match source.get(start..).and_then(<[u8]>::first_chunk) {
            Some([b'!'..=0xFF, _]) => (Self(0), start),
            Some([b' ', b'!'..=0xFF]) => (Self(1), start + 1),
            _ => Self::read_long(source, start),
        }
    }

    #[inline(always)]
    fn read_long(source: &[u8], start: usize) -> (Self, usize) {
        const SPACES: u64 = u64::from_le_bytes([b' '; 8]);
        let mut end = start;
        while source.get(end) == Some(&b'\n') {
            end += 1;
        }
        let line_start = end;
        while let Some(&word) = source.get(end..).and_then(<[u8]>::first_chunk) {
            let spaces = (u64::from_le_bytes(word) ^ SPACES).trailing_zeros() as usize / 8;
            end += spaces;
            if spaces < 8 {
                break;
            }
        }
        (Self::new(line_start - start, end - line_start).unwrap_or(Self::OTHER), end)
    }
}
