//! The printer, and the proof that it changed nothing.

mod comments;
mod measure;
mod output;
mod printer;
mod proof;
mod statement;
mod style;

pub(crate) use output::{Goal, LineEnding};
pub(crate) use printer::{Printed, Printer};
pub(crate) use proof::prove;
pub use style::{ModifierOrder, Style};
