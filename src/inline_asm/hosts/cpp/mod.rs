//! The `asm` statements of CUDA, C and C++.

mod directives;
mod scanner;
mod statement;
mod token;

use logos::Logos;

pub use self::scanner::scan;
use self::token::Token;
use super::Lexeme;
use crate::source::Span;

pub fn lexemes(source: &[u8]) -> Vec<(Lexeme, Span)> {
    let lexeme = |token| if token == Ok(Token::Comment) { Lexeme::Comment } else { Lexeme::Code };
    Token::lexer(source).spanned().map(|(token, range)| (lexeme(token), Span::of(range))).collect()
}

/// The tokens of `text` but its comments.
fn code(text: &[u8]) -> impl Iterator<Item = (Token, Span)> {
    let tokens = Token::lexer(text).spanned().filter(|it| it.0 != Ok(Token::Comment));
    tokens.map(|(token, range)| (token.unwrap_or(Token::Other), Span::of(range)))
}
