//! Offers what can stand at the cursor.

mod keywords;
mod mnemonics;
mod names;

use gen_lsp_types::{CompletionItem, CompletionItemKind, CompletionList, Documentation, TextEdit};

use super::document::View;
use super::occurrences::Index;
use super::places::{Place, Places, Token};
use crate::engine;
use crate::lexer::TokenKind;
use crate::source::Span;

struct Offer {
    text: String,
    kind: CompletionItemKind,
    detail: Option<String>,
    summary: Option<&'static str>,
}

impl Offer {
    fn new(text: impl Into<String>, kind: CompletionItemKind) -> Self {
        Self { text: text.into(), kind, detail: None, summary: None }
    }
}

#[derive(Default)]
struct Offers {
    list: Vec<Offer>,
    /// Whether some were left out, so that the editor has to ask again as more is typed.
    is_cut: bool,
}

impl From<Vec<Offer>> for Offers {
    fn from(list: Vec<Offer>) -> Self {
        Self { list, is_cut: false }
    }
}

/// The word at the cursor, which may be empty or end in a dot.
struct Word<'a> {
    start: u32,
    /// Up to the dot before the cursor's part, if there is one.
    head: Option<&'a str>,
    /// What is typed of the cursor's part.
    typed: &'a str,
    /// The parts after it.
    tail: &'a str,
}

impl<'a> Word<'a> {
    fn at(text: &'a str, offset: usize) -> Self {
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

pub fn complete(view: &View, offset: u32) -> CompletionList {
    let word = Word::at(&view.document.text, offset as usize);
    let module = engine::parse(view.source);
    let offers = offers(&Index::new(&module), &word, offset).unwrap_or_default();
    let range = view.positions.range(Span::new(offset - word.typed.len() as u32, offset));
    let item = |(rank, offer): (usize, Offer)| CompletionItem {
        text_edit: Some(TextEdit::new(range, offer.text.clone()).into()),
        label: offer.text,
        kind: Some(offer.kind),
        detail: offer.detail,
        documentation: offer.summary.map(|summary| Documentation::String(summary.into())),
        sort_text: Some(format!("{rank:05}")),
        ..CompletionItem::default()
    };
    let items = offers.list.into_iter().enumerate().map(item).collect();
    CompletionList { is_incomplete: offers.is_cut, items, ..CompletionList::default() }
}

fn offers(index: &Index, word: &Word, offset: u32) -> Option<Offers> {
    let (place, statement) = context(index, word, offset)?;
    let text = |token: &Token| str::from_utf8(index.module.text(token.span)).unwrap_or_default();
    let written: Vec<&str> = statement.iter().map(text).collect();
    let is_number = word.head.unwrap_or(word.typed).starts_with(|it: char| it.is_ascii_digit());
    Some(match (place, word.head) {
        _ if is_number => return None,
        (Place::Mnemonic, None) => mnemonics::instructions().into(),
        (Place::Mnemonic, Some(head)) => {
            let separated = statement.iter().filter(|token| token.place == Place::Mnemonic);
            let before = separated.map(text).collect::<String>() + head;
            mnemonics::parts(&before, word.tail).into()
        }
        (Place::Start | Place::Directive, Some("")) => {
            keywords::directives(index, &written, offset).into()
        }
        (Place::Directive, None) if written.first() == Some(&".target") => {
            keywords::targets().into()
        }
        (Place::Directive, None) if !written.iter().any(|it| names::PRECEDE_USES.contains(it)) => {
            return None;
        }
        (_, Some(name)) => names::elements(index, offset, name).into(),
        (_, None) => names::in_scope(index, offset, word.typed, place == Place::Guard),
    })
}

/// The place of the word, and the tokens of its statement before it. A comment has no place.
fn context(index: &Index, word: &Word, offset: u32) -> Option<(Place, Vec<Token>)> {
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
