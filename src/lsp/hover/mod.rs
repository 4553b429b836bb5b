//! Describes the name, the constant or the instruction under the cursor.

mod constant;
pub mod declaration;
mod instruction;

use gen_lsp_types::Hover;

use super::document::View;
use super::markup::Markup;
use super::occurrences::Index;
use crate::engine;

pub fn hover(view: &View, offset: u32) -> Option<Hover> {
    let module = engine::parse(view.source);
    let index = Index::new(&module);
    let mut markup = Markup::new(view.document.client.markdown);
    let span = match index.at(offset) {
        Some(occurrence) => {
            declaration::describe(&module, &occurrence, &mut markup);
            occurrence.span
        }
        None => constant::describe(&module, offset, &mut markup)
            .or_else(|| instruction::describe(&index, offset, &mut markup))?,
    };
    Some(Hover::new(markup.finish().into(), Some(view.positions.range(span))))
}
