//! The tokens of each statement, as the parser hands them on. They are never all kept at once.

use crate::isa::Mnemonic;
use crate::lexer::{Gap, Lexeme, TokenKind};
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Token {
    pub span: Span,
    pub kind: TokenKind,
    pub role: Role,
    /// What stands before it. It is [`Gap::OTHER`] for free text, which needs a closer look anyway.
    pub gap: Gap,
    /// See [`Lexeme::value`].
    pub value: u32,
}

impl From<Lexeme> for Token {
    #[inline(always)]
    fn from(Lexeme { kind, span, gap, value }: Lexeme) -> Self {
        Self { span, kind, role: Role::Word, gap, value }
    }
}

/// How a token relates to the one before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is a word of its own.
    Word,
    /// It belongs with the token before.
    Attached,
    /// It starts the mnemonic.
    Mnemonic,
    /// It is a modifier that the source separates from the mnemonic.
    Modifier,
    FirstOperand,
    NextOperand,
    /// It starts an element of a vector, an initializer or section data.
    Element,
    /// It starts a later entry in a list of names.
    Entry,
    /// It starts a function's parameter.
    Parameter,
    /// It ends a function's parameters, or starts one of its directives.
    Clause,
}

impl Role {
    pub const COUNT: usize = Self::Clause as usize + 1;
}

#[derive(Clone, Copy)]
pub enum LineKind<'a> {
    Instruction(&'a Mnemonic),
    Label,
    Open,
    Close,
    /// A directive or declaration.
    Directive,
    /// A macro call, or something else that only the C preprocessor can make sense of.
    Opaque,
}

/// One statement, and the comments up to the next. The first line may have only comments.
pub struct Line<'a> {
    pub kind: LineKind<'a>,
    pub tokens: &'a [Token],
    /// Whether the statement is so long that it goes on in the next line.
    pub unfinished: bool,
}

pub trait LineSink {
    fn line(&mut self, line: &Line);

    /// What the layout of a statement that has the next lines to itself depends on.
    fn margin(&self) -> Margin;

    /// How often it has changed the text so far.
    fn changes(&self) -> usize;

    /// Passes over statements that are known to need no change. Each has its lines to itself.
    fn skip_to(&mut self, end: u32);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Margin {
    /// The layout depends on nothing but the depth, which is under 32.
    At { depth: u8, statement_indent: u8, label_indent: u8 },
    /// Each statement has to be seen.
    Unknown,
    /// No statement has to be seen.
    Ignored,
}
