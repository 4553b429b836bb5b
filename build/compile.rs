//! Reads the description's files and compiles their top-level statements.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::cursor::{self, Cursor, Result, list};
use super::data_type::Kinds;
use super::form;
use super::names::{COMMON, Names, data_type, kinds};
use super::schema::{OpDef, SpecialRegister, Tables};

/// Names that may stand for a state space without being any instruction's modifier.
const IMPLIED_SPACES: [&str; 3] = ["generic", "tmem", "reg"];

pub struct Isa {
    pub tables: Tables,
    pub names: Names,
}

struct OpText {
    header: Cursor,
    summary: &'static str,
    like: Option<&'static str>,
    synonyms: Vec<&'static str>,
    statements: Vec<Cursor>,
}

/// What the statements that follow belong to.
#[derive(Clone, Copy)]
enum Owner {
    Op(&'static str),
    Group(&'static str),
}

#[derive(Default)]
struct Description {
    names: Names,
    ops: BTreeMap<&'static str, OpText>,
    groups: BTreeMap<&'static str, Vec<Cursor>>,
    current: Option<Owner>,
    special_registers: Vec<SpecialRegister>,
}

pub fn directory(path: &Path) -> Result<Isa> {
    let read = || -> std::io::Result<Vec<(String, String)>> {
        let paths = fs::read_dir(path)?
            .map(|entry| Ok(entry?.path()))
            .collect::<std::io::Result<Vec<_>>>()?;
        let described = paths
            .iter()
            .filter(|path| path.extension().is_some_and(|extension| extension == "isa"));
        described
            .map(|path| {
                Ok((
                    path.file_name().unwrap_or_default().display().to_string(),
                    fs::read_to_string(path)?,
                ))
            })
            .collect()
    };
    let mut files = read().map_err(|error| format!("{}: {error}", path.display()))?;
    files.sort_by_key(|(name, _)| (name != COMMON, name.clone()));
    let mut description = Description::default();
    for (name, text) in files {
        cursor::statements(name.leak(), &text)
            .into_iter()
            .try_for_each(|cursor| description.statement(cursor))?;
    }
    description.finish()
}

fn op_name(cursor: &mut Cursor) -> &'static str {
    cursor.take_while(|c| c != ' ')
}

impl Description {
    fn statement(&mut self, whole: Cursor) -> Result<()> {
        let cursor = &mut { whole };
        let names = &mut self.names;
        match cursor.word()? {
            "op" => {
                let name = op_name(cursor);
                self.current = Some(Owner::Op(name));
                let summary = cursor.string()?;
                let like = cursor.keyword("like").then(|| op_name(cursor));
                let synonyms = if cursor.keyword("aka") { cursor.words()? } else { Vec::new() };
                let text =
                    OpText { header: whole, summary, like, synonyms, statements: Vec::new() };
                if self.ops.insert(name, text).is_some() {
                    return whole.fail("this instruction is described twice");
                }
            }
            "group" => {
                let name = cursor.word()?;
                self.current = Some(Owner::Group(name));
                if self.groups.insert(name, Vec::new()).is_some() {
                    return whole.fail("this group is described twice");
                }
            }
            "include" => {
                let Some(statements) = self.groups.get(cursor.word()?).cloned() else {
                    return whole.fail("no group of this name comes before");
                };
                self.current_statements(whole)?.extend(statements);
            }
            "set" => {
                let name = cursor.word()?;
                cursor.expect("=")?;
                let mut members = names.alternatives(cursor)?;
                while cursor.eat("|") {
                    members.extend(names.alternatives(cursor)?);
                }
                names.sets.insert((cursor.file, name), members);
            }
            "gate" => {
                let name = cursor.word()?;
                cursor.expect("=")?;
                let gate = names.gate(cursor)?;
                names.gates.insert((cursor.file, name), gate);
            }
            "shape" => {
                let name = cursor.word()?;
                cursor.expect("=")?;
                names.shapes.insert((cursor.file, name), *cursor);
                return Ok(());
            }
            "type" => {
                let ty = names.modifier(cursor.word()?);
                let bits = cursor.word()?.parse().or_else(|_| cursor.fail("expected a width"))?;
                let mut kinds_after = |word| {
                    if cursor.keyword(word) { kinds(names, cursor) } else { Ok(Kinds::NONE) }
                };
                let (takes, relaxed) = (kinds_after("takes")?, kinds_after("relaxed")?);
                let definition = names.definition(ty);
                (definition.bits, definition.takes, definition.relaxed) = (bits, takes, relaxed);
            }
            "effect" => names.effects.push((cursor.word()?, cursor.string()?)),
            "modifier" => {
                let modifiers = names.dotted(cursor)?;
                let gate = names.optional_gate(cursor)?;
                modifiers.into_iter().for_each(|modifier| names.definition(modifier).gate = gate);
            }
            "repeatable" => {
                names
                    .dotted(cursor)?
                    .into_iter()
                    .for_each(|modifier| names.definition(modifier).repeatable = true);
            }
            "ignored" => {
                let class = list(names.dotted(cursor)?);
                class.iter().for_each(|&modifier| names.definition(modifier).ignored_with = class);
            }
            "sreg" => self.special_register(cursor)?,
            _ => {
                self.current_statements(whole)?.push(whole);
                return Ok(());
            }
        }
        cursor.finish()
    }

    fn current_statements(&mut self, at: Cursor) -> Result<&mut Vec<Cursor>> {
        let statements = match self.current {
            Some(Owner::Op(name)) => self.ops.get_mut(name).map(|op| &mut op.statements),
            Some(Owner::Group(name)) => self.groups.get_mut(name),
            None => None,
        };
        statements.map_or_else(|| at.fail("expected `op` or `group` first"), Ok)
    }

    fn special_register(&mut self, cursor: &mut Cursor) -> Result<()> {
        let name = cursor.take_while(|c| c != ' ');
        let ty = cursor.word().and_then(|word| data_type(cursor, word))?;
        let summary = cursor.string()?;
        let [vector, varying, volatile] =
            ["vector", "varying", "volatile"].map(|word| cursor.keyword(word));
        let also =
            if cursor.keyword("also") { kinds(&mut self.names, cursor)? } else { Kinds::NONE };
        let (kinds, gate) = (Kinds::of(ty).with(also), self.names.optional_gate(cursor)?);
        let register =
            SpecialRegister { name, summary, ty, kinds, vector, varying, volatile, gate };
        let Some((prefix, (count, suffix))) =
            name.split_once('<').and_then(|(a, b)| Some((a, b.split_once('>')?)))
        else {
            self.special_registers.push(register);
            return Ok(());
        };
        for index in 0..count.parse::<u32>().or_else(|_| cursor.fail("expected a count"))? {
            self.special_registers.push(SpecialRegister {
                name: format!("{prefix}{index}{suffix}").leak(),
                ..register
            });
        }
        Ok(())
    }

    /// The statements of `op`, after those of the instructions that it is like.
    fn statements(&self, op: &OpText, depth: usize) -> Result<Vec<Cursor>> {
        let Some(like) = op.like else { return Ok(op.statements.clone()) };
        let Some(other) = self.ops.get(like).filter(|_| depth < self.ops.len()) else {
            return op.header.fail(format!("`{like}` is unknown, or is like this instruction"));
        };
        // What an instruction adds before a form of its own applies to the inherited forms too.
        let first_form = op.statements.iter().position(|cursor| cursor.peek_word() == Some("form"));
        let (shared, forms) = op.statements.split_at(first_form.unwrap_or(op.statements.len()));
        let mut all = self.statements(other, depth + 1)?;
        let at =
            all.iter().position(|cursor| cursor.peek_word() == Some("form")).unwrap_or(all.len());
        all.splice(at..at, shared.iter().copied());
        all.extend(forms);
        Ok(all)
    }

    fn finish(mut self) -> Result<Isa> {
        let mut ops = Vec::new();
        let mut literals = Vec::new();
        for (&name, op) in &self.ops {
            let statements = self.statements(op, 0)?;
            let (fields, forms) = form::compile(&statements, &mut self.names, &mut literals)?;
            let synonyms = list(op.synonyms.clone());
            ops.push(OpDef { name, summary: op.summary, synonyms, fields, forms });
        }
        let mut in_use: Vec<bool> =
            self.names.modifiers.iter().map(|modifier| modifier.bits > 0).collect();
        for slot in ops.iter().flat_map(|op| op.forms.0).flat_map(|form| form.slots.0) {
            slot.values.iter().for_each(|value| in_use[usize::from(value.0)] = true);
        }
        for (name, cursor) in literals {
            if !in_use[usize::from(self.names.modifier_ids[name].0)]
                && !IMPLIED_SPACES.contains(&name)
            {
                return cursor.fail(format!("`{name}` is no field, `let`, type or modifier"));
            }
        }
        self.special_registers.sort_by_key(|register| register.name);
        let tables = Tables {
            modifiers: list(self.names.modifiers.clone()),
            modifiers_by_name: list(self.names.modifier_ids.values().copied().collect()),
            ops: list(ops),
            special_registers: list(self.special_registers),
        };
        Ok(Isa { tables, names: self.names })
    }
}
