//! Definitions, references and highlights.

use gen_lsp_types::{
    Definition, DefinitionResponse, DocumentHighlight, DocumentHighlightKind, Location,
};

use super::document::View;
use super::occurrences::{Index, Occurrence, Usage};
use crate::engine;

pub fn definition(view: &View, offset: u32) -> Option<DefinitionResponse> {
    let unit = engine::Unit::read(view.source, &view.document.settings.environment);
    if let Some((file, span)) = unit.definition_at(offset) {
        return Some(Definition::Location(view.location_in(file.as_deref(), span)).into());
    }
    let name = Index::new(&engine::parse(view.source)).at(offset)?.defined_at?;
    Some(Definition::Location(view.location(name)).into())
}

pub fn references(view: &View, offset: u32, with_declarations: bool) -> Option<Vec<Location>> {
    each_like(view, offset, |it| {
        (with_declarations || it.usage != Usage::Declares).then(|| view.location(it.span))
    })
}

pub fn highlights(view: &View, offset: u32) -> Option<Vec<DocumentHighlight>> {
    each_like(view, offset, |it| {
        let kind = match it.usage {
            Usage::Declares => DocumentHighlightKind::Text,
            Usage::Reads => DocumentHighlightKind::Read,
            Usage::Writes => DocumentHighlightKind::Write,
        };
        Some(DocumentHighlight::new(view.positions.range(it.span), Some(kind)))
    })
}

fn each_like<T>(
    view: &View,
    offset: u32,
    convert: impl Fn(&Occurrence) -> Option<T>,
) -> Option<Vec<T>> {
    let module = engine::parse(view.source);
    let index = Index::new(&module);
    let origin = index.at(offset)?;
    Some(
        index
            .in_reach_of(&origin)
            .iter()
            .filter(|it| origin.is_same(it))
            .filter_map(convert)
            .collect(),
    )
}
