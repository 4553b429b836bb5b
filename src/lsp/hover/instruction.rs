//! Finds the instruction under the cursor, and shows its reference.

use crate::isa::Mnemonic;
use crate::isa::reference::{Block, reference};
use crate::isa::signature::Signature;
use crate::lsp::markup::Markup;
use crate::lsp::occurrences::Index;
use crate::lsp::places::{Place, Places};
use crate::sema::operands::Typing;
use crate::source::Span;

/// Describes the mnemonic at `offset`, and says where it is.
pub fn describe(index: &Index, offset: u32, markup: &mut Markup) -> Option<Span> {
    let (span, mnemonic) = mnemonic_at(index, offset)?;
    for block in reference(&mnemonic, operands_in_use(index, span))? {
        match block {
            Block::Prose(text) => markup.prose(text),
            Block::Terms(terms) => {
                let items = terms.iter().map(|(term, meaning)| format!("- `{term}`: {meaning}"));
                markup.prose(items.collect::<Vec<_>>().join("\n"));
            }
            Block::Ptx(text) => markup.code("ptx", &text),
            Block::Notation(text) => markup.code("text", &text),
        }
    }
    Some(span)
}

fn mnemonic_at(index: &Index, offset: u32) -> Option<(Span, Mnemonic)> {
    let mut parts: Vec<Span> = Vec::new();
    for token in Places::around(index.module, offset).filter(|token| !token.kind.is_trivia()) {
        if token.place != Place::Mnemonic || token.kind.is_word() {
            if token.span.start > offset || parts.last().is_some_and(|last| last.end >= offset) {
                break;
            }
            parts.clear();
        }
        parts.extend((token.place == Place::Mnemonic).then_some(token.span));
    }
    let span = parts.first()?.to(*parts.last()?);
    let text: Vec<u8> = parts.iter().flat_map(|&part| index.module.text(part)).copied().collect();
    span.touches(offset).then(|| (span, Mnemonic::new(&text)))
}

/// The operand list that the instruction at `span` has.
fn operands_in_use<'m>(index: &Index<'m>, span: Span) -> Option<&'m Signature> {
    let mut functions = index.module.functions();
    let function =
        functions.find(|it| it.body.as_ref().is_some_and(|body| body.span.touches(span.end)))?;
    let body = function.body()?;
    let instruction = body.instructions().find(|it| it.span().touches(span.end))?;
    Typing::of(index.module, &index.header, body, &index.names(function, body))
        .signature(instruction)
}
