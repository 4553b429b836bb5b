//! Splits bytes into tokens, copying nothing.

mod gap;
mod long_tokens;

use logos::Logos;

pub use self::gap::Gap;
use crate::source::Span;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false)]
#[logos(skip r"[ \t\r\n\x0c\x1a]+")]
#[logos(subpattern name = r"[a-zA-Z][a-zA-Z0-9_$]*|[_$%][a-zA-Z0-9_$]+")]
#[logos(subpattern part = r"\.[a-zA-Z0-9_][a-zA-Z0-9_$]*(::[a-zA-Z0-9_]+(:[0-9]+)?)*")]
pub enum TokenKind {
    #[token("//", long_tokens::line_comment)]
    LineComment,
    #[token("/*", long_tokens::block_comment)]
    BlockComment,
    /// A line marker or a line for the C preprocessor, with its continuations.
    #[token("#", long_tokens::hash_line)]
    HashLine,
    #[token("\"", long_tokens::string)]
    String,
    #[token("@@DWARF", long_tokens::dwarf_line)]
    DwarfLine,
    /// Everything from `.source_begin` to `.source_end`.
    #[token(".source_begin", long_tokens::raw_source)]
    RawSource,

    #[regex("(?&name)")]
    Name,
    /// A name and the parts that touch it: a whole mnemonic, or `%tid.x`.
    #[regex("(?&name)(?&part)+")]
    Dotted,
    /// One part on its own: a directive, a type or a separated modifier.
    #[regex("(?&part)", priority = 1)]
    Directive,
    #[regex("(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)U?")]
    Int,
    #[regex("0[fF][0-9a-fA-F]{8}")]
    HexSingle,
    #[regex("0[dD][0-9a-fA-F]{16}")]
    HexDouble,
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+", priority = 5)]
    Decimal,

    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("@")]
    At,
    #[token("_")]
    Underscore,
    #[token("=")]
    Assign,
    #[token("?")]
    Question,
    #[token("!")]
    Bang,
    #[token("~")]
    Tilde,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("<<")]
    ShiftLeft,
    #[token(">>")]
    ShiftRight,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token("<=")]
    LessEqual,
    #[token(">=")]
    GreaterEqual,
    #[token("==")]
    Equal,
    #[token("!=")]
    NotEqual,
    #[token("&")]
    Ampersand,
    #[token("^")]
    Caret,
    #[token("|")]
    Bar,
    #[token("&&")]
    AndAnd,
    #[token("||")]
    OrOr,

    /// A stray character, or a comment, string or raw source that never ends.
    Invalid,
    End,
}

impl TokenKind {
    /// Whether the token may stand between any two others.
    #[inline]
    pub fn is_trivia(self) -> bool {
        matches!(self, Self::LineComment | Self::BlockComment | Self::HashLine)
    }

    /// Whether the token may hold any text, line breaks too.
    #[inline]
    pub fn is_free_text(self) -> bool {
        self.is_trivia() || matches!(self, Self::String | Self::DwarfLine | Self::RawSource)
    }

    pub fn is_word(self) -> bool {
        matches!(self, Self::Name | Self::Dotted)
    }
}

/// The runs of characters that a name can be made of, wherever they stand.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_$%".contains(byte))
        .filter(|word| !word.is_empty())
}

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

    /// The next token, or [`TokenKind::End`] for ever, and the gap before it.
    #[inline(always)]
    pub fn next_with_gap(&mut self) -> (TokenKind, Span, Gap) {
        let (gap, start) = Gap::read(self.source, self.position);
        let rest = &self.source[start..];
        // A quarter of all tokens are commas, and entering logos costs more than reading one.
        let (kind, span) = if rest.first() == Some(&b',') {
            (TokenKind::Comma, 0..1)
        } else {
            let mut lexer = TokenKind::lexer(rest);
            match lexer.next() {
                Some(kind) => (kind.unwrap_or(TokenKind::Invalid), lexer.span()),
                None => (TokenKind::End, rest.len()..rest.len()),
            }
        };
        self.position = start + span.end;
        (
            kind,
            Span::of(start + span.start..self.position),
            if span.start == 0 { gap } else { Gap::OTHER },
        )
    }

    pub fn next_token(&mut self) -> (TokenKind, Span) {
        let (kind, span, _) = self.next_with_gap();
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
