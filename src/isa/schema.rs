//! The compiled form of the ISA description.
//!
//! The build script includes this file, builds these values, and writes them out through `Debug`,
//! so each `Debug` form has to be a Rust expression.

use std::fmt;
use std::ops::Deref;

use super::data_type::{DataType, Kinds};
use super::target::{Target, TextureMode, Version};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct List<T: 'static>(pub &'static [T]);

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "List(&{:?})", self.0)
    }
}

/// An index into [`Tables::modifiers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Modifier(pub u16);

#[derive(Clone, Copy, Debug)]
pub struct Tables {
    pub modifiers: List<ModifierDef>,
    /// Every modifier, sorted by name.
    pub modifiers_by_name: List<Modifier>,
    /// Sorted by name.
    pub ops: List<OpDef>,
    /// Sorted by name.
    pub special_registers: List<SpecialRegister>,
}

#[derive(Clone, Copy, Debug)]
pub struct ModifierDef {
    pub name: &'static str,
    pub bits: u16,
    pub takes: Kinds,
    pub relaxed: Kinds,
    pub gate: Gate,
    pub repeatable: bool,
    /// Its class, if `ptxas` ignores it on the instructions that have no slot for that class.
    pub ignored_with: List<Modifier>,
}

#[derive(Clone, Copy, Debug)]
pub struct SpecialRegister {
    pub name: &'static str,
    pub summary: &'static str,
    pub ty: DataType,
    /// The types that it can be read as.
    pub kinds: Kinds,
    pub vector: bool,
    pub varying: bool,
    pub volatile: bool,
    pub gate: Gate,
}

/// Alternatives, one of which must hold. An empty gate always holds.
pub type Gate = List<Alternative>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alternative {
    pub version: Version,
    /// One of these must admit the module's target, unless there are none.
    pub targets: List<Target>,
    pub texture_mode: Option<TextureMode>,
}

#[derive(Clone, Copy, Debug)]
pub struct OpDef {
    pub name: &'static str,
    pub summary: &'static str,
    /// What other languages call it.
    pub synonyms: List<&'static str>,
    pub fields: List<FieldDef>,
    pub forms: List<Form>,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldDef {
    pub name: &'static str,
    /// Fields of one class fill from left to right. A flag has no class.
    pub class: Option<u8>,
}

/// The most fields that one instruction can have.
pub const MAX_FIELDS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub slots: List<Slot>,
    pub rules: List<FormRule>,
    pub clauses: List<Clause>,
    pub tolerated: List<Modifier>,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub field: u8,
    pub required: bool,
    pub in_name: bool,
    pub values: List<Modifier>,
}

#[derive(Clone, Copy, Debug)]
pub struct FormRule {
    pub holds: Expr,
    pub message: &'static str,
    pub manual_only: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Clause {
    pub when: Expr,
    pub fact: Fact,
}

#[derive(Clone, Copy, Debug)]
pub enum Fact {
    Needs { gate: Gate, manual_only: bool },
    Removed { version: Version, target: Option<Target> },
    Deprecated(&'static str),
    HasEffects(u32),
    Args { operands: List<OperandDef>, gate: Gate, warning: Option<&'static str> },
}

#[derive(Clone, Copy, Debug)]
pub enum Expr {
    Number(i64),
    Literal(Modifier),
    Field(u8),
    Has(List<Modifier>),
    Is(u8, List<Modifier>),
    Apply(Operator, List<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Not,
    And,
    Or,
    Implies,
    Plus,
    Minus,
    Times,
    Over,
    Equal,
    Less,
    If,
    Bits,
    Num,
}

/// What an instruction does with an operand or, for an address, with the memory there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Read,
    Write,
    ReadWrite,
    /// An address whose memory is not accessed.
    Refer,
}

#[derive(Clone, Copy, Debug)]
pub struct OperandDef {
    pub name: &'static str,
    pub role: Role,
    pub optional: bool,
    pub when: Expr,
    pub shape: ShapeDef,
    pub options: List<OperandOption>,
}

#[derive(Clone, Copy, Debug)]
pub enum ShapeDef {
    Scalar(Expr),
    Vector(Expr, Expr),
    Fragment(Expr, Expr),
    Address(Expr),
    Tuple(List<OperandDef>),
    Pair(List<OperandDef>),
    Label,
    Targets,
    Opaque(DataType),
    Call,
}

#[derive(Clone, Copy, Debug)]
pub enum OperandOption {
    Allows(Allowed),
    Also(Kinds),
    But(Kinds),
    Only(Kinds),
    Relaxed,
    /// Inclusive ranges, as pairs of bounds.
    Within(List<(Expr, Expr)>),
    Step(Expr),
    /// The inclusive range of a vector's last element.
    Last(Expr, Expr),
    /// Which element of a vector, from 1, is the index of a layer. None is if this is 0.
    Layer(Expr),
    Select(List<&'static str>),
    MustNegate,
    Bytes(Expr),
    /// The state space that a variable must be in.
    Home(Expr),
    Since(Gate),
    /// The name of another operand, whose constant this one may not exceed.
    AtMost(&'static str),
}

/// Something unusual that an operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allowed {
    Sink,
    Inverted,
    Negated,
    Special,
    Symbol,
    /// An address written as `array[index]`.
    Indexed,
    /// An address without its brackets.
    Bare,
    /// `.unified` after an address.
    UnifiedAddress,
    /// Unlike in other vectors, each element must have the type.
    EachElement,
    /// A scalar may stand in braces.
    Braces,
    /// A vector may be longer than it needs to be.
    Padded,
    /// A scalar may stand for the vector.
    Broadcast,
    /// Unlike in other vectors, no element may be a special register.
    NoSpecial,
    /// Unlike elsewhere, it may not be `name+4`.
    NoOffset,
    /// Unlike elsewhere, it may not be `vector.x`.
    NoElement,
    /// Unlike elsewhere, a vector register may not stand for the elements in braces.
    NoVectorRegister,
    /// `ptxas` checks only the low 32 bits of a constant against the ranges.
    Truncated,
    /// A constant must be above 0 and at most 1.
    Fraction,
    /// Its type is the same in every form, and `ptxas` checks it more strictly.
    Fixed,
}
