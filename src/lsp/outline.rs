//! The symbols of a document.

use gen_lsp_types::{
    BaseSymbolInformation, DocumentSymbol, DocumentSymbolResponse, Location, SymbolInformation,
    SymbolKind,
};

use super::document::View;
use super::hover::declaration::{keyword, specifiers};
use crate::ast::item::Item;
use crate::ast::{Function, ItemKind, Module, StatementKind, Variable};
use crate::demangle::demangle;
use crate::engine;
use crate::isa::StateSpace;
use crate::source::Span;

pub fn symbols(view: &View) -> DocumentSymbolResponse {
    let module = &engine::parse(view.source);
    let outline = Outline { view, module };
    let symbols: Vec<_> = module.items.iter().flat_map(|item| outline.item(item)).collect();
    if view.document.client.nested_symbols {
        return symbols.into();
    }
    let flat = |symbol: &DocumentSymbol, parent: Option<&String>| SymbolInformation {
        #[expect(deprecated, reason = "the type has no default")]
        deprecated: None,
        location: Location::new(view.document.uri.clone(), symbol.range),
        base_symbol_information: BaseSymbolInformation {
            name: symbol.name.clone(),
            kind: symbol.kind,
            tags: None,
            container_name: parent.cloned(),
        },
    };
    let with_children = symbols.iter().flat_map(|symbol| {
        let children = symbol.children.iter().flatten().map(|it| flat(it, Some(&symbol.name)));
        std::iter::once(flat(symbol, None)).chain(children)
    });
    with_children.collect::<Vec<_>>().into()
}

struct Outline<'a, 'v> {
    view: &'a View<'v>,
    module: &'a Module<'a>,
}

impl Outline<'_, '_> {
    /// What is in a function without a name stands in its place.
    fn item(&self, item: &Item) -> Vec<DocumentSymbol> {
        vec![match &item.kind {
            ItemKind::Variable(variable) => self.variable(variable, item.span),
            ItemKind::Function(it) if it.name.range().is_empty() => return self.members(it),
            ItemKind::Function(it) => {
                let detail = demangle(self.module.text(it.name)).unwrap_or(keyword(it).into());
                let symbol = self.symbol(SymbolKind::Function, it.name, item.span, Some(detail));
                DocumentSymbol { children: Some(self.members(it)), ..symbol }
            }
            ItemKind::Section(it) => self.symbol(SymbolKind::Namespace, it.name, item.span, None),
            ItemKind::BranchTargets { name, .. }
            | ItemKind::CallTargets { name, .. }
            | ItemKind::CallPrototype { name, .. } => {
                self.symbol(SymbolKind::Key, *name, item.span, None)
            }
            _ => return Vec::new(),
        }]
    }

    /// The declarations of inner blocks are left out: compilers write several for each call.
    fn members(&self, function: &Function) -> Vec<DocumentSymbol> {
        let parameters = function.prototype.results.iter().chain(&function.prototype.parameters);
        let mut members: Vec<_> =
            parameters.map(|it| self.variable(it, it.specifiers.space_span.to(it.name))).collect();
        let Some(body) = function.body() else { return members };
        let mut depth = 0;
        for statement in &body.statements {
            match statement.kind {
                StatementKind::Open => depth += 1,
                StatementKind::Close => depth -= 1,
                StatementKind::Label => {
                    members.push(self.symbol(SymbolKind::Key, statement.span, statement.span, None))
                }
                StatementKind::Item(index) if depth == 0 => {
                    members.extend(self.item(&body.items[index as usize]))
                }
                _ => {}
            }
        }
        members
    }

    fn variable(&self, variable: &Variable, whole: Span) -> DocumentSymbol {
        let is_constant = variable.specifiers.space == StateSpace::Const;
        let kind = if is_constant { SymbolKind::Constant } else { SymbolKind::Variable };
        let mut symbol =
            self.symbol(kind, variable.name, whole, Some(specifiers(self.module, variable)));
        symbol.name.extend(variable.count.map(|count| format!("<{}>", count.value)));
        symbol
    }

    fn symbol(
        &self,
        kind: SymbolKind,
        name: Span,
        whole: Span,
        detail: Option<String>,
    ) -> DocumentSymbol {
        DocumentSymbol {
            name: String::from_utf8_lossy(self.module.text(name)).into(),
            detail,
            kind,
            tags: None,
            #[expect(deprecated, reason = "the type has no default")]
            deprecated: None,
            range: self.view.positions.range(whole),
            selection_range: self.view.positions.range(name),
            children: None,
        }
    }
}
