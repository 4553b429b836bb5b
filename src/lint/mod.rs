//! The rules, and what runs them.

mod context;
mod reach;
mod registry;
mod rule;
mod rules;
mod run;
pub(crate) mod suppress;

pub use registry::{Selection, UnknownRule, rules};
pub use rule::{Group, Rule};
pub(crate) use run::run;
