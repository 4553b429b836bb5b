//! Follows the indentation that an author gave the code under a label.
//!
//! A level starts at a label whose code stands to the right of the code before it. It ends at the
//! first statement that is back at that column.

use super::comments::{indentation, may_fence};
use super::output::Indent;
use super::printer::Printer;
use crate::ast::line::{LineKind, Token};
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

/// The levels of one block. Columns are those of the source.
#[derive(Default)]
struct Block {
    /// The column of the last statement.
    column: Option<usize>,
    /// For each open level, the column of the code around it.
    levels: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Loops {
    block: Block,
    outer: Vec<Block>,
    /// The labels before this offset lead to code that has been looked at.
    seen: u32,
}

impl Block {
    /// How many of the open levels a line at `column` is outside.
    fn outside(&self, column: usize) -> usize {
        self.levels.iter().rev().take_while(|&&around| column <= around).count()
    }
}

impl Printer<'_> {
    /// Opens and closes levels for the statement `code`, which is about to be printed.
    #[inline(never)]
    pub(super) fn follow_loops(&mut self, kind: LineKind, code: &[Token]) {
        let start = code[0].span.start;
        let is_fenced = self.out.verbatim_until.is_some_and(|until| start as usize <= until);
        match kind {
            LineKind::Close => {
                let outer = self.loops.outer.pop().unwrap_or_default();
                self.depth -= std::mem::replace(&mut self.loops.block, outer).levels.len();
            }
            _ if is_fenced => {}
            LineKind::Label if start < self.loops.seen => {}
            LineKind::Label => {
                let Some(column) = self.labelled_column(start) else { return };
                self.leave_loops(column);
                let block = &mut self.loops.block;
                if let Some(around) = block.column.filter(|&around| around < column)
                    && self.depth < Indent::MOST_LEVELS
                {
                    block.levels.push(around);
                    block.column = Some(column);
                    self.depth += 1;
                }
            }
            _ => {
                if let Some(column) = indentation(self.out.source, start) {
                    self.leave_loops(column);
                    // Some authors hang a guard to the left of its instruction.
                    if code[0].kind != TokenKind::At {
                        self.loops.block.column = Some(column);
                    }
                }
            }
        }
        if matches!(kind, LineKind::Open) {
            self.loops.outer.push(std::mem::take(&mut self.loops.block));
        }
    }

    fn leave_loops(&mut self, column: usize) {
        let block = &mut self.loops.block;
        for _ in 0..block.outside(column) {
            block.column = block.levels.pop();
            self.depth -= 1;
        }
    }

    /// The column of the code after the labels at `start`, if it starts a line and is formatted.
    fn labelled_column(&mut self, start: u32) -> Option<usize> {
        let source = self.out.source;
        let (mut first, mut is_fenced) = (None, false);
        for (kind, span) in Lexer::new(source, Span::new(start, self.code.end)) {
            self.loops.seen = span.start;
            match kind {
                _ if kind.is_trivia() => is_fenced |= may_fence(&source[span.range()]),
                TokenKind::Colon => first = None,
                TokenKind::Name if first.is_none() => first = Some(span),
                TokenKind::CloseBrace if first.is_none() => return None,
                _ => {
                    return indentation(source, first.unwrap_or(span).start).filter(|_| !is_fenced);
                }
            }
        }
        None
    }

    /// The depth of a comment between statements, which may stand outside the open levels.
    pub(super) fn depth_of(&self, comment: &Token) -> usize {
        let block = &self.loops.block;
        if block.levels.is_empty() {
            return self.depth;
        }
        let column = indentation(self.out.source, comment.span.start);
        self.depth - column.map_or(0, |column| block.outside(column))
    }
}
