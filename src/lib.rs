//! The formatter and linter for NVIDIA PTX, as a library.
#![allow(dead_code, unused_imports)]

pub mod ast;
#[doc(hidden)]
pub mod cli;
mod config;
mod diagnostic;
mod engine;
mod flow;
mod fmt;
mod inline_asm;
pub mod isa;
mod lexer;
mod lint;
#[cfg(test)]
mod oracle;
mod report;
mod sema;
mod source;
mod wording;

pub use diagnostic::{Finding, Fix, Label, Severity};
pub use engine::{Checked, Fixed, Formatted, Refusal, check, fix, format, lint, parse};
pub use engine::{InlineReport, lint_inline_asm};
pub use fmt::{ModifierOrder, Style};
pub use lint::{Group, Rule, Selection, UnknownRule, rules};
pub use source::Span;
