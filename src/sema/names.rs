//! What each name in one function refers to.

use rustc_hash::FxHashMap;

use super::scope::{Declared, Duplicate};
use crate::ast::item::{Linkage, Prototype};
use crate::ast::{Function, Operand, Variable};
use crate::isa::schema::SpecialRegister;
use crate::isa::{Kinds, StateSpace};
use crate::source::Span;

#[derive(Clone, Copy)]
pub enum Declaration<'m> {
    /// A register or variable, of the module or of a body.
    Variable(&'m Variable),
    Parameter(&'m Variable),
    Result(&'m Variable),
    Function(&'m Function),
    /// With the index of its statement.
    Label(u32),
    /// With its key in [`Names::branch_targets`].
    BranchTargets(u32),
    CallTargets(&'m [Span]),
    CallPrototype(&'m Prototype),
    Special(&'static SpecialRegister),
}

impl<'m> Declaration<'m> {
    #[inline]
    pub fn variable(self) -> Option<&'m Variable> {
        match self {
            Self::Variable(variable) | Self::Parameter(variable) | Self::Result(variable) => {
                Some(variable)
            }
            _ => None,
        }
    }

    #[inline]
    pub fn register(self) -> Option<&'m Variable> {
        self.variable().filter(|variable| variable.specifiers.space == StateSpace::Reg)
    }

    /// What a message calls it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Variable(_) if self.register().is_some() => "register",
            Self::Variable(_) => "variable",
            Self::Parameter(_) => "parameter",
            Self::Result(_) => "result",
            Self::Function(function) if function.is_kernel() => "kernel",
            Self::Function(_) => "function",
            Self::Label(_) => "label",
            Self::BranchTargets(_) => "`.branchtargets` list",
            Self::CallTargets(_) => "`.calltargets` list",
            Self::CallPrototype(_) => "`.callprototype`",
            Self::Special(_) => "special register",
        }
    }

    /// The bytes in a variable, unless the launch or another module decides that.
    pub fn known_size(self) -> Option<u64> {
        let variable = self.variable()?;
        variable.size().filter(|_| self.is_definition() || variable.dimensions.is_empty())
    }

    /// The alignment that a variable can count on.
    pub fn known_alignment(self) -> u64 {
        let declared = self.variable().map_or(1, |it| it.alignment().max(it.element_size()));
        // Compilers declare dynamic shared memory with 16, and rely on its being at the very start.
        if declared >= 16 && !self.is_definition() { u64::MAX } else { declared }
    }

    /// Whether it is more than a promise that the name is defined elsewhere.
    pub fn is_definition(self) -> bool {
        match self {
            Self::Function(function) => function.body.is_some(),
            Self::Variable(variable) => {
                !matches!(variable.specifiers.linkage, Some((Linkage::Extern, _)))
            }
            _ => true,
        }
    }
}

/// All about a declaration that decides whether an operand can name it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Class(pub u8);

impl Class {
    /// What is too rare to have a class, or is no declared name.
    pub const UNIQUE: Self = Self(u8::MAX);
    const LABEL: Self = Self(0x80);

    #[inline]
    pub fn of(declaration: Declaration) -> Self {
        let Some(variable) = declaration.variable() else {
            let is_label = matches!(declaration, Declaration::Label(_));
            return if is_label { Self::LABEL } else { Self::UNIQUE };
        };
        let (specifiers, is_array) = (&variable.specifiers, !variable.dimensions.is_empty());
        match specifiers.space {
            _ if specifiers.ty.is_opaque() => Self::UNIQUE,
            StateSpace::Reg if is_array || specifiers.vector > 1 => Self::UNIQUE,
            StateSpace::Reg => Self(specifiers.ty as u8),
            space => Self(0x40 | (space as u8) << 1 | u8::from(is_array)),
        }
    }
}

/// An index into [`Names::entities`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(pub u32);

impl EntityId {
    pub(super) const NONE: Self = Self(u32::MAX);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One thing that a function names. Each register of a range is an entity of its own.
#[derive(Clone, Copy)]
pub struct Entity<'m> {
    pub declaration: Declaration<'m>,
    /// The name in its declaration. A special register has none.
    pub declared_at: Option<Span>,
    /// Where the function first names it.
    pub first_use: Span,
    /// Its type if it is a scalar register, and otherwise empty.
    pub register_kind: Kinds,
}

#[derive(Default)]
pub struct Names<'m> {
    /// All that the function refers to, in order of first use, but for labels further down.
    pub entities: Vec<Entity<'m>>,
    /// For each node of the body.
    pub(super) bindings: Vec<EntityId>,
    /// The [`Class`] of each node, padded as the body's forms are.
    pub(super) classes: Vec<u8>,
    /// The function's own declarations, used or not.
    pub declared: Vec<Declared<'m>>,
    /// The labels of each `.branchtargets` list, by its index in the body's items.
    pub branch_targets: FxHashMap<u32, Vec<EntityId>>,
    /// The names in the body's directives, with what they refer to, in order.
    pub directive_references: Vec<(Span, EntityId)>,
    /// Each use of a name that is not in scope, in order.
    pub undeclared: Vec<Span>,
    /// For the offset of each `L<N>` among them, the number of a label that it lacks.
    pub missing_in_range: FxHashMap<u32, u64>,
    /// Each name that a block declares again.
    pub duplicates: Vec<Duplicate<'m>>,
    /// Whether its lists name so many labels that the last were not followed.
    pub is_cut_short: bool,
}

impl<'m> Names<'m> {
    /// What a name refers to. Other operands and undeclared names refer to nothing.
    #[inline]
    pub fn id(&self, operand: Operand) -> Option<EntityId> {
        Some(self.bindings[operand.index as usize]).filter(|&id| id != EntityId::NONE)
    }

    /// The index in [`Self::entities`], which is past their end if it refers to nothing.
    #[inline]
    pub fn index_of(&self, operand: Operand) -> usize {
        self.bindings[operand.index as usize].index()
    }

    #[inline]
    pub fn entity(&self, operand: Operand) -> Option<&Entity<'m>> {
        self.entities.get(self.index_of(operand))
    }

    /// What a name in a directive or an initializer refers to.
    pub fn referred_to(&self, name: Span) -> Option<&Entity<'m>> {
        let at = self.directive_references.binary_search_by_key(&name, |it| it.0).ok()?;
        Some(&self.entities[self.directive_references[at].1.index()])
    }

    #[inline]
    pub fn declaration(&self, operand: Operand) -> Option<Declaration<'m>> {
        self.entity(operand).map(|entity| entity.declaration)
    }
}
