//! Turns a mnemonic into a typed instruction and all that the description says about it.

use smallvec::SmallVec;

use super::eval::Fields;
use super::expand::expand;
use super::gate::{Demand, Requirement};
use super::op::Op;
use super::schema::{Alternative, Fact, Form, List, MAX_FIELDS, Modifier, OpDef};
use super::signature::Signature;
use super::tables::{op_index, ops_under, tables};
use super::target::Version;

macro_rules! effects {
    ($($constants:tt)*) => {
        bitflags::bitflags! {
            /// What an instruction does besides reading and writing its operands.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct Effects: u32 { $($constants)* }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/effects.rs"));

pub struct Decoded {
    pub op: Op,
    pub definition: &'static OpDef,
    pub form: &'static Form,
    pub effects: Effects,
    /// The operand lists that it takes. There is at least one.
    pub signatures: Vec<Signature>,
    pub requirements: Vec<Requirement>,
    pub remarks: Vec<Remark>,
}

/// Something that `ptxas` accepts but that deserves a word.
pub enum Remark {
    /// A modifier that has no slot, and that the typed instruction leaves out.
    Stray(Modifier),
    Repeated(Modifier),
    /// The number of a constant bank, which the typed instruction leaves out too.
    Bank,
    Forbidden {
        message: &'static str,
        blame: Option<Modifier>,
    },
    Deprecated(&'static str),
}

/// A mnemonic, split into the longest instruction name and the modifiers after it.
pub struct Split<'a> {
    pub index: usize,
    pub op: &'static OpDef,
    pub words: Vec<&'a str>,
    /// How many of the words follow the name with no space.
    pub adjacent: usize,
}

impl<'a> Split<'a> {
    pub fn of(mnemonic: &'a str) -> Option<Self> {
        let glued = mnemonic.split(' ').next().unwrap_or(mnemonic);
        let ends = glued.match_indices('.').map(|(at, _)| at).chain([glued.len()]);
        let prefixes =
            ends.map(|end| &glued[..end]).take_while(|prefix| ops_under(prefix).next().is_some());
        let index = prefixes.filter_map(op_index).last()?;
        let op = &tables().ops.0[index];
        let words = mnemonic[op.name.len()..].split('.').skip(1).map(str::trim_end).collect();
        Some(Self { index, op, words, adjacent: glued[op.name.len()..].matches('.').count() })
    }

    pub fn modifiers(&self) -> Option<SmallVec<[Modifier; 12]>> {
        self.words.iter().map(|word| modifier_of(word)).collect()
    }
}

/// Early versions number the banks of constant memory, as in `ld.const[2]`.
fn is_bank(word: &str) -> bool {
    const LAST_BANK: u8 = 10;
    let number = word.strip_prefix("const[").and_then(|rest| rest.strip_suffix(']'));
    number.and_then(|it| it.parse::<u8>().ok()).is_some_and(|it| it <= LAST_BANK)
}

const BANKS: [Demand; 2] = [
    Demand::Gate(List(&[Alternative {
        version: Version(1, 5),
        targets: List(&[]),
        texture_mode: None,
    }])),
    Demand::Before(Version(2, 2), None),
];

pub fn modifier_of(word: &str) -> Option<Modifier> {
    Modifier::named(if is_bank(word) { "const" } else { word })
}

impl OpDef {
    /// Whether `ptxas` ignores `modifier` on an instance of `form` that has no slot for it.
    pub fn tolerates(&self, form: &Form, modifier: Modifier) -> bool {
        let class = modifier.definition().ignored_with;
        let mut values = self.slots().flat_map(|it| it.values.0);
        form.tolerated.contains(&modifier)
            || (!class.is_empty() && !values.any(|value| class.contains(value)))
    }
}

/// A search for a way to put modifiers into the slots of one form.
pub struct Placement<'a> {
    pub split: &'a Split<'a>,
    pub form: &'static Form,
    pub fields: Fields,
}

impl Placement<'_> {
    /// Whether the modifier at `position` can go in the slot at `index`.
    pub fn admits(&self, index: usize, modifier: Modifier, position: usize) -> bool {
        let (slots, slot) = (self.form.slots, &self.form.slots[index]);
        let class = |field: u8| self.split.op.fields[usize::from(field)].class;
        let is_filled = |field: u8| self.fields.get(field).is_some();
        let keeps_order = || {
            slots[index + 1..].iter().all(|later| {
                !is_filled(later.field)
                    || class(slot.field).is_none()
                    || class(later.field) != class(slot.field)
            })
        };
        let continues_name = || {
            let name_parts =
                slots[..index].iter().filter(|slot| slot.in_name && is_filled(slot.field)).count();
            position < self.split.adjacent && name_parts == position
        };
        slot.values.contains(&modifier)
            && !is_filled(slot.field)
            && keeps_order()
            && (!slot.in_name || continues_name())
    }

    /// Whether `ptxas` lets `modifier` pass although it has no slot.
    pub fn excuse(&self, modifier: Modifier) -> Option<Remark> {
        if self.fields.present().any(|placed| placed == modifier) {
            modifier.definition().repeatable.then_some(Remark::Repeated(modifier))
        } else {
            self.split.op.tolerates(self.form, modifier).then_some(Remark::Stray(modifier))
        }
    }

    fn complete(
        &mut self,
        modifiers: &[Modifier],
        position: usize,
        remarks: &mut Vec<Remark>,
    ) -> bool {
        let Some(&modifier) = modifiers.get(position) else { return self.fields.fill(self.form) };
        for (index, slot) in self.form.slots.0.iter().enumerate() {
            if self.admits(index, modifier, position) {
                self.fields.0[usize::from(slot.field)] = Some(modifier);
                if self.complete(modifiers, position + 1, remarks) {
                    return true;
                }
                self.fields.0[usize::from(slot.field)] = None;
            }
        }
        let Some(remark) = self.excuse(modifier) else { return false };
        let completed = self.complete(modifiers, position + 1, remarks);
        remarks.extend(completed.then_some(remark));
        completed
    }
}

/// A space in `mnemonic` marks where the source first separates the modifiers.
pub fn decode(mnemonic: &str) -> Option<Decoded> {
    let split = Split::of(mnemonic).filter(|split| split.words.len() <= MAX_FIELDS)?;
    let modifiers = split.modifiers()?;
    let mut remarks = Vec::new();
    let mut fitting = split.op.forms.0.iter().filter_map(|form| {
        let mut placement = Placement { split: &split, form, fields: Fields::default() };
        let mut remarks = Vec::new();
        placement.complete(&modifiers, 0, &mut remarks).then_some((form, placement.fields, remarks))
    });
    let mut best = fitting.next()?;
    if !best.2.is_empty() {
        // A later form may have a real slot for what this one only tolerates.
        best = fitting.find(|candidate| candidate.2.is_empty()).unwrap_or(best);
    }
    let (form, fields, strays) = best;
    remarks.extend(strays);
    let op = Op::from_table(split.index, &fields)?;
    let (effects, signatures, requirements) = (Effects::empty(), Vec::new(), Vec::new());
    let mut decoded =
        Decoded { op, definition: split.op, form, effects, signatures, requirements, remarks };
    decoded.describe(form, &fields);
    if split.words.iter().any(|word| is_bank(word)) {
        decoded.requirements.extend(BANKS.map(|demand| Requirement { demand, blame: None }));
        decoded.remarks.push(Remark::Bank);
    }
    Some(decoded)
}

impl Decoded {
    fn describe(&mut self, form: &Form, fields: &Fields) {
        for clause in form.clauses.iter().filter(|clause| fields.holds(&clause.when)) {
            let mut require = |demand| {
                self.requirements.push(Requirement { demand, blame: fields.blame(&clause.when) })
            };
            match clause.fact {
                Fact::Needs { gate, manual_only: false } => require(Demand::Gate(gate)),
                Fact::Needs { gate, manual_only: true } => require(Demand::ManualGate(gate)),
                Fact::Removed { version, target } => {
                    let demand = Demand::Before(version, target);
                    self.requirements.push(Requirement { demand, blame: None });
                }
                Fact::Deprecated(advice) => self.remarks.push(Remark::Deprecated(advice)),
                Fact::HasEffects(bits) => self.effects |= Effects::from_bits_retain(bits),
                Fact::Args { operands, gate, warning } => {
                    self.signatures.extend(expand(operands.0, gate, warning, fields))
                }
            }
        }
        if self.signatures.is_empty() {
            self.signatures.push(Signature::EMPTY);
        }
        for modifier in fields.present().filter(|modifier| !modifier.definition().gate.is_empty()) {
            let is_waived = |it: &Requirement| {
                it.blame == Some(modifier) && matches!(it.demand, Demand::ManualGate(_))
            };
            if !self.requirements.iter().any(is_waived) {
                let demand = Demand::Gate(modifier.definition().gate);
                self.requirements.push(Requirement { demand, blame: Some(modifier) });
            }
        }
        let forbidden = fields.broken_rules(form, true);
        self.remarks.extend(forbidden.map(|rule| Remark::Forbidden {
            message: rule.message,
            blame: fields.blame(&rule.holds),
        }));
    }

    /// Whether the typed instruction has every modifier that was written.
    pub fn is_exact(&self) -> bool {
        !self
            .remarks
            .iter()
            .any(|remark| matches!(remark, Remark::Stray(_) | Remark::Repeated(_) | Remark::Bank))
    }
}
