//! How wide tokens are on one line.

use crate::ast::line::{Role, Token};
use crate::lexer::TokenKind;

/// The spaces before `token` when it shares a line with `previous`.
#[inline]
pub fn spacing(previous: &Token, token: &Token) -> usize {
    match token.role {
        Role::Attached => 0,
        Role::Element => usize::from(previous.kind != TokenKind::OpenBrace),
        Role::Modifier => usize::from(previous.span.end != token.span.start),
        _ => 1,
    }
}

/// Whether `token` cannot share a line with what is around it.
#[inline]
pub fn forces_break(source: &[u8], previous: &Token, token: &Token) -> bool {
    match token.kind {
        TokenKind::LineComment | TokenKind::HashLine => true,
        TokenKind::BlockComment => {
            source[previous.span.end as usize..token.span.end as usize].contains(&b'\n')
        }
        _ => matches!(token.role, Role::Parameter | Role::Clause),
    }
}

/// How many of `tokens` make up the element or entry that they start with, and its width without
/// comments. It stops once the width passes `limit`.
pub fn item(tokens: &[Token], limit: usize) -> (usize, usize) {
    let (mut width, mut depth, mut previous) = (0, 0_usize, None);
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| !token.kind.is_trivia()) {
        let starts_another =
            previous.is_some() && !matches!(token.role, Role::Word | Role::Attached);
        if width > limit || (depth == 0 && (starts_another || token.kind == TokenKind::CloseBrace))
        {
            return (index, width);
        }
        match token.kind {
            TokenKind::OpenBrace => depth += 1,
            TokenKind::CloseBrace => depth -= 1,
            _ => {}
        }
        width += previous.map_or(0, |previous| spacing(previous, token)) + token.span.range().len();
        previous = Some(token);
    }
    (tokens.len(), width)
}

/// The elements in a row of the list whose elements start `tokens`: `most`, halved until any row
/// fits in `room`. A list of lists has one a row.
pub fn row_length(mut tokens: &[Token], most: usize, room: usize) -> usize {
    let mut widest = 0;
    while let Some(first) = tokens
        .iter()
        .find(|token| !token.kind.is_trivia())
        .filter(|first| first.role == Role::Element)
    {
        let (length, width) = item(tokens, room);
        if first.kind == TokenKind::OpenBrace || width > room {
            return 1;
        }
        (widest, tokens) = (widest.max(width), &tokens[length..]);
    }
    let mut length = most;
    while length > 1 && length * (widest + 1) - 1 > room {
        length /= 2;
    }
    length
}
