//! The printer, and the proof that it changed nothing.

mod comments;
mod loops;
mod measure;
mod output;
mod printer;
mod proof;
mod rows;
mod statement;
mod style;

pub(crate) use output::{Goal, LineEnding};
pub(crate) use printer::{Printed, Printer};
pub(crate) use proof::prove;
pub use style::{InstructionRows, LoopIndent, ModifierOrder, Style};
