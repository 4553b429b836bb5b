//! Operands, as views of a body's flat list of nodes.

use super::body::Body;
use crate::lexer::numbered::Numbered;
use crate::source::Span;

/// The shape of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperandKind {
    /// A register, variable, label or function. It may have a sign, and a selector or an offset.
    Name,
    /// `_`
    Sink,
    /// An integer constant.
    Int,
    /// A `0f` constant.
    Single,
    /// A `0d` or decimal constant.
    Double,
    /// `{a, b}`
    Vector,
    /// `[a+4]` or `[texture, {x, y}]`
    Address,
    /// `array[index]`
    Index,
    /// `d|p`
    Pair,
    /// `(a, b)`, in a call.
    List,
    /// The `.x` of `%tid.x`.
    Selector,
}

/// The value of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// An integer. An unsigned one past `i64::MAX` wraps.
    Int(i64),
    /// A `0f` literal.
    Single(f32),
    /// Any other floating-point value.
    Double(f64),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Marks: u8 {
        const INVERTED = 1;
        const NEGATED = 1 << 1;
        /// The next node is the name's selector.
        const SELECTED = 1 << 2;
        /// The next node is the name's offset.
        const OFFSET = 1 << 3;
        /// The address is followed by `.unified`.
        const UNIFIED = 1 << 4;
        /// The value is in [`Body::constants`].
        const WIDE = 1 << 5;
        /// The value depends on an `"n"` operand of an `asm` statement.
        const UNKNOWN = 1 << 6;
    }
}

#[derive(Clone, Copy)]
pub struct Node {
    pub span: Span,
    pub kind: OperandKind,
    pub marks: Marks,
    pub numbered: Numbered,
    /// A constant's value or its index. Otherwise, how many of the next nodes are its parts.
    pub data: u32,
}

impl Node {
    #[inline(always)]
    pub fn new(span: Span, kind: OperandKind, marks: Marks) -> Self {
        Self { span, kind, marks, numbered: Numbered::default(), data: 0 }
    }

    /// A byte other than 0 for its kind, its marks, and its number of parts if that is under 8.
    pub fn form(&self) -> u8 {
        let has = |mark| u8::from(self.marks.contains(mark));
        let detail = match self.kind {
            OperandKind::Name => {
                has(Marks::INVERTED) | has(Marks::NEGATED) << 1 | has(Marks::OFFSET) << 2
            }
            _ if self.is_constant() => 0,
            _ => self.data as u8 & 7 | has(Marks::UNIFIED) << 3,
        };
        (self.kind as u8 + 1) << 4 | detail
    }

    /// Adds the value to `wide` if it does not fit.
    #[inline(always)]
    pub fn constant(span: Span, constant: Constant, wide: &mut Vec<u64>) -> Self {
        let (kind, bits) = match constant {
            Constant::Int(value) => (OperandKind::Int, value as u64),
            Constant::Single(value) => (OperandKind::Single, value.to_bits() as i32 as u64),
            Constant::Double(value) => (OperandKind::Double, value.to_bits()),
        };
        if bits as i32 as u64 == bits && kind != OperandKind::Double {
            return Self { data: bits as u32, ..Self::new(span, kind, Marks::empty()) };
        }
        wide.push(bits);
        Self { data: wide.len() as u32 - 1, ..Self::new(span, kind, Marks::WIDE) }
    }

    #[inline]
    pub fn is_constant(&self) -> bool {
        matches!(self.kind, OperandKind::Int | OperandKind::Single | OperandKind::Double)
    }

    #[inline(always)]
    pub fn moved(&self, distance: u32) -> Self {
        Self { span: self.span.moved(distance), ..*self }
    }

    #[inline]
    pub fn is_plain_name(&self) -> bool {
        self.kind == OperandKind::Name && self.marks.is_empty()
    }
}

/// An operand, or a part of one.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub(crate) body: &'a Body,
    /// Its index in [`Body::nodes`].
    pub(crate) index: u32,
}

impl<'a> Operand<'a> {
    #[inline]
    pub(crate) fn node(self) -> &'a Node {
        &self.body.nodes[self.index as usize]
    }

    /// Its shape.
    #[inline]
    pub fn kind(self) -> OperandKind {
        self.node().kind
    }

    /// Where it is. For a name, this is the name alone.
    #[inline]
    pub fn span(self) -> Span {
        self.node().span
    }

    /// Where it is, with a name's selector or offset.
    pub fn full_span(self) -> Span {
        let last = self.parts().last().filter(|_| self.kind() == OperandKind::Name);
        last.map_or(self.span(), |last| self.span().to(last.span()))
    }

    /// The operands inside a vector, address, index, pair or list.
    #[inline]
    pub fn parts(self) -> Operands<'a> {
        let next = self.index + 1;
        Operands {
            body: self.body,
            next,
            end: next + if self.node().is_constant() { 0 } else { self.node().data },
        }
    }

    /// Its value, if it is a constant.
    #[inline]
    pub fn constant(self) -> Option<Constant> {
        let bits = self.constant_bits()?;
        Some(match self.kind() {
            OperandKind::Single => Constant::Single(f32::from_bits(bits as u32)),
            OperandKind::Double => Constant::Double(f64::from_bits(bits as u64)),
            _ => Constant::Int(bits),
        })
    }

    #[inline(always)]
    pub(crate) fn constant_bits(self) -> Option<i64> {
        let node @ Node { kind, marks, data, .. } = self.node();
        (node.is_constant() && !marks.contains(Marks::UNKNOWN)).then(|| match kind {
            _ if marks.contains(Marks::WIDE) => self.body.constants[*data as usize] as i64,
            OperandKind::Single => (*data).into(),
            _ => (*data as i32).into(),
        })
    }

    /// Its value, if it is an integer constant.
    #[inline]
    pub fn int(self) -> Option<i64> {
        if let Some(Constant::Int(value)) = self.constant() { Some(value) } else { None }
    }

    /// The 4 of `name+4`.
    #[inline]
    pub fn offset(self) -> Option<i64> {
        self.marked_part(Marks::OFFSET)?.int()
    }

    /// Where the `.x` of `name.x` is.
    #[inline]
    pub fn selector(self) -> Option<Span> {
        self.marked_part(Marks::SELECTED).map(Self::span)
    }

    /// Whether it is written `!name`.
    #[inline]
    pub fn is_inverted(self) -> bool {
        self.node().marks.contains(Marks::INVERTED)
    }

    /// Whether it is written `-name`.
    #[inline]
    pub fn is_negated(self) -> bool {
        self.node().marks.contains(Marks::NEGATED)
    }

    /// Whether it is an address followed by `.unified`.
    pub fn is_unified(self) -> bool {
        self.node().marks.contains(Marks::UNIFIED)
    }

    #[inline]
    pub(crate) fn is_plain_name(self) -> bool {
        self.node().is_plain_name()
    }

    /// Itself and everything inside it.
    #[inline]
    pub(crate) fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.parts().end).map(move |index| Self { index, ..self })
    }

    #[inline]
    fn marked_part(self, mark: Marks) -> Option<Self> {
        self.node().marks.contains(mark).then_some(Self { index: self.index + 1, ..self })
    }
}

/// A run of operands.
#[derive(Clone)]
pub struct Operands<'a> {
    pub(super) body: &'a Body,
    pub(super) next: u32,
    pub(super) end: u32,
}

impl<'a> Iterator for Operands<'a> {
    type Item = Operand<'a>;

    #[inline]
    fn next(&mut self) -> Option<Operand<'a>> {
        if self.next >= self.end {
            return None;
        }
        let operand = Operand { body: self.body, index: self.next };
        self.next = operand.parts().end;
        Some(operand)
    }
}
