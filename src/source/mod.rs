//! Positions in source bytes.

pub mod lines;
pub mod map;

use std::ops::Range;
use std::path::PathBuf;

/// A file other than the one that was given, such as a header that it includes.
#[derive(Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Where it is.
    pub path: PathBuf,
    /// Its bytes or, if only a line marker names it, those that follow the marker.
    pub text: Vec<u8>,
    /// The number of the line that `text` starts with.
    pub first_line: u32,
}

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset just past the last byte.
    pub end: u32,
}

impl Span {
    /// The span from `start` up to `end`.
    #[inline]
    pub const fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    /// The span of a range of offsets, in a source that is within the size limit.
    #[inline]
    pub const fn of(range: Range<usize>) -> Self {
        Self::new(range.start as u32, range.end as u32)
    }

    /// The empty span at `offset`.
    #[inline]
    pub const fn at(offset: u32) -> Self {
        Self::new(offset, offset)
    }

    /// The span from the start of this one to the end of `last`.
    #[inline]
    pub const fn to(self, last: Self) -> Self {
        Self::new(self.start, last.end)
    }

    /// The span `distance` bytes on. A negated distance moves it back.
    #[inline]
    pub(crate) const fn moved(self, distance: u32) -> Self {
        Self::new(self.start.wrapping_add(distance), self.end.wrapping_add(distance))
    }

    /// The span as a range, to index the source with.
    #[inline]
    pub const fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether `offset` is inside the span or at its end.
    #[inline]
    pub const fn touches(self, offset: u32) -> bool {
        self.start <= offset && offset <= self.end
    }
}

/// `source` with new text in place of spans, which are in order and do not overlap.
pub fn replace_all<'a>(source: &[u8], edits: impl Iterator<Item = (Span, &'a [u8])>) -> Vec<u8> {
    let (mut text, mut copied) = (Vec::with_capacity(source.len()), 0);
    for (span, new) in edits {
        text.extend_from_slice(&source[copied..span.start as usize]);
        text.extend_from_slice(new);
        copied = span.end as usize;
    }
    text.extend_from_slice(&source[copied..]);
    text
}
