//! The syntax tree, in flat arenas, and the recovering parser that builds it.

mod body;
pub(crate) mod dialect;
pub(crate) mod item;
pub(crate) mod line;
pub(crate) mod operand;
pub(crate) mod parser;

pub use body::Instruction;
pub(crate) use body::{Body, Location, SourcePosition, StatementKind};
pub use item::{Function, FunctionKind, Module};
pub(crate) use item::{ItemKind, Variable};
pub use operand::{Constant, Operand, OperandKind, Operands};
