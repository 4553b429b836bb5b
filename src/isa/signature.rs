//! The operands that one mnemonic takes, with every expression evaluated.

use super::data_type::{DataType, Kinds};
use super::gate::Platform;
use super::schema::{Allowed, Gate, List, Modifier, Role};
use super::state_space::StateSpace;

/// The name of the element that `Expected::layer` describes.
pub const LAYER: &str = "layer";

/// One operand list. Optional operands give several.
#[derive(Clone)]
pub struct Signature {
    pub operands: Vec<Expected>,
    pub gate: Gate,
    /// The gates that single operands bring, with their names.
    pub operand_gates: Vec<(&'static str, Gate)>,
    /// What is wrong with a list that only `ptxas` takes.
    pub warning: Option<&'static str>,
    /// The positions of two operands, where the first one's constant may not exceed the second's.
    pub ordered: Option<(usize, usize)>,
    pub has_only_scalars: bool,
}

impl Signature {
    pub const EMPTY: Self = Self {
        operands: Vec::new(),
        gate: List(&[]),
        operand_gates: Vec::new(),
        warning: None,
        ordered: None,
        has_only_scalars: true,
    };

    /// The first gate that `platform` does not pass, after the name of the operand that brings it.
    #[inline]
    pub fn unmet_gate(&self, platform: Platform) -> Option<(Option<&'static str>, Gate)> {
        if !platform.passes(self.gate) {
            return Some((None, self.gate));
        }
        let unmet = self.operand_gates.iter().find(|(_, gate)| !platform.passes(*gate));
        unmet.map(|&(name, gate)| (Some(name), gate))
    }
}

/// What may stand in one operand.
#[derive(Clone)]
pub struct Expected {
    pub name: &'static str,
    /// The name, as the analyses ask for it.
    pub key: super::OperandName,
    pub role: Role,
    pub shape: Shape,
    /// The type of the value, or of each element.
    pub ty: Option<Modifier>,
    pub kinds: Kinds,
    pub(super) allowed: u32,
    /// The inclusive ranges that a constant must be in, if it is limited.
    pub ranges: Vec<(i64, i64)>,
    pub step: i64,
    /// What a vector's last element must be, if it differs from the others.
    pub last: Option<Box<Expected>>,
    /// The position of a vector's element that is the index of a layer, and what it must be.
    pub layer: Option<Box<(usize, Expected)>>,
    pub selectors: &'static [&'static str],
    pub must_negate: bool,
    /// The size and alignment of the access at an address.
    pub bytes: Option<u32>,
    /// The state space that a variable here must be in, if there is only one.
    pub home: Option<StateSpace>,
    pub(super) gate: Gate,
    pub(super) at_most: Option<&'static str>,
}

#[derive(Clone)]
pub enum Shape {
    Scalar,
    Vector(u32),
    Fragment(u32),
    Address(AddressSpace),
    Tuple(Vec<Expected>),
    Pair(Vec<Expected>),
    Label,
    Targets,
    Opaque(DataType),
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Generic,
    In(StateSpace),
    TensorMemory,
}

impl AddressSpace {
    pub(super) fn named(self) -> Option<StateSpace> {
        if let Self::In(space) = self { Some(space) } else { None }
    }
}

impl Expected {
    pub fn allows(&self, what: Allowed) -> bool {
        self.allowed & (1 << what as u8) != 0
    }

    pub fn is_written(&self) -> bool {
        matches!(self.role, Role::Write | Role::ReadWrite)
    }

    /// Whether nothing but `_` may stand here.
    pub fn is_discarded(&self) -> bool {
        self.kinds == Kinds::NONE && self.allows(Allowed::Sink)
    }

    /// How many elements it has.
    pub fn length(&self) -> usize {
        match self.shape {
            Shape::Vector(length) | Shape::Fragment(length) => length as usize,
            _ => 1,
        }
    }

    pub fn takes_length(&self, length: usize) -> bool {
        length == self.length()
            || (self.allows(Allowed::Padded) && length > self.length() && matches!(length, 2 | 4))
    }

    pub(super) fn collect_gates(&self, into: &mut Vec<(&'static str, Gate)>) {
        into.extend((!self.gate.is_empty()).then_some((self.name, self.gate)));
        if let Shape::Tuple(parts) | Shape::Pair(parts) = &self.shape {
            parts.iter().for_each(|part| part.collect_gates(into));
        }
    }

    pub fn takes_value(&self, value: i64) -> bool {
        value % self.step == 0
            && (self.ranges.is_empty()
                || self.ranges.iter().any(|&(low, high)| (low..=high).contains(&value)))
    }

    pub fn takes_selector(&self, selector: &[u8]) -> bool {
        self.selectors.iter().any(|pattern| matches_pattern(pattern.as_bytes(), selector))
    }
}

fn matches_pattern(pattern: &[u8], text: &[u8]) -> bool {
    match (pattern, text) {
        ([b'[', low, b'-', high, b']', pattern @ ..], [next, text @ ..]) => {
            (low..=high).contains(&next) && matches_pattern(pattern, text)
        }
        ([wanted, pattern @ ..], [next, text @ ..]) => {
            wanted == next && matches_pattern(pattern, text)
        }
        _ => pattern.is_empty() && text.is_empty(),
    }
}
