//! Places comments and `#` lines, and follows the comments that turn formatting off and on.

use memchr::{memchr, memchr_iter, memrchr};

use super::measure::ends_line;
use super::output::Indent;
use super::printer::{Printer, Tail};
use crate::ast::line::Token;
use crate::lexer::TokenKind;

/// A comment this far to the right of its statement continues the one above, aligned or not.
const CONTINUATION_OFFSET: usize = 16;
const TAB_STOP: usize = 8;

/// The source from the start of the line up to `offset`.
fn line_up_to(source: &[u8], offset: u32) -> &[u8] {
    let before = &source[..offset as usize];
    &before[memrchr(b'\n', before).map_or(0, |at| at + 1)..]
}

fn columns(text: &[u8]) -> usize {
    let advance = |column: usize, character| {
        if character == '\t' { (column / TAB_STOP + 1) * TAB_STOP } else { column + 1 }
    };
    bstr::ByteSlice::chars(text).fold(0, advance)
}

/// The column of the text at `offset`, if it starts its line.
pub(super) fn indentation(source: &[u8], offset: u32) -> Option<usize> {
    let before = &source[..offset as usize];
    let blanks = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let (before, blanks) = before.split_at(before.len() - blanks);
    matches!(before, [] | [.., b'\n'] | b"\xEF\xBB\xBF").then(|| columns(blanks))
}

/// Whether a comment may bear on the text after it: a command, or a continued line.
pub(super) fn may_fence(comment: &[u8]) -> bool {
    memchr::memmem::find(comment, b"ptxfmt:").is_some() || comment.ends_with(b"\\")
}

/// Whether the comment at `start` is placed so as to continue the trailing one at `above`.
fn is_under(source: &[u8], above: u32, start: u32) -> bool {
    let (line_above, column) = (line_up_to(source, above), columns(line_up_to(source, start)));
    let statement_column =
        columns(&line_above[..line_above.len() - line_above.trim_ascii_start().len()]);
    column == columns(line_above) || column > statement_column + CONTINUATION_OFFSET
}

impl Printer<'_> {
    /// `indent` is where it goes if it has a line of its own. An inline comment is `aligned` if it
    /// ends its line.
    pub(super) fn comment(&mut self, comment: &Token, indent: Indent, aligned: bool) {
        let start = comment.span.start;
        let starts_line = self.tail == Tail::Nothing || self.out.breaks(comment) > 0;
        let mut trailing = None;
        match self.tail {
            _ if comment.kind == TokenKind::HashLine => self.before_hash_line(comment, starts_line),
            _ if starts_line => {
                trailing = self.continued(comment, indent).map(|under| (start, under));
                self.start_line(comment, trailing.map_or(indent, |(_, under)| under));
            }
            Tail::Code | Tail::Brace => {
                let is_aligned = self.tail == Tail::Code
                    && self.style.comment_column > 0
                    && (aligned || comment.kind == TokenKind::LineComment);
                let column =
                    self.out.width_of(Indent::levels(self.depth)) + self.style.comment_column;
                self.out.pad(comment, if is_aligned { column } else { 0 });
                trailing = Some((start, self.out.hanging()));
            }
            _ => self.out.spaces(comment, 1),
        }
        self.out.token(comment);
        self.trailing = trailing;
        self.tail = match comment.kind {
            TokenKind::BlockComment
                if trailing.is_none() && (starts_line || self.tail == Tail::LeadingComment) =>
            {
                Tail::LeadingComment
            }
            TokenKind::BlockComment => Tail::InlineComment,
            _ => Tail::Closed,
        };
        self.follow_fences(comment);
    }

    /// It keeps its indentation, and it must not become the first of its line.
    fn before_hash_line(&mut self, line: &Token, starts_line: bool) {
        if !starts_line {
            return self.out.spaces(line, 1);
        }
        let gap = self.out.gap(line.span.start);
        let indentation = gap.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let mut line_start = *line;
        line_start.span.start -= indentation as u32;
        self.start_line(&line_start, Indent::default());
        self.out.keep(line.span.start);
    }

    /// Where `comment` goes, if it continues a trailing comment.
    fn continued(&self, comment: &Token, own_indent: Indent) -> Option<Indent> {
        let ((above, under), start) = (self.trailing?, comment.span.start);
        if self.out.breaks(comment) != 1 || self.out.has_new_line(start, 1, own_indent) {
            return None;
        }
        // Tabs may put it where it goes without putting it in the same column.
        if self.out.has_new_line(start, 1, under) {
            return Some(under);
        }
        is_under(self.out.source, above, start).then_some(under)
    }

    /// How many of `comments` make up the remark that trails `last`, if all of it can move up.
    pub(super) fn movable_remark(&self, last: &Token, comments: &[Token]) -> usize {
        let source = self.out.source;
        let breaks = |above: &Token, comment: &Token| {
            memchr_iter(b'\n', &source[above.span.end as usize..comment.span.start as usize])
                .count()
        };
        if comments.first().is_none_or(|first| breaks(last, first) > 0) {
            return 0;
        }
        let continues = |[above, comment]: &&[Token; 2]| {
            breaks(above, comment) == 1 && is_under(source, above.span.start, comment.span.start)
        };
        let length = 1 + comments.array_windows().take_while(continues).count();
        let can_move = |comment: &Token| {
            let text = &source[comment.span.range()];
            comment.kind != TokenKind::HashLine
                && ends_line(source, comment)
                && !text.contains(&b'\n')
                && !may_fence(text)
        };
        if comments[..length].iter().all(can_move) { length } else { 0 }
    }

    pub(super) fn follow_fences(&mut self, token: &Token) {
        if token.kind != TokenKind::LineComment {
            return;
        }
        let (source, end) = (self.out.source, token.span.end as usize);
        let text = &source[token.span.range()];
        let command =
            text[2..].trim_ascii_start().strip_prefix(b"ptxfmt:").map(<[u8]>::trim_ascii_start);
        match command.and_then(|command| command.split(|byte| !byte.is_ascii_alphanumeric()).next())
        {
            Some(b"off") => self.out.verbatim_until = Some(usize::MAX),
            Some(b"on") => self.out.verbatim_until = None,
            _ => {}
        }
        if self.preprocessed && text.ends_with(b"\\") {
            // To the C preprocessor, the next line is part of the comment.
            let line_end = |from: usize| {
                memchr(b'\n', &source[from..]).map_or(source.len(), |length| from + length)
            };
            let until = line_end((line_end(end) + 1).min(source.len()));
            self.out.verbatim_until = self.out.verbatim_until.max(Some(until));
        }
    }
}
