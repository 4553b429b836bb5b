//! Remembers which signature fits a mnemonic with operands of certain forms and classes, so that
//! each such combination is checked once.
//!
//! Those hold all that the fitter asks of a node, but for the value of a constant.

use std::cell::Cell;

use crate::ast::operand::Node;
use crate::ast::{Body, Instruction, OperandKind};
use crate::isa::schema::Role;
use crate::sema::names::{Class, Names};

/// An instruction with more nodes than this is checked each time.
pub const MOST_NODES: usize = Body::PADDING;
const SLOT_BITS: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key {
    forms: u64,
    classes: u64,
    mnemonic: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    pub signature: u8,
    /// For each node, and [`Role::Read`] after the last.
    pub roles: [Role; MOST_NODES],
}

impl Key {
    #[inline(always)]
    pub fn of(instruction: Instruction, names: &Names) -> Option<Self> {
        static MASKS: [u64; MOST_NODES + 1] = {
            let (mut masks, mut count) = ([0; MOST_NODES + 1], 1);
            while count <= MOST_NODES {
                masks[count] = masks[count - 1] << 8 | 0xFF;
                count += 1;
            }
            masks
        };
        let first = instruction.first_node as usize;
        let mask = MASKS.get((instruction.end_node - instruction.first_node) as usize)?;
        let word = |bytes: &[u8]| {
            Some(u64::from_le_bytes(bytes.get(first..first + MOST_NODES)?.try_into().ok()?) & mask)
        };
        let (forms, classes) = (word(&instruction.body.forms)?, word(&names.classes)?);
        // A guard is a node like any other: `@p ret` must not vouch for `ret p`.
        let mnemonic =
            instruction.mnemonic().serial << 1 | u64::from(instruction.guard().is_some());
        Some(Self { forms, classes, mnemonic })
    }

    #[inline(always)]
    fn slot(self) -> usize {
        let mixed = (self.forms ^ self.classes.rotate_left(4)).wrapping_add(self.mnemonic << 40);
        (mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
    }
}

type Slots = Box<[Option<(Key, Verdict)>]>;

thread_local! {
    static SLOTS: Cell<Option<Slots>> = const { Cell::new(None) };
}

/// This thread's verdicts, on loan.
pub struct Memo(Slots);

impl Memo {
    pub fn take() -> Self {
        Self(SLOTS.take().unwrap_or_else(|| vec![None; 1 << SLOT_BITS].into()))
    }

    pub fn give_back(self) {
        SLOTS.set(Some(self.0));
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<&Verdict> {
        self.0[key.slot()].as_ref().filter(|slot| slot.0 == key).map(|slot| &slot.1)
    }

    /// Remembers the verdict, unless `instruction` has a node that its key does not describe.
    pub fn insert(&mut self, key: Key, instruction: Instruction, names: &Names, verdict: Verdict) {
        let range = instruction.first_node as usize..instruction.end_node as usize;
        let mut nodes = instruction.body.nodes[range.clone()].iter().zip(&names.classes[range]);
        let is_unique = |(node, &class): (&Node, &u8)| match node.kind {
            OperandKind::Name => class == Class::UNIQUE.0,
            kind => kind == OperandKind::Selector,
        };
        if !nodes.any(is_unique) {
            self.0[key.slot()] = Some((key, verdict));
        }
    }
}
