//! How a host spells what its statements say, for messages and fixes.

use super::statement::Direction;
use crate::isa::DataType;

pub struct Dialect {
    /// What stands before an operand's number in the PTX text.
    pub sigil: char,
    /// Whether users, too, write an operand as the sigil and its number.
    pub is_numbered: bool,
    /// What chooses an operand's register, such as "constraint".
    pub chooser: &'static str,
    /// Each choice, and the type that a compiler declares its register with.
    pub registers: &'static [(&'static str, DataType)],
    /// Whether some of its compilers declare registers for floats without a type.
    pub has_untyped_floats: bool,
    /// Each of these tells a user how to get something, as a clause in the imperative.
    pub for_constant: &'static str,
    pub for_volatile: &'static str,
    pub for_clobber: &'static str,
    pub for_output: &'static str,
    pub for_update: &'static str,
    /// The text of a constraint with another direction, and early-clobber or not, if there is one.
    pub respell: fn(&str, Direction, bool) -> Option<String>,
}

impl Dialect {
    pub fn register(&self, name: &[u8]) -> Option<DataType> {
        self.registers.iter().find(|it| it.0.as_bytes() == name).map(|it| it.1)
    }

    /// The first choice whose type `fits`, trying `preferred` first.
    pub fn choice(
        &self,
        preferred: Option<DataType>,
        fits: impl Fn(DataType) -> bool,
    ) -> Option<(&'static str, DataType)> {
        let fitting = self.registers.iter().copied().filter(|&(_, ty)| fits(ty));
        fitting.min_by_key(|&(_, ty)| Some(ty) != preferred)
    }
}

/// The constraint letters of nvcc and LLVM. Only LLVM has the last two.
pub const LETTERS: &[(&str, DataType)] = &[
    ("h", DataType::B16),
    ("r", DataType::B32),
    ("l", DataType::B64),
    ("q", DataType::B128),
    ("f", DataType::F32),
    ("d", DataType::F64),
    ("b", DataType::Pred),
    ("c", DataType::B16),
];
