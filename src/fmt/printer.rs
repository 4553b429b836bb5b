//! Puts each statement on its own line, at the depth of its block.

use super::loops::Loops;
use super::measure::ends_line;
use super::output::{Goal, Indent, LineEnding, Output};
use super::rows::Row;
use super::statement::Broken;
use super::style::{LoopIndent, Style};
use crate::ast::dialect::Dialect;
use crate::ast::line::{Line, LineKind, LineSink, Margin, Token};
use crate::source::Span;

/// What the current line of output ends with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tail {
    /// Nothing has been printed.
    Nothing,
    Code,
    Brace,
    /// A block comment that starts its line, and may have code after it.
    LeadingComment,
    /// A block comment after code.
    InlineComment,
    /// Something that runs to the end of the line.
    Closed,
}

pub struct Printer<'s> {
    pub(super) out: Output<'s>,
    pub(super) style: &'s Style,
    pub(super) depth: usize,
    pub(super) tail: Tail,
    /// The last trailing comment, if nothing but its continuations has followed: where the last of
    /// them starts in the source, and where they go.
    pub(super) trailing: Option<(u32, Indent)>,
    /// The layout of a statement that goes on in the next [`Line`].
    pub(super) unfinished: Option<Broken>,
    pub(super) row: Row,
    pub(super) loops: Loops,
    pub(super) preprocessed: bool,
    span: Span,
    pub(super) code: Span,
}

/// What came of printing one part of a file.
pub struct Printed {
    pub first_difference: Option<u32>,
    /// The part's new text, if it was asked for and differs.
    pub text: Option<Vec<u8>>,
    /// Whether it ends between `// ptxfmt: off` and `// ptxfmt: on`.
    pub fenced: bool,
}

impl<'s> Printer<'s> {
    /// `span` starts the file, or follows a `}` that closes a function.
    pub fn new(
        source: &'s [u8],
        dialect: Dialect,
        span: Span,
        style: &'s Style,
        ending: LineEnding,
        goal: Goal,
    ) -> Self {
        Self {
            out: Output::new(source, span.start, style, ending, goal),
            style,
            depth: 0,
            tail: if span.start == dialect.code.start { Tail::Nothing } else { Tail::Brace },
            trailing: None,
            unfinished: None,
            row: Row::default(),
            loops: Loops::default(),
            preprocessed: dialect.preprocessed.is_some(),
            span,
            code: dialect.code,
        }
    }

    pub fn finish(mut self) -> Printed {
        self.end_row(&[]);
        let fenced = self.out.is_verbatim();
        if self.span.end == self.code.end && !self.out.is_done() {
            let is_ended =
                self.tail == Tail::Nothing || self.out.source[..self.out.cursor].ends_with(b"\n");
            self.out.new_line_at(self.span.end, usize::from(!is_ended), Indent::default());
        }
        Printed {
            first_difference: self.out.first_difference,
            fenced,
            text: self.out.into_text(self.span.end),
        }
    }

    /// Starts a line for `token`, after a blank one if the source has any.
    #[inline]
    pub(super) fn start_line(&mut self, token: &Token, indent: Indent) {
        let breaks = if self.tail == Tail::Nothing { 0 } else { self.out.breaks(token).max(1) };
        self.out.new_line(token, breaks, indent);
    }

    #[inline]
    pub(super) fn follows_leading_comment(&self, token: &Token) -> bool {
        self.tail == Tail::LeadingComment && self.out.breaks(token) == 0
    }

    #[inline]
    pub(super) fn start_statement(&mut self, kind: LineKind, code: &[Token]) {
        if self.style.loop_indent == LoopIndent::Keep {
            self.follow_loops(kind, code);
        }
        let first = &code[0];
        match kind {
            LineKind::Label => self.start_line(first, Indent::levels(self.depth.saturating_sub(1))),
            LineKind::Open => {
                self.start_line(first, Indent::levels(self.depth));
                self.depth += 1;
            }
            LineKind::Close => {
                self.depth = self.depth.saturating_sub(1);
                self.start_line(first, Indent::levels(self.depth));
            }
            _ if self.follows_leading_comment(first) => self.out.spaces(first, 1),
            _ => self.start_line(first, Indent::levels(self.depth)),
        }
        (self.tail, self.trailing) = (Tail::Code, None);
    }
}

impl LineSink for Printer<'_> {
    fn line(&mut self, line: &Line) {
        if self.out.is_done() {
            return;
        }
        let code_end = line
            .tokens
            .iter()
            .rposition(|token| !token.kind.is_trivia())
            .map_or(0, |last| last + 1);
        let (code, mut comments) =
            line.tokens.split_at(if line.unfinished { line.tokens.len() } else { code_end });
        if let Some(last) = code.last() {
            let may_be_in_row =
                self.row.is_open() || (comments.is_empty() && !ends_line(self.out.source, last));
            if may_be_in_row && let Some(left) = self.add_to_row(line, code, comments) {
                comments = left;
            } else {
                if self.unfinished.is_none() {
                    self.start_statement(line.kind, code);
                }
                self.statement(line, code);
            }
        } else {
            self.end_row(&[]);
            self.unfinished = None;
        }
        for comment in comments {
            self.comment(comment, Indent::levels(self.depth_of(comment)), true);
        }
    }

    fn margin(&self) -> Margin {
        if self.out.is_done() {
            return Margin::Ignored;
        }
        let is_plain = self.out.has_plain_gaps
            && !self.out.is_verbatim()
            && !self.row.is_open()
            && self.unfinished.is_none()
            && !matches!(self.tail, Tail::Nothing | Tail::LeadingComment)
            && self.style.loop_indent != LoopIndent::Keep
            && self.depth < Indent::MOST_LEVELS;
        let indent = |depth| u8::try_from(self.out.width_of(Indent::levels(depth))).ok();
        match indent(self.depth).zip(indent(self.depth.saturating_sub(1))) {
            Some((statement_indent, label_indent)) if is_plain => {
                Margin::At { depth: self.depth as u8, statement_indent, label_indent }
            }
            _ => Margin::Unknown,
        }
    }

    fn changes(&self) -> usize {
        self.out.changes
    }

    fn skip_to(&mut self, end: u32) {
        (self.out.cursor, self.tail, self.trailing) = (end as usize, Tail::Code, None);
    }
}
