//! What each operation computes. No other file knows.

/// How an operation reads the bits of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub bits: u8,
    pub is_signed: bool,
}

impl Scalar {
    pub const PREDICATE: Self = Self::unsigned(1);

    pub const fn unsigned(bits: u8) -> Self {
        Self { bits, is_signed: false }
    }

    pub const fn signed(bits: u8) -> Self {
        Self { bits, is_signed: true }
    }

    #[inline(always)]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The low bits of `value`, extended with zeros or with their sign.
    #[inline(always)]
    pub fn extend(self, value: u64) -> u64 {
        let sign = u64::from(self.is_signed) << (self.bits - 1);
        ((value & self.mask()) ^ sign).wrapping_sub(sign)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Comparison {
    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::Lt => a < b,
            Self::Le => a <= b,
            Self::Gt => a > b,
            Self::Ge => a >= b,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    /// Copies, truncates or extends.
    Convert,
    Add,
    Sub,
    /// The low or, if the result is wider, the whole product. A third input is added.
    Mul,
    MulHi,
    Div,
    Rem,
    Abs,
    Neg,
    Min,
    Max,
    And,
    Or,
    Xor,
    Not,
    IsZero,
    TruthTable,
    Shl,
    Shr,
    FunnelShift {
        is_left: bool,
        clamps: bool,
    },
    Permute,
    PopCount,
    LeadingZeros,
    HighestBit {
        as_shift: bool,
    },
    Reverse,
    ExtractBits,
    InsertBits,
    Select,
    Compare(Comparison),
    /// The flag says what holds if either is not a number.
    CompareFloats(Comparison, bool),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Arithmetic {
    pub operator: Operator,
    pub input: Scalar,
    pub output: Scalar,
}

impl Arithmetic {
    pub const fn new(operator: Operator, ty: Scalar) -> Self {
        Self { operator, input: ty, output: ty }
    }

    /// The result, extended as its type says. Inputs that an instruction lacks are 0.
    #[inline(always)]
    pub fn apply(self, [raw_a, raw_b, c, d]: [u64; 4]) -> u64 {
        let (ty, bits) = (self.input, u64::from(self.input.bits));
        let (a, b, amount) = (ty.extend(raw_a), ty.extend(raw_b), raw_b & 0xffff_ffff);
        // Flipping the top bit makes unsigned values compare as signed ones do.
        let rank = |value: u64| (value ^ u64::from(!ty.is_signed) << 63) as i64;
        let low_bits = |count: u64| !u64::MAX.unbounded_shl(count as u32);
        let result = match self.operator {
            Operator::Convert => a,
            Operator::Add => raw_a.wrapping_add(raw_b),
            Operator::Sub => raw_a.wrapping_sub(raw_b),
            Operator::Mul => a.wrapping_mul(b).wrapping_add(c),
            Operator::MulHi if ty.is_signed => {
                (((i128::from(a as i64) * i128::from(b as i64)) >> bits) as u64).wrapping_add(c)
            }
            Operator::MulHi => (((u128::from(a) * u128::from(b)) >> bits) as u64).wrapping_add(c),
            Operator::Div | Operator::Rem if b == 0 => u64::MAX,
            Operator::Div if ty.is_signed => (a as i64).wrapping_div(b as i64) as u64,
            Operator::Div => a / b,
            Operator::Rem if ty.is_signed => (a as i64).wrapping_rem(b as i64) as u64,
            Operator::Rem => a % b,
            Operator::Abs => (a as i64).unsigned_abs(),
            Operator::Neg => raw_a.wrapping_neg(),
            Operator::Min => {
                if rank(a) < rank(b) {
                    a
                } else {
                    b
                }
            }
            Operator::Max => {
                if rank(a) < rank(b) {
                    b
                } else {
                    a
                }
            }
            Operator::And => raw_a & raw_b,
            Operator::Or => raw_a | raw_b,
            Operator::Xor => raw_a ^ raw_b,
            Operator::Not => !raw_a,
            Operator::IsZero => (a == 0).into(),
            Operator::TruthTable => {
                let pick =
                    |row: u64, bit: u64, value: u64| if row & bit != 0 { value } else { !value };
                let rows = (0..8).filter(|row| d >> row & 1 == 1);
                rows.fold(0, |all, row| all | pick(row, 4, a) & pick(row, 2, b) & pick(row, 1, c))
            }
            Operator::Shl => raw_a.unbounded_shl(amount as u32),
            Operator::Shr if ty.is_signed => (a as i64).unbounded_shr(amount as u32) as u64,
            Operator::Shr => a.unbounded_shr(amount as u32),
            Operator::FunnelShift { is_left, clamps } => {
                let (joined, by) =
                    (b << 32 | a, if clamps { (c as u32).min(32) } else { c as u32 & 31 });
                if is_left { joined << by >> 32 } else { joined >> by }
            }
            Operator::Permute => (0..4).fold(0, |all, at| {
                let selector = c >> (4 * at);
                let byte = (b << 32 | a) >> (8 * (selector & 7)) & 0xff;
                all | if selector & 8 == 0 { byte } else { (byte >> 7) * 0xff } << (8 * at)
            }),
            Operator::PopCount => a.count_ones().into(),
            Operator::LeadingZeros => u64::from(a.leading_zeros()) - (64 - bits),
            Operator::HighestBit { as_shift } => {
                match (if ty.is_signed && (a as i64) < 0 { !a } else { a }).checked_ilog2() {
                    Some(at) if as_shift => bits - 1 - u64::from(at),
                    at => at.map_or(u64::MAX, u64::from),
                }
            }
            Operator::Reverse => a.reverse_bits() >> (64 - bits),
            Operator::ExtractBits => {
                let field = match ty.is_signed {
                    true => (a as i64).unbounded_shr(raw_b as u32 & 0xff) as u64,
                    false => a.unbounded_shr(raw_b as u32 & 0xff),
                };
                match (c & 0xff).min(64) as u8 {
                    0 => 0,
                    length => Scalar { bits: length, ..ty }.extend(field),
                }
            }
            Operator::InsertBits => {
                let place = |value: u64| value.unbounded_shl(c as u32 & 0xff);
                let mask = place(low_bits(d & 0xff));
                b & !mask | place(a) & mask
            }
            Operator::Select => {
                if c & 1 == 1 {
                    raw_a
                } else {
                    raw_b
                }
            }
            Operator::Compare(comparison) => comparison.holds(rank(a), rank(b)).into(),
            Operator::CompareFloats(comparison, if_unordered) => {
                let float = |it: u64| match bits {
                    32 => f32::from_bits(it as u32).into(),
                    _ => f64::from_bits(it),
                };
                let (a, b) = (float(a), float(b));
                (if a.is_nan() || b.is_nan() { if_unordered } else { comparison.holds(a, b) })
                    .into()
            }
        };
        self.output.extend(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_follow_the_manual() {
        let (u32, s32) = (Scalar::unsigned(32), Scalar::signed(32));
        let minus = |value: i64| -value as u64;
        let cases = [
            (Operator::Add, u32, [0xffff_ffff, 2, 0, 0], 1),
            (Operator::MulHi, s32, [minus(1), 1, 0, 0], minus(1)),
            (Operator::MulHi, u32, [minus(1), 2, 0, 0], 1),
            (Operator::Div, s32, [minus(7), 2, 0, 0], minus(3)),
            (Operator::Min, u32, [minus(1), 2, 0, 0], 2),
            (Operator::Shr, s32, [0x8000_0000, 99, 0, 0], minus(1)),
            (Operator::Shl, u32, [1, 32, 0, 0], 0),
            (Operator::TruthTable, u32, [0xf0, 0xcc, 0xaa, 0x96], 0x96),
            (Operator::Permute, u32, [0x4433_2281, 0x8877_6655, 0x8741, 0], 0xff88_5522),
            (Operator::ExtractBits, s32, [0x0f00, 8, 4, 0], minus(1)),
            (Operator::InsertBits, u32, [0xab, 0xffff_ffff, 4, 4], 0xffff_ffbf),
            (Operator::LeadingZeros, u32, [1, 0, 0, 0], 31),
            (Operator::FunnelShift { is_left: true, clamps: false }, u32, [1 << 31, 1, 33, 0], 3),
            (Operator::Compare(Comparison::Lt), u32, [1, minus(1), 0, 0], 1),
            (Operator::Compare(Comparison::Lt), s32, [1, minus(1), 0, 0], 0),
        ];
        for (index, (operator, ty, inputs, result)) in cases.into_iter().enumerate() {
            assert_eq!(Arithmetic::new(operator, ty).apply(inputs), result, "case {index}");
        }
    }
}
