//! What the names in a description stand for: modifiers, sets, gates, effects and classes.

use std::collections::BTreeMap;

use super::cursor::{Cursor, Result, list};
use super::data_type::{DataType, Kinds};
use super::schema::{Alternative, Gate, List, Modifier, ModifierDef};
use super::target::{Target, TextureMode, Version};

/// The file whose sets and gates every other file sees.
pub const COMMON: &str = "common.isa";

/// Definitions by file and name.
pub type Scoped<T> = BTreeMap<(&'static str, &'static str), T>;

#[derive(Default)]
pub struct Names {
    pub modifiers: Vec<ModifierDef>,
    pub modifier_ids: BTreeMap<&'static str, Modifier>,
    pub sets: Scoped<Vec<Modifier>>,
    pub gates: Scoped<Gate>,
    /// The text of each named shape, which is compiled where it is used.
    pub shapes: Scoped<Cursor>,
    pub effects: Vec<(&'static str, &'static str)>,
    pub classes: Vec<&'static str>,
}

fn visible<'a, T>(scoped: &'a Scoped<T>, file: &'static str, name: &'static str) -> Option<&'a T> {
    scoped.get(&(file, name)).or_else(|| scoped.get(&(COMMON, name)))
}

impl Names {
    pub fn modifier(&mut self, name: &'static str) -> Modifier {
        *self.modifier_ids.entry(name).or_insert_with(|| {
            let (takes, relaxed) = (Kinds::NONE, Kinds::NONE);
            self.modifiers.push(ModifierDef {
                name,
                bits: 0,
                takes,
                relaxed,
                gate: List(&[]),
                repeatable: false,
                ignored_with: List(&[]),
            });
            Modifier(self.modifiers.len() as u16 - 1)
        })
    }

    pub fn definition(&mut self, modifier: Modifier) -> &mut ModifierDef {
        &mut self.modifiers[usize::from(modifier.0)]
    }

    /// Modifiers and sets, joined by `|`.
    pub fn alternatives(&mut self, cursor: &mut Cursor) -> Result<Vec<Modifier>> {
        let mut all = Vec::new();
        for word in cursor.words()? {
            let members = visible(&self.sets, cursor.file, word)
                .cloned()
                .unwrap_or_else(|| vec![self.modifier(word)]);
            for member in members {
                if !all.contains(&member) {
                    all.push(member);
                }
            }
        }
        Ok(all)
    }

    /// Any number of `.a|b`.
    pub fn dotted(&mut self, cursor: &mut Cursor) -> Result<Vec<Modifier>> {
        let mut all = Vec::new();
        while cursor.eat(".") {
            all.extend(self.alternatives(cursor)?);
        }
        Ok(all)
    }

    /// Takes the name of a shape, and gives its text.
    pub fn shape(&self, cursor: &mut Cursor) -> Option<Cursor> {
        let name = cursor.peek_word()?;
        visible(&self.shapes, cursor.file, name).copied().filter(|_| cursor.keyword(name))
    }

    pub fn class_of(&mut self, field: &'static str) -> u8 {
        let class = field.rsplit('_').next().unwrap_or(field);
        let index = self.classes.iter().position(|&known| known == class).unwrap_or_else(|| {
            self.classes.push(class);
            self.classes.len() - 1
        });
        index as u8
    }

    pub fn effect_bits(&self, cursor: &mut Cursor) -> Result<u32> {
        let mut bits = 0;
        while !cursor.at_end() {
            let name = cursor.word()?;
            let Some(index) = self.effects.iter().position(|effect| effect.0 == name) else {
                return cursor.fail(format!("unknown effect `{name}`"));
            };
            bits |= 1 << index;
        }
        Ok(bits)
    }

    pub fn gate(&self, cursor: &mut Cursor) -> Result<Gate> {
        let mut alternatives = Vec::new();
        loop {
            if let Some(named) =
                cursor.peek_word().and_then(|name| visible(&self.gates, cursor.file, name))
            {
                cursor.word()?;
                alternatives.extend_from_slice(named);
            } else {
                alternatives.push(alternative(cursor)?);
            }
            if !cursor.keyword("or") {
                return Ok(list(alternatives));
            }
        }
    }

    pub fn optional_gate(&self, cursor: &mut Cursor) -> Result<Gate> {
        if cursor.keyword("needs") { self.gate(cursor) } else { Ok(List(&[])) }
    }
}

pub fn alternative(cursor: &mut Cursor) -> Result<Alternative> {
    let version = match cursor.take_while(|c| c.is_ascii_digit() || c == '.') {
        "" => Version::FIRST,
        text => text.parse().or_else(|message| cursor.fail(message))?,
    };
    let mut targets = Vec::new();
    while cursor.sees("sm_") {
        match cursor.word()?.parse::<Target>() {
            Ok(target) if target.since().is_some() => targets.push(target),
            _ => return cursor.fail("unknown target"),
        }
    }
    let modes = [
        ("texmode_unified", TextureMode::Unified),
        ("texmode_independent", TextureMode::Independent),
    ];
    let texture_mode =
        modes.into_iter().find(|(name, _)| cursor.keyword(name)).map(|(_, mode)| mode);
    Ok(Alternative { version, targets: list(targets), texture_mode })
}

pub fn data_type(cursor: &Cursor, name: &str) -> Result<DataType> {
    DataType::named(name.as_bytes())
        .map_or_else(|| cursor.fail(format!("`{name}` is not a register type")), Ok)
}

/// Register types, kinds of constant, and sets of these, joined by `|`.
pub fn kinds(names: &mut Names, cursor: &mut Cursor) -> Result<Kinds> {
    names.alternatives(cursor)?.into_iter().try_fold(Kinds::NONE, |all, kind| {
        Ok(all.with(match names.definition(kind).name {
            "int" => Kinds::INT,
            "single" => Kinds::SINGLE,
            "double" => Kinds::DOUBLE,
            name => Kinds::of(data_type(cursor, name)?),
        }))
    })
}
