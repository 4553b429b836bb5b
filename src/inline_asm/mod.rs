//! PTX inside other languages. A host finds its statements and hands each over as the same plain
//! data, whose template is then parsed as a fragment.

mod comments;
mod dialect;
mod fragment;
mod hosts;
mod literal;
mod neighbours;
mod outline;
mod recognise;
mod statement;
mod template;

pub use comments::{USED_HERE, comments};
pub use fragment::{Fragment, exists_on};
pub use hosts::Host;
pub use neighbours::{Neighbours, lend_registers};
pub use recognise::takes;
pub use statement::{AsmOperand, AsmStatement, Constraint, Direction, MustWrite, Unsupported};
pub use template::{Escape, Template};
