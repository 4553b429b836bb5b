//! Walks the source token by token, and copies only once something has to differ.
//!
//! The printer can choose the space before a token, and it takes the tokens in order.

use memchr::{memchr, memrchr};

use super::style::Style;
use crate::ast::line::Token;
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    FirstDifference,
    Text,
}

#[derive(Clone, Copy)]
pub struct LineEnding(&'static [u8]);

impl LineEnding {
    /// That of the first line, leaving out strings, whose bytes are data.
    pub fn of(source: &[u8], code: Span) -> Self {
        let mut tokens = Lexer::new(source, code);
        let mut from = code.start;
        loop {
            let (kind, span) = tokens.next_token();
            let until = if is_data(kind) { span.start } else { span.end };
            let text = &source[Span::new(from, until).range()];
            match memchr(b'\n', text) {
                Some(at) if text[..at].ends_with(b"\r") => return Self(b"\r\n"),
                None if kind != TokenKind::End => from = span.end,
                _ => return Self(b"\n"),
            }
        }
    }
}

fn is_data(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::String | TokenKind::RawSource)
}

/// Where a line starts.
#[derive(Clone, Copy, Default)]
pub struct Indent {
    pub levels: usize,
    pub spaces: usize,
}

impl Indent {
    /// Deeper blocks are not indented further, so that output stays in proportion to input.
    pub const MOST_LEVELS: usize = 32;
    const MOST_SPACES: usize = 1024;

    #[inline]
    pub fn levels(levels: usize) -> Self {
        Self { levels: levels.min(Self::MOST_LEVELS), spaces: 0 }
    }

    pub fn deeper(self) -> Self {
        Self::levels(self.levels + 1)
    }
}

/// The characters in `text`, where a byte that is not UTF-8 counts as one.
pub fn width(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { bstr::ByteSlice::chars(text).count() }
}

fn is_all(text: &[u8], byte: u8) -> bool {
    text.iter().all(|&other| other == byte)
}

pub struct Output<'s> {
    pub source: &'s [u8],
    /// The end of the last token.
    pub cursor: usize,
    pub column: usize,
    /// That of the current line.
    pub indent: Indent,
    /// Text that starts at or before this offset stays as it is.
    pub verbatim_until: Option<usize>,
    pub first_difference: Option<u32>,
    pub changes: usize,
    goal: Goal,
    text: Vec<u8>,
    /// The source before this offset is in `text`.
    copied: usize,
    ending: &'static [u8],
    indent_width: usize,
    use_tabs: bool,
    /// Whether lines start with what a token's gap can count.
    pub has_plain_gaps: bool,
}

impl<'s> Output<'s> {
    pub fn new(
        source: &'s [u8],
        start: u32,
        style: &Style,
        ending: LineEnding,
        goal: Goal,
    ) -> Self {
        Self {
            source,
            cursor: start as usize,
            column: 0,
            indent: Indent::default(),
            verbatim_until: None,
            first_difference: None,
            changes: 0,
            goal,
            text: Vec::new(),
            copied: start as usize,
            ending: ending.0,
            indent_width: style.indent_width,
            use_tabs: style.use_tabs,
            has_plain_gaps: !style.use_tabs && ending.0 == b"\n",
        }
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.goal == Goal::FirstDifference && self.first_difference.is_some()
    }

    /// The text up to `end`, if it was asked for and differs.
    pub fn into_text(mut self, end: u32) -> Option<Vec<u8>> {
        self.first_difference.filter(|_| self.goal == Goal::Text)?;
        self.text.extend(&self.source[self.copied..end as usize]);
        Some(self.text)
    }

    #[inline]
    pub fn width_of(&self, indent: Indent) -> usize {
        indent.levels * self.indent_width + indent.spaces
    }

    /// The indentation that puts a later line under the current column.
    pub fn hanging(&self) -> Indent {
        let spaces = self.column.saturating_sub(self.indent.levels * self.indent_width);
        Indent { spaces: spaces.min(Indent::MOST_SPACES), ..self.indent }
    }

    /// What the source has between the last token and the offset `next`.
    #[inline]
    pub fn gap(&self, next: u32) -> &'s [u8] {
        &self.source[self.cursor..next as usize]
    }

    /// The line breaks before `next`, counted up to two.
    #[inline]
    pub fn breaks(&self, next: &Token) -> usize {
        let count =
            || self.gap(next.span.start).iter().filter(|&&byte| byte == b'\n').take(2).count();
        next.gap.breaks().map_or_else(count, |breaks| breaks.min(2))
    }

    #[inline]
    pub fn is_verbatim(&self) -> bool {
        self.verbatim_until.is_some_and(|until| self.cursor <= until)
    }

    /// Has `write` give the text that replaces the source from the cursor to `end`.
    #[inline(never)]
    fn replace(&mut self, end: usize, write: impl FnOnce(&mut Vec<u8>)) {
        self.changes += 1;
        if self.goal == Goal::Text {
            self.text.extend_from_slice(&self.source[self.copied..self.cursor]);
            self.copied = end;
        }
        let start = self.text.len();
        write(&mut self.text);
        if self.first_difference.is_none() {
            let pairs = self.source[self.cursor..end].iter().zip(&self.text[start..]);
            let same = pairs.take_while(|(old, new)| old == new).count();
            self.first_difference = Some((self.cursor + same) as u32);
        }
    }

    /// Puts `count` spaces before `next`.
    #[inline(always)]
    pub fn spaces(&mut self, next: &Token, count: usize) {
        if next.gap.is(0, count) {
            (self.cursor, self.column) = (next.span.start as usize, self.column + count);
        } else {
            self.respace(next.span.start, count);
        }
    }

    #[inline(never)]
    fn respace(&mut self, next: u32, count: usize) {
        let gap = self.gap(next);
        if gap.len() != count || !is_all(gap, b' ') {
            if self.is_verbatim() {
                return self.keep(next);
            }
            self.replace(next as usize, |text| text.resize(text.len() + count, b' '));
        }
        self.column += count;
        self.cursor = next as usize;
    }

    /// Puts spaces up to `column`, and at least one.
    #[inline]
    pub fn pad(&mut self, next: &Token, column: usize) {
        self.spaces(next, column.saturating_sub(self.column).max(1));
    }

    #[inline]
    fn tabs_and_spaces(&self, indent: Indent) -> (usize, usize) {
        if self.use_tabs { (indent.levels, indent.spaces) } else { (0, self.width_of(indent)) }
    }

    /// Whether the source already has what [`Self::new_line`] would put.
    #[inline]
    pub fn has_new_line(&self, next: u32, breaks: usize, indent: Indent) -> bool {
        let (tabs, spaces) = self.tabs_and_spaces(indent);
        let (gap, endings) = (self.gap(next), breaks * self.ending.len());
        gap.len() == endings + tabs + spaces
            && gap[..endings].iter().zip(self.ending.iter().cycle()).all(|(old, new)| old == new)
            && is_all(&gap[endings..endings + tabs], b'\t')
            && is_all(&gap[endings + tabs..], b' ')
    }

    /// Puts line breaks and indentation before `next`.
    #[inline(always)]
    pub fn new_line(&mut self, next: &Token, breaks: usize, indent: Indent) {
        let column = self.width_of(indent);
        if self.has_plain_gaps && next.gap.is(breaks, column) {
            (self.cursor, self.column, self.indent) = (next.span.start as usize, column, indent);
        } else {
            self.new_line_at(next.span.start, breaks, indent);
        }
    }

    #[inline(never)]
    pub fn new_line_at(&mut self, next: u32, breaks: usize, indent: Indent) {
        self.indent = indent;
        if !self.has_new_line(next, breaks, indent) {
            if self.is_verbatim() {
                return self.keep(next);
            }
            self.break_line(next as usize, b"", breaks, indent);
        }
        self.column = self.width_of(indent);
        self.cursor = next as usize;
    }

    /// Puts a line of `text` above the current one, which so far has only its `indent`.
    pub fn insert_line(&mut self, text: &[u8], indent: Indent) {
        self.break_line(self.cursor, text, 1, indent);
    }

    /// Replaces the source up to `end` with `before`, line breaks and indentation.
    #[inline]
    fn break_line(&mut self, end: usize, before: &[u8], breaks: usize, indent: Indent) {
        let (ending, (tabs, spaces)) = (self.ending, self.tabs_and_spaces(indent));
        self.replace(end, |text| {
            text.extend_from_slice(before);
            (0..breaks).for_each(|_| text.extend_from_slice(ending));
            text.resize(text.len() + tabs, b'\t');
            text.resize(text.len() + spaces, b' ');
        });
    }

    /// Keeps the source up to `end`, but for its line endings.
    pub fn keep(&mut self, end: u32) {
        while let Some(length) = memchr(b'\n', self.gap(end)) {
            let line_end = self.cursor + length + 1;
            let line = &self.source[self.cursor..line_end - 1];
            self.cursor += line.iter().rposition(|&byte| byte != b'\r').map_or(0, |last| last + 1);
            if self.source[self.cursor..line_end] != *self.ending {
                let ending = self.ending;
                self.replace(line_end, |text| text.extend_from_slice(ending));
            }
            (self.cursor, self.column) = (line_end, 0);
        }
        self.column += width(self.gap(end));
        self.cursor = end as usize;
    }

    /// Takes the source up to `end`, which is ASCII on one line.
    #[inline(always)]
    pub fn pass(&mut self, end: u32) {
        self.column += end as usize - self.cursor;
        self.cursor = end as usize;
    }

    /// Takes the token at the cursor.
    #[inline(always)]
    pub fn token(&mut self, token: &Token) {
        if token.kind.is_free_text() { self.free_text(token) } else { self.pass(token.span.end) }
    }

    #[inline(never)]
    fn free_text(&mut self, token: &Token) {
        if !is_data(token.kind) {
            return self.keep(token.span.end);
        }
        let text = self.gap(token.span.end);
        self.column =
            memrchr(b'\n', text).map_or(self.column + width(text), |at| width(&text[at + 1..]));
        self.cursor = token.span.end as usize;
    }

    /// Puts `spelling` in place of the source from the cursor to `end`.
    #[inline]
    pub fn respell(&mut self, end: u32, spelling: &[u8]) {
        if self.gap(end) != spelling {
            self.replace(end as usize, |text| text.extend_from_slice(spelling));
        }
        self.column += spelling.len();
        self.cursor = end as usize;
    }
}
