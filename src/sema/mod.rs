//! What the names in a module refer to, and which operand list each instruction has.
//!
//! It records faults as plain data. The rules word them.

mod globals;
mod header;
mod names;
pub mod operands;
mod resolve;
mod scope;
mod shortcuts;
pub mod suitability;
mod uses;

pub use globals::{Globals, HIDDEN_REGISTER, is_predefined};
pub use header::Header;
pub use names::{Declaration, Entity, EntityId, Names};
pub use scope::{Declared, Duplicate, split_number};
pub use uses::Uses;
