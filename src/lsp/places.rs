//! Tells from the tokens alone which part of a statement each is in. The parser leaves out a
//! statement that is half typed, and that is the one under the cursor.

use crate::ast::{Body, Module};
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The first token of a statement, and a label.
    Start,
    /// After `@`.
    Guard,
    /// The name of an instruction, or a modifier after it.
    Mnemonic,
    Operands,
    /// After the first token of a directive or declaration.
    Directive,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
    pub place: Place,
}

impl Token {
    /// A word without its dotted parts: the `%tid` of `%tid.x`.
    pub fn head(self, source: &[u8]) -> Span {
        let dot = memchr::memchr(b'.', &source[self.span.range()]);
        dot.map_or(self.span, |dot| Span::new(self.span.start, self.span.start + dot as u32))
    }
}

/// The tokens of a text that starts with a statement.
#[derive(Clone)]
pub struct Places<'s> {
    source: &'s [u8],
    lexer: Lexer<'s>,
    /// The last token that was not a comment.
    previous: Option<Token>,
    open_lists: u32,
}

impl<'s> Places<'s> {
    pub fn new(source: &'s [u8], span: Span) -> Self {
        Self { source, lexer: Lexer::new(source, span), previous: None, open_lists: 0 }
    }

    /// The tokens from the last statement that is known to start before `offset`.
    pub fn around(module: &Module<'s>, offset: u32) -> Self {
        let items = &module.items[..module.items.partition_point(|it| it.span.start < offset)];
        let in_body = |body: &Body| {
            let before = body.statements.partition_point(|it| it.span.start < offset);
            body.statements[..before].last().map(|statement| statement.span.start)
        };
        let start = items.last().map(|item| {
            let body = item.function().and_then(|function| function.body());
            body.and_then(in_body).unwrap_or(item.span.start)
        });
        Self::new(module.source, Span::new(start.unwrap_or(0), module.source.len() as u32))
    }

    /// The place of a token that would come next.
    pub fn place_of(&self, kind: TokenKind, span: Span) -> Place {
        use TokenKind::*;
        let first = if kind.is_word() { Place::Mnemonic } else { Place::Start };
        let Some(previous) = self.previous else { return first };
        match (previous.place, previous.kind) {
            (Place::Start, At) | (Place::Guard, Bang) => Place::Guard,
            (Place::Guard, _) | (_, Semicolon) => first,
            _ if self.breaks_off(previous, kind, span) => first,
            (Place::Start, Directive) => Place::Directive,
            (Place::Start, _) => first,
            (Place::Mnemonic, _) if kind == Directive => Place::Mnemonic,
            (Place::Mnemonic, _) if kind == Colon => Place::Start,
            (Place::Directive, Assign) => Place::Directive,
            (Place::Directive, _) if kind == OpenBrace && self.open_lists == 0 => Place::Start,
            _ if kind == CloseBrace && self.open_lists == 0 => Place::Start,
            (Place::Mnemonic, _) => Place::Operands,
            (place, _) => place,
        }
    }

    /// Whether a new line starts a statement although the last one has no `;`.
    fn breaks_off(&self, previous: Token, kind: TokenKind, span: Span) -> bool {
        let before = &self.source[previous.span.end as usize..span.start as usize];
        let text = &self.source[span.range()];
        let can_start = match kind {
            TokenKind::At | TokenKind::Directive => true,
            TokenKind::Name | TokenKind::Dotted => !text.starts_with(b"%"),
            _ => false,
        };
        let awaits_more = previous.kind == TokenKind::Comma
            || (self.open_lists > 0 && previous.place == Place::Directive);
        can_start && before.contains(&b'\n') && (!awaits_more || kind == TokenKind::Dotted)
    }
}

impl Iterator for Places<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        use TokenKind::*;
        let (kind, span) = self.lexer.next()?;
        if kind.is_trivia() {
            return Some(Token { kind, span, place: Place::Start });
        }
        let token = Token { kind, span, place: self.place_of(kind, span) };
        self.open_lists = match (token.place, kind) {
            (Place::Start | Place::Mnemonic, _) => 0,
            (_, OpenBrace | OpenBracket | OpenParen) => self.open_lists + 1,
            (_, CloseBrace | CloseBracket | CloseParen) => self.open_lists.saturating_sub(1),
            _ => self.open_lists,
        };
        self.previous = Some(token);
        Some(token)
    }
}
