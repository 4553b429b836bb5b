//! How a value differs between the threads of a block, and what instructions do to that.

use super::arithmetic::Operator;
use crate::isa::modifier::{Cmp, Mode, Space};
use crate::isa::schema::SpecialRegister;
use crate::isa::{Decoded, Effects, Op};

/// Ordered so that the greater of two stands for both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spread(u8);

impl Spread {
    /// Nothing shows that it differs.
    pub const UNIFORM: Self = Self(0);
    /// It differs between warps, but not within one.
    pub const WARPS: Self = Self(1);
    /// A predicate that differs within a warp.
    pub const LANES: Self = Self::in_low_bits(1);
    /// It counts the lanes of a warp, from a multiple of 32.
    pub(super) const LANE_NUMBER: Self = Self::in_low_bits(5);
    pub(super) const SCATTERED: Self = Self::in_low_bits(64);
    /// It may have cancelled any difference that went into it.
    pub const UNKNOWN: Self = Self(u8::MAX);

    const fn in_low_bits(bits: u8) -> Self {
        Self(Self::WARPS.0 + bits)
    }

    /// In how many low bits the lanes of a warp differ, if they do.
    #[inline]
    pub(super) fn lane_bits(self) -> Option<u32> {
        (Self::LANES..=Self::SCATTERED).contains(&self).then(|| u32::from(self.0 - Self::WARPS.0))
    }

    #[inline]
    pub fn differs_in_warp(self) -> bool {
        self.lane_bits().is_some()
    }

    #[inline]
    pub fn differs(self) -> bool {
        self != Self::UNIFORM && self != Self::UNKNOWN
    }

    /// After an operation that keeps no bit in its place.
    #[inline]
    pub(super) fn scattered(self) -> Self {
        if self.differs_in_warp() { Self::SCATTERED } else { self }
    }

    /// `axis` is the last letter of its selector. Rows are taken to be whole warps.
    pub(super) fn of_special(register: &SpecialRegister, axis: Option<u8>) -> Self {
        match (register.name, axis) {
            _ if !register.varying => Self::UNIFORM,
            ("%tid", Some(b'x' | b'r')) | ("%laneid", _) => Self::LANE_NUMBER,
            ("%tid", Some(_)) | ("%warpid", _) => Self::WARPS,
            (name, _) if name.starts_with("%lanemask") => Self::SCATTERED,
            _ => Self::UNKNOWN,
        }
    }

    /// `constants` are the values of the first two operands, where they are known.
    #[inline(always)]
    pub(super) fn after(
        operator: Operator,
        [a, b, c]: [Self; 3],
        constants: [Option<i64>; 2],
    ) -> Self {
        let all = a.max(b).max(c);
        let Some(bits) = all.lane_bits() else { return all };
        let either = constants[1].or(constants[0]);
        let is_round = |constant: i64| constant.trailing_zeros() >= bits;
        let moved = |by: i64| match bits {
            64 => all,
            _ => Self::in_low_bits((i64::from(bits) + by).clamp(0, 64) as u8),
        };
        let doublings = |it: i64| (it.count_ones() == 1).then(|| i64::from(it.trailing_zeros()));
        match (operator, constants[1]) {
            (Operator::Copy | Operator::Not | Operator::Or | Operator::Xor, _) => all,
            (Operator::Add | Operator::Subtract, _)
                if either.is_none_or(is_round) && !a.min(b).differs_in_warp() =>
            {
                all
            }
            (Operator::MultiplyAdd, _) if !a.max(b).differs_in_warp() => c,
            (Operator::Multiply | Operator::MultiplyAdd, _) if !c.differs_in_warp() => {
                either.and_then(doublings).map_or(Self::SCATTERED, moved)
            }
            (Operator::ShiftLeft, Some(count @ 0..64)) => moved(count),
            (Operator::ShiftRight | Operator::Extract, Some(count @ 0..64)) => moved(-count),
            (Operator::Divide, Some(divisor)) if is_round(divisor) => Self::WARPS,
            (Operator::Divide, Some(divisor)) => doublings(divisor).map_or(all, |it| moved(-it)),
            (Operator::Divide | Operator::ShiftRight, None) if !b.differs_in_warp() => {
                Self::UNKNOWN
            }
            (Operator::And, _) if either.is_some_and(is_round) => Self::WARPS,
            (Operator::And, _) => all,
            (Operator::Compare(cmp), _) if threshold(cmp, constants).is_some_and(is_round) => {
                Self::WARPS
            }
            (Operator::Compare(_), _) => Self::LANES,
            _ => Self::SCATTERED,
        }
    }
}

/// The least value on the upper side of a comparison with a constant.
#[inline]
pub(super) fn threshold(cmp: Cmp, constants: [Option<i64>; 2]) -> Option<i64> {
    let is_upper = match cmp {
        Cmp::Lt | Cmp::Lo | Cmp::Ge | Cmp::Hs => true,
        Cmp::Le | Cmp::Ls | Cmp::Gt | Cmp::Hi => false,
        _ => return None,
    };
    match constants {
        [_, Some(right)] => Some(right.wrapping_add((!is_upper).into())),
        [left, None] => Some(left?.wrapping_add(is_upper.into())),
    }
}

/// How an instruction that is not integer arithmetic gets the spread of its results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mixing {
    /// Each thread works from its own operands.
    Separate,
    /// The whole warp gets one result.
    Warp,
    /// `shfl.idx`, which is like `Warp` if every lane names the same source.
    Broadcast,
    Always(Spread),
}

impl Mixing {
    pub fn of(decoded: &Decoded) -> Self {
        const UNTRACED: Effects =
            Effects::CALL.union(Effects::COLLECTIVE).union(Effects::ALIGNED).union(Effects::ATOMIC);
        match decoded.op {
            Op::Atom(_) | Op::Elect(_) => Self::Always(Spread::SCATTERED),
            Op::Bar(_) | Op::Barrier(_) => Self::Always(Spread::UNIFORM),
            Op::Vote(_) | Op::Redux(_) => Self::Warp,
            Op::Shfl(it) if it.mode == Mode::Idx => Self::Broadcast,
            Op::Ld(it) if it.space == Some(Space::Local) => Self::Always(Spread::UNKNOWN),
            Op::Ld(_) | Op::Cvta(_) | Op::CvtaTo(_) => Self::Separate,
            _ if decoded.effects.intersects(UNTRACED | Effects::VOLATILE) => {
                Self::Always(Spread::UNKNOWN)
            }
            _ => Self::Separate,
        }
    }

    /// `inputs` stands for all that it reads.
    #[inline]
    pub fn apply(self, inputs: Spread) -> Spread {
        match self {
            Self::Separate => inputs.scattered(),
            Self::Warp | Self::Broadcast if inputs.differs_in_warp() => Spread::WARPS,
            Self::Warp | Self::Broadcast => inputs,
            Self::Always(spread) => spread,
        }
    }
}
