//! What a host supplies of one statement. Its spans are in the host's source.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::dialect::Dialect;
use super::literal::leading_number;
use super::template::Template;
use crate::isa::DataType;
use crate::source::Span;

pub struct AsmStatement {
    pub span: Span,
    pub dialect: &'static Dialect,
    pub processor: Processor,
    pub template: Template,
    /// In the order of their numbers. There are none if they are not known.
    pub operands: Vec<AsmOperand>,
    pub knows_operands: bool,
    /// The compiler must keep it, and keep it in order with others of its kind.
    pub volatile: Promise,
    /// The compiler must assume that it reads and writes memory.
    pub clobber: Promise,
    /// What the host's compiler refuses, though it is clear what is meant.
    pub unsupported: Vec<(Span, Unsupported)>,
}

impl AsmStatement {
    /// One without outputs is volatile whether it says so or not.
    pub fn is_volatile(&self) -> bool {
        self.volatile.is_made || !self.operands.iter().any(|it| it.is_among_outputs)
    }
}

/// Something that a statement may tell the compiler about its effects.
#[derive(Clone, Copy, Default)]
pub struct Promise {
    /// Also if that cannot be known.
    pub is_made: bool,
    /// Where to insert what text to make it.
    pub insertion: Option<(u32, &'static str)>,
}

impl Promise {
    pub fn made_if(is_made: bool) -> Self {
        Self { is_made, insertion: None }
    }
}

/// What all but the template says of the processor that a statement is for, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Processor {
    Other,
    Unknown,
    /// Its file has code for a GPU.
    MaybeGpu,
    /// It is in code for a GPU, of whatever vendor.
    Gpu,
    Nvptx,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unsupported {
    /// A clobber other than memory.
    Clobber,
    /// `"i"`
    Immediate,
    /// `"rn"`
    Alternatives,
    /// `"0"`
    Tie,
}

#[derive(Clone, Copy)]
pub struct AsmOperand {
    pub span: Span,
    pub constraint_span: Span,
    pub constraint: Constraint,
    pub direction: Direction,
    /// Whether it never shares a register with an input.
    pub is_early_clobber: bool,
    pub is_among_outputs: bool,
    /// Its value, if it is given as a literal.
    pub literal: Option<u64>,
    pub element: Option<Element>,
    pub must_write: MustWrite,
}

impl AsmOperand {
    pub fn new(span: Span, constraint: Constraint, direction: Direction) -> Self {
        Self {
            span,
            constraint_span: span,
            constraint,
            direction,
            is_early_clobber: false,
            is_among_outputs: direction != Direction::In,
            literal: None,
            element: None,
            must_write: MustWrite::Always,
        }
    }

    /// Whether it is an output without `=` or `+`, or an input with one.
    pub fn is_misplaced(&self) -> bool {
        self.is_among_outputs == (self.direction == Direction::In)
    }
}

/// An expression that is one of a numbered row, such as `a[i + 2]` or `a2`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element {
    /// A hash of all its text but the number.
    pub row: u64,
    pub index: usize,
}

impl Element {
    pub(super) fn of(expression: &[u8]) -> Option<Self> {
        let end = expression.iter().rposition(|&byte| byte == b']').unwrap_or(expression.len());
        let start = expression[..end].iter().rposition(|byte| !byte.is_ascii_digit())? + 1;
        let row = FxBuildHasher.hash_one((&expression[..start], &expression[end..]));
        Some(Self { row, index: leading_number(&expression[start..end])?.0 })
    }
}

/// What the host's code relies on a template to do with an output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MustWrite {
    Always,
    /// It has no earlier value to lose, so the code may well use it only where it was written.
    Sometimes,
    /// It is scratch space, or there because the host demands an output.
    Never,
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
    Integer,
    /// The register of that output.
    Tied(usize),
    /// A register of any type, a constant or a symbol.
    Any,
    /// Text that the compiler splices into the template.
    Text,
    /// One that PTX does not have.
    Foreign,
}

/// Splits a constraint of GCC or LLVM into its direction, whether it has `&`, and the rest.
pub(super) fn split_marks(text: &[u8]) -> (Direction, bool, &[u8]) {
    let (marks, rest) = text.split_at(text.iter().take_while(|it| b"=+&".contains(it)).count());
    let direction = match marks.iter().find(|&&mark| mark != b'&') {
        Some(b'=') => Direction::Out,
        Some(_) => Direction::InOut,
        None => Direction::In,
    };
    (direction, marks.contains(&b'&'), rest)
}

/// An output that an input is tied to starts with a value.
pub(super) fn tie(operands: &mut [AsmOperand]) {
    for index in 0..operands.len() {
        let Constraint::Tied(output) = operands[index].constraint else { continue };
        match operands[..index].get_mut(output).filter(|output| output.is_among_outputs) {
            Some(output) => output.direction = Direction::InOut,
            None => operands[index].constraint = Constraint::Foreign,
        }
    }
}
