//! Variables, registers and parameters.

use super::{Attribute, InitialValue, Linkage};
use crate::ast::{self, Module, parser};
use crate::isa::{DataType, StateSpace};
use crate::source::Span;

/// A variable, a register, a parameter or a result.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub(super) tree: &'a ast::Variable,
    pub(super) is_parameter: bool,
}

impl<'a> Variable<'a> {
    pub(super) fn declared(tree: &'a ast::Variable) -> Self {
        Self { tree, is_parameter: false }
    }

    pub(super) fn parameter(tree: &'a ast::Variable) -> Self {
        Self { tree, is_parameter: true }
    }

    /// Where its name is. For `%r<8>`, that is `%r`.
    pub fn name(self) -> Span {
        self.tree.name
    }

    /// The 8 of `%r<8>`.
    pub fn count(self) -> Option<u64> {
        self.tree.count.map(|count| count.value)
    }

    /// Which other modules see it.
    pub fn linkage(self) -> Option<Linkage> {
        self.tree.linkage()
    }

    /// Where it lives.
    pub fn space(self) -> StateSpace {
        self.tree.specifiers.space
    }

    /// The type of a scalar, or of each lane of a vector.
    pub fn ty(self) -> DataType {
        self.tree.specifiers.ty
    }

    /// The 4 of `.v4`, or 1 for a scalar.
    pub fn lanes(self) -> u8 {
        self.tree.specifiers.vector
    }

    /// The sizes of an array. A first one that is left out is 0.
    pub fn dimensions(self) -> &'a [u64] {
        &self.tree.dimensions
    }

    /// Its size in bytes, unless it is an array of unknown size.
    pub fn size(self) -> Option<u64> {
        self.tree.size()
    }

    /// Its `.align`, if it has one.
    pub fn alignment(self) -> Option<u64> {
        self.tree.specifiers.align.map(|align| align.value)
    }

    /// What its `.attribute` lists.
    pub fn attributes(self) -> impl Iterator<Item = Attribute> {
        self.tree.specifiers.rare.iter().flat_map(|rare| &rare.attributes).map(|it| it.0)
    }

    /// Whether it is a `.hidden` parameter, which the compiler added to a kernel.
    pub fn is_hidden(self) -> bool {
        self.tree.specifiers.rare.as_ref().is_some_and(|rare| rare.hidden.is_some())
    }

    /// The 2 of `.const[2]`.
    pub fn bank(self) -> Option<u64> {
        Some(self.tree.specifiers.rare.as_ref()?.bank?.value)
    }

    /// Where a parameter's `.ptr` is, with its state space and alignment. With only an `.align`
    /// after the type, it is that number.
    pub fn pointer(self) -> Option<Span> {
        Some(self.tree.specifiers.rare.as_ref()?.pointer?.0)
    }

    /// Where the text after its `=` is. [`Module::initial_value`] reads that.
    pub fn initializer(self) -> Option<Span> {
        Some(self.tree.initializer.as_ref()?.span)
    }

    /// The names whose addresses are in its initializer.
    pub fn initial_addresses(self) -> impl Iterator<Item = Span> {
        self.tree.initializer.iter().flat_map(|it| &it.addresses).map(|address| address.name)
    }
}

impl Module<'_> {
    /// What follows a variable's `=`, unless that has a syntax error. The tree does not keep the
    /// values, so each call reads them from the text.
    pub fn initial_value(&self, variable: Variable) -> Option<InitialValue> {
        parser::parse_initial_value(self.source, variable.initializer()?)
    }
}
