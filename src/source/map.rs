//! Text that was made from other text, and the way back to where each part of it was written.

use std::ops::Range;

use super::Span;

/// It runs up to the next piece. If its origin is as long, they correspond byte by byte.
/// Otherwise each of its bytes stands for the whole origin.
#[derive(Clone, Copy)]
struct Piece<Via> {
    start: u32,
    origin: Span,
    via: Via,
}

/// Text with its origins, at a cost by the range. `Via` says how a range came to be there.
#[derive(Clone, Default)]
pub struct MappedText<Via = ()> {
    bytes: Vec<u8>,
    pieces: Vec<Piece<Via>>,
}

impl<Via: Copy + Default + PartialEq> MappedText<Via> {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), pieces: Vec::new() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn end(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Adds a part of `source` as it is, and gives its place.
    pub fn copy(&mut self, source: &[u8], span: Span) -> Span {
        self.push(&source[span.range()], span)
    }

    /// Adds bytes that stand for `origin`, and gives their place.
    pub fn push(&mut self, bytes: &[u8], origin: Span) -> Span {
        self.push_via(bytes, origin, Via::default())
    }

    pub fn push_via(&mut self, bytes: &[u8], origin: Span, via: Via) -> Span {
        let start = self.end();
        match self.pieces.last_mut() {
            _ if bytes.is_empty() => {}
            Some(last)
                if last.origin.end == origin.start
                    && last.via == via
                    && last.origin.range().len() == (start - last.start) as usize
                    && origin.range().len() == bytes.len() =>
            {
                last.origin.end = origin.end;
            }
            _ => self.pieces.push(Piece { start, origin, via }),
        }
        self.bytes.extend_from_slice(bytes);
        Span::new(start, self.end())
    }

    /// Adds a part of `other`, with the origins that it has there.
    pub fn append(&mut self, other: &Self, range: Range<usize>) {
        for (span, origin, via) in other.ranges(Span::of(range)) {
            self.push_via(&other.bytes[span.range()], origin, via);
        }
    }

    /// The parts of `span` that have one origin each: the place, the origin and the way.
    pub fn ranges(&self, span: Span) -> impl Iterator<Item = (Span, Span, Via)> {
        let first = self.pieces.partition_point(|it| it.start <= span.start).saturating_sub(1);
        (first..self.pieces.len()).map_while(move |index| {
            let Piece { start, mut origin, via } = self.pieces[index];
            let end = self.pieces.get(index + 1).map_or(self.end(), |next| next.start);
            let part = Span::new(span.start.max(start), span.end.min(end));
            if part.start >= part.end {
                return None;
            }
            if origin.range().len() == (end - start) as usize {
                origin =
                    Span::new(origin.start + (part.start - start), origin.end - (end - part.end));
            }
            Some((part, origin, via))
        })
    }

    /// Where the byte at `offset`, or else the last one, comes from.
    pub fn origin(&self, offset: u32) -> (Span, Via) {
        let offset = offset.min(self.end().saturating_sub(1));
        let found = self.ranges(Span::new(offset, offset + 1)).next();
        found.map(|(_, origin, via)| (origin, via)).unwrap_or_default()
    }

    /// The origins of the first and the last byte of `span`. An empty span follows the byte before.
    pub fn ends(&self, span: Span) -> [(Span, Via); 2] {
        if span.start < span.end {
            return [self.origin(span.start), self.origin(span.end - 1)];
        }
        let (origin, via) = self.origin(span.end.saturating_sub(1));
        [(Span::at(if span.end == 0 { origin.start } else { origin.end }), via); 2]
    }

    /// What `span` was made from, if all origins are in one text.
    pub fn locate(&self, span: Span) -> Span {
        let [(first, _), (last, _)] = self.ends(span);
        Span::new(first.start.min(last.start), first.end.max(last.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `ab\ncd` with its escape read.
    fn unescaped() -> MappedText {
        let (source, mut text) = (br"ab\ncd", MappedText::default());
        text.copy(source, Span::new(0, 1));
        text.copy(source, Span::new(1, 2));
        text.push(b"\n", Span::new(2, 4));
        text.copy(source, Span::new(4, 6));
        text
    }

    #[test]
    fn copies_that_follow_each_other_are_one_range() {
        assert_eq!(unescaped().pieces.len(), 3);
    }

    #[test]
    fn spans_go_back_through_copies_and_replacements() {
        let mut part = MappedText::default();
        part.append(&unescaped(), 1..4);
        assert_eq!(part.bytes(), b"b\nc");
        for (span, origin) in [(0..1, 1..2), (1..2, 2..4), (0..3, 1..5), (0..0, 1..1), (2..2, 4..4)]
        {
            assert_eq!(part.locate(Span::of(span)), Span::of(origin));
        }
    }
}
