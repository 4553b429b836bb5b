//! The header and the statements of a function.

use super::item::Item;
use super::variable::Variable;
use super::{Attribute, Linkage};
use crate::ast::item::{self, FunctionDirective};
use crate::ast::{Function, FunctionKind, Instruction, StatementKind, parser};
use crate::source::Span;

/// What a function takes and gives.
#[derive(Clone, Copy)]
pub struct Prototype<'a>(pub(super) &'a item::Prototype);

impl<'a> Prototype<'a> {
    /// The results, which stand before the name.
    pub fn results(self) -> impl ExactSizeIterator<Item = Variable<'a>> {
        self.0.results.iter().map(Variable::parameter)
    }

    /// The parameters.
    pub fn parameters(self) -> impl ExactSizeIterator<Item = Variable<'a>> {
        self.0.parameters.iter().map(Variable::parameter)
    }

    /// The directives after the parameters.
    pub fn directives(self) -> impl ExactSizeIterator<Item = Directive<'a>> {
        self.0.directives.iter().map(Directive)
    }
}

/// A directive between a function's parameters and its body, such as `.maxntid 256, 1, 1`.
#[derive(Clone, Copy)]
pub struct Directive<'a>(pub(super) &'a FunctionDirective);

impl<'a> Directive<'a> {
    /// Where it is.
    pub fn span(self) -> Span {
        self.0.span
    }

    /// Its name, with the dot.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Its numbers.
    pub fn values(self) -> impl Iterator<Item = u64> {
        self.0.values.iter().map(|number| number.value)
    }

    /// Its strings, with their quotes.
    pub fn strings(self) -> &'a [Span] {
        &self.0.strings
    }

    pub(super) fn is_for_kernel(self) -> bool {
        parser::function_directives(FunctionKind::Kernel).any(|name| name == self.name())
    }
}

/// One statement of a body.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Statement<'a> {
    /// An instruction.
    Instruction(Instruction<'a>),
    /// A label, by its name.
    Label(Span),
    /// The `{` of an inner block.
    Open(Span),
    /// The `}` of an inner block.
    Close(Span),
    /// A directive or a declaration.
    Item(Item<'a>),
}

impl Statement<'_> {
    /// Where it is.
    pub fn span(self) -> Span {
        match self {
            Self::Instruction(instruction) => instruction.span(),
            Self::Label(span) | Self::Open(span) | Self::Close(span) => span,
            Self::Item(item) => item.span(),
        }
    }
}

/// A `.loc` directive. It holds for the instructions after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Where the directive is.
    pub span: Span,
    /// The index of a `.file`, a line and a column.
    pub position: [u32; 3],
    /// The label after `function_name`, and the position after `inlined_at`.
    pub inlined: Option<(Span, [u32; 3])>,
}

impl Function {
    /// Which other modules see it.
    pub fn linkage(&self) -> Option<Linkage> {
        self.linkage.map(|(linkage, _)| linkage)
    }

    /// What its `.attribute` lists.
    pub fn attributes(&self) -> impl Iterator<Item = Attribute> {
        self.attributes.iter().map(|it| it.0)
    }

    /// Its results, parameters and directives.
    pub fn prototype(&self) -> Prototype<'_> {
        Prototype(&self.prototype)
    }

    /// Where its body is, with the braces, unless it is only declared.
    pub fn body_span(&self) -> Option<Span> {
        self.body.as_ref().map(|body| body.span)
    }

    /// The statements of its body, in order, through nested blocks. [`Self::locations`] has the
    /// `.loc` directives.
    pub fn statements(&self) -> impl Iterator<Item = Statement<'_>> {
        self.body().into_iter().flat_map(|body| {
            body.statements.iter().enumerate().filter_map(move |(index, statement)| {
                Some(match statement.kind {
                    StatementKind::Instruction { .. } => {
                        Statement::Instruction(body.instruction(index)?)
                    }
                    StatementKind::Label => Statement::Label(statement.span),
                    StatementKind::Open => Statement::Open(statement.span),
                    StatementKind::Close => Statement::Close(statement.span),
                    StatementKind::Item(item) => Statement::Item(Item(&body.items[item as usize])),
                })
            })
        })
    }

    /// The `.loc` directives of its body, in order.
    pub fn locations(&self) -> impl Iterator<Item = Location> {
        let locations = self.body.iter().flat_map(|body| body.locations.iter());
        locations.map(|it| Location { span: it.span, position: it.position, inlined: it.inlined })
    }
}

impl<'a> Instruction<'a> {
    /// Its name and modifiers as the formatter writes them, whether or not they are valid.
    #[inline]
    pub fn spelling(self) -> &'a str {
        let mnemonic = self.mnemonic();
        mnemonic.canonical().unwrap_or(&mnemonic.text)
    }
}
