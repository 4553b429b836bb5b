//! Changes one thing in a valid statement. The result may be valid too: `ptxas` decides.

use fastrand::Rng;

use super::instance::{Instance, Subject, targets, versions};
use super::operand::{Operand, word};
use crate::isa::schema::Modifier;
use crate::isa::tables::tables;
use crate::isa::{DataType, Fields, Version};

/// What was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Nothing,
    Header,
    Modifiers,
    Operands,
    /// A modifier of some other instruction was added, or one was repeated.
    Stray,
}

const ODD_CONSTANTS: &str = "0 1 2 3 4 -1 7 16 33 256 65536 0x100000000 WARP_SZ \
    1.5 0f3F800000 0d3FF0000000000000";

const ODD_NAMES: &str = "_ %laneid %tid.x %tid %clock64 !%pred_0 -%b32_0 %b32_0+4 %b64_0+4 \
    %b32_0.b0 %b32_0|%pred_0 %v2_b32_0 %v4_b32_0 %v2_b32_0.x global_bytes global_bytes+4 \
    global_bytes[4] shared_bytes const_bytes local_bytes param_bytes a_texref a_surfref callee next";

impl Instance {
    pub fn near_miss(&self, dice: &mut Rng) -> (Change, Self) {
        let mut changed = self.clone();
        let change = match dice.u8(..16) {
            0..4 => {
                changed.change_header(dice);
                Change::Header
            }
            4..9 => {
                changed.change_modifiers(dice);
                Change::Modifiers
            }
            9..15 => {
                changed.change_operands(dice);
                Change::Operands
            }
            _ => {
                let any = if dice.bool() { &self.modifiers } else { tables().modifiers_by_name.0 };
                changed.modifiers.extend(dice.choice(any));
                Change::Stray
            }
        };
        (change, changed)
    }

    fn change_header(&mut self, dice: &mut Rng) {
        let targets = targets();
        let earlier = versions().rfind(|&version| version < self.version);
        let (target, since) = match dice.u8(..4) {
            0 if earlier >= self.target.since() => {
                self.version = earlier.unwrap();
                return;
            }
            0 | 1 => *targets.iter().rfind(|it| it.0 < self.target).unwrap_or(&targets[1]),
            _ => dice.choice(targets).unwrap(),
        };
        let version = dice.choice([self.version, since, Version::LATEST]).unwrap();
        (self.target, self.version) = (target, version.max(since));
    }

    fn change_modifiers(&mut self, dice: &mut Rng) {
        let (subject, count) = (self.subject, self.modifiers.len());
        let kin = subject.op.forms.iter().flat_map(|form| form.slots.0).collect::<Vec<_>>();
        let Some(other) = dice.choice(kin) else { return };
        let mut fields = self.fields;
        match dice.u8(..10) {
            0 if count > 0 => drop(self.modifiers.remove(dice.usize(..count))),
            1 if count > 1 => self.modifiers.swap(dice.usize(..count), dice.usize(..count)),
            // A value that another form has for this field.
            2 | 3 => {
                let value = *dice.choice(other.values.0).unwrap();
                let old = fields.get(other.field);
                match self.modifiers.iter_mut().find(|modifier| Some(**modifier) == old) {
                    Some(modifier) => *modifier = value,
                    None => self.modifiers.push(value),
                }
            }
            // A value that another instruction has.
            4 | 5 if count > 0 => {
                let modifier = &mut self.modifiers[dice.usize(..count)];
                *modifier = dice.choice(alternatives(*modifier)).unwrap();
            }
            6 => self.refill(subject.any_fields(dice), dice),
            _ => {
                let Some(slot) = dice.choice(subject.form.slots.0) else { return };
                let field = usize::from(slot.field);
                fields.0[field] = subject.any_fields(dice).0[field];
                self.refill(fields, dice);
            }
        }
    }

    /// Other values in the slots, with operands to match: only a rule or a gate can object.
    fn refill(&mut self, fields: Fields, dice: &mut Rng) {
        let version = if dice.bool() { self.version } else { Version::LATEST };
        *self = Self { version, target: self.target, ..self.subject.with(fields, dice) };
    }

    fn change_operands(&mut self, dice: &mut Rng) {
        if self.operands.is_empty() || dice.u8(..6) == 0 {
            return resize(&mut self.operands, dice);
        }
        let index = dice.usize(..self.operands.len());
        match dice.choice(&self.signature.operands[index].ranges) {
            Some(&(low, high)) if dice.bool() => {
                let outside =
                    if dice.bool() { low.saturating_sub(1) } else { high.saturating_add(1) };
                self.operands[index] = word(outside);
            }
            _ => change_operand(&mut self.operands[index], dice),
        }
    }
}

fn resize(operands: &mut Vec<Operand>, dice: &mut Rng) {
    match operands.last() {
        Some(_) if dice.bool() => drop(operands.remove(dice.usize(..operands.len()))),
        Some(last) => operands.push(last.clone()),
        None => operands.push(word(0)),
    }
}

fn any_type(dice: &mut Rng) -> DataType {
    let types = DataType::ALL.iter().filter(|ty| !ty.name().ends_with("ref"));
    *dice.choice(types.collect::<Vec<_>>()).unwrap()
}

fn change_operand(operand: &mut Operand, dice: &mut Rng) {
    use Operand::{Braces, Brackets, Pair, Register};
    match (&mut *operand, dice.u8(..10)) {
        (Braces(parts) | Brackets(parts), 0) => resize(parts, dice),
        (Braces(parts) | Brackets(parts), 1) if !parts.is_empty() => *operand = parts.remove(0),
        (Braces(parts), 2..5) => {
            let ty = any_type(dice);
            *parts = (1..=parts.len() as u32).map(|number| Register(ty, number)).collect();
        }
        (Braces(parts) | Brackets(parts) | Pair(parts), 2..9) if !parts.is_empty() => {
            let index = dice.usize(..parts.len());
            change_operand(&mut parts[index], dice);
        }
        (Register(..), 0) => {
            let wrap = if dice.bool() { Braces } else { Brackets };
            *operand = wrap(vec![operand.clone()]);
        }
        (_, 0..6) => *operand = Register(any_type(dice), 0),
        (_, 6..8) => *operand = any_word(ODD_CONSTANTS, dice),
        _ => *operand = any_word(ODD_NAMES, dice),
    }
}

fn any_word(words: &str, dice: &mut Rng) -> Operand {
    word(dice.choice(words.split(' ').collect::<Vec<_>>()).unwrap())
}

/// What any instruction takes in the slots that take `modifier`: for a type, the other types.
fn alternatives(modifier: Modifier) -> Vec<Modifier> {
    let slots = Subject::all().flat_map(|subject| subject.form.slots.0);
    let alike = slots.filter(|slot| slot.values.contains(&modifier));
    let mut values: Vec<_> = alike.flat_map(|slot| slot.values.0).copied().collect();
    values.sort_by_key(|value| value.name());
    values.dedup();
    values
}
