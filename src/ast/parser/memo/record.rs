//! Adds to the memo what parses without a fault, and would whatever its digits were.

use std::ops::Range;

use super::literal::Literal;
use super::{Entry, Hole, Meaning, Memo};
use crate::ast::line::{Role, Token};
use crate::ast::operand::Marks;
use crate::ast::parser::Parser;
use crate::lexer::stencil::Fingerprint;
use crate::lexer::{Gap, Lexer, NO_VALUE, TokenKind};
use crate::source::Span;

impl Memo {
    /// Remembers the comment that `text` starts with.
    #[inline(never)]
    pub(super) fn add_comment(&mut self, text: &[u8], print: Fingerprint) {
        let (kind, span) = Lexer::new(text, Span::of(0..text.len())).next_token();
        let token = Token { span, kind, role: Role::Word, gap: Gap::OTHER, value: NO_VALUE };
        self.open.clear();
        self.open.push(span.range());
        self.add(text, print, span, Meaning::Comment, self.holes.len(), &[token]);
    }

    /// Adds the statement at `span`, with the holes from `first_hole` on.
    fn add(
        &mut self,
        source: &[u8],
        print: Fingerprint,
        span: Span,
        meaning: Meaning,
        first_hole: usize,
        tokens: &[Token],
    ) {
        if self.stencils.is_full() {
            return *self = Self::default();
        }
        let length = span.range().len();
        let entry = Entry {
            meaning,
            first_hole: first_hole as u32,
            first_token: self.tokens.len() as u32,
            length: length as u16,
            hole_count: (self.holes.len() - first_hole) as u16,
            token_count: tokens.len() as u16,
            settled: 0,
        };
        let to_start = span.start.wrapping_neg();
        let moved = |it: &Token| Token { span: it.span.moved(to_start), value: NO_VALUE, ..*it };
        self.tokens.extend(tokens.iter().map(moved));
        self.stencils.insert(&source[span.start as usize..], print, length, &self.open, entry);
    }
}

impl Parser<'_, '_> {
    /// Remembers the statement at `span`, which has just been parsed, if it fitted no stencil.
    #[inline]
    pub(in crate::ast::parser) fn remember(
        &mut self,
        span: Span,
        meaning: impl FnOnce() -> Meaning,
    ) {
        if let Some(unknown) = self.workspace.memo.unknown.take()
            && (unknown.start, unknown.faults) == (span.start, self.faults())
            && span.range().len() <= unknown.print.length
        {
            let holes = self.workspace.memo.holes.len();
            if self.add_entry(span, unknown.print, meaning()).is_none() {
                self.workspace.memo.holes.truncate(holes);
            }
        }
    }

    #[inline(never)]
    fn add_entry(&mut self, span: Span, print: Fingerprint, meaning: Meaning) -> Option<()> {
        let (source, memo) = (self.module.source, &mut self.workspace.memo);
        let (nodes, hole_count) = match meaning {
            Meaning::Instruction { mnemonic, .. } => {
                let mnemonic = self.workspace.mnemonics.get(mnemonic);
                // After one that takes no operands, a name's spelling decides how it is parsed.
                let mut signatures = mnemonic.decoded.as_ref()?.signatures.iter();
                let is_usual =
                    self.nodes.is_empty() || signatures.any(|it| !it.operands.is_empty());
                (is_usual && span.range().len() == print.length).then_some(())?;
                (&self.nodes[..], self.nodes.iter().filter(|node| node.is_constant()).count())
            }
            Meaning::Label { .. } | Meaning::Comment => (&[][..], 0),
            Meaning::Location { label } => (&[][..], if label.is_some() { 6 } else { 3 }),
        };
        let is_instruction = matches!(meaning, Meaning::Instruction { .. });
        let tokens = self.window.line();
        let tokens = &tokens[..tokens.partition_point(|token| token.span.start < span.end)];
        let relative =
            |part: Span| -> Range<usize> { part.moved(span.start.wrapping_neg()).range() };
        let mut constants = (0..).zip(nodes).filter(|(_, node)| node.is_constant());
        let first_hole = memo.holes.len();
        memo.open.clear();
        for token in tokens {
            match token.kind {
                TokenKind::Int | TokenKind::HexSingle | TokenKind::HexDouble => {
                    let (node, whole, marks) = match is_instruction {
                        true => constants.next().map(|(at, node)| (at, node.span, node.marks))?,
                        false => (0, token.span, Marks::empty()),
                    };
                    (whole.end == token.span.end).then_some(())?;
                    let literal = Literal::of(token.kind, &source[whole.range()])?;
                    memo.holes.push(Hole { end: relative(whole).end as u16, literal, node, marks });
                }
                TokenKind::Plus if !is_instruction => return None,
                kind if kind.is_free_text() => return None,
                kind if kind.is_word() && !(is_instruction && token.role == Role::Mnemonic) => {}
                _ => continue,
            }
            memo.open.push(relative(token.span));
        }
        (memo.holes.len() - first_hole == hole_count).then_some(())?;
        let tokens = if self.sink.is_some() { tokens } else { &[] };
        memo.add(source, print, span, meaning, first_hole, tokens);
        Some(())
    }
}
