//! The tokens of the current statement, and some ahead of it.
//!
//! Lexing in batches keeps the lexer's loop tight, and a statement is handed on without a copy.

use crate::ast::line::Token;
use crate::lexer::Lexer;
use crate::source::Span;

const LARGEST_BATCH: usize = 1024;

pub struct Window<'s> {
    lexer: Lexer<'s>,
    tokens: Vec<Token>,
    /// The index of the statement's first token.
    start: usize,
    /// The index of the first token that has not been taken.
    next: usize,
    /// Four times the tokens to read next. It grows for as long as none is read in vain.
    batch: usize,
}

impl<'s> Window<'s> {
    pub fn new(source: &'s [u8], span: Span) -> Self {
        Self { lexer: Lexer::new(source, span), tokens: Vec::new(), start: 0, next: 0, batch: 1 }
    }

    /// The first token that has not been taken.
    #[inline(always)]
    pub fn current(&mut self) -> Token {
        loop {
            match self.tokens.get(self.next) {
                Some(&token) => return token,
                None => self.refill(),
            }
        }
    }

    #[inline(always)]
    pub fn take(&mut self) {
        self.next += 1;
    }

    #[inline(always)]
    pub fn current_mut(&mut self) -> &mut Token {
        &mut self.tokens[self.next]
    }

    /// The tokens taken since the last statement.
    #[inline]
    pub fn line(&mut self) -> &mut [Token] {
        &mut self.tokens[self.start..self.next]
    }

    #[inline]
    pub fn clear_line(&mut self) {
        self.start = self.next;
    }

    /// A lexer for what follows `offset`.
    pub fn lexer_at(&self, offset: u32) -> Lexer<'s> {
        self.lexer.at(offset)
    }

    pub fn source(&self) -> &'s [u8] {
        self.lexer.source()
    }

    /// Drops every token, and goes on at `offset`.
    pub fn restart(&mut self, offset: u32) {
        self.tokens.clear();
        (self.lexer, self.start, self.next, self.batch) = (self.lexer.at(offset), 0, 0, 1);
    }

    pub fn skip_to_end(&mut self) {
        self.tokens.truncate(self.next);
        self.lexer = self.lexer.at(u32::MAX);
    }

    #[inline(never)]
    fn refill(&mut self) {
        self.tokens.drain(..self.start);
        (self.start, self.next) = (0, self.next - self.start);
        self.lexer.read_batch(&mut self.tokens, self.batch / 4);
        self.batch = LARGEST_BATCH.min(2 * self.batch / 4);
    }
}
