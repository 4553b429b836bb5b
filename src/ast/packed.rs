//! Bodies as a module keeps them. An instruction is a place in the source and a pattern that many
//! share, so a module is a fraction of the size of its text.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::body::{Body, Outline, Statement, StatementKind};
use super::operand::{Marks, Node, OperandKind};
use crate::source::Span;

/// The operands of every instruction that differs from another only in its numbers.
#[derive(Clone, Copy)]
struct Pattern {
    length: u32,
    first_node: u32,
    node_count: u32,
    guarded: bool,
}

/// The patterns of the bodies that one thread has parsed.
#[derive(Default)]
pub struct Patterns {
    patterns: Vec<Pattern>,
    /// Their spans count from the start of the instruction.
    nodes: Vec<Node>,
    forms: Vec<u8>,
}

/// Few instructions have more nodes. To copy this many, and then overwrite the rest, is quicker than a loop.
const USUAL_NODES: usize = 4;

impl Patterns {
    /// Adds the pattern of the instruction at `span`, and gives its index.
    #[inline]
    pub fn add(&mut self, span: Span, guarded: bool, nodes: &[Node]) -> u32 {
        let (first_node, node_count) = (self.nodes.len() as u32, nodes.len() as u32);
        self.nodes.extend(nodes.iter().map(|node| node.moved(span.start.wrapping_neg())));
        self.forms.extend(nodes.iter().map(Node::form));
        let length = span.end - span.start;
        self.patterns.push(Pattern { length, first_node, node_count, guarded });
        self.patterns.len() as u32 - 1
    }

    /// Copies nodes and their forms for an instruction at `start`.
    #[inline(always)]
    fn copy(&self, from: usize, count: usize, start: u32, nodes: &mut [Node], forms: &mut [u8]) {
        let (own, nodes) = (&self.nodes[from..from + count], &mut nodes[..count]);
        for index in 0..count {
            nodes[index] = own[index].moved(start);
        }
        forms[..count].copy_from_slice(&self.forms[from..from + count]);
    }
}

/// The patterns are complete only when their thread has parsed its last body.
pub type SharedPatterns = Arc<OnceLock<Patterns>>;

#[derive(Clone, Copy)]
pub struct PackedStatement {
    start: u32,
    /// The index of an instruction's pattern, or one of the constants below.
    pattern: u32,
    /// The index of an instruction's mnemonic or of an item, or else the statement's length.
    detail: u32,
}

const LABEL: u32 = u32::MAX;
const OPEN: u32 = u32::MAX - 1;
const CLOSE: u32 = u32::MAX - 2;
const ITEM: u32 = u32::MAX - 3;

impl PackedStatement {
    #[inline]
    pub fn instruction(start: u32, pattern: u32, mnemonic: u32) -> Self {
        Self { start, pattern, detail: mnemonic }
    }

    #[inline]
    pub fn label(name: Span) -> Self {
        Self { start: name.start, pattern: LABEL, detail: name.end - name.start }
    }

    pub fn open(brace: Span) -> Self {
        Self { pattern: OPEN, ..Self::label(brace) }
    }

    pub fn close(brace: Span) -> Self {
        Self { pattern: CLOSE, ..Self::label(brace) }
    }

    pub fn item(index: usize) -> Self {
        Self { start: 0, pattern: ITEM, detail: index as u32 }
    }
}

#[derive(Default)]
pub struct PackedCode {
    pub statements: Vec<PackedStatement>,
    /// The index and the [`Node::data`] of each constant that may differ from its pattern's.
    pub values: Vec<(u32, u32)>,
    pub constants: Vec<u64>,
    pub node_count: u32,
}

/// A body whose statements take a step to get at. The rest of it is at hand.
pub struct PackedBody {
    outline: Arc<Outline>,
    code: PackedCode,
    patterns: SharedPatterns,
    unpacked: OnceLock<Box<Body>>,
}

impl Deref for PackedBody {
    type Target = Outline;

    fn deref(&self) -> &Outline {
        &self.outline
    }
}

impl PackedBody {
    pub fn new(outline: Outline, code: PackedCode, patterns: SharedPatterns) -> Self {
        Self { outline: Arc::new(outline), code, patterns, unpacked: OnceLock::new() }
    }

    /// The whole body, which is then kept for as long as the module.
    pub fn unpacked(&self) -> &Body {
        self.unpacked.get_or_init(|| Box::new(self.unpack()))
    }

    pub fn unpacked_mut(&mut self) -> &mut Body {
        self.unpacked();
        self.unpacked.get_mut().expect("it has just been unpacked")
    }

    /// The whole body, for a pass over a module that needs only one at a time.
    pub fn unpacked_once(&self) -> Cow<'_, Body> {
        self.unpacked.get().map_or_else(|| Cow::Owned(self.unpack()), |body| Cow::Borrowed(&**body))
    }

    fn unpack(&self) -> Body {
        let patterns = self.patterns.get().expect("parsing has ended");
        let node_count = self.code.node_count as usize;
        let blank = Node::new(Span::default(), OperandKind::Name, Marks::empty());
        let mut nodes = vec![blank; node_count + USUAL_NODES];
        let mut forms = vec![0; node_count + Body::PADDING];
        let mut statements = Vec::with_capacity(self.code.statements.len());
        let (mut next_node, mut label_count) = (0, 0);
        for &PackedStatement { start, pattern, detail } in &self.code.statements {
            let Some(pattern) = patterns.patterns.get(pattern as usize) else {
                label_count += usize::from(pattern == LABEL);
                let span = Span::new(start, start + detail);
                let (span, kind) = match pattern {
                    LABEL => (span, StatementKind::Label),
                    OPEN => (span, StatementKind::Open),
                    CLOSE => (span, StatementKind::Close),
                    _ => (self.items[detail as usize].span, StatementKind::Item(detail)),
                };
                statements.push(Statement { span, kind });
                continue;
            };
            let (from, to) = (pattern.first_node as usize, next_node as usize);
            match pattern.node_count as usize {
                ..=USUAL_NODES if from + USUAL_NODES <= patterns.nodes.len() => {
                    patterns.copy(from, USUAL_NODES, start, &mut nodes[to..], &mut forms[to..])
                }
                count => patterns.copy(from, count, start, &mut nodes[to..], &mut forms[to..]),
            }
            let kind = StatementKind::Instruction {
                mnemonic: detail,
                first_node: next_node,
                end_node: next_node + pattern.node_count,
                guarded: pattern.guarded,
            };
            next_node += pattern.node_count;
            statements.push(Statement { span: Span::new(start, start + pattern.length), kind });
        }
        nodes.truncate(node_count);
        for &(index, data) in &self.code.values {
            nodes[index as usize].data = data;
        }
        let (outline, constants) = (Arc::clone(&self.outline), self.code.constants.clone());
        Body { outline, statements, nodes, forms, constants, label_count }
    }
}
