//! A small and cheap stand-in for a value and its spread.

use super::root::Root;
use crate::flow::Spread;
use crate::flow::arithmetic::{Arithmetic, Operator};

#[derive(Clone, Copy)]
#[repr(align(8))]
pub struct Sketch {
    pub root: Root,
    /// The low bits of the constant part.
    pub offset: i32,

    pub spread: Spread,
    /// The index goes up by 2 to this power from lane to lane, if it is below `VAGUE`.
    pub stride: u8,
}

impl Sketch {
    /// There is no index, and no root either.
    const CONSTANT: u8 = u8::MAX;
    /// There is no index.
    const EXACT: u8 = u8::MAX - 1;
    const VAGUE: u8 = 31;

    #[inline]
    pub const fn number(offset: i32) -> Self {
        Self { offset, stride: Self::CONSTANT, ..Self::vague(Spread::UNIFORM) }
    }

    pub fn address(root: Root) -> Self {
        Self { root, stride: Self::EXACT, ..Self::number(0) }
    }

    #[inline]
    pub const fn vague(spread: Spread) -> Self {
        Self { root: Root::NONE, offset: 0, spread, stride: Self::VAGUE }
    }

    pub fn special(spread: Spread) -> Self {
        Self {
            stride: if spread == Spread::LANE_NUMBER { 0 } else { Self::VAGUE },
            ..Self::vague(spread)
        }
    }

    #[inline]
    pub fn inexact(self) -> Self {
        Self { stride: self.stride.min(Self::VAGUE), ..self }
    }

    #[inline]
    pub fn is_exact(self) -> bool {
        self.stride >= Self::EXACT
    }

    /// What the index is known to add from one lane to the next.
    #[inline]
    pub fn lane_step(self) -> u32 {
        if self.stride < Self::VAGUE { 1 << self.stride } else { 0 }
    }

    #[inline]
    pub fn constant(self) -> Option<i64> {
        (self.stride == Self::CONSTANT).then_some(self.offset.into())
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self {
            root: self.root.max(other.root),
            offset: self.offset.wrapping_add(other.offset),

            spread: self.spread.max(other.spread),
            stride: self.stride.min(other.stride),
        }
    }

    #[inline(always)]
    pub fn times(self, factor: i32) -> Self {
        let stride = match self.constant() {
            Some(_) => Self::CONSTANT,
            None => self.stride.saturating_add(factor.trailing_zeros() as u8).min(Self::VAGUE),
        };
        Self { offset: self.offset.wrapping_mul(factor), stride, ..Self::vague(self.spread) }
    }

    /// It keeps every root, pointer and constant part that [`crate::flow::Value`] keeps.
    /// `operator` is that of `arithmetic`, and comes apart so that it can be a constant.
    #[inline(always)]
    pub fn after(operator: Operator, arithmetic: &Arithmetic, [a, b, c]: [Self; 3]) -> Self {
        let constants = [a.constant(), b.constant()];
        let product = || match constants {
            [_, Some(factor)] => a.times(factor as i32),
            [Some(factor), _] => b.times(factor as i32),
            _ => Self::vague(Spread::UNIFORM),
        };
        let value = match (operator, constants) {
            (Operator::Copy, _) => return a,
            (Operator::Add, _) => a.plus(b),
            (Operator::Subtract, _) if b.root.without_base() == Root::NONE => a.plus(b.times(-1)),
            (Operator::Multiply, _) => product(),
            (Operator::MultiplyAdd, _) => product().plus(c),
            (Operator::ShiftLeft, [_, Some(count)]) => a.times(1i32.unbounded_shl(count as u32)),
            (Operator::Select, _) => a.inexact(),
            (_, [Some(a), Some(b)]) => Self::folded(arithmetic, [a, b, c.offset.into()]),
            (Operator::Or, [_, Some(_)]) => a.plus(b),
            (Operator::And, [_, Some(31)]) => {
                Self { stride: a.stride, ..Self::vague(a.spread) }.inexact()
            }
            (Operator::And, [_, Some(..0)]) => {
                Self { root: a.root.without_base(), ..Self::vague(a.spread) }
            }
            _ => Self::vague(Spread::UNIFORM),
        };
        Self { spread: Spread::after(operator, [a.spread, b.spread, c.spread], constants), ..value }
    }

    #[inline(never)]
    fn folded(arithmetic: &Arithmetic, constants: [i64; 3]) -> Self {
        arithmetic
            .apply(constants)
            .map_or(Self::vague(Spread::UNIFORM), |it| Self::number(it as i32))
    }
}
