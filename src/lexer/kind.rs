//! The kinds of token. Logos reads those that have a pattern here, and `common` reads the others.

use logos::Logos;

use super::long_tokens;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false)]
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

    Name,
    /// A name and the parts that touch it: a whole mnemonic, or `%tid.x`.
    Dotted,
    /// One part on its own: a directive, a type or a separated modifier.
    Directive,
    #[regex("(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)U?")]
    Int,
    #[regex("0[fF][0-9a-fA-F]{8}")]
    HexSingle,
    #[regex("0[dD][0-9a-fA-F]{16}")]
    HexDouble,
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+")]
    Decimal,

    Comma,
    Semicolon,
    Colon,
    OpenBrace,
    CloseBrace,
    OpenBracket,
    CloseBracket,
    OpenParen,
    CloseParen,
    Plus,
    Minus,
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
