//! Splits bytes into tokens, copying nothing.

mod long_tokens;

use logos::Logos;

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
    #[token("\"", long_tokens::string)]
    String,
    #[token("@@DWARF", long_tokens::dwarf_line)]
    DwarfLine,
    /// Everything from `.source_begin` to `.source_end`.
    #[token(".source_begin", long_tokens::raw_source)]
    RawSource,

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

    pub fn is_word(self) -> bool {
        matches!(self, Self::Name | Self::Dotted)
    }
}

#[derive(Clone)]
pub struct Lexer<'s>(logos::Lexer<'s, TokenKind>);

impl<'s> Lexer<'s> {
    /// Reads `span` of `source`. The spans of tokens count from the start of `source`.
    pub fn new(source: &'s [u8], span: Span) -> Self {
        let mut lexer = TokenKind::lexer(&source[..span.end as usize]);
        lexer.bump(span.start as usize);
        Self(lexer)
    }

    /// The next token, or [`TokenKind::End`] for ever.
    #[inline(always)]
    pub fn next_token(&mut self) -> (TokenKind, Span) {
        let kind = match self.0.next() {
            Some(Ok(kind)) => kind,
            Some(Err(())) => TokenKind::Invalid,
            None => return (TokenKind::End, Span::at(self.0.source().len() as u32)),
        };
        (kind, Span::of(self.0.span()))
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
