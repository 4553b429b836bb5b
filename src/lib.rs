//! The formatter and linter for NVIDIA PTX, as a library.
//!
//! Every function takes the bytes of a file, and a [`Span`] is a range of those bytes. The only I/O
//! is to read what a file includes, where an [`Environment`] allows that.
//!
//! ```
//! use ptxfmt::isa::op::{Ld, Op};
//! use ptxfmt::isa::modifier::Space;
//! use ptxfmt::{Selection, Severity, Style};
//!
//! let source = b".version 8.0\n.target sm_90\n.address_size 64\n\
//!     .entry k(.param .u64 p) { .reg .b64 a; .reg .b32 x;\n\
//!     ld.param.u64 a,[p]; ld.u32.global x,[a]; add.s64 a,a,x; }";
//!
//! // Parse, match on typed instructions, and unparse.
//! let module = ptxfmt::parse(source);
//! let global_loads: Vec<String> = (module.functions())
//!     .flat_map(|function| function.instructions())
//!     .filter_map(|instruction| instruction.op())
//!     .filter(|op| matches!(op, Op::Ld(Ld { space: Some(Space::Global), .. })))
//!     .map(|op| op.to_string())
//!     .collect();
//! assert_eq!(global_loads, ["ld.global.u32"]);
//!
//! // Lint.
//! let findings = ptxfmt::lint(source, Selection::default());
//! assert_eq!((findings[0].rule, findings[0].severity), ("invalid-operand", Severity::Error));
//! assert_eq!(module.text(findings[0].span), b"x");
//!
//! // Format. There is no new text if the source is already formatted.
//! let text = ptxfmt::format(source, &Style::default(), Selection::none()).text?.unwrap();
//! assert!(str::from_utf8(&text)?.contains("    ld.global.u32       x, [a];\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`view`] reads and prints every part of a module, [`requires`] finds its lowest header, and
//! [`compare()`] tells how two differ. None needs the default features, `cli` and `lsp`.

// Some helpers of the shared layers serve only the command line or the language server.
#![cfg_attr(not(feature = "lsp"), allow(dead_code, unused_imports))]

mod analysis;
pub mod ast;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod compare;
#[cfg(feature = "cli")]
mod config;
mod demangle;
mod diagnostic;
mod engine;

mod fmt;
mod inline_asm;
mod ir;
pub mod isa;
mod launch;
mod lexer;
mod lint;
#[cfg(feature = "lsp")]
mod lsp;
mod non_ascii;
#[cfg(test)]
mod oracle;
mod preprocessor;
#[cfg(feature = "cli")]
mod report;
mod sema;
mod source;
mod threads;
pub mod view;
mod wording;

pub use compare::compare;
pub use diagnostic::{Finding, Fix, Label, Origin, Severity};
pub use engine::{Checked, Fixed, Formatted, Refusal, check, fix, format, lint, parse};
pub use engine::{InlineReport, lint_host, lint_inline_asm};
pub use engine::{Unit, check_in, fix_in, format_in, lint_in};
pub use fmt::{InstructionRows, LoopIndent, ModifierOrder, Style};
pub use inline_asm::Host;
pub use lint::{Group, Rule, Selection, UnknownRule, rules};
pub use lint::{NoHeader, Requirements, requires};
pub use preprocessor::Environment;
pub use source::{SourceFile, Span};
