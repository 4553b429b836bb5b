//! Directives, the words of declarations, and targets.

use gen_lsp_types::CompletionItemKind as Kind;

use super::Offer;
use crate::ast::FunctionKind;
use crate::ast::parser::{function_directives, statement_directives};
use crate::isa::{DataType, StateSpace, Target};
use crate::lsp::occurrences::Index;

/// What can follow a dot, after the tokens that are `written` in the statement.
pub fn directives(index: &Index, written: &[&str], offset: u32) -> Vec<Offer> {
    let specifiers = written.rsplit(|word| matches!(*word, "(" | ",")).next().unwrap_or_default();
    let has = |is_it: fn(&[u8]) -> bool| {
        specifiers.iter().filter_map(|word| word.strip_prefix('.')).any(|it| is_it(it.as_bytes()))
    };
    let mut words: Vec<&str> = Vec::new();
    if let Some(kind) = header_before(index, offset) {
        words.extend(function_directives(kind));
    }
    if written.is_empty() {
        words.extend(statement_directives());
    } else if has(|word| DataType::named(word).is_some()) {
        words.extend(specifiers.contains(&".param").then_some(".ptr"));
    } else if has(|word| StateSpace::named(word).is_some()) {
        words.extend(DataType::ALL.iter().map(|ty| ty.name()).chain([".align", ".v2", ".v4"]));
    } else if specifiers.is_empty() {
        words.extend([".param", ".reg"]);
    } else if matches!(written, [".visible" | ".extern" | ".weak" | ".common"]) {
        words.extend([".entry", ".func", ".global", ".shared", ".const"]);
    }
    let mut seen = std::collections::HashSet::new();
    words.retain(|word| seen.insert(*word));
    words.into_iter().map(|word| Offer::new(word.trim_start_matches('.'), Kind::Keyword)).collect()
}

/// The kind of the function whose parameters are just before `offset`.
fn header_before(index: &Index, offset: u32) -> Option<FunctionKind> {
    let function = index.module.items.iter().rfind(|item| item.span.start < offset)?.function()?;
    let since_name = index.module.source.get(function.name.end as usize..offset as usize)?;
    let has = |byte| since_name.contains(byte);
    let is_in_header = has(&b'(') == has(&b')') && !has(&b'{') && !has(&b';');
    (is_in_header && function.kind != FunctionKind::Fragment).then_some(function.kind)
}

pub fn targets() -> Vec<Offer> {
    let offer = |(target, since): (Target, _)| Offer {
        detail: Some(format!("since PTX ISA {since}")),
        ..Offer::new(target.to_string(), Kind::Constant)
    };
    Target::all().map(offer).collect()
}
