//! The syntax tree, in flat arenas, and the recovering parser that builds it.

mod body;
pub(crate) mod dialect;
pub(crate) mod initial_value;
pub(crate) mod item;
pub(crate) mod line;
mod location;
pub(crate) mod operand;
mod packed;
pub(crate) mod parser;

pub use body::Instruction;
pub(crate) use body::{Body, StatementKind};
pub use item::{Function, FunctionKind, Module};
pub(crate) use item::{ItemKind, Variable};
pub(crate) use location::{Location, SourcePosition};
pub use operand::{Constant, Operand, OperandKind, Operands};
