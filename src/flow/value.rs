//! What is known of an integer or an address: a base, plus a constant, plus an unknown part.

use super::state_space;
use crate::isa::{Op, StateSpace};
use crate::sema::EntityId;

/// What a value is counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// Zero, or an address that could not be traced.
    None,
    /// The address of a variable, or of a parameter itself.
    Variable(EntityId),
    /// The address-sized value at this byte of a parameter.
    Argument(EntityId, u16),
}

/// How a value may be used as an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pointer {
    /// It may be no address at all.
    Unknown,
    /// An address within a state space.
    In(StateSpace),
    /// A generic address, which `cvta` made from one in this space.
    Generic(StateSpace),
}

impl Pointer {
    /// The memory that it points into.
    pub fn space(self) -> Option<StateSpace> {
        match self {
            Self::Unknown => None,
            Self::In(space) | Self::Generic(space) => Some(space),
        }
    }

    /// For `cvta`, the space that its operand should be in, and what it gives.
    pub fn converted_by(op: &Op) -> Option<(Option<StateSpace>, Self)> {
        match op {
            Op::Cvta(it) => {
                Some((Some(state_space(it.space)), Self::Generic(state_space(it.space))))
            }
            Op::CvtaTo(it) => Some((None, Self::In(state_space(it.space)))),
            _ => None,
        }
    }

    /// Whether such a conversion makes sense of it.
    #[inline]
    pub fn converts(self, wanted: Option<StateSpace>, result: Self) -> bool {
        self == Self::Unknown || (self.suits(wanted) && self.space() == result.space())
    }

    /// Whether it may stand where an address in `space`, or else a generic one, is wanted.
    #[inline]
    pub fn suits(self, space: Option<StateSpace>) -> bool {
        match (self, space) {
            (Self::Unknown, _) | (Self::Generic(_), None) => true,
            (Self::In(own), Some(space)) => own == space,
            (Self::In(other), None) => other == StateSpace::Global,
            (Self::Generic(own), Some(space)) => own == space && own == StateSpace::Global,
        }
    }
}

/// `base + offset + index`, where the index is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub base: Base,
    pub pointer: Pointer,
    /// Extended with its sign from the width of the instruction that made it.
    pub offset: i64,
    /// A fingerprint that equal indexes share, within one pass of any loop. It is 0 for no index.
    pub index: u64,
    /// How many low bits of the index are zero.
    pub index_zeros: u8,
    /// Whether the index cannot be negative.
    pub index_is_natural: bool,
}

impl Value {
    const EXACT: u8 = 64;

    pub const fn number(offset: i64) -> Self {
        Self {
            base: Base::None,
            pointer: Pointer::Unknown,
            offset,
            index: 0,
            index_zeros: Self::EXACT,
            index_is_natural: true,
        }
    }

    /// A value of which nothing is known but that it equals others with the same `name`.
    #[inline]
    pub(super) fn opaque(name: u64) -> Self {
        // Sums of fingerprints must not collide, so the mix is not linear.
        let mixed = name.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let index = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) | 1;
        Self { index, index_zeros: 0, index_is_natural: false, ..Self::number(0) }
    }

    /// Whether it has no index.
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.index_zeros == Self::EXACT
    }

    /// A 32-bit constant comes extended with its sign: `0xffffffff` may be -1.
    #[inline]
    pub fn constant(&self) -> Option<i64> {
        (self.is_exact() && self.base == Base::None).then_some(self.offset)
    }

    /// How many bytes it lies after `other`, if the two differ by a constant.
    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        (self.base == other.base && self.index == other.index)
            .then(|| self.offset.wrapping_sub(other.offset))
    }

    /// How many of its low bits are zero.
    pub(super) fn zeros(&self) -> u8 {
        let zeros = self.index_zeros.min(self.offset.trailing_zeros() as u8);
        if self.base == Base::None { zeros } else { 0 }
    }

    pub(super) fn is_natural(&self) -> bool {
        self.base == Base::None && self.index_is_natural && self.offset >= 0
    }

    /// The same value, with its base counted as a part of its index.
    #[inline]
    pub(super) fn without_base(self) -> Self {
        let name = match self.base {
            Base::None => return Self { pointer: Pointer::Unknown, ..self },
            Base::Variable(entity) => 1 << 62 | u64::from(entity.0),
            Base::Argument(entity, byte) => 1 << 61 | u64::from(byte) << 32 | u64::from(entity.0),
        };
        let base = Self::opaque(name);
        Self { offset: self.offset, index: base.index.wrapping_add(self.index), ..base }
    }

    #[inline]
    pub(super) fn plus(self, other: Self) -> Self {
        // The side that is more surely an address gives the base. A tie leaves none.
        let weight = |it: &Self| (it.pointer != Pointer::Unknown, it.base != Base::None);
        let (address, number) = match weight(&self).cmp(&weight(&other)) {
            std::cmp::Ordering::Greater => (self, other.without_base()),
            std::cmp::Ordering::Less => (other, self.without_base()),
            std::cmp::Ordering::Equal => (self.without_base(), other.without_base()),
        };
        Self {
            offset: address.offset.wrapping_add(number.offset),
            index: address.index.wrapping_add(number.index),
            index_zeros: address.index_zeros.min(number.index_zeros),
            index_is_natural: address.index_is_natural && number.index_is_natural,
            ..address
        }
    }

    #[inline]
    pub(super) fn times(self, factor: i64) -> Self {
        let number = self.without_base();
        if let Some(constant) = number.constant().or((factor == 0).then_some(0)) {
            return Self::number(constant.wrapping_mul(factor));
        }
        Self {
            offset: number.offset.wrapping_mul(factor),
            index: number.index.wrapping_mul(factor as u64),
            index_zeros: (number.index_zeros + factor.trailing_zeros() as u8).min(Self::EXACT - 1),
            index_is_natural: number.index_is_natural && (0..1 << 20).contains(&factor),
            ..number
        }
    }

    /// One or the other. `opaque` stands for the choice.
    pub(super) fn or(self, other: Self, opaque: Self) -> Self {
        if self == other {
            return self;
        }
        let pointer = if self.pointer == other.pointer { self.pointer } else { Pointer::Unknown };
        if self.base != other.base {
            return Self { pointer, ..opaque };
        }
        let apart = self.offset.wrapping_sub(other.offset).trailing_zeros() as u8;
        Self {
            base: self.base,
            pointer,
            offset: self.offset.min(other.offset),
            index: opaque.index,
            index_zeros: self.index_zeros.min(other.index_zeros).min(apart).min(Self::EXACT - 1),
            index_is_natural: self.index_is_natural && other.index_is_natural,
        }
    }
}
