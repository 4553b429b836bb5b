//! A small and cheap stand-in for a value and its spread.

use crate::flow::arithmetic::{Arithmetic, Operator};
use crate::flow::{Pointer, Spread};

/// What a value is counted from. Of two, the greater is more surely the address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root(u32);

impl Root {
    pub const NONE: Self = Self(0);
    const VARIABLE: u32 = 1 << 31;

    pub fn variable(number: usize) -> Self {
        Self(Self::VARIABLE | number as u32)
    }

    /// Of the pointer that is loaded from a parameter. Two such may by chance be the same.
    #[inline]
    pub fn argument(parameter: Sketch) -> Self {
        Self(
            1 + (parameter.root.0.wrapping_add((parameter.offset as u32 / 8).wrapping_mul(5))
                & 0xffff),
        )
    }

    #[inline]
    pub fn variable_number(self) -> Option<usize> {
        self.0.checked_sub(Self::VARIABLE).map(|it| it as usize)
    }

    /// Its place in a small set.
    #[inline]
    pub fn bit(self) -> u64 {
        1 << (self.0.wrapping_add(self.0 >> 26) % 64)
    }
}

#[derive(Clone, Copy)]
pub struct Sketch {
    pub root: Root,
    /// The low bits of the constant part.
    pub offset: i32,
    pub pointer: Pointer,
    pub spread: Spread,
    /// Whether it is just the root and the offset.
    pub is_exact: bool,
}

impl Sketch {
    #[inline]
    pub const fn number(offset: i32) -> Self {
        Self { offset, is_exact: true, ..Self::vague(Spread::UNIFORM) }
    }

    #[inline]
    pub const fn vague(spread: Spread) -> Self {
        Self { root: Root::NONE, offset: 0, pointer: Pointer::Unknown, spread, is_exact: false }
    }

    #[inline]
    pub fn constant(self) -> Option<i64> {
        (self.is_exact && self.root == Root::NONE).then_some(self.offset.into())
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        Self {
            root: self.root.max(other.root),
            offset: self.offset.wrapping_add(other.offset),
            pointer: if self.pointer == Pointer::Unknown { other.pointer } else { self.pointer },
            spread: self.spread.max(other.spread),
            is_exact: self.is_exact && other.is_exact && self.root.min(other.root) == Root::NONE,
        }
    }

    #[inline]
    pub fn times(self, factor: i32) -> Self {
        let is_exact = self.constant().is_some();
        Self { offset: self.offset.wrapping_mul(factor), is_exact, ..Self::vague(self.spread) }
    }

    /// It keeps every root, pointer and constant part that [`crate::flow::Value`] keeps.
    #[inline]
    pub fn after(arithmetic: Arithmetic, [a, b, c]: [Self; 3]) -> Self {
        let (operator, constants) = (arithmetic.operator, [a.constant(), b.constant()]);
        let product = || match constants {
            [_, Some(factor)] => a.times(factor as i32),
            [Some(factor), _] => b.times(factor as i32),
            _ => Self::vague(Spread::UNIFORM),
        };
        let value = match (operator, constants) {
            (Operator::Copy, _) => return a,
            (Operator::Add, _) => a.plus(b),
            (Operator::Subtract, _) if b.pointer == Pointer::Unknown => a.plus(b.times(-1)),
            (Operator::Multiply, _) => product(),
            (Operator::MultiplyAdd, _) => product().plus(c),
            (Operator::ShiftLeft, [_, Some(count)]) => a.times(1i32.unbounded_shl(count as u32)),
            (Operator::Select, _) => Self { is_exact: false, ..a },
            (_, [Some(a), Some(b)]) => Self::folded(arithmetic, [a, b, c.offset.into()]),
            (Operator::Or, [_, Some(_)]) => a.plus(b),
            (Operator::And, [_, Some(..0)]) => Self { pointer: a.pointer, ..Self::vague(a.spread) },
            _ => Self::vague(Spread::UNIFORM),
        };
        Self { spread: Spread::after(operator, [a.spread, b.spread, c.spread], constants), ..value }
    }

    #[inline(never)]
    fn folded(arithmetic: Arithmetic, constants: [i64; 3]) -> Self {
        arithmetic
            .apply(constants)
            .map_or(Self::vague(Spread::UNIFORM), |it| Self::number(it as i32))
    }
}
