//! Remembers what the parser made of each statement, as a stencil. A later statement that fits the
//! stencil is not parsed: it takes the same pattern, with its own constants.

mod literal;
mod record;
mod relay;

use std::ops::Range;

use self::literal::Literal;
use self::relay::Relay;
use super::{Parser, Workspace};
use crate::ast::line::{LineKind, Token};
use crate::ast::location::Location;
use crate::ast::operand::{Constant, Marks, Node};
use crate::ast::packed::{PackedCode, PackedStatement};
use crate::isa::MnemonicCache;
use crate::lexer::Gap;
use crate::lexer::stencil::{Fingerprint, Stencils};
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
    first_hole: u32,
    first_token: u32,
    length: u16,
    hole_count: u16,
    token_count: u16,
    /// A bit for each depth at which the sink has left it as it was.
    settled: u32,
}

/// A statement that fits no stencil, and is about to be parsed.
#[derive(Clone, Copy)]
struct Unknown {
    start: u32,
    print: Fingerprint,
    /// How many there are before it.
    faults: usize,
}

#[derive(Default)]
pub struct Memo {
    stencils: Stencils<Entry>,
    holes: Vec<Hole>,
    tokens: Vec<Token>,
    unknown: Option<Unknown>,
    /// Room for the tokens that are handed on, and for the open parts of a new stencil.
    line: Vec<Token>,
    open: Vec<Range<usize>>,
}

#[inline]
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
        while let Some(print) = Fingerprint::of(&source[start..]) {
            let Some(entry) = memo.stencils.get_mut(&source[start..], print) else {
                if source[start] == b'/' {
                    memo.add_comment(&source[start..], print);
                } else {
                    memo.unknown = Some(Unknown { start: start as u32, print, faults });
                }
                break;
            };
            // The next statement waits for this end, and the entry's is known much later.
            let end = match entry.meaning {
                Meaning::Instruction { .. } => start + print.length,
                _ => start + usize::from(entry.length),
            };
            let may_share_line =
                matches!(entry.meaning, Meaning::Instruction { .. }) && relay.skips_all();
            let any_gap = || may_share_line.then(|| Gap::read(source, end));
            let Some((next_gap, next)) = line_break(source, end).or_else(any_gap) else { break };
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
}
