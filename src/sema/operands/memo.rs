//! Remembers which signature fits a mnemonic with operands of certain classes, so that each such
//! combination is checked once.
//!
//! A class holds all that the fitter asks of a node, but for the value of a constant.

use std::cell::Cell;

use crate::ast::operand::{Marks, Node};
use crate::ast::{Body, Instruction, OperandKind};
use crate::isa::schema::Role;
use crate::sema::names::{Class, Names};

/// An instruction with more nodes than this is checked each time.
pub const MOST_NODES: usize = 8;
const SLOT_BITS: u32 = 10;

/// The kind and marks of a node, and then the class of a name or else the number of parts.
type Code = [u8; 2];

#[inline(always)]
fn code(node: &Node, class: Class) -> Code {
    // A selector has a node of its own, and `.unified` takes the place of its mark.
    const SIGNS: u8 = Marks::INVERTED.union(Marks::NEGATED).union(Marks::OFFSET).bits();
    let marks = node.marks.bits() & SIGNS | u8::from(node.marks.contains(Marks::UNIFIED)) << 2;
    let parts = if node.is_constant() { 0 } else { node.data as u8 };
    [
        (node.kind as u8 + 1) << 4 | marks,
        if node.kind == OperandKind::Name { class.0 } else { parts },
    ]
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key {
    codes: [u64; 2],
    mnemonic: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    pub signature: u8,
    /// For each node, and [`Role::Read`] after the last.
    pub roles: [Role; MOST_NODES],
}

thread_local! {
    static SLOTS: Cell<Vec<Option<(Key, Verdict)>>> = Cell::default();
}

/// This thread's verdicts, lent to one body.
pub struct Memo {
    slots: Vec<Option<(Key, Verdict)>>,
    codes: Vec<Code>,
}

impl Memo {
    pub fn of(body: &Body, names: &Names) -> Self {
        let mut slots = SLOTS.take();
        slots.resize(1 << SLOT_BITS, None);
        let mut codes = Vec::with_capacity(body.nodes.len() + MOST_NODES);
        codes.extend(body.nodes.iter().zip(&names.classes).map(|(node, &class)| code(node, class)));
        codes.extend([Code::default(); MOST_NODES]);
        Self { slots, codes }
    }

    #[inline(always)]
    pub fn key(&self, instruction: Instruction) -> Option<Key> {
        static MASKS: [u128; MOST_NODES + 1] = {
            let (mut masks, mut count) = ([0; MOST_NODES + 1], 1);
            while count <= MOST_NODES {
                masks[count] = masks[count - 1] << 16 | 0xFFFF;
                count += 1;
            }
            masks
        };
        let mask = MASKS.get((instruction.end_node - instruction.first_node) as usize)?;
        let codes = self.codes[instruction.first_node as usize..].as_flattened().first_chunk()?;
        let codes = u128::from_le_bytes(*codes) & mask;
        let mnemonic = instruction.mnemonic().serial;
        Some(Key { codes: [codes as u64, (codes >> 64) as u64], mnemonic })
    }

    #[inline(always)]
    fn slot(Key { codes: [low, high], mnemonic }: Key) -> usize {
        let mixed =
            (low ^ high.rotate_left(5)).wrapping_add(mnemonic.wrapping_mul(0x2545_F491_4F6C_DD1D));
        ((mixed ^ mixed >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<Verdict> {
        self.slots[Self::slot(key)].filter(|slot| slot.0 == key).map(|slot| slot.1)
    }

    /// Remembers the verdict, unless `instruction` has a node that no class describes.
    pub fn insert(&mut self, key: Key, instruction: Instruction, names: &Names, verdict: Verdict) {
        let range = instruction.first_node as usize..instruction.end_node as usize;
        let mut nodes = instruction.body.nodes[range.clone()].iter().zip(&names.classes[range]);
        let is_unique = |(node, &class): (&Node, &Class)| match node.kind {
            OperandKind::Name => class == Class::UNIQUE,
            kind => kind == OperandKind::Selector,
        };
        if !nodes.any(is_unique) {
            self.slots[Self::slot(key)] = Some((key, verdict));
        }
    }
}

impl Drop for Memo {
    fn drop(&mut self) {
        SLOTS.set(std::mem::take(&mut self.slots));
    }
}
