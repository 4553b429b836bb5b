//! Finds the declarations that nothing names.

use super::removal::{Confidence, remove, remove_statement, through};
use crate::ast::item::Item;
use crate::ast::{ItemKind, Variable};
use crate::isa::StateSpace;
use crate::lexer::TokenKind;
use crate::lint::rules::prelude::*;
use crate::source::Span;

/// Tells whether the declaration of a function with this name is unused. There is no telling
/// when a name does not resolve, since it may be meant for any of them.
pub fn unused_in<'a>(context: &'a FunctionContext) -> Option<impl Fn(Span) -> bool + 'a> {
    let names = &context.names;
    if !context.owns_its_names() || !names.undeclared.is_empty() || !names.duplicates.is_empty() {
        return None;
    }
    let mut used: Vec<Span> = names.entities.iter().filter_map(|it| it.declared_at).collect();
    used.sort_unstable();
    Some(move |name: Span| {
        used.binary_search(&name).is_err() && !context.is_in_debug_info(context.text(name))
    })
}

/// Reports the variables among `items` for which `unused` says how safely they can go.
pub fn report_variables(
    context: &ModuleContext,
    report: &mut Report,
    items: &[Item],
    unused: impl Fn(&Variable) -> Option<Confidence>,
) {
    let source = context.module.source;
    for declaration in items.chunk_by(|one, next| one.span.start == next.span.start) {
        for (index, item) in declaration.iter().enumerate() {
            let ItemKind::Variable(variable) = &item.kind else { continue };
            let Some(confidence) = unused(variable) else { continue };
            let noun = match variable.specifiers.space {
                StateSpace::Reg => "register".to_owned(),
                space => format!("`{space}` variable"),
            };
            let name = context.code(variable.name);
            let message = match variable.count {
                Some(_) => format!("no {noun} of the range {name} is used"),
                None => format!("the {noun} {name} is never used"),
            };
            let finding = report.warning(variable.name, message).help("remove its declaration");
            if let Some(previous) = declaration[..index].last() {
                remove(finding, source, Span::new(previous.span.end, item.span.end), confidence);
            } else if let Some(Item { kind: ItemKind::Variable(next), .. }) = declaration.get(1) {
                remove(
                    finding,
                    source,
                    Span::new(variable.name.start, next.name.start),
                    confidence,
                );
            } else if let Some(statement) = through(source, item.span, TokenKind::Semicolon) {
                remove_statement(finding, source, statement, confidence);
            }
        }
    }
}
