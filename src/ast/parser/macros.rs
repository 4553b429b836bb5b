//! Macro calls, in files for the C preprocessor.

use super::constant::precedence;
use super::{Parsed, Parser};
use crate::ast::line::LineKind;
use crate::isa::tables::is_opcode;
use crate::lexer::TokenKind;
use crate::source::Span;

impl Parser<'_, '_> {
    /// Whether the next token, at the start of a statement, can only be a macro.
    #[inline]
    pub(super) fn at_macro(&self) -> bool {
        self.dialect.preprocessed.is_some()
            && self.at(TokenKind::Name)
            && !is_opcode(self.text())
            && !self.is_label_or_mnemonic()
    }

    /// A macro may stand for the mnemonic of an instruction whose operands are written out.
    fn is_label_or_mnemonic(&self) -> bool {
        let (kind, span) = self.peek();
        let is_operand = match self.module.text(span) {
            [b'%' | b'[', ..] => true,
            b"{" => self.module.source[span.end as usize..].starts_with(b"%"),
            _ => false,
        };
        let gap =
            self.module.text(Span::new(self.token.span.end, span.start.max(self.token.span.end)));
        kind == TokenKind::Colon || (is_operand && !gap.contains(&b'\n'))
    }

    /// Whether the next token is a name that starts an operand such as `SIZE*2` or `ROW(1)`.
    #[inline(always)]
    pub(super) fn at_macro_expression(&self) -> bool {
        self.dialect.preprocessed.is_some() && self.at(TokenKind::Name) && self.is_before_operator()
    }

    #[cold]
    fn is_before_operator(&self) -> bool {
        match self.peek().0 {
            // A register has these after it too.
            TokenKind::Plus | TokenKind::Bar => false,
            TokenKind::OpenParen => self.text() != b"generic",
            kind => precedence(kind).is_some(),
        }
    }

    /// A name in an expression, with any arguments. Those keep their spaces, which `#` can see.
    #[cold]
    pub(super) fn macro_term(&mut self) -> Parsed {
        self.bump();
        let mut depth = 0_usize;
        while depth > 0 || self.at(TokenKind::OpenParen) {
            match self.token.kind {
                TokenKind::OpenParen => depth += 1,
                TokenKind::CloseParen => depth -= 1,
                TokenKind::OpenBrace
                | TokenKind::CloseBrace
                | TokenKind::Semicolon
                | TokenKind::Invalid
                | TokenKind::End => {
                    return self.expected("`)`");
                }
                _ => {}
            }
            if self.previous.end == self.token.span.start {
                self.attached();
            }
            self.bump();
        }
        Ok(())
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
