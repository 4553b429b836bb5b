//! Byte offsets to lines and columns, and back.

use std::ops::Range;

/// How far apart, in bytes, the remembered columns of a long line are.
const WAYPOINT_SPACING: usize = 128;

/// A place in a source, counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The number of line feeds before it.
    pub line: u32,
    /// The number of [`Unit`]s between the start of its line and it.
    pub column: u32,
}

/// What a column counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Bytes.
    Byte,
    /// UTF-16 code units.
    Utf16,
    /// Characters, as [`characters`] reads them.
    Character,
}

impl Unit {
    fn width(self, bytes: &Range<usize>, character: char) -> u32 {
        match self {
            Self::Byte => bytes.len() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Character => 1,
        }
    }
}

/// Each character with its bytes. Whatever is not UTF-8 is read as Latin-1.
pub fn characters(text: &[u8]) -> impl Iterator<Item = (Range<usize>, char)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let first = *text.get(start)?;
        let (character, length) = match bstr::decode_utf8(&text[start..]) {
            (Some(character), length) => (character, length),
            (None, _) => (char::from(first), 1),
        };
        start += length;
        Some((start - length..start, character))
    })
}

/// An index of a source's lines. The cost of a look-up does not grow with the length of the line.
#[derive(Clone, Debug)]
pub struct Lines<'source> {
    source: &'source [u8],
    unit: Unit,
    starts: Vec<u32>,
    waypoints: Vec<Waypoint>,
}

#[derive(Clone, Copy, Debug)]
struct Waypoint {
    offset: u32,
    column: u32,
}

impl<'source> Lines<'source> {
    /// Counts as an editor shows a file: in characters, without a byte order mark.
    pub fn new(source: &'source [u8]) -> Self {
        let mark = "\u{feff}".as_bytes();
        let first = if source.starts_with(mark) { mark.len() } else { 0 };
        Self::starting_at(first as u32, source, Unit::Character)
    }

    /// Counts everything in `source`, in `unit`.
    pub fn counting(source: &'source [u8], unit: Unit) -> Self {
        Self::starting_at(0, source, unit)
    }

    fn starting_at(first: u32, source: &'source [u8], unit: Unit) -> Self {
        let mut starts = vec![first];
        starts.extend(memchr::memchr_iter(b'\n', source).map(|at| at as u32 + 1));
        let mut lines = Self { source, unit, starts, waypoints: Vec::new() };
        for line in 0..lines.count() {
            lines.add_waypoints(lines.with_ending(line));
        }
        lines
    }

    fn add_waypoints(&mut self, line: Range<usize>) {
        if line.len() <= WAYPOINT_SPACING {
            return;
        }
        if self.source[line.clone()].is_ascii() {
            let columns = (0..line.len() as u32).step_by(WAYPOINT_SPACING).skip(1);
            let waypoint = |column| Waypoint { offset: line.start as u32 + column, column };
            return self.waypoints.extend(columns.map(waypoint));
        }
        let (mut column, mut due) = (0, WAYPOINT_SPACING);
        for (bytes, character) in characters(&self.source[line.clone()]) {
            if bytes.start >= due {
                self.waypoints.push(Waypoint { offset: (line.start + bytes.start) as u32, column });
                due += WAYPOINT_SPACING;
            }
            column += self.unit.width(&bytes, character);
        }
    }

    /// The number of lines. A final line feed starts one more, which is empty.
    pub fn count(&self) -> u32 {
        self.starts.len() as u32
    }

    /// The bytes of a line, without its ending. Past the last line, the end of the source.
    pub fn range(&self, line: u32) -> Range<usize> {
        let whole = self.with_ending(line);
        let ending = match self.source[whole.clone()] {
            [.., b'\r', b'\n'] => 2,
            [.., b'\n'] => 1,
            _ => 0,
        };
        whole.start..whole.end - ending
    }

    fn with_ending(&self, line: u32) -> Range<usize> {
        let start =
            |line: usize| self.starts.get(line).map_or(self.source.len(), |&at| at as usize);
        start(line as usize)..start((line as usize).saturating_add(1))
    }

    /// The position of the character at `offset`, or of the end of the source if it is past that.
    pub fn position(&self, offset: u32) -> Position {
        let offset = offset.clamp(self.starts[0], self.source.len() as u32);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let passed = &self.waypoints[..self.waypoints.partition_point(|at| at.offset <= offset)];
        let from = match passed.last() {
            Some(&waypoint) if waypoint.offset >= self.starts[line] => waypoint,
            _ => Waypoint { offset: self.starts[line], column: 0 },
        };
        let further: u32 = characters(&self.source[from.offset as usize..])
            .take_while(|(bytes, _)| bytes.end <= (offset - from.offset) as usize)
            .map(|(bytes, character)| self.unit.width(&bytes, character))
            .sum();
        Position { line: line as u32, column: from.column + further }
    }

    /// The offset of the character at `position`, or of the end of its line if it is past that.
    pub fn offset(&self, position: Position) -> u32 {
        let line = self.range(position.line);
        let if_ascii = line.end.min(line.start.saturating_add(position.column as usize));
        if self.source[line.start..if_ascii].is_ascii() {
            return if_ascii as u32;
        }
        let mut column = 0;
        let found = characters(&self.source[line.clone()]).find(|(bytes, character)| {
            column += self.unit.width(bytes, *character);
            column > position.column
        });
        found.map_or(line.end, |(bytes, _)| line.start + bytes.start) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(line: u32, column: u32) -> Position {
        Position { line, column }
    }

    #[test]
    fn columns_count_characters_in_utf8_and_latin1() {
        for source in [&b"a\r\n/*\xc3\xa9\xe2\x82\xac*/x"[..], b"a\r\n/*\xe9\xa9*/x"] {
            assert_eq!(Lines::new(source).position(source.len() as u32 - 1), at(1, 6));
        }
    }

    #[test]
    fn a_byte_order_mark_has_no_width() {
        let lines = Lines::new("\u{feff}ab".as_bytes());
        assert_eq!([0, 3, 4, 99].map(|offset| lines.position(offset).column), [0, 0, 1, 2]);
    }

    #[test]
    fn long_lines_agree_with_a_plain_count_in_every_unit() {
        let line = "aé€😀".repeat(100);
        let source = format!("{line}\n{line}\r\n");
        for unit in [Unit::Byte, Unit::Utf16, Unit::Character] {
            let lines = Lines::counting(source.as_bytes(), unit);
            for (within, _) in line.char_indices() {
                let column = match unit {
                    Unit::Byte => within,
                    Unit::Utf16 => line[..within].encode_utf16().count(),
                    Unit::Character => line[..within].chars().count(),
                };
                let (offset, position) = ((line.len() + 1 + within) as u32, at(1, column as u32));
                assert_eq!(lines.position(offset), position);
                assert_eq!(lines.offset(position), offset);
            }
        }
    }

    #[test]
    fn positions_past_the_end_are_clamped() {
        let lines = Lines::new(b"ab\r\ncd");
        assert_eq!([at(0, 9), at(1, 9), at(u32::MAX, 0)].map(|at| lines.offset(at)), [2, 6, 6]);
    }
}
