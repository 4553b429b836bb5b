//! PTX inside C++: finds the `asm` statements, and parses each template as a fragment.
//!
//! There is no preprocessor. What cannot be known from the text alone is left out.

mod comments;
mod fragment;
mod literal;
mod neighbours;
mod recognise;
mod scanner;
mod statement;
mod template;
mod token;

pub use comments::comments;
pub use fragment::Fragment;
pub use neighbours::Neighbours;
pub use recognise::has_device_code;
pub use scanner::scan;
pub use statement::{AsmOperand, AsmStatement, Constraint, Direction, letter_for};
pub use template::{Percent, Template};
