//! The integer and predicate instructions whose results the analyses work out.

use crate::isa::Op;
use crate::isa::modifier::{Cmp, Mode, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// `mov` and `cvt`
    Copy,
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Not,
    Min,
    Max,
    /// `bfe`
    Extract,
    Select,
    Compare(Cmp),
}

#[derive(Clone, Copy)]
pub struct Integer {
    pub bits: u8,
    pub signed: bool,
}

impl Integer {
    #[inline]
    fn of(ty: Type) -> Option<Self> {
        let (bits, signed) = match ty {
            Type::Pred => (1, false),
            Type::B16 | Type::U16 => (16, false),
            Type::B32 | Type::U32 => (32, false),
            Type::B64 | Type::U64 => (64, false),
            Type::S16 => (16, true),
            Type::S32 => (32, true),
            Type::S64 => (64, true),
            _ => return None,
        };
        Some(Self { bits, signed })
    }

    /// The low bits of `value`, as this type reads them.
    #[inline]
    pub fn read(self, value: i64) -> i64 {
        let unused = 64 - self.bits;
        if self.signed { self.wrap(value) } else { ((value as u64) << unused >> unused) as i64 }
    }

    /// The low bits of `value`, extended with their sign, which is how results are kept.
    #[inline]
    pub fn wrap(self, value: i64) -> i64 {
        let unused = 64 - self.bits;
        value << unused >> unused
    }
}

#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub operator: Operator,
    pub input: Integer,
    pub output: Integer,
}

impl Arithmetic {
    #[inline]
    pub fn of(op: &Op) -> Option<Self> {
        let plain =
            |operator, ty| Integer::of(ty).map(|input| Self { operator, input, output: input });
        let product = |operator, mode, ty| {
            let narrow = plain(operator, ty)?;
            let wide = Integer { bits: 2 * narrow.input.bits, ..narrow.input };
            match mode {
                Some(Mode::Lo) => Some(narrow),
                Some(Mode::Wide) if wide.bits <= 64 => Some(Self { output: wide, ..narrow }),
                _ => None,
            }
        };
        match op {
            Op::Mov(it) if it.vec.is_none() => plain(Operator::Copy, it.ty),
            Op::Cvt(it) if !it.sat => {
                Some(Self { output: Integer::of(it.dst_ty)?, ..plain(Operator::Copy, it.src_ty)? })
            }
            Op::Add(it) if !it.sat => plain(Operator::Add, it.ty),
            Op::Sub(it) if !it.sat => plain(Operator::Subtract, it.ty),
            Op::Mul(it) => product(Operator::Multiply, it.mode, it.ty),
            Op::Mad(it) => product(Operator::MultiplyAdd, it.mode, it.ty),
            Op::Div(it) => plain(Operator::Divide, it.ty),
            Op::Rem(it) => plain(Operator::Remainder, it.ty),
            Op::Shl(it) => plain(Operator::ShiftLeft, it.ty),
            Op::Shr(it) => plain(Operator::ShiftRight, it.ty),
            Op::And(it) => plain(Operator::And, it.ty),
            Op::Or(it) => plain(Operator::Or, it.ty),
            Op::Xor(it) => plain(Operator::Xor, it.ty),
            Op::Not(it) => plain(Operator::Not, it.ty),
            Op::Min(it) if !it.relu => plain(Operator::Min, it.ty),
            Op::Max(it) if !it.relu => plain(Operator::Max, it.ty),
            Op::Bfe(it) => plain(Operator::Extract, it.ty).filter(|it| !it.input.signed),
            Op::Selp(it) => plain(Operator::Select, it.ty),
            Op::Setp(it) if it.bool_op.is_none() => {
                let output = Integer::of(Type::Pred)?;
                Some(Self { output, ..plain(Operator::Compare(it.cmp), it.ty)? })
            }
            _ => None,
        }
    }

    /// The result for constant operands. Those that the instruction lacks are ignored.
    #[inline]
    pub fn apply(self, [a, b, c]: [i64; 3]) -> Option<i64> {
        let (count, a, b) = (b as u32, self.input.read(a), self.input.read(b));
        let order = if self.input.signed { a.cmp(&b) } else { (a as u64).cmp(&(b as u64)) };
        let shifted_right = |count| (a as u64).checked_shr(count).unwrap_or(0) as i64;
        let result = match self.operator {
            Operator::Copy => a,
            Operator::Add => a.wrapping_add(b),
            Operator::Subtract => a.wrapping_sub(b),
            Operator::Multiply => a.wrapping_mul(b),
            Operator::MultiplyAdd => a.wrapping_mul(b).wrapping_add(c),
            Operator::Divide if self.input.signed => a.checked_div(b)?,
            Operator::Divide => (a as u64).checked_div(b as u64)? as i64,
            Operator::Remainder if self.input.signed => a.checked_rem(b)?,
            Operator::Remainder => (a as u64).checked_rem(b as u64)? as i64,
            Operator::ShiftLeft => a.checked_shl(count).unwrap_or(0),
            Operator::ShiftRight if self.input.signed => a >> count.min(63),
            Operator::ShiftRight => shifted_right(count),
            Operator::And => a & b,
            Operator::Or => a | b,
            Operator::Xor => a ^ b,
            Operator::Not => !a,
            Operator::Min if order.is_le() => a,
            Operator::Max if order.is_ge() => a,
            Operator::Select if c != 0 => a,
            Operator::Min | Operator::Max | Operator::Select => b,
            Operator::Extract => {
                shifted_right(count & 0xff) & !(-1i64).checked_shl(c as u32 & 0xff).unwrap_or(0)
            }
            Operator::Compare(cmp) => i64::from(match cmp {
                Cmp::Eq => order.is_eq(),
                Cmp::Ne => order.is_ne(),
                Cmp::Lt | Cmp::Lo => order.is_lt(),
                Cmp::Le | Cmp::Ls => order.is_le(),
                Cmp::Gt | Cmp::Hi => order.is_gt(),
                Cmp::Ge | Cmp::Hs => order.is_ge(),
                _ => return None,
            }),
        };
        Some(self.output.wrap(result))
    }
}
