//! Offers what can stand at the cursor.

mod keywords;
mod mnemonics;
mod names;

use gen_lsp_types::{CompletionItem, CompletionItemKind, CompletionList, Documentation, TextEdit};

use super::cursor::{Word, context};
use super::document::View;
use super::occurrences::Index;
use super::operand_slot::OperandSlot;
use super::places::{Place, Token};
use crate::engine;
use crate::sema::Declaration;
use crate::sema::suitability::Suitability;
use crate::source::Span;

struct Offer {
    text: String,
    kind: CompletionItemKind,
    detail: Option<String>,
    summary: Option<String>,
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
        documentation: offer.summary.map(Documentation::String),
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
        (Place::Guard, None) => names::in_scope(index, offset, word.typed, names::as_guard),
        (_, None) => {
            let slot = OperandSlot::after(index, &statement);
            let expected = slot.as_ref().map(OperandSlot::expected).unwrap_or_default();
            let rank = |it: Declaration| {
                slot.as_ref().map_or(Some(Suitability::Valid), |slot| slot.rank(&expected, it))
            };
            names::in_scope(index, offset, word.typed, rank)
        }
    })
}
