//! Remembers what the parser made of each statement, by its stencil. A later statement with the
//! same stencil is not parsed: it takes the same pattern, with its own constants.
//!
//! Only what parses without a fault and whatever its digits are is remembered, so the memo never
//! changes a result.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Parser;
use super::literal::Literal;
use crate::ast::line::{Line, LineKind, Role, Token};
use crate::ast::location::Location;
use crate::ast::operand::{Constant, Marks, Node};
use crate::ast::packed::PackedStatement;
use crate::lexer::stencil::{Block, Stencil};
use crate::lexer::{Gap, NO_VALUE, TokenKind};
use crate::source::Span;

/// What a statement adds to a body. Its spans count from the start of the statement.
#[derive(Clone, Copy)]
pub enum Meaning {
    Instruction { pattern: u32, mnemonic: u32, node_count: u16 },
    Label { length: u16 },
    Location { label: Option<(u16, u16)> },
}

/// A constant of a statement.
#[derive(Clone, Copy)]
struct Hole {
    offset: u16,
    literal: Literal,
    /// In an instruction, which of its nodes this is, and the marks of that node.
    node: u16,
    marks: Marks,
}

#[derive(Clone, Copy)]
struct Entry {
    meaning: Meaning,
    first_block: u32,
    first_hole: u32,
    first_token: u32,
    length: u16,
    hole_count: u16,
    /// There are none if the sink takes the statement as it is written.
    token_count: u16,
}

#[derive(Default)]
pub struct Memo {
    entries: FxHashMap<u64, Entry>,
    blocks: Vec<Block>,
    holes: Vec<Hole>,
    tokens: Vec<Token>,
    stencil: Stencil,
    /// Where the statement starts whose stencil is new, and the number of faults before it.
    unknown: Option<(u32, usize)>,
    line: Vec<Token>,
}

impl Memo {
    /// More than a large file has. It bounds the memory that text without repeats can take.
    const MOST_BLOCKS: usize = 16 << 10;

    pub fn clear(&mut self) {
        self.entries.clear();
        self.blocks.clear();
        self.holes.clear();
        self.tokens.clear();
    }
}

fn range(first: u32, count: u16) -> Range<usize> {
    first as usize..first as usize + usize::from(count)
}

/// Whether the statement that `text` starts with is of a kind that is remembered.
#[inline(always)]
fn may_repeat(text: &[u8]) -> bool {
    matches!(text, [b'@'..=b'z' | b'$', ..] | [b'.', b'l', b'o', b'c', b' ' | b'\t', ..])
}

/// Whether a label or a `.loc` may go on with `text`, as with `.branchtargets` or `, function_name`.
#[inline]
fn may_go_on(text: &[u8]) -> bool {
    matches!(text, [b',' | b'/' | b'#', ..] | [b'.', b'b' | b'c', ..])
}

impl Parser<'_, '_> {
    fn faults(&self) -> usize {
        self.module.syntax_errors.len() + self.module.constant_errors.len()
    }

    /// Takes the statements that are remembered, up to one that is not.
    #[inline(never)]
    pub(super) fn take_repeats(&mut self) {
        // Text for the C preprocessor has faults that are not counted.
        if self.dialect.preprocessed.is_some() {
            return;
        }
        let source = self.window.source();
        loop {
            let (mut gap, mut start) = (self.token.gap, self.token.span.start as usize);
            let mut taken = None;
            while let Some((end, next_gap, next)) = self.take_repeat(source, gap, start) {
                (taken, gap, start) = (Some(end as u32), next_gap, next);
            }
            let Some(end) = taken else { return };
            self.previous = Span::new(end - 1, end);
            self.window.restart(end);
            self.advance();
            if self.window.line().is_empty() {
                return;
            }
            self.end_line(LineKind::Directive);
        }
    }

    /// Gives the end of the statement at `start`, the gap after it, and the end of that gap.
    #[inline(always)]
    fn take_repeat(
        &mut self,
        source: &[u8],
        gap: Gap,
        start: usize,
    ) -> Option<(usize, Gap, usize)> {
        let (text, memo) = (&source[start..], &mut self.workspace.memo);
        if !may_repeat(text) || !memo.stencil.read(text) {
            memo.unknown = None;
            return None;
        }
        let is_same =
            |entry: &&Entry| memo.stencil.starts(&memo.blocks[entry.first_block as usize..]);
        let Some(&entry) = memo.entries.get(&memo.stencil.hash()).filter(is_same) else {
            self.workspace.memo.unknown = Some((start as u32, self.faults()));
            return None;
        };
        memo.unknown = None;
        // The stencil's end is known long before the entry's, and the next statement waits for it.
        let end = match entry.meaning {
            Meaning::Instruction { .. } => start + memo.stencil.length(),
            _ => start + usize::from(entry.length),
        };
        // The sink lays out a statement together with what follows it on its line.
        if !matches!(source.get(end), Some(b'\n' | b'\r')) {
            return None;
        }
        let (next_gap, next) = Gap::read(source, end);
        let span = Span::of(start..end);
        let holes = range(entry.first_hole, entry.hole_count);
        match entry.meaning {
            Meaning::Instruction { pattern, mnemonic, node_count } => {
                let known = self.code.values.len();
                let is_taken = self.read_values(text, holes).is_some()
                    && self.hand_on(&entry, source[start], gap, span);
                if !is_taken {
                    self.code.values.truncate(known);
                    return None;
                }
                let mnemonic =
                    self.workspace.mnemonics.index_in(&mut self.outline.mnemonics, mnemonic);
                self.code
                    .statements
                    .push(PackedStatement::instruction(span.start, pattern, mnemonic));
                self.code.node_count += u32::from(node_count);
            }
            _ if may_go_on(&source[next..]) => return None,
            Meaning::Label { length } => {
                self.hand_on(&entry, source[start], gap, span).then_some(())?;
                let name = Span::new(span.start, span.start + u32::from(length));
                self.code.statements.push(PackedStatement::label(name));
            }
            Meaning::Location { label } => {
                let mut numbers = [[0; 3]; 2];
                for (number, hole) in numbers.as_flattened_mut().iter_mut().zip(&memo.holes[holes])
                {
                    let Constant::Int(value) = hole.literal.read(&text[hole.offset.into()..])?
                    else {
                        return None;
                    };
                    *number = value.try_into().ok()?;
                }
                self.hand_on(&entry, source[start], gap, span).then_some(())?;
                let label =
                    label.map(|(from, to)| Span::new(from.into(), to.into()).moved(span.start));
                let inlined = label.map(|label| (label, numbers[1]));
                self.outline.locations.push(Location { span, position: numbers[0], inlined });
            }
        }
        Some((end, next_gap, next))
    }

    #[inline(always)]
    fn read_values(&mut self, text: &[u8], holes: Range<usize>) -> Option<()> {
        for hole in &self.workspace.memo.holes[holes] {
            let constant = hole.literal.read(&text[hole.offset.into()..])?;
            let node = Node::constant(Span::default(), constant, &mut self.code.constants);
            (node.marks == hole.marks).then_some(())?;
            self.code.values.push((self.code.node_count + u32::from(hole.node), node.data));
        }
        Some(())
    }

    /// Gives the statement at `span` to the sink, unless that needs tokens that were not kept.
    #[inline(always)]
    fn hand_on(&mut self, entry: &Entry, first_byte: u8, gap: Gap, span: Span) -> bool {
        let Some(sink) = &mut self.sink else { return true };
        let kind = match entry.meaning {
            Meaning::Instruction { mnemonic, .. } => {
                LineKind::Instruction(self.workspace.mnemonics.get(mnemonic))
            }
            Meaning::Label { .. } => LineKind::Label,
            Meaning::Location { .. } => LineKind::Directive,
        };
        if entry.token_count == 0 {
            let first = if first_byte == b'@' { TokenKind::At } else { TokenKind::Name };
            let whole = Token { span, kind: first, role: Role::Word, gap, value: NO_VALUE };
            return sink.take_as_written(kind, &whole);
        }
        let Memo { tokens, line, .. } = &mut self.workspace.memo;
        let tokens = tokens[range(entry.first_token, entry.token_count)].iter();
        line.clear();
        line.extend(tokens.map(|token| Token { span: token.span.moved(span.start), ..*token }));
        line[0].gap = gap;
        sink.line(&Line { kind, tokens: line, unfinished: false });
        true
    }

    /// Remembers the statement at `span`, which has just been parsed, if its stencil was new.
    #[inline]
    pub(super) fn remember(&mut self, span: Span, meaning: impl FnOnce() -> Meaning) {
        if self.workspace.memo.unknown.take() == Some((span.start, self.faults()))
            && span.range().len() <= self.workspace.memo.stencil.length()
        {
            let memo = &mut self.workspace.memo;
            if memo.blocks.len() >= Memo::MOST_BLOCKS {
                memo.clear();
            }
            let holes = memo.holes.len();
            if self.add_entry(span, meaning(), holes).is_none() {
                self.workspace.memo.holes.truncate(holes);
            }
        }
    }

    #[inline(never)]
    fn add_entry(&mut self, span: Span, meaning: Meaning, first_hole: usize) -> Option<()> {
        let (source, memo) = (self.module.source, &mut self.workspace.memo);
        let (kind, nodes, hole_count) = match meaning {
            Meaning::Instruction { mnemonic, .. } => {
                let mnemonic = self.workspace.mnemonics.get(mnemonic);
                // After one that takes no operands, a name's spelling decides how it is parsed.
                let mut signatures = mnemonic.decoded.as_ref()?.signatures.iter();
                let is_usual =
                    self.nodes.is_empty() || signatures.any(|it| !it.operands.is_empty());
                (is_usual && span.range().len() == memo.stencil.length()).then_some(())?;
                let constants = self.nodes.iter().filter(|node| node.is_constant()).count();
                (LineKind::Instruction(mnemonic), &self.nodes[..], constants)
            }
            Meaning::Label { .. } => (LineKind::Label, &[][..], 0),
            Meaning::Location { label } => {
                (LineKind::Directive, &[][..], if label.is_some() { 6 } else { 3 })
            }
        };
        let is_instruction = matches!(meaning, Meaning::Instruction { .. });
        let tokens = self.window.line();
        let tokens = &tokens[..tokens.partition_point(|token| token.span.start < span.end)];
        let to_start = span.start.wrapping_neg();
        let mut constants = (0..).zip(nodes).filter(|(_, node)| node.is_constant());
        for token in tokens {
            match token.kind {
                TokenKind::Int | TokenKind::HexSingle | TokenKind::HexDouble => {
                    let (node, whole, marks) = match is_instruction {
                        true => constants.next().map(|(at, node)| (at, node.span, node.marks))?,
                        false => (0, token.span, Marks::empty()),
                    };
                    (whole.end == token.span.end).then_some(())?;
                    let literal = Literal::of(token.kind, &source[whole.range()])?;
                    let offset = (whole.start - span.start) as u16;
                    memo.holes.push(Hole { offset, literal, node, marks });
                }
                TokenKind::Plus if !is_instruction => return None,
                kind if kind.is_free_text() => return None,
                kind if kind.is_word() && !(is_instruction && token.role == Role::Mnemonic) => {}
                _ if memo.stencil.keeps(token.span.moved(to_start).range()) => {}
                _ if source[token.span.range()].iter().any(u8::is_ascii_digit) => return None,
                _ => {}
            }
        }
        (memo.holes.len() - first_hole == hole_count).then_some(())?;

        let line = Line { kind, tokens, unfinished: false };
        let needs_tokens = self.sink.as_ref().is_some_and(|sink| !sink.is_well_spaced(&line));
        let tokens = if needs_tokens { tokens } else { &[] };
        let entry = Entry {
            meaning,
            first_block: memo.blocks.len() as u32,
            first_hole: first_hole as u32,
            first_token: memo.tokens.len() as u32,
            length: span.range().len() as u16,
            hole_count: hole_count as u16,
            token_count: tokens.len() as u16,
        };
        let moved =
            |token: &Token| Token { span: token.span.moved(to_start), value: NO_VALUE, ..*token };
        memo.tokens.extend(tokens.iter().map(moved));
        memo.blocks.extend_from_slice(memo.stencil.blocks());
        memo.entries.insert(memo.stencil.hash(), entry);
        Some(())
    }
}
