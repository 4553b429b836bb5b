//! Makes statements that the description takes to be valid.

use std::ptr;

use fastrand::Rng;

use super::case::Case;
use super::operand::{Maker, Operand, list};
use super::setting;
use crate::isa::expand;
use crate::isa::gate::Platform;
use crate::isa::schema::{Fact, Form, Modifier, OpDef};
use crate::isa::signature::Signature;
use crate::isa::tables::tables;
use crate::isa::{Fields, Target, TextureMode, Version, decode};

/// One form of one instruction.
#[derive(Clone, Copy)]
pub struct Subject {
    pub op: &'static OpDef,
    pub form: &'static Form,
}

/// A statement of a form, in parts that a near miss can change.
#[derive(Clone)]
pub struct Instance {
    pub subject: Subject,
    pub fields: Fields,
    pub modifiers: Vec<Modifier>,
    pub signature: Signature,
    pub operands: Vec<Operand>,
    pub version: Version,
    pub target: Target,
    pub has_samplers: bool,
}

pub fn versions() -> impl DoubleEndedIterator<Item = Version> {
    let all = (1..=Version::LATEST.0).flat_map(|major| (0..10).map(move |it| Version(major, it)));
    all.filter(|version| version.exists())
}

/// Without sm_82, which `ptxas` knows by name but cannot be asked for.
pub fn targets() -> Vec<(Target, Version)> {
    Target::all().filter(|(target, _)| target.0 != 82).collect()
}

impl Subject {
    pub fn all() -> impl Iterator<Item = Self> {
        tables().ops.0.iter().flat_map(|op| op.forms.0.iter().map(move |form| Self { op, form }))
    }

    /// Those whose names start with one of the prefixes in `ORACLE_ONLY`, if that is set.
    pub fn chosen() -> Vec<Self> {
        let prefixes: String = setting("ONLY").unwrap_or_default();
        let is_chosen = |it: &Self| prefixes.split(',').any(|start| it.op.name.starts_with(start));
        Self::all().filter(is_chosen).collect()
    }

    /// Dice of its own, so that a change to one instruction leaves the others' statements alone.
    pub fn dice(self, seed: u64) -> Rng {
        let mix = |hash: u64, byte: u8| hash.wrapping_mul(131).wrapping_add(byte.into());
        Rng::with_seed(self.name().bytes().fold(seed, mix))
    }

    pub fn name(self) -> String {
        let index = self.op.forms.iter().position(|form| ptr::eq(form, self.form)).unwrap();
        format!("`{}`, form {}", self.op.name, index + 1)
    }

    /// Whether `mnemonic` decodes to this form.
    pub fn takes(self, mnemonic: &str) -> bool {
        decode(mnemonic).is_some_and(|decoded| ptr::eq(decoded.form, self.form))
    }

    /// A statement in which ptxfmt finds no error.
    pub fn instance(self, dice: &mut Rng) -> Instance {
        let attempts = (0..100_000).filter_map(|_| {
            let fields = self.any_fields(dice);
            fields.fill(self.form).then(|| self.with(fields, dice))?.placed(dice)
        });
        let found = attempts.take(200).find(|instance| instance.case().error().is_none());
        found.unwrap_or_else(|| panic!("found no valid statement of {}", self.name()))
    }

    /// A modifier in each required slot and some others, whatever the rules say.
    pub fn any_fields(self, dice: &mut Rng) -> Fields {
        let mut fields = Fields::default();
        for slot in self.form.slots.iter() {
            let value = dice.choice(slot.values.0).filter(|_| slot.required || dice.bool());
            fields.0[usize::from(slot.field)] = value.copied();
        }
        fields
    }

    /// The operands are those that the form would take if its rules let these fields pass.
    pub fn with(self, fields: Fields, dice: &mut Rng) -> Instance {
        let mut signatures = Vec::new();
        for clause in self.form.clauses.iter().filter(|clause| fields.holds(&clause.when)) {
            if let Fact::Args { operands, gate, warning } = clause.fact {
                signatures.extend(expand(operands.0, gate, warning, &fields));
            }
        }
        let signature = dice.choice(signatures).unwrap_or(Signature::EMPTY);
        let operands = Maker::new(dice).operands(&signature.operands);
        Instance {
            subject: self,
            fields,
            modifiers: self.form.slots.iter().filter_map(|slot| fields.get(slot.field)).collect(),
            has_samplers: list(&operands, false).contains("a_samplerref"),
            signature,
            operands,
            version: Version::LATEST,
            target: targets()[0].0,
        }
    }
}

impl Instance {
    pub fn mnemonic(&self) -> String {
        let parts = self.modifiers.iter().map(|modifier| modifier.name());
        [self.subject.op.name].into_iter().chain(parts).collect::<Vec<_>>().join(".")
    }

    pub fn case(&self) -> Case {
        let statement = format!("{} {}", self.mnemonic(), list(&self.operands, false));
        let Self { version, target, has_samplers, .. } = *self;
        Case { version, target, has_samplers, statement: format!("{};", statement.trim_end()) }
    }

    /// Under a header that meets its gates: often the oldest, where a wrong gate would show.
    fn placed(self, dice: &mut Rng) -> Option<Self> {
        let decoded = decode(&self.mnemonic()).filter(|it| ptr::eq(it.form, self.subject.form))?;
        let mode = if self.has_samplers { TextureMode::Independent } else { TextureMode::Unified };
        let fits = |version, target| {
            let (version, target) = (Some(version), Some(target));
            let platform = Platform { version, target, texture_mode: Some(mode) };
            self.signature.unmet_gate(platform).is_none()
                && decoded.requirements.iter().all(|it| platform.meets(it.demand))
        };
        let fitting_versions = |(target, since): (Target, Version)| {
            versions().filter(move |&version| version >= since && fits(version, target))
        };
        let mut fitting = targets();
        fitting.retain(|&target| fitting_versions(target).next_back().is_some());
        let target = if dice.bool() { *fitting.first()? } else { dice.choice(fitting)? };
        let mut versions = fitting_versions(target);
        let version = if dice.bool() { versions.next() } else { versions.next_back() }?;
        Some(Self { version, target: target.0, ..self })
    }
}
