//! Checks text that holds directives of a newer ISA. What they mean is unknown, but comments,
//! strings and blocks end in any version.

use super::Parser;
use super::errors::invalid_token;
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

impl Parser<'_, '_> {
    /// Reports what was passed over in `span` and never closes, unless there is an error already.
    #[cold]
    pub(super) fn check_balance(&mut self, span: Span) {
        if !self.module.syntax_errors.is_empty() {
            return;
        }
        let (source, mut open) = (self.module.source, Vec::new());
        for (kind, token) in Lexer::new(source, span) {
            let is_unclosed = |start: &[u8]| source[token.start as usize..].starts_with(start);
            match kind {
                TokenKind::OpenBrace => open.push(token),
                TokenKind::CloseBrace if open.pop().is_none() => {
                    return self.error(token, "this `}` closes nothing");
                }
                TokenKind::Invalid
                    if [&b"/*"[..], b"\"", b".source_begin"].into_iter().any(is_unclosed) =>
                {
                    return self.report(invalid_token(source, token));
                }
                _ => {}
            }
        }
        if let Some(opening) = open.pop() {
            self.never_closed(opening);
        }
    }

    /// Whether the statement that failed, from `start` on, did so on an unknown directive.
    pub(super) fn is_unknown_directive(&self, start: Span) -> bool {
        let last_error = self.module.syntax_errors.last();
        self.dialect.newer
            && self.module.text(start).starts_with(b".")
            && last_error.is_none_or(|it| it.span.start < start.start)
    }
}
