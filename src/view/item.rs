//! The header, and the directives and declarations of a module or a body.

use super::function::Prototype;
use super::variable::Variable;
use crate::ast::{Function, Module, item};
use crate::isa::{Target, Version};
use crate::sema;
use crate::source::Span;

/// What a module says that it is written for. What is missing or invalid is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// `.version`
    pub version: Option<Version>,
    /// The architecture in `.target`. Its options are in [`ItemKind::Target`].
    pub target: Option<Target>,
    /// `.address_size`, in bits.
    pub address_size: Option<u64>,
}

/// A directive or a declaration. One that declares several variables gives an item for each.
#[derive(Clone, Copy)]
pub struct Item<'a>(pub(super) &'a item::Item);

/// What an [`Item`] is.
#[derive(Clone)]
#[non_exhaustive]
pub enum ItemKind<'a> {
    /// `.version`, unless its numbers are too large.
    Version(Option<Version>),
    /// `.target`, with the architecture and the options.
    Target(&'a [Span]),
    /// `.address_size`
    AddressSize(u64),
    /// `.file`
    File {
        /// The number that `.loc` uses for it.
        index: u64,
        /// With its quotes.
        path: Span,
    },
    /// `.pragma`, with each string in its quotes.
    Pragma(&'a [Span]),
    /// `.alias`
    Alias {
        /// The new name.
        alias: Span,
        /// The function that it stands for.
        aliasee: Span,
    },
    /// `.section`. [`Module::tokens`] reads its data.
    Section {
        /// Such as `.debug_info`.
        name: Span,
        /// The labels that it defines.
        labels: &'a [Span],
    },
    /// `@@DWARF`, `.loc_intermediate` or `.nv_intermediate_source_section`.
    OtherDebugInfo,
    /// A variable, a register or a range of them.
    Variable(Variable<'a>),
    /// A declaration with no name in it.
    Nameless,
    /// A kernel or a device function, declared or defined.
    Function(&'a Function),
    /// `name: .branchtargets`
    BranchTargets {
        /// The list's label.
        name: Span,
        /// Each label, with the `N` of `label<N>`.
        labels: Vec<(Span, Option<u64>)>,
    },
    /// `name: .calltargets`
    CallTargets {
        /// The list's label.
        name: Span,
        /// The functions.
        functions: &'a [Span],
    },
    /// `name: .callprototype`
    CallPrototype {
        /// The prototype's label.
        name: Span,
        /// What a call through it passes.
        prototype: Prototype<'a>,
    },
}

impl<'a> Item<'a> {
    /// Where it is. For a variable, this runs from the start of its declaration to its own end.
    pub fn span(self) -> Span {
        self.0.span
    }

    /// What it is.
    pub fn kind(self) -> ItemKind<'a> {
        use item::ItemKind as Tree;
        match &self.0.kind {
            Tree::Version(version, _) => ItemKind::Version(*version),
            Tree::Target(words) => ItemKind::Target(words),
            Tree::AddressSize(size) => ItemKind::AddressSize(size.value),
            Tree::File { index, path, .. } => ItemKind::File { index: index.value, path: *path },
            Tree::Pragma(strings) => ItemKind::Pragma(strings),
            &Tree::Alias { alias, aliasee } => ItemKind::Alias { alias, aliasee },
            Tree::Section(it) => ItemKind::Section { name: it.name, labels: &it.labels },
            Tree::SourceSection | Tree::IntermediateLocation | Tree::Dwarf => {
                ItemKind::OtherDebugInfo
            }
            Tree::Variable(variable) => ItemKind::Variable(Variable::declared(variable)),
            Tree::Nameless => ItemKind::Nameless,
            Tree::Function(function) => ItemKind::Function(function),
            Tree::BranchTargets { name, labels } => ItemKind::BranchTargets {
                name: *name,
                labels: labels.iter().map(|it| (it.name, it.count.map(|it| it.value))).collect(),
            },
            Tree::CallTargets { name, functions } => {
                ItemKind::CallTargets { name: *name, functions }
            }
            Tree::CallPrototype { name, prototype } => {
                ItemKind::CallPrototype { name: *name, prototype: Prototype(prototype) }
            }
        }
    }
}

impl Module<'_> {
    /// Its version, target and address size.
    pub fn header(&self) -> Header {
        let sema::Header { version, platform, address_size, .. } = sema::Header::of(self);
        Header { version, target: platform.target, address_size }
    }

    /// The directives and declarations outside the function bodies, in order.
    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        self.items.iter().map(Item)
    }

    /// The variables outside the functions, in order.
    pub fn variables(&self) -> impl Iterator<Item = Variable<'_>> {
        self.items().filter_map(|item| match item.kind() {
            ItemKind::Variable(variable) => Some(variable),
            _ => None,
        })
    }
}
