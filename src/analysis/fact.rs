//! What holds of an integer on every path, and how arithmetic changes that.
//!
//! A value is a base, plus a constant offset, plus an index of which some properties are known.

use crate::ir::{Access, Arithmetic, Memory, Operator, Scalar, VariableId};
use crate::isa::StateSpace;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    None,
    Variable(VariableId),
    /// What a kernel's parameter holds at an offset, which may be a pointer.
    Argument(VariableId, u16),
    /// Shared memory of a block of the cluster, from `mapa`.
    OtherBlock,
}

/// What kind of address a value is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pointer {
    Unknown,
    In(StateSpace),
    Generic(StateSpace),
}

impl Pointer {
    pub fn space(self) -> Option<StateSpace> {
        match self {
            Self::Unknown => None,
            Self::In(space) | Self::Generic(space) => Some(space),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fact {
    pub base: Base,
    pub pointer: Pointer,
    pub offset: i64,
    /// The same for indices that are computed alike, and 0 if there is none.
    pub index: u32,
    /// How many low bits of the index are zero.
    pub zeros: u8,
    /// Whether the index is never negative.
    pub is_natural: bool,
    /// What the index gains from one thread to the next along `x`, if that is a constant.
    pub stride: Option<i32>,
    /// Whether it is loaded from an address of the thread's own.
    pub is_own_data: bool,
}

#[inline(always)]
pub(super) fn mix(one: u32, other: u32) -> u32 {
    (one.rotate_left(13) ^ other).wrapping_mul(0x9e37_79b9).max(1)
}

impl Fact {
    #[inline(always)]
    pub(super) const fn number(offset: i64) -> Self {
        Self {
            base: Base::None,
            pointer: Pointer::Unknown,
            offset,
            index: 0,
            zeros: 64,
            is_natural: true,
            stride: Some(0),
            is_own_data: false,
        }
    }

    #[inline(always)]
    pub(super) fn unknown(identity: u32) -> Self {
        Self {
            index: mix(1, identity),
            zeros: 0,
            is_natural: false,
            stride: None,
            ..Self::number(0)
        }
    }

    #[inline(always)]
    pub fn is_exact(self) -> bool {
        self.index == 0
    }

    #[inline(always)]
    pub fn constant(self) -> Option<i64> {
        (self.is_exact() && self.base == Base::None).then_some(self.offset)
    }

    /// The state space that an access at this address goes to, if that is known.
    #[inline(always)]
    pub fn space_of(self, access: &Access) -> Option<StateSpace> {
        match (access.memory, self.base) {
            (Memory::In(space), _) => Some(space),
            (Memory::Tensor, _) => None,
            (Memory::Generic, Base::Argument(..)) => Some(StateSpace::Global),
            (Memory::Generic, _) => self.pointer.space(),
        }
    }

    /// The same value, with its base as a part of the index.
    #[inline(always)]
    pub(super) fn without_base(self) -> Self {
        let (identity, stride) = match self.base {
            Base::None => return Self { pointer: Pointer::Unknown, ..self },
            Base::Variable(id) => (mix(2, id), self.stride),
            Base::Argument(id, offset) => (mix(mix(3, id), offset.into()), self.stride),
            Base::OtherBlock => (4, None),
        };
        Self { offset: self.offset, stride, ..Self::unknown(mix(identity, self.index)) }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let weight = |it: Self| match it.base {
            Base::None => u8::from(it.pointer != Pointer::Unknown) * 2,
            Base::Argument(..) if it.pointer == Pointer::Unknown => 1,
            _ => 3,
        };
        let (main, rest) = match weight(self).cmp(&weight(other)) {
            std::cmp::Ordering::Greater => (self, other.without_base()),
            std::cmp::Ordering::Less => (other, self.without_base()),
            std::cmp::Ordering::Equal => (self.without_base(), other.without_base()),
        };
        Self {
            offset: main.offset.wrapping_add(rest.offset),
            index: main.index.wrapping_add(rest.index).max(u32::from(main.index | rest.index != 0)),
            zeros: main.zeros.min(rest.zeros),
            is_natural: main.is_natural && rest.is_natural,
            stride: main.stride.zip(rest.stride).and_then(|(a, b)| a.checked_add(b)),
            is_own_data: false,
            ..main
        }
    }

    #[inline(always)]
    fn times(self, factor: i64) -> Self {
        let it = self.without_base();
        if it.is_exact() || factor == 0 {
            return Self::number(it.offset.wrapping_mul(factor));
        }
        Self {
            offset: it.offset.wrapping_mul(factor),
            index: if factor == 1 { it.index } else { mix(it.index, factor as u32) },
            zeros: (it.zeros + factor.trailing_zeros() as u8).min(64),
            is_natural: it.is_natural && factor > 0,
            stride: it.stride.and_then(|it| it.checked_mul(factor.try_into().ok()?)),
            ..Self::number(0)
        }
    }

    /// How many low bits of the whole value are zero.
    fn low_zeros(self) -> u8 {
        let it = self.without_base();
        it.zeros.min(it.offset.trailing_zeros() as u8)
    }

    /// What holds of both. It keeps this offset, so that a loop settles.
    pub(super) fn join(self, other: Self, identity: u32) -> Self {
        if self == other {
            return self;
        }
        let (one, other) = match (self.base, self.pointer) == (other.base, other.pointer) {
            true => (self, other),
            false => {
                let pointer =
                    if self.pointer == other.pointer { self.pointer } else { Pointer::Unknown };
                (Self { pointer, ..self.without_base() }, other.without_base())
            }
        };
        let distance = other.offset.wrapping_sub(one.offset);
        Self {
            index: mix(5, identity),
            zeros: one.zeros.min(other.zeros).min(distance.trailing_zeros() as u8),
            is_natural: one.is_natural && other.is_natural && distance >= 0,
            stride: one.stride.filter(|_| one.stride == other.stride),
            is_own_data: false,
            ..one
        }
    }
}

/// A constant counts as negative if its top bit is set, which is how it acts in a sum.
#[inline(always)]
pub(super) fn narrowed(fact: Fact, ty: Scalar) -> Fact {
    Fact { offset: Scalar::signed(ty.bits).extend(fact.offset as u64) as i64, ..fact }
}

#[inline(always)]
pub(super) fn computed(arithmetic: Arithmetic, inputs: [&Fact; 4], identity: u32) -> Fact {
    let [&a, &b, &c, _] = inputs;
    if inputs.iter().all(|it| it.constant().is_some()) {
        let value = arithmetic.apply(inputs.map(|it| it.offset as u64));
        return narrowed(Fact::number(value as i64), arithmetic.output);
    }
    let is_uniform = inputs.iter().all(|it| it.stride == Some(0));
    let unknown = Fact { stride: is_uniform.then_some(0), ..Fact::unknown(identity) };
    let is_natural = |it: Fact| it.is_natural && it.offset >= 0 && it.base == Base::None;
    let (a, b) = (narrowed(a, arithmetic.input), narrowed(b, arithmetic.input));
    let result = match (arithmetic.operator, b.constant()) {
        (Operator::Convert, _) if arithmetic.input.bits.min(arithmetic.output.bits) >= 32 => a,
        (Operator::Add, _) => a.plus(b),
        (Operator::Sub, _) if b.base == Base::None && b.pointer == Pointer::Unknown => {
            a.plus(b.times(-1))
        }
        (Operator::Mul, Some(factor)) => a.times(factor).plus(c),
        (Operator::Mul, None) => c.plus(match a.constant() {
            Some(factor) => b.times(factor),
            None => Fact {
                zeros: (a.low_zeros() + b.low_zeros()).min(64),
                is_natural: is_natural(a) && is_natural(b),
                stride: (a.stride == Some(0) && b.stride == Some(0)).then_some(0),
                ..unknown
            },
        }),
        (Operator::Shl, Some(amount @ 0..63)) => a.times(1 << amount),
        (Operator::Or, Some(bits @ 0..)) if bits.unbounded_shr(a.low_zeros().into()) == 0 => {
            a.plus(b)
        }
        (Operator::And, mask) => Fact {
            zeros: a.low_zeros().max(b.low_zeros()),
            is_natural: is_natural(a) || is_natural(b),
            // Low bits keep the step between neighbours.
            stride: match (mask, a.stride) {
                (Some(mask), Some(stride)) if mask & i64::from(stride) == i64::from(stride) => {
                    Some(stride)
                }
                _ => unknown.stride,
            },
            ..unknown
        },
        (Operator::Or | Operator::Xor, _) => Fact {
            zeros: a.low_zeros().min(b.low_zeros()),
            is_natural: is_natural(a) && is_natural(b),
            ..unknown
        },
        (Operator::Shr | Operator::Div | Operator::Rem, _) => {
            Fact { is_natural: is_natural(a), ..unknown }
        }
        (Operator::Select, _) => Fact { stride: None, ..a.join(b, !identity) },
        _ => unknown,
    };
    narrowed(result, arithmetic.output)
}
