//! As much of C++'s tokens as it takes to find an `asm` statement and its parts.

use logos::Logos;
use memchr::{memchr, memchr_iter, memchr3, memmem};

type Lexer<'s> = logos::Lexer<'s, Token>;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false)]
#[logos(skip r"([ \t\r\n\x0c]|\\\r?\n)+")]
pub enum Token {
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Comment,
    #[token("asm")]
    #[token("__asm")]
    #[token("__asm__")]
    Asm,
    #[regex("[a-zA-Z_$][a-zA-Z0-9_$]*")]
    Word,
    #[token("\"", |lexer| quoted(lexer, b'"'))]
    #[regex("(u8|[uUL])?R\"", raw_string)]
    String,
    /// It starts a directive, or makes a string of a macro's argument.
    #[token("#")]
    Hash,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token(":")]
    Colon,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    /// Numbers are matched whole, since the `'` in `1'000` starts no character.
    #[regex("[0-9]('?[a-zA-Z0-9_])*")]
    #[token("'", |lexer| quoted(lexer, b'\''))]
    Other,
}

impl Token {
    /// What it adds to the number of open parentheses.
    pub fn nesting(self) -> i32 {
        i32::from(self == Self::OpenParen) - i32::from(self == Self::CloseParen)
    }
}

/// The length of the first line, with those that a backslash joins to it.
pub fn line_length(text: &[u8]) -> usize {
    let is_continued = |end: usize| matches!(text[..end], [.., b'\\'] | [.., b'\\', b'\r']);
    memchr_iter(b'\n', text).find(|&end| !is_continued(end)).unwrap_or(text.len())
}

fn line_comment(lexer: &mut Lexer) {
    let length = line_length(lexer.remainder());
    lexer.bump(length);
}

fn block_comment(lexer: &mut Lexer) {
    let text = lexer.remainder();
    let last = memchr_iter(b'/', text).find(|&at| text[..at].ends_with(b"*"));
    lexer.bump(last.map_or(text.len(), |last| last + 1));
}

/// One that is not closed ends with its line, as in `#error don't`.
fn quoted(lexer: &mut Lexer, quote: u8) -> bool {
    loop {
        let text = lexer.remainder();
        let at = memchr3(quote, b'\\', b'\n', text).unwrap_or(text.len());
        match text[at..] {
            [b'\\', b'\r', b'\n', ..] => lexer.bump(at + 3),
            [b'\\', _, ..] => lexer.bump(at + 2),
            [byte, ..] if byte == quote => {
                lexer.bump(at + 1);
                return true;
            }
            _ => {
                lexer.bump(at);
                return false;
            }
        }
    }
}

fn raw_string(lexer: &mut Lexer) -> bool {
    const LONGEST_DELIMITER: usize = 16;
    let text = lexer.remainder();
    let Some(open) = memchr(b'(', &text[..text.len().min(LONGEST_DELIMITER + 1)]) else {
        return false;
    };
    let closer = [b")", &text[..open], b"\""].concat();
    let end = memmem::find(&text[open..], &closer).map(|at| open + at + closer.len());
    lexer.bump(end.unwrap_or(text.len()));
    end.is_some()
}
