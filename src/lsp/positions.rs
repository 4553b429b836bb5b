//! Byte offsets to the editor's lines and columns, and back.

use std::borrow::Cow;
use std::cell::OnceCell;

use gen_lsp_types::{Position, Range, TextDocumentContentChangeEvent as Change};
use memchr::memchr_iter;

use super::client::Client;
use crate::source::Span;
use crate::source::lines::{self, Lines, Unit};

/// What a carriage return is to the editor, in one text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CarriageReturn {
    /// It ends a line, alone or with a line feed.
    Ending,
    /// It is a character, unless a line feed follows.
    PartOfEnding,
    /// It is always a character.
    Character,
}

impl CarriageReturn {
    pub fn of(text: &str, client: Client) -> Self {
        let bytes = text.as_bytes();
        let mut feeds = memchr_iter(b'\n', bytes).peekable();
        if !client.shows_carriage_returns || (feeds.peek().is_none() && text.ends_with('\r')) {
            Self::Ending
        } else if feeds.all(|at| bytes[..at].ends_with(b"\r")) {
            Self::PartOfEnding
        } else {
            Self::Character
        }
    }

    /// The same bytes, but such that [`Lines`] finds the editor's lines in them.
    pub fn layout(self, text: &str) -> Cow<'_, [u8]> {
        let mut layout = Cow::from(text.as_bytes());
        for at in memchr_iter(b'\r', text.as_bytes()) {
            match self {
                Self::Ending if !text[at..].starts_with("\r\n") => layout.to_mut()[at] = b'\n',
                Self::Character => layout.to_mut()[at] = b' ',
                _ => {}
            }
        }
        layout
    }

    /// Each line with its ending. The last has none, and may be empty.
    fn split(self, text: &str) -> Vec<&str> {
        let (layout, mut start) = (self.layout(text), 0);
        let ends = memchr_iter(b'\n', &layout).map(|at| at + 1).chain([text.len()]);
        ends.map(|end| &text[std::mem::replace(&mut start, end)..end]).collect()
    }
}

/// The lines of one text, which are indexed only if they are asked for.
pub struct Positions<'a> {
    layout: &'a [u8],
    unit: Unit,
    lines: OnceCell<Lines<'a>>,
}

impl<'a> Positions<'a> {
    pub fn new(layout: &'a [u8], unit: Unit) -> Self {
        Self { layout, unit, lines: OnceCell::new() }
    }

    pub fn lines(&self) -> &Lines<'a> {
        self.lines.get_or_init(|| Lines::counting(self.layout, self.unit))
    }

    pub fn offset(&self, position: Position) -> u32 {
        self.lines().offset(lines::Position { line: position.line, column: position.character })
    }

    pub fn span(&self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        Span::new(start.min(end), start.max(end))
    }

    pub fn position(&self, offset: u32) -> Position {
        let position = self.lines().position(offset);
        Position::new(position.line, position.column)
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }
}

/// The text after `changes`. A reformat comes back as thousands of them, so each costs only the
/// lines that it touches.
pub fn apply(text: &str, changes: &[Change], client: Client) -> String {
    let mut returns = CarriageReturn::of(text, client);
    let mut lines: Vec<Cow<str>> = returns.split(text).into_iter().map(Cow::from).collect();
    for change in changes {
        match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => {
                returns = CarriageReturn::of(&whole.text, client);
                lines = returns.split(&whole.text).into_iter().map(Cow::from).collect();
            }
            Change::TextDocumentContentChangePartial(part) => {
                let Range { start, end } = part.range;
                let (start, end) = (start.min(end), start.max(end));
                // With the line before, in case its `\r` comes to stand before a `\n`.
                let last = (end.line as usize).min(lines.len() - 1);
                let first = (start.line as usize).min(last).saturating_sub(1);
                let mut touched = lines[first..=last].concat();
                let within = |at: Position| Position::new(at.line - first as u32, at.character);
                let span = Positions::new(&returns.layout(&touched), client.unit)
                    .span(Range::new(within(start), within(end)));
                touched.replace_range(span.range(), &part.text);
                let mut new = returns.split(&touched);
                new.pop_if(|_| last + 1 < lines.len());
                lines.splice(first..=last, new.into_iter().map(|line| line.to_owned().into()));
            }
        }
    }
    lines.concat()
}
