//! Remembers what the parser made of each statement, by its stencil. A later statement with the
//! same stencil is not parsed: it takes the same pattern, with its own constants.
//!
//! Only what parses without a fault and whatever its digits are is remembered, so the memo never
//! changes a result.

mod relay;

use std::ops::Range;

use rustc_hash::FxHashMap;

use self::relay::Relay;
use super::literal::Literal;
use super::{Parser, Workspace};
use crate::ast::line::{LineKind, Role, Token};
use crate::ast::location::Location;
use crate::ast::operand::{Constant, Marks, Node};
use crate::ast::packed::{PackedCode, PackedStatement};
use crate::isa::MnemonicCache;
use crate::lexer::stencil::{Block, Stencil};
use crate::lexer::{Gap, Lexer, NO_VALUE, TokenKind};
use crate::source::Span;

/// What a statement adds to a body. Its spans count from the start of the statement.
#[derive(Clone, Copy)]
pub enum Meaning {
    Instruction {
        pattern: u32,
        mnemonic: u32,
        node_count: u16,
    },
    Label {
        length: u16,
    },
    Location {
        label: Option<(u16, u16)>,
    },
    /// A `//` comment on a line of its own.
    Comment,
}

impl Meaning {
    fn line_kind(self, mnemonics: &MnemonicCache) -> LineKind<'_> {
        match self {
            Self::Instruction { mnemonic, .. } => LineKind::Instruction(mnemonics.get(mnemonic)),
            Self::Label { .. } => LineKind::Label,
            Self::Location { .. } | Self::Comment => LineKind::Directive,
        }
    }
}

/// A constant of a statement.
#[derive(Clone, Copy)]
struct Hole {
    end: u16,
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
    token_count: u16,
    /// A bit for each depth at which the sink has left it as it was.
    settled: u32,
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

    /// Remembers the comment at `start`, whose stencil has just been read.
    #[inline(never)]
    fn add_comment(&mut self, source: &[u8], start: usize) {
        let (kind, span) = Lexer::new(source, Span::of(start..source.len())).next_token();
        let span = Span::of(0..span.range().len());
        self.add(
            Meaning::Comment,
            span,
            self.holes.len(),
            &[Token { span, kind, role: Role::Word, gap: Gap::OTHER, value: NO_VALUE }],
        );
    }

    /// Adds an entry for the last stencil, with the holes from `first_hole` on.
    fn add(&mut self, meaning: Meaning, span: Span, first_hole: usize, tokens: &[Token]) {
        if self.blocks.len() >= Self::MOST_BLOCKS {
            return self.clear();
        }
        let entry = Entry {
            meaning,
            first_block: self.blocks.len() as u32,
            first_hole: first_hole as u32,
            first_token: self.tokens.len() as u32,
            length: span.range().len() as u16,
            hole_count: (self.holes.len() - first_hole) as u16,
            token_count: tokens.len() as u16,
            settled: 0,
        };
        let to_start = span.start.wrapping_neg();
        let moved =
            |token: &Token| Token { span: token.span.moved(to_start), value: NO_VALUE, ..*token };
        self.tokens.extend(tokens.iter().map(moved));
        self.blocks.extend_from_slice(self.stencil.blocks());
        self.entries.insert(self.stencil.hash(), entry);
    }
}

fn range(first: u32, count: u16) -> Range<usize> {
    first as usize..first as usize + usize::from(count)
}

/// Whether the statement that `text` starts with is of a kind that is remembered.
#[inline(always)]
fn may_repeat(text: &[u8]) -> bool {
    matches!(
        text,
        [b'@'..=b'z' | b'$', ..] | [b'/', b'/', ..] | [b'.', b'l', b'o', b'c', b' ' | b'\t', ..]
    )
}

/// Whether a label or a `.loc` may go on with `text`, as with `.branchtargets` or `, function_name`.
#[inline]
fn may_go_on(text: &[u8]) -> bool {
    matches!(text, [b',' | b'/' | b'#', ..] | [b'.', b'b' | b'c', ..])
}

/// The gap after a statement and its end, if the statement ends its line. If it does not, the sink
/// has to see it together with what follows.
#[inline(always)]
fn line_break(source: &[u8], end: usize) -> Option<(Gap, usize)> {
    #[inline(never)]
    fn other(source: &[u8], end: usize) -> Option<(Gap, usize)> {
        matches!(source[end..], [b'\n', ..] | [b'\r', b'\n', ..]).then(|| Gap::read(source, end))
    }
    Gap::read_indent(source, end).or_else(|| other(source, end))
}

#[inline(always)]
fn add_values(code: &mut PackedCode, source: &[u8], start: usize, holes: &[Hole]) -> Option<()> {
    for hole in holes {
        let constant = hole.literal.read(&source[..start + usize::from(hole.end)])?;
        let node = Node::constant(Span::default(), constant, &mut code.constants);
        (node.marks == hole.marks).then_some(())?;
        code.values.push((code.node_count + u32::from(hole.node), node.data));
    }
    Some(())
}

#[inline(never)]
fn location(
    source: &[u8],
    span: Span,
    label: Option<(u16, u16)>,
    holes: &[Hole],
) -> Option<Location> {
    let mut positions = [[0; 3]; 2];
    for (number, hole) in positions.as_flattened_mut().iter_mut().zip(holes) {
        let text = &source[..span.start as usize + usize::from(hole.end)];
        let Constant::Int(value) = hole.literal.read(text)? else { return None };
        *number = value.try_into().ok()?;
    }
    let label = label.map(|(start, end)| Span::new(start.into(), end.into()).moved(span.start));
    Some(Location { span, position: positions[0], inlined: label.map(|it| (it, positions[1])) })
}

impl Parser<'_, '_> {
    fn faults(&self) -> usize {
        self.module.syntax_errors.len() + self.module.constant_errors.len()
    }

    /// Takes the statements that are remembered, up to one that is not.
    #[inline]
    pub(super) fn take_repeats(&mut self) {
        self.workspace.memo.unknown = None;
        // Text for the C preprocessor has faults that are not counted.
        while self.dialect.preprocessed.is_none()
            && may_repeat(&self.module.source[self.token.span.start as usize..])
            && let Some(end) = self.take_run()
        {
            self.window.restart(end);
            self.advance();
            if self.window.line().is_empty() {
                return;
            }
            self.end_line(LineKind::Directive);
        }
    }

    /// Takes remembered statements with nothing between them, and gives the end of the last.
    #[inline(never)]
    fn take_run(&mut self) -> Option<u32> {
        let (source, faults) = (self.window.source(), self.faults());
        let (mut gap, mut start) = (self.token.gap, self.token.span.start as usize);
        let Workspace { memo, mnemonics, .. } = &mut *self.workspace;
        let (code, outline) = (&mut self.code, &mut self.outline);
        let mut relay = Relay::new(self.sink.as_deref_mut().map(|sink| sink as _));
        let mut taken = None;
        while memo.stencil.read(&source[start..]) {
            let Some(entry) = (memo.entries.get_mut(&memo.stencil.hash()))
                .filter(|entry| memo.stencil.starts(&memo.blocks[entry.first_block as usize..]))
            else {
                if source[start] == b'/' {
                    memo.add_comment(source, start);
                } else {
                    memo.unknown = Some((start as u32, faults));
                }
                break;
            };
            // The stencil's end is known long before the entry's, and the next statement waits for it.
            let end = match entry.meaning {
                Meaning::Instruction { .. } => start + memo.stencil.length(),
                _ => start + usize::from(entry.length),
            };
            let Some((next_gap, next)) = line_break(source, end) else { break };
            let span = Span::of(start..end);
            let holes = &memo.holes[range(entry.first_hole, entry.hole_count)];
            match entry.meaning {
                Meaning::Instruction { pattern, mnemonic, node_count } => {
                    let known = code.values.len();
                    if add_values(code, source, start, holes).is_none() {
                        code.values.truncate(known);
                        break;
                    }
                    let mnemonic = mnemonics.index_in(&mut outline.mnemonics, mnemonic);
                    code.statements
                        .push(PackedStatement::instruction(span.start, pattern, mnemonic));
                    code.node_count += u32::from(node_count);
                }
                Meaning::Comment => {}
                _ if may_go_on(&source[next..]) => break,
                Meaning::Label { length } => {
                    let name = Span::new(span.start, span.start + u32::from(length));
                    code.statements.push(PackedStatement::label(name));
                }
                Meaning::Location { label } => {
                    let Some(location) = location(source, span, label, holes) else { break };
                    outline.locations.push(location);
                }
            }
            let is_label = matches!(entry.meaning, Meaning::Label { .. });
            if !relay.skips(entry.settled, is_label, gap, span.end) {
                let tokens = &memo.tokens[range(entry.first_token, entry.token_count)];
                let kind = entry.meaning.line_kind(mnemonics);
                entry.settled |= relay.hand_on(kind, tokens, gap, span.start, &mut memo.line);
            }
            if !matches!(entry.meaning, Meaning::Comment) {
                self.previous = Span::new(span.end - 1, span.end);
            }
            (taken, gap, start) = (Some(span.end), next_gap, next);
            if !may_repeat(&source[start..]) {
                break;
            }
        }
        relay.catch_up();
        taken
    }

    /// Remembers the statement at `span`, which has just been parsed, if its stencil was new.
    #[inline]
    pub(super) fn remember(&mut self, span: Span, meaning: impl FnOnce() -> Meaning) {
        if self.workspace.memo.unknown.take() == Some((span.start, self.faults()))
            && span.range().len() <= self.workspace.memo.stencil.length()
        {
            let holes = self.workspace.memo.holes.len();
            if self.add_entry(span, meaning(), holes).is_none() {
                self.workspace.memo.holes.truncate(holes);
            }
        }
    }

    #[inline(never)]
    fn add_entry(&mut self, span: Span, meaning: Meaning, first_hole: usize) -> Option<()> {
        let (source, memo) = (self.module.source, &mut self.workspace.memo);
        let (nodes, hole_count) = match meaning {
            Meaning::Instruction { mnemonic, .. } => {
                let mnemonic = self.workspace.mnemonics.get(mnemonic);
                // After one that takes no operands, a name's spelling decides how it is parsed.
                let mut signatures = mnemonic.decoded.as_ref()?.signatures.iter();
                let is_usual =
                    self.nodes.is_empty() || signatures.any(|it| !it.operands.is_empty());
                (is_usual && span.range().len() == memo.stencil.length()).then_some(())?;
                let constants = self.nodes.iter().filter(|node| node.is_constant()).count();
                (&self.nodes[..], constants)
            }
            Meaning::Label { .. } | Meaning::Comment => (&[][..], 0),
            Meaning::Location { label } => (&[][..], if label.is_some() { 6 } else { 3 }),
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
                    let end = (whole.end - span.start) as u16;
                    memo.holes.push(Hole { end, literal, node, marks });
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

        memo.add(meaning, span, first_hole, if self.sink.is_some() { tokens } else { &[] });
        Some(())
    }
}
