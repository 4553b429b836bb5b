//! The text of string literals, with the place that each byte comes from.

use memchr::memchr;

use crate::source::Span;

#[derive(Default)]
pub struct MappedText {
    pub bytes: Vec<u8>,
    /// For each byte, the C++ source that gave it.
    pub origins: Vec<Span>,
}

impl MappedText {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { bytes: Vec::with_capacity(capacity), origins: Vec::with_capacity(capacity) }
    }

    /// The concatenation of `literals`, which are whole tokens of `source`.
    pub fn of_literals(source: &[u8], literals: &[Span]) -> Self {
        let mut text = Self::with_capacity(literals.iter().map(|it| it.range().len()).sum());
        for literal in literals {
            let (token, start) = (&source[literal.range()], literal.start as usize);
            let quote = memchr(b'"', token).unwrap_or(0);
            if quote == 0 {
                text.unescape(&source[..literal.end as usize - 1], start + 1);
            } else {
                // `"delimiter(` is as long as `)delimiter"`.
                let fence = memchr(b'(', token).unwrap_or(quote) + 1 - quote;
                text.copy(source, start + quote + fence, literal.end as usize - fence);
            }
        }
        text
    }

    pub fn end(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Adds bytes that all stand for `origin`, and gives their place.
    pub fn push(&mut self, bytes: &[u8], origin: Span) -> Span {
        let start = self.end();
        self.bytes.extend_from_slice(bytes);
        self.origins.resize(self.bytes.len(), origin);
        Span::new(start, self.end())
    }

    pub fn append(&mut self, other: &Self, range: std::ops::Range<usize>) {
        self.bytes.extend_from_slice(&other.bytes[range.clone()]);
        self.origins.extend_from_slice(&other.origins[range]);
    }

    fn copy(&mut self, source: &[u8], start: usize, end: usize) {
        self.bytes.extend_from_slice(&source[start..end]);
        self.origins.extend((start..end).map(|at| Span::of(at..at + 1)));
    }

    fn unescape(&mut self, source: &[u8], mut at: usize) {
        while let Some(backslash) = memchr(b'\\', &source[at..]).map(|found| at + found) {
            self.copy(source, at, backslash);
            let (byte, length) = escape(&source[backslash + 1..]);
            at = backslash + 1 + length;
            self.push(byte.as_slice(), Span::of(backslash..at));
        }
        self.copy(source, at, source.len());
    }
}

/// The byte that the text after a backslash stands for, and how much of the text that takes.
fn escape(text: &[u8]) -> (Option<u8>, usize) {
    let number = |skipped: usize, radix: u32, most: usize| {
        let digits = text[skipped..].iter().take(most);
        digits.map_while(|&byte| char::from(byte).to_digit(radix)).fold(
            (Some(0_u8), skipped),
            |(value, length), digit| {
                (value.map(|it| it.wrapping_mul(radix as u8).wrapping_add(digit as u8)), length + 1)
            },
        )
    };
    match *text {
        [] => (None, 0),
        [b'\r', b'\n', ..] => (None, 2),
        [b'\n', ..] => (None, 1),
        [b'0'..=b'7', ..] => number(0, 8, 3),
        [b'x', ..] => number(1, 16, usize::MAX),
        [b'n', ..] => (Some(b'\n'), 1),
        [b't', ..] => (Some(b'\t'), 1),
        [b'r', ..] => (Some(b'\r'), 1),
        [b'f', ..] => (Some(b'\x0c'), 1),
        [other, ..] => (Some(other), 1),
    }
}
