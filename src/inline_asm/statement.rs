//! An `asm` statement, as plain data. Its spans are in the C++ source.

use crate::isa::DataType;
use crate::source::Span;

/// The constraint letters for registers, and the type that a compiler declares each with.
const REGISTERS: [(u8, DataType); 8] = [
    (b'h', DataType::B16),
    (b'r', DataType::B32),
    (b'l', DataType::B64),
    (b'q', DataType::B128),
    (b'f', DataType::F32),
    (b'd', DataType::F64),
    (b'b', DataType::Pred),
    // Only clang has this one.
    (b'c', DataType::B16),
];

/// The constraint that gives a register of the first type that `fits`, trying `preferred` first.
pub fn letter_for(preferred: Option<DataType>, fits: impl Fn(DataType) -> bool) -> Option<char> {
    let fitting = REGISTERS.iter().filter(|(_, ty)| fits(*ty));
    fitting.min_by_key(|(_, ty)| Some(*ty) != preferred).map(|(letter, _)| char::from(*letter))
}

pub struct AsmStatement {
    /// From the keyword to the `)`.
    pub span: Span,
    pub keyword: Span,
    /// Whether it has `volatile`, or a macro that may stand for it.
    pub says_volatile: bool,
    /// The string literals of the template. There is at least one.
    pub literals: Vec<Span>,
    /// The outputs, then the inputs.
    pub operands: Vec<AsmOperand>,
    /// How many of its `:` are written.
    pub colons: usize,
    /// The end of the last token before the `)`.
    pub last_part_end: u32,
    /// Whether it clobbers `"memory"`, or has a macro that may stand for that.
    pub clobbers_memory: bool,
    /// Whether it clobbers a register or `"cc"`, as only code for other processors does.
    pub clobbers_others: bool,
}

impl AsmStatement {
    /// One without outputs is volatile whether it says so or not.
    pub fn is_volatile(&self) -> bool {
        self.says_volatile || !self.operands.first().is_some_and(|first| first.is_among_outputs)
    }
}

#[derive(Clone, Copy)]
pub struct AsmOperand {
    /// The `x` of `[x]`.
    pub name: Option<Span>,
    /// The literal of its constraint.
    pub constraint_span: Span,
    /// What stands between its parentheses.
    pub expression: Span,
    pub constraint: Constraint,
    pub direction: Direction,
    /// Whether the constraint has `&`.
    pub is_early_clobber: bool,
    pub is_among_outputs: bool,
}

impl AsmOperand {
    /// Whether it is an output without `=` or `+`, or an input with one.
    pub fn is_misplaced(&self) -> bool {
        self.is_among_outputs == (self.direction == Direction::In)
    }

    /// From the constraint to the `)`.
    pub fn span(&self) -> Span {
        Span::new(self.constraint_span.start, self.expression.end + 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    In,
    /// `=`
    Out,
    /// `+`, or `=` with an input tied to it.
    InOut,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constraint {
    Register(DataType),
    /// `"n"`
    Integer,
    /// `"0"`: the register of that output.
    Tied(usize),
    /// `"C"`, or a choice of several: what it puts in the template is not known.
    Unknown,
    /// A letter that PTX does not have.
    Foreign,
}

impl Constraint {
    /// `letters` lacks the `=`, `+` and `&`.
    pub(super) fn of(letters: &[u8]) -> Self {
        let of_letter = |letter: &u8| match letter {
            b'n' | b'i' => Self::Integer,
            b'C' | b'N' => Self::Unknown,
            _ => (REGISTERS.iter().find(|known| known.0 == *letter))
                .map_or(Self::Foreign, |known| Self::Register(known.1)),
        };
        match letters {
            [b'0'..=b'9', ..] => (str::from_utf8(letters).ok())
                .and_then(|digits| digits.parse().ok())
                .map_or(Self::Foreign, Self::Tied),
            [letter] => of_letter(letter),
            [_, ..] if letters.iter().all(|it| of_letter(it) != Self::Foreign) => Self::Unknown,
            _ => Self::Foreign,
        }
    }
}
