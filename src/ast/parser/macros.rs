//! Macro calls, in files for the C preprocessor.

use super::Parser;
use crate::ast::line::LineKind;
use crate::isa::tables::is_opcode;
use crate::lexer::TokenKind;

impl Parser<'_, '_> {
    /// Whether the next token, at the start of a statement, can only be a macro.
    #[inline]
    pub(super) fn at_macro(&self) -> bool {
        self.dialect.preprocessed.is_some()
            && self.at(TokenKind::Name)
            && !is_opcode(self.text())
            && self.peek().0 != TokenKind::Colon
    }

    /// Takes the rest of the line, and any arguments that run past it.
    pub(super) fn macro_calls(&mut self) {
        let (mut parentheses, mut braces) = (0_usize, 0_usize);
        loop {
            match self.token.kind {
                TokenKind::OpenParen => parentheses += 1,
                TokenKind::CloseParen => parentheses = parentheses.saturating_sub(1),
                TokenKind::OpenBrace => braces += 1,
                TokenKind::CloseBrace => braces = braces.saturating_sub(1),
                _ => {}
            }
            let ended = self.at(TokenKind::Semicolon);
            self.bump();
            let goes_on = match self.token.kind {
                TokenKind::End => false,
                _ if parentheses > 0 => true,
                TokenKind::OpenParen | TokenKind::Semicolon => !ended,
                TokenKind::OpenBrace => {
                    !ended
                        && !self.on_new_line()
                        && self.peek().0 == TokenKind::Name
                        && !self.starts_statement()
                }
                TokenKind::CloseBrace => braces > 0,
                _ => !self.on_new_line() && (!ended || self.at_macro()),
            };
            if !goes_on {
                return self.end_line(LineKind::Opaque);
            }
        }
    }
}
