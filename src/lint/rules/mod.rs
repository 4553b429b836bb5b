//! One file a rule, in folders by subject. A rule's own `group` says how it is selected.

pub mod asynchrony;
pub mod divergence;
pub mod inline;
pub mod memory;
pub mod module;
pub mod performance;
pub mod spec;
pub mod style;
pub mod synchronization;
pub mod values;

pub const FAMILIES: &[&[&super::Rule]] = &[
    spec::RULES,
    module::RULES,
    values::RULES,
    memory::RULES,
    divergence::RULES,
    synchronization::RULES,
    asynchrony::RULES,
    style::RULES,
    performance::RULES,
    inline::RULES,
];

/// What nearly every rule uses.
mod prelude {
    pub(super) use crate::lint::asm_context::AsmContext;
    pub(super) use crate::lint::context::{FunctionContext, ModuleContext};
    pub(super) use crate::lint::rule::{Check, Group, Report, Rule};
}
