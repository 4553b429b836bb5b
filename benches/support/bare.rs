//! A bare logos loop over PTX, which is the yardstick for reading it.

use logos::Logos;

#[derive(Logos)]
#[logos(utf8 = false)]
#[logos(skip r"[ \t\r\n]+")]
enum Token {
    #[regex(r"//[^\n]*", allow_greedy = true)]
    Comment,
    #[regex(r#""[^"]*""#)]
    String,
    #[regex(r"[a-zA-Z_$%.][a-zA-Z0-9_$.]*(::[a-zA-Z0-9_.]+)*")]
    Word,
    #[regex("[0-9][a-zA-Z0-9.]*")]
    Number,
    #[regex(r"[,;:{}\[\]()<>@!+\-=|*/]")]
    Punctuation,
}

pub fn tokens(text: &[u8]) -> usize {
    Token::lexer(text).count()
}
