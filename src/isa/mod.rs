//! Typed instructions: decoding, unparsing, operand signatures, and version and target gates.
//!
//! Everything here is driven by the description in `isa/*.isa`; see docs/isa.md.

mod data_type;
mod decode;
mod error;
mod eval;
mod expand;
mod explain;
pub(crate) mod follow;
pub(crate) mod gate;
pub(crate) mod headers;
pub(crate) mod meaning;
mod mend;
mod mnemonic;
mod notation;
pub mod op;
mod operand_name;
pub(crate) mod reference;
mod release;
pub(crate) mod schema;
pub(crate) mod signature;
mod state_space;
pub(crate) mod tables;
mod target;

pub use data_type::DataType;
pub(crate) use data_type::Kinds;
pub use decode::Effects;
pub(crate) use decode::{Decoded, Remark, Split};
pub use error::DecodeError;
pub(crate) use mend::{Edit, Mending};
pub(crate) use mnemonic::{Mnemonic, MnemonicCache};
pub use op::{Op, modifier};
pub(crate) use operand_name::OperandName;
pub(crate) use release::NonAscii;
pub use release::{Cuda, Deployment};
pub use state_space::StateSpace;
pub(crate) use target::TextureMode;
pub use target::{Suffix, Target, Version};
#[cfg(test)]
pub(crate) use {decode::decode, eval::Fields, expand::expand};
