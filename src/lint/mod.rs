//! The rules, and what runs them.

mod asm_context;
mod callees;
mod context;
mod demands;
mod evidence;
mod launch;
mod origin;
mod reach;
mod registry;
mod requires;
mod rule;
mod rules;
mod run;
mod run_asm;
pub(crate) mod suppress;
mod written;

pub(crate) use launch::LaunchSources;
pub use registry::{Selection, UnknownRule, rules};
pub use requires::{NoHeader, Requirements, requires};
pub use rule::{Group, Rule};
pub(crate) use run::{Linted, run, start_threads};
pub(crate) use run_asm::run_asm;
pub(crate) use written::suppress_written;
