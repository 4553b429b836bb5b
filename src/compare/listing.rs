//! The normal form of a function, or of all that is outside the functions.

use std::ops::Range;

use crate::ast::Module;
use crate::source::Span;
use crate::view::{Part, Statement, Variable};

pub struct Listing<'m> {
    pub module: &'m Module<'m>,
    /// The function's body, or else empty.
    pub body: Span,
    pub lines: Vec<Line<'m>>,
    /// All that the lines say, in an unambiguous code, with a blank for each private name.
    pub shapes: Vec<u8>,
    /// What fills those blanks.
    pub mentions: Vec<Mention>,
    /// In order of first mention.
    pub privates: Vec<Private<'m>>,
}

pub struct Line<'m> {
    /// There is none for a row of initial values.
    pub part: Option<Part<'m>>,
    pub span: Span,
    pub shape: Range<usize>,
    pub mentions: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Mention {
    /// An index into [`Listing::privates`].
    pub private: u32,
    /// It is empty for a label that a range stands for.
    pub span: Span,
}

/// A register, label, parameter or variable whose name only its own function can see.
#[derive(Clone, Copy)]
pub struct Private<'m> {
    pub name: Span,
    /// The declaration of a register in the body, which has no line.
    pub register: Option<Variable<'m>>,
}

impl Private<'_> {
    pub fn has_type_of(self, other: Self) -> bool {
        let ty = |it: Variable<'_>| (it.ty(), it.lanes(), it.alignment());
        match (self.register, other.register) {
            (Some(own), Some(other)) => {
                ty(own) == ty(other) && own.dimensions() == other.dimensions()
            }
            (own, other) => own.is_none() && other.is_none(),
        }
    }
}

impl Line<'_> {
    pub fn is_instruction(&self) -> bool {
        matches!(self.part, Some(Part::Statement(Statement::Instruction(_))))
    }
}

impl<'m> Listing<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        let (body, lines, shapes, mentions, privates) = Default::default();
        Self { module, body, lines, shapes, mentions, privates }
    }

    /// Makes a line of all that has been written since the last.
    pub fn end_line(&mut self, part: Option<Part<'m>>, span: Span) {
        self.shapes.push(b'\n');
        let (shape, mentions) =
            self.lines.last().map_or((0, 0), |it| (it.shape.end, it.mentions.end));
        let (shape, mentions) = (shape..self.shapes.len(), mentions..self.mentions.len());
        self.lines.push(Line { part, span, shape, mentions });
    }

    /// Adds a byte, and all that has been written since the last line, to that line.
    pub fn extend_line(&mut self, byte: u8) {
        self.shapes.push(byte);
        if let Some(line) = self.lines.last_mut() {
            line.shape.end = self.shapes.len();
        }
    }

    pub fn shape(&self, line: &Line) -> &[u8] {
        &self.shapes[line.shape.clone()]
    }

    pub fn mentions(&self, line: &Line) -> &[Mention] {
        &self.mentions[line.mentions.clone()]
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let numbers = |it: &Mention| it.private;
        self.shapes == other.shapes
            && self.mentions.iter().map(numbers).eq(other.mentions.iter().map(numbers))
            && self.privates.iter().zip(&other.privates).all(|(own, other)| own.has_type_of(*other))
    }
}
