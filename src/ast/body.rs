//! The statements of one function.

use std::ops::Deref;
use std::sync::Arc;

use super::item::Item;
use super::location::Locations;
use super::operand::{Marks, Node, Operand, OperandKind, Operands};
use crate::isa::schema::Modifier;
use crate::isa::{Decoded, Effects, Mnemonic, Op};
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

/// All of a body but its statements.
#[derive(Default)]
pub struct Outline {
    pub span: Span,
    /// Each distinct mnemonic, once.
    pub mnemonics: Vec<Arc<Mnemonic>>,
    pub items: Vec<Item>,
    pub locations: Locations,
    /// Whether a syntax error may hide a declaration or a statement.
    pub damaged: bool,
}

impl Outline {
    /// Whether some instruction is `wanted`. It costs one call for each distinct mnemonic.
    pub fn has(&self, wanted: impl Fn(&Decoded) -> bool) -> bool {
        self.mnemonics.iter().filter_map(|mnemonic| mnemonic.decoded.as_ref()).any(wanted)
    }
}

#[derive(Clone)]
pub struct Body {
    pub(super) outline: Arc<Outline>,
    /// In order. The body's own braces are not among them.
    pub statements: Vec<Statement>,
    /// The guards and operands of every instruction, each before its parts.
    pub nodes: Vec<Node>,
    /// The [`Node::form`] of each, and then [`Self::PADDING`] more bytes.
    pub forms: Vec<u8>,
    /// The values that are too wide for their node.
    pub constants: Vec<u64>,
    pub label_count: usize,
}

impl Deref for Body {
    type Target = Outline;

    #[inline]
    fn deref(&self) -> &Outline {
        &self.outline
    }
}

#[derive(Clone, Copy)]
pub struct Statement {
    /// For a label, its name.
    pub span: Span,
    pub kind: StatementKind,
}

#[derive(Clone, Copy)]
pub enum StatementKind {
    Instruction {
        mnemonic: u32,
        first_node: u32,
        end_node: u32,
        guarded: bool,
    },
    Label,
    Open,
    Close,
    /// An index into [`Body::items`].
    Item(u32),
}

impl Body {
    /// Lets the forms of an instruction be read as one word.
    pub const PADDING: usize = 8;

    /// The statement at `index`, if it is an instruction.
    #[inline(always)]
    pub fn instruction(&self, index: usize) -> Option<Instruction<'_>> {
        let Statement { span, kind } = self.statements[index];
        let StatementKind::Instruction { mnemonic, first_node, end_node, guarded } = kind else {
            return None;
        };
        Some(Instruction {
            body: self,
            index: index as u32,
            span,
            mnemonic,
            first_node,
            end_node,
            guarded,
        })
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        (0..self.statements.len()).filter_map(|index| self.instruction(index))
    }

    /// Takes the value from each integer constant whose place is `unknown`.
    pub fn forget_constants(&mut self, unknown: impl Fn(Span) -> bool) {
        let integers = self.nodes.iter_mut().filter(|node| node.kind == OperandKind::Int);
        integers.filter(|node| unknown(node.span)).for_each(|node| node.marks |= Marks::UNKNOWN);
    }

    /// The instructions for which `select` gives something. It is called once for each distinct mnemonic.
    pub fn select<'a, T: Clone>(
        &'a self,
        select: impl Fn(&'a Mnemonic) -> Option<T>,
    ) -> impl Iterator<Item = (Instruction<'a>, T)> {
        let mut selected = Vec::new();
        for (index, mnemonic) in self.mnemonics.iter().enumerate() {
            if let Some(value) = select(mnemonic) {
                selected.resize(index, None);
                selected.push(Some(value));
            }
        }
        let statements = if selected.is_empty() { &[] } else { &self.statements[..] };
        statements.iter().enumerate().filter_map(move |(index, statement)| {
            let StatementKind::Instruction { mnemonic, .. } = statement.kind else { return None };
            let value = selected.get(mnemonic as usize)?.clone()?;
            Some((self.instruction(index)?, value))
        })
    }
}

/// One instruction of a function.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub(crate) body: &'a Body,
    /// Its index in [`Body::statements`].
    pub(crate) index: u32,
    /// Its index in [`Body::mnemonics`].
    pub(crate) mnemonic: u32,
    pub(crate) first_node: u32,
    pub(crate) end_node: u32,
    span: Span,
    guarded: bool,
}

impl<'a> Instruction<'a> {
    /// From the guard to the `;`.
    pub fn span(self) -> Span {
        self.span
    }

    /// The typed instruction, if the name and modifiers are valid.
    #[inline]
    pub fn op(self) -> Option<&'a Op> {
        self.decoded().map(|decoded| &decoded.op)
    }

    /// What it does besides reading and writing its operands.
    #[inline]
    pub fn effects(self) -> Effects {
        self.decoded().map_or(Effects::empty(), |decoded| decoded.effects)
    }

    /// The predicate after `@`.
    #[inline]
    pub fn guard(self) -> Option<Operand<'a>> {
        self.guarded.then_some(Operand { body: self.body, index: self.first_node })
    }

    /// The operands, from left to right.
    #[inline]
    pub fn operands(self) -> Operands<'a> {
        Operands {
            body: self.body,
            next: self.first_node + u32::from(self.guarded),
            end: self.end_node,
        }
    }

    /// Its `count` operands, if none has parts.
    #[inline]
    pub(crate) fn leaves(self, count: usize) -> Option<impl Iterator<Item = Operand<'a>> + Clone> {
        let nodes = self.first_node + u32::from(self.guarded)..self.end_node;
        (nodes.len() == count).then(|| nodes.map(move |index| Operand { body: self.body, index }))
    }

    #[inline]
    pub(crate) fn mnemonic(self) -> &'a Mnemonic {
        &self.body.mnemonics[self.mnemonic as usize]
    }

    #[inline]
    pub(crate) fn decoded(self) -> Option<&'a Decoded> {
        self.mnemonic().decoded.as_ref()
    }

    /// Where each dotted part of the mnemonic is, with its dot. There is at least one.
    pub(crate) fn mnemonic_parts(self, source: &[u8]) -> Vec<Span> {
        let start = self.guard().map_or(self.span.start, |guard| guard.span().end);
        let tokens = Lexer::new(source, Span::new(start, self.span.end)).code().enumerate();
        let mut parts = Vec::new();
        for (_, (_, span)) in
            tokens.take_while(|&(index, (kind, _))| index == 0 || kind == TokenKind::Directive)
        {
            let dots = (span.start + 1..span.end).filter(|&at| source[at as usize] == b'.');
            dots.chain([span.end]).fold(span.start, |start, end| {
                parts.push(Span::new(start, end));
                end
            });
        }
        parts
    }

    /// Where `modifier` is last written or, without one, the whole mnemonic.
    pub(crate) fn modifier_span(self, source: &[u8], modifier: Option<Modifier>) -> Span {
        let is_it = |part: &Span| {
            modifier.is_some_and(|it| {
                source[part.range()].strip_prefix(b".") == Some(it.name().as_bytes())
            })
        };
        self.mnemonic_parts(source)
            .into_iter()
            .rfind(is_it)
            .unwrap_or_else(|| self.mnemonic_span(source))
    }

    pub(crate) fn mnemonic_span(self, source: &[u8]) -> Span {
        self.mnemonic_parts(source).into_iter().reduce(Span::to).unwrap_or(self.span)
    }
}
