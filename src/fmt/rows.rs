//! Instructions that share a line in the source. They are held back until the row ends, since
//! both whether it fits and where its comment goes depend on all of it.

use std::ops::Range;

use super::measure::{self, ends_line};
use super::output::Indent;
use super::printer::Printer;
use super::statement::Respelling;
use super::style::InstructionRows;
use crate::ast::line::{Line, LineKind, Token};

#[derive(Default)]
pub(super) struct Row {
    tokens: Vec<Token>,
    instructions: Vec<(Range<usize>, Option<Respelling<'static>>)>,
    /// Whether nothing is printed before it on its line.
    starts_line: bool,
}

impl Row {
    #[inline]
    pub fn is_open(&self) -> bool {
        !self.instructions.is_empty()
    }

    fn instructions(&self) -> impl Iterator<Item = (&[Token], Option<&Respelling<'static>>)> {
        (self.instructions.iter()).map(|(range, it)| (&self.tokens[range.clone()], it.as_ref()))
    }
}

impl Printer<'_> {
    /// Takes a statement that follows a held one, or that has more after it on its line. If it is
    /// part of a row, this gives the comments that are left to print.
    #[inline(never)]
    pub(super) fn add_to_row<'c>(
        &mut self,
        line: &Line,
        code: &[Token],
        comments: &'c [Token],
    ) -> Option<&'c [Token]> {
        let (first, last) = (&code[0], &code[code.len() - 1]);
        let is_plain = !self.out.source[first.span.to(last.span).range()].contains(&b'\n')
            && !code.iter().any(|token| token.kind.is_trivia());
        let (LineKind::Instruction(mnemonic), true) = (line.kind, is_plain) else {
            self.end_row(&[]);
            return None;
        };
        if !self.row.is_open() {
            if self.out.is_verbatim() {
                return None;
            }
            self.row.starts_line = !self.follows_leading_comment(first);
            self.start_statement(line.kind, code);
        }
        let respelling = self.respelling(mnemonic, code);
        let start = self.row.tokens.len();
        self.row.tokens.extend_from_slice(code);
        self.row.instructions.push((
            start..start + code.len(),
            respelling.map(|(range, spelling)| (range, spelling.into_owned().into())),
        ));
        let goes_on = comments.is_empty() && !ends_line(self.out.source, last);
        Some(if goes_on { comments } else { self.end_row(comments) })
    }

    /// Prints what is held, and gives those of the `comments` after it that are left to print.
    pub(super) fn end_row<'c>(&mut self, comments: &'c [Token]) -> &'c [Token] {
        let mut row = std::mem::take(&mut self.row);
        let is_several = row.instructions.len() > 1;
        let mut raised = 0;
        if is_several && self.style.instruction_rows == InstructionRows::Keep && self.row_fits(&row)
        {
            for (index, (tokens, respelling)) in row.instructions().enumerate() {
                if index > 0 {
                    self.out.spaces(&tokens[0], 1);
                }
                self.flat(tokens, respelling, 0);
            }
        } else {
            if is_several && row.starts_line {
                raised = self.movable_remark(&row.tokens[row.tokens.len() - 1], comments);
            }
            self.split(&row, &comments[..raised]);
        }
        row.tokens.clear();
        row.instructions.clear();
        self.row = row;
        &comments[raised..]
    }

    fn row_fits(&self, row: &Row) -> bool {
        let widths = row
            .instructions()
            .map(|(tokens, respelling)| measure::flat_width(tokens, respelling.is_some(), 0));
        self.out.column + widths.sum::<usize>() + row.instructions.len() - 1
            <= self.style.line_width
    }

    /// After the last instruction, the row's `remark` would seem to be about that one alone.
    fn split(&mut self, row: &Row, remark: &[Token]) {
        let (source, indent) = (self.out.source, Indent::levels(self.depth));
        for comment in remark {
            self.out.insert_line(&source[comment.span.range()], indent);
        }
        for (index, (tokens, respelling)) in row.instructions().enumerate() {
            if index > 0 {
                self.start_line(&tokens[0], indent);
            }
            self.whole(true, tokens, respelling);
        }
        if let Some(last) = remark.last() {
            self.out.respell(last.span.end, b"");
        }
    }
}
