//! A base and a kind of pointer, in 16 bits.

use crate::flow::Pointer;
use crate::isa::StateSpace;

/// What a value is counted from. Of two, the greater is more surely the address.
///
/// From the top: the kind of pointer, whether the base is a variable, and the number of the
/// variable or a hash of the argument.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root(u16);

impl Root {
    pub const NONE: Self = Self(0);
    const VARIABLE: u16 = 1 << 11;
    const BASE: u16 = 2 * Self::VARIABLE - 1;
    const GENERIC: u16 = 8;

    /// There is none for a variable past the first few thousand.
    pub fn variable(number: usize) -> Option<Self> {
        (number < Self::VARIABLE.into()).then_some(Self(Self::VARIABLE | number as u16))
    }

    /// Of the pointer at this offset in this parameter. Two such may by chance be the same.
    #[inline]
    pub fn argument(self, offset: i32) -> Self {
        Self(1 + self.0.wrapping_add((offset as u16 / 8).wrapping_mul(5)) % (Self::VARIABLE / 2))
    }

    #[inline]
    pub fn with_pointer(self, pointer: Pointer) -> Self {
        let kind = match pointer {
            Pointer::Unknown => 0,
            Pointer::In(space) => 1 + space as u16,
            Pointer::Generic(space) => Self::GENERIC + 1 + space as u16,
        };
        Self(kind << 12 | self.0 & Self::BASE)
    }

    pub fn pointer(self) -> Pointer {
        let kind = self.0 >> 12;
        match (kind % Self::GENERIC).checked_sub(1).map(|it| StateSpace::ALL[usize::from(it)]) {
            None => Pointer::Unknown,
            Some(space) if kind < Self::GENERIC => Pointer::In(space),
            Some(space) => Pointer::Generic(space),
        }
    }

    #[inline]
    pub fn without_base(self) -> Self {
        Self(self.0 & !Self::BASE)
    }

    #[inline]
    pub fn variable_number(self) -> Option<usize> {
        (self.0 & Self::BASE).checked_sub(Self::VARIABLE).map(usize::from)
    }

    /// The place of its base in a small set.
    #[inline]
    pub fn bit(self) -> u64 {
        let base = self.0 & Self::BASE;
        1 << ((base + (base >> 6)) % 64)
    }
}
