//! The word at the cursor, and what is written of its statement.

use super::occurrences::Index;
use super::places::{Place, Places, Token};
use crate::lexer::TokenKind;
use crate::source::Span;

/// The word at the cursor, which may be empty or end in a dot.
pub struct Word<'a> {
    pub start: u32,
    /// Up to the dot before the cursor's part, if there is one.
    pub head: Option<&'a str>,
    /// What is typed of the cursor's part.
    pub typed: &'a str,
    /// The parts after it.
    pub tail: &'a str,
}

impl<'a> Word<'a> {
    pub fn at(text: &'a str, offset: usize) -> Self {
        let is_inside = |it: char| it.is_ascii_alphanumeric() || "_$%.:".contains(it);
        let (before, after) = text.split_at(offset);
        let mut before = &before[before.trim_end_matches(is_inside).len()..];
        // Only a modifier has colons: this one ends a label.
        if let Some((_, rest)) = before.split_once(':').filter(|it| !it.0.contains('.')) {
            before = rest;
        }
        let (head, typed) = before.rsplit_once('.').map_or((None, before), |it| (Some(it.0), it.1));
        let after = after.split(|it| !is_inside(it) || (it == ':' && head.is_none())).next();
        let after = after.unwrap_or_default();
        let tail = after.split_once('.').map_or("", |it| it.1);
        Self { start: (offset - before.len()) as u32, head, typed, tail }
    }
}

/// The place of the word, and the tokens of its statement before it. A comment has no place.
pub fn context(index: &Index, word: &Word, offset: u32) -> Option<(Place, Vec<Token>)> {
    let kind = match word.head {
        None => TokenKind::Name,
        Some(head) if head.is_empty() || head.starts_with('.') => TokenKind::Directive,
        Some(_) => TokenKind::Dotted,
    };
    let (mut places, mut statement) = (Places::around(index.module, word.start), Vec::new());
    while let Some(token) = places.clone().next().filter(|token| token.span.start < word.start) {
        places.next();
        let is_open = matches!(token.kind, TokenKind::LineComment | TokenKind::HashLine)
            || (token.kind == TokenKind::Invalid && token.span.range().len() > 1);
        if token.span.end > word.start || (is_open && token.span.end >= offset) {
            return None;
        }
        if !token.kind.is_trivia() {
            if starts_anew(token.place, token.kind) {
                statement.clear();
            }
            statement.push(token);
        }
    }
    let place = places.place_of(kind, Span::new(word.start, offset));
    if starts_anew(place, kind) {
        statement.clear();
    }
    Some((place, statement))
}

fn starts_anew(place: Place, kind: TokenKind) -> bool {
    place == Place::Start || (place == Place::Mnemonic && kind.is_word())
}
