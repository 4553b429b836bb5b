//! Splits bytes into tokens, copying nothing.

mod common;
pub mod digits;
mod gap;
mod kind;
mod long_tokens;
pub mod numbered;
pub mod stencil;

use logos::Logos;

pub use self::gap::Gap;
pub use self::kind::TokenKind;
use crate::source::Span;

/// The runs of characters that a name can be made of, wherever they stand.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !common::IN_NAME[usize::from(byte)] && byte != b'%')
        .filter(|word| !word.is_empty())
}

/// A token, and what the lexer learnt on the way.
pub struct Lexeme {
    pub kind: TokenKind,
    pub span: Span,
    /// What stands before it.
    pub gap: Gap,
    /// The value of a short decimal integer, or else [`NO_VALUE`].
    pub value: u32,
}

pub const NO_VALUE: u32 = u32::MAX;

#[derive(Clone)]
pub struct Lexer<'s> {
    source: &'s [u8],
    position: usize,
}

impl<'s> Lexer<'s> {
    /// Reads `span` of `source`. The spans of tokens count from the start of `source`.
    pub fn new(source: &'s [u8], span: Span) -> Self {
        Self { source: &source[..span.end as usize], position: span.start as usize }
    }

    /// A lexer for the same text from `offset` on.
    pub fn at(&self, offset: u32) -> Self {
        Self { source: self.source, position: self.source.len().min(offset as usize) }
    }

    /// All the text, from the start of the file.
    pub fn source(&self) -> &'s [u8] {
        self.source
    }

    /// Appends more than `least` tokens, and stops at one that starts a line, or else soon.
    #[inline(always)]
    pub fn read_batch<T: From<Lexeme>>(&mut self, tokens: &mut Vec<T>, least: usize) {
        const LONGEST_LINE: usize = 64;
        let mut lexer = self.clone();
        for count in 0..least + LONGEST_LINE {
            let lexeme = lexer.next_lexeme();
            let is_last = count >= least && !lexeme.gap.is_spaces();
            tokens.push(lexeme.into());
            if is_last {
                break;
            }
            // A third of all tokens are such commas.
            if lexer.source.get(lexer.position) == Some(&b',') {
                let span = Span::of(lexer.position..lexer.position + 1);
                let comma =
                    Lexeme { kind: TokenKind::Comma, span, gap: Gap::NONE, value: NO_VALUE };
                tokens.push(comma.into());
                lexer.position += 1;
            }
        }
        *self = lexer;
    }

    /// The next token, or [`TokenKind::End`] for ever.
    #[inline(always)]
    fn next_lexeme(&mut self) -> Lexeme {
        let (gap, start) = Gap::read(self.source, self.position);
        let (kind, end, value) = common::token(self.source, start).unwrap_or_else(|| {
            let (kind, length) = rare_token(&self.source[start..]);
            (kind, start + length, NO_VALUE)
        });
        self.position = end;
        Lexeme { kind, span: Span::of(start..end), gap, value }
    }

    #[inline]
    pub fn next_token(&mut self) -> (TokenKind, Span) {
        let Lexeme { kind, span, .. } = self.next_lexeme();
        (kind, span)
    }

    /// The tokens that are not comments or `#` lines.
    pub fn code(self) -> impl Iterator<Item = (TokenKind, Span)> {
        self.filter(|(kind, _)| !kind.is_trivia())
    }
}

impl Iterator for Lexer<'_> {
    type Item = (TokenKind, Span);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_token()).filter(|token| token.0 != TokenKind::End)
    }
}

/// The `N` bytes at `at`. The offset is narrowed so that one comparison checks the bounds.
#[inline(always)]
fn block<const N: usize>(source: &[u8], at: usize) -> Option<&[u8; N]> {
    let at = at as u32 as usize;
    source.get(at..at + N)?.try_into().ok()
}

/// The token that `text` starts with, and its length.
#[inline(never)]
fn rare_token(text: &[u8]) -> (TokenKind, usize) {
    let mut lexer = TokenKind::lexer(text);
    let kind = lexer.next().map_or(TokenKind::End, |kind| kind.unwrap_or(TokenKind::Invalid));
    // `.2d` is a part, but `.2` and `.2e+3` are numbers.
    match common::part_end(text, 0) {
        Some(end) if end > lexer.span().end => (TokenKind::Directive, end),
        _ => (kind, lexer.span().end),
    }
}

#[cfg(test)]
mod tests {
    use super::TokenKind::*;
    use super::*;

    #[test]
    fn each_token_is_as_long_as_it_can_be() {
        let long = "a_name_that_is_longer_than_two_blocks_of_16";
        for (text, kind, token) in [
            ("%r1,", Name, "%r1"),
            (long, Name, long),
            ("a%b", Name, "a"),
            ("% a", Percent, "%"),
            ("_, a", Underscore, "_"),
            ("$ ", Invalid, "$"),
            ("ld.shared::cta.L2::128B.u32 a", Dotted, "ld.shared::cta.L2::128B.u32"),
            ("a.b::c:2:", Dotted, "a.b::c:2"),
            ("a.b:: c", Dotted, "a.b"),
            ("a.b::c$", Dotted, "a.b::c"),
            ("a.$b", Name, "a"),
            (".reg.b32", Directive, ".reg"),
            (".2d", Directive, ".2d"),
            (".2e+3x", Decimal, ".2e+3"),
            (".source_beginning", Directive, ".source_beginning"),
            (".source_begin\n.source_end a", RawSource, ".source_begin\n.source_end"),
            ("12,", Int, "12"),
            ("12U", Int, "12U"),
            ("12.b8", Decimal, "12."),
            ("1e3", Decimal, "1e3"),
            ("0f3F800000", HexSingle, "0f3F800000"),
            ("\t\r\n\x0c ;", Semicolon, ";"),
        ] {
            let found = Lexer::new(text.as_bytes(), Span::of(0..text.len())).next_token();
            assert_eq!((found.0, &text[found.1.range()]), (kind, token), "in {text:?}");
        }
    }
}
