//! Says why the modifiers of an instruction do not decode, against the form that it comes nearest to.

use std::ops::Range;

use super::decode::{Placement, Split, decode, modifier_of};
use super::error::DecodeError;
use super::eval::Fields;
use super::schema::{Form, Modifier, OpDef, Slot};
use super::tables::ops_under;
use crate::wording::{closest, code, either, ordinal};

/// A longer list would crowd a message.
const MOST_CHOICES: usize = 8;

/// The candidate that `word` is a slip for, or else the only one that it starts.
fn meant(word: &str, mut candidates: Vec<&'static str>) -> Option<&'static str> {
    candidates.sort_by_key(|it| !word.starts_with(it));
    candidates.dedup();
    let mut started = candidates.iter().copied().filter(|it| it.starts_with(word));
    closest(word, candidates.clone())
        .or_else(|| started.next().filter(|_| started.next().is_none()))
}

/// What a field is called in a message.
pub fn noun(op: &OpDef, slot: &Slot) -> String {
    let words = op.fields[usize::from(slot.field)].name.split('_').map(|word| match word {
        "ty" => "type",
        "space" => "state space",
        "vec" => "vector size",
        "sem" => "memory order",
        "rounding" => "rounding mode",
        "cmp" => "comparison",
        "op" => "operation",
        "bool" => "boolean",
        "dim" => "number of dimensions",
        "eviction" | "priority" => "eviction priority",
        "l2" => "L2",
        "completion" => "completion mechanism",
        "cache" => "cache operator",
        "dst" | "d" => "destination",
        "src" => "source",
        "a" => "A",
        "b" => "B",
        "c" => "C",
        word => word,
    });
    words.collect::<Vec<_>>().join(" ")
}

pub fn explain(split: &Split) -> DecodeError {
    Explainer { name_parts: split.op.name.split('.').count(), split }.explain()
}

struct Explainer<'a> {
    split: &'a Split<'a>,
    name_parts: usize,
}

/// The modifiers that fit a form, and the positions of those that do not.
#[derive(Clone)]
struct Attempt {
    form: &'static Form,
    fields: Fields,
    unplaced: Vec<usize>,
}

impl Attempt {
    fn missing(&self) -> impl Iterator<Item = &'static Slot> {
        self.form
            .slots
            .0
            .iter()
            .filter(|slot| slot.required && self.fields.get(slot.field).is_none())
    }

    /// About how many edits would mend it: a wrong modifier in place of a required one is one edit.
    /// A type is seldom the slip, so a form that takes the types is nearer.
    fn distance(&self, modifiers: &[Modifier]) -> usize {
        let (unplaced, missing) = (self.unplaced.len(), self.missing().count());
        let types = self.unplaced.iter().filter(|&&position| modifiers[position].is_type()).count();
        8 * unplaced.max(missing)
            + 2 * unplaced.min(missing)
            + 4 * types
            + self.fields.broken_rules(self.form, false).count().min(3)
    }
}

impl Explainer<'_> {
    fn at(&self, position: usize, message: String) -> DecodeError {
        DecodeError::new(message, self.name_parts + position..self.name_parts + position + 1)
    }

    fn whole(&self, message: String) -> DecodeError {
        DecodeError::new(message, 0..self.name_parts + self.split.words.len())
    }

    fn decodes_with(&self, words: &[&str]) -> bool {
        decode(&[&[self.split.op.name], words].concat().join(".")).is_some()
    }

    /// The modifiers that make the mnemonic valid in place of the words at `positions`.
    fn mending(&self, positions: Range<usize>) -> Vec<Modifier> {
        let mut candidates = self.split.op.modifiers();
        let words = &self.split.words;
        candidates.retain(|value| {
            self.decodes_with(
                &[&words[..positions.start], &[value.name()], &words[positions.end..]].concat(),
            )
        });
        candidates
    }

    fn explain(&self) -> DecodeError {
        let op = self.split.op;
        let is_known = |position: usize| {
            modifier_of(self.split.words[position]).is_some_and(|modifier| {
                self.split.op.slots().any(|slot| slot.values.contains(&modifier))
                    || (op.forms.iter().any(|form| op.tolerates(form, modifier))
                        && self.mending(position..position + 1).is_empty())
            })
        };
        if let Some(position) = (0..self.split.words.len()).find(|&position| !is_known(position)) {
            return self.foreign(position);
        }
        let modifiers = self.split.modifiers().unwrap_or_default();
        let attempts = self.split.op.forms.0.iter().map(|form| self.attempt(form, &modifiers));
        let Some(nearest) = attempts.min_by_key(|attempt| attempt.distance(&modifiers)) else {
            return self.whole(format!("`{}` has no forms", self.split.op.name));
        };
        if let Some(&position) = nearest.unplaced.first() {
            return self
                .reordering()
                .unwrap_or_else(|| self.unplaced(&nearest, &modifiers, position));
        }
        if let Some(slot) = nearest.missing().next() {
            return self.missing(&nearest, slot);
        }
        let Some(rule) = nearest.fields.broken_rules(nearest.form, false).next() else {
            return self
                .whole(format!("`{}` does not take these modifiers together", self.split.op.name));
        };
        let blamed = nearest
            .fields
            .blame(&rule.holds)
            .and_then(|blamed| modifiers.iter().position(|&modifier| modifier == blamed));
        blamed.map_or_else(
            || self.whole(rule.message.to_owned()),
            |position| self.at(position, rule.message.to_owned()),
        )
    }

    /// Places what fits. Each modifier prefers a required slot, and one placement is undone if that helps.
    fn attempt(&self, form: &'static Form, modifiers: &[Modifier]) -> Attempt {
        let place = |skipped: Option<usize>| {
            let mut placement = Placement { split: self.split, form, fields: Fields::default() };
            let mut unplaced = Vec::new();
            for (position, &modifier) in modifiers.iter().enumerate() {
                let fits = |&index: &usize| {
                    skipped != Some(position) && placement.admits(index, modifier, position)
                };
                match (0..form.slots.len())
                    .filter(fits)
                    .min_by_key(|&index| !form.slots[index].required)
                {
                    Some(index) => {
                        placement.fields.0[usize::from(form.slots[index].field)] = Some(modifier)
                    }
                    None if placement.excuse(modifier).is_some() => {}
                    None => unplaced.push(position),
                }
            }
            Attempt { form, fields: placement.fields, unplaced }
        };
        let retries = (0..modifiers.len()).rev().map(|position| place(Some(position)));
        retries.fold(place(None), |best, retry| {
            if retry.unplaced.len() < best.unplaced.len() { retry } else { best }
        })
    }

    /// A word that no form of the instruction has.
    fn foreign(&self, position: usize) -> DecodeError {
        let (op, word) = (self.split.op, self.split.words[position]);
        let (name, written) = (op.name, code(format!(".{word}")));
        if let Some(error) = self.reordering() {
            return error;
        }
        if Modifier::named(word).is_some() {
            return self.at(position, format!("`{name}` does not take {written}"));
        }
        let longer_names = ops_under(name)
            .filter(|_| position == 0)
            .filter_map(|op| op.name.split('.').nth(self.name_parts));
        let mending = self.mending(position..position + 1).into_iter().map(Modifier::name);
        let suggestion = meant(word, mending.chain(longer_names).collect())
            .or_else(|| closest(word, op.modifiers().into_iter().map(Modifier::name)));
        let error = self.at(position, format!("unknown modifier {written} for `{name}`"));
        match suggestion {
            Some(meant) => error.suggest(format!(".{meant}")),
            None => error,
        }
    }

    /// Moving one modifier may be all that it takes.
    fn reordering(&self) -> Option<DecodeError> {
        let words = &self.split.words;
        let moves = (0..words.len()).flat_map(|from| (0..from).map(move |to| (from, to)));
        moves.into_iter().find_map(|(from, to)| {
            let mut moved = words.clone();
            moved[to..=from].rotate_right(1);
            let op = decode(&[&[self.split.op.name], &*moved].concat().join("."))?.op;
            let error = self.at(from, format!("`.{}` is out of place", words[from]));
            Some(error.write(op))
        })
    }

    fn unplaced(&self, nearest: &Attempt, modifiers: &[Modifier], position: usize) -> DecodeError {
        let (op, modifier) = (self.split.op, modifiers[position]);
        let rival = nearest.form.slots.iter().rev().filter(|slot| slot.values.contains(&modifier));
        let rival = rival.filter_map(|slot| Some((slot, nearest.fields.get(slot.field)?))).next();
        let together = |form: &Form, other: Modifier| {
            let has = |wanted: Modifier, not: Option<u8>| {
                form.slots
                    .iter()
                    .find(|slot| Some(slot.field) != not && slot.values.contains(&wanted))
            };
            [(modifier, other), (other, modifier)]
                .into_iter()
                .any(|(a, b)| has(a, None).is_some_and(|slot| has(b, Some(slot.field)).is_some()))
        };
        let message = match rival.filter(|_| nearest.missing().next().is_none()) {
            Some((slot, _)) if op.fields[usize::from(slot.field)].name.ends_with("_ty") => {
                format!("{} is one type too many for this `{}`", modifier.code(), op.name)
            }
            Some((_, placed)) if placed == modifier => format!("{} is repeated", modifier.code()),
            Some((slot, placed)) => format!(
                "{} conflicts with {}: `{}` takes one {}",
                modifier.code(),
                placed.code(),
                op.name,
                noun(op, slot)
            ),
            None => match nearest.fields.present().find(|&other| {
                other != modifier && !op.forms.iter().any(|form| together(form, other))
            }) {
                Some(other) => format!(
                    "`{}` does not take {} together with {}",
                    op.name,
                    modifier.code(),
                    other.code()
                ),
                None => {
                    format!("`{}` does not take {} with these modifiers", op.name, modifier.code())
                }
            },
        };
        self.at(position, message)
    }

    /// The error, if several modifiers are missing and none of them leaves a choice.
    fn missing_fixed(&self, nearest: &Attempt) -> Option<DecodeError> {
        let only = |slot: &Slot| slot.values.first().filter(|_| slot.values.len() == 1).copied();
        let missing: Vec<Modifier> = nearest.missing().map(only).collect::<Option<_>>()?;
        let added: String = missing.iter().map(|it| format!(".{}", it.name())).collect();
        let written = [&[self.split.op.name], &*self.split.words].concat().join(".");
        let op = decode(&(written + &added)).filter(|_| missing.len() > 1)?.op;
        Some(self.whole(format!("`{}` needs `{added}`", self.split.op.name)).write(op))
    }

    /// The error for an instruction that has some of its types. They count by their place.
    fn missing_type(&self, nearest: &Attempt, last: &[Modifier]) -> Option<DecodeError> {
        let op = self.split.op;
        let types = nearest.form.slots.iter().filter(|slot| slot.values[0].is_type());
        let types: Vec<_> =
            types.filter(|it| it.required || nearest.fields.get(it.field).is_some()).collect();
        let written = types.iter().filter(|slot| nearest.fields.get(slot.field).is_some()).count();
        let roles: Vec<_> = types.iter().map(|slot| noun(op, slot)).collect();
        let roles = roles.iter().map(|it| it.strip_suffix(" type")).collect::<Option<Vec<_>>>();
        let roles = roles.map_or(String::new(), |it| format!(" ({})", it.join(", ")));
        let takes = format!("`{}` takes {} types{roles}", op.name, types.len());
        (written > 0).then(|| {
            self.whole(match last {
                [] => format!("{takes}, but has {written}"),
                _ => format!("{takes}, and the {} type is missing", ordinal(written + 1)),
            })
        })
    }

    fn missing(&self, nearest: &Attempt, slot: &Slot) -> DecodeError {
        let (op, count) = (self.split.op, self.split.words.len());
        let mut mending =
            if slot.in_name { self.mending(0..0) } else { self.mending(count..count) };
        let as_type = slot.values[0].is_type().then(|| self.missing_type(nearest, &mending));
        if let Some(error) = as_type.flatten().or_else(|| self.missing_fixed(nearest)) {
            return error;
        }
        let is_alike = |value: &Modifier| {
            self.split
                .op
                .slots()
                .any(|other| other.field == slot.field && other.values.contains(value))
        };
        mending.retain(is_alike);
        let choices = if mending.is_empty() { slot.values.0 } else { &mending };
        self.whole(match choices {
            [only] => format!("`{}` needs {}", op.name, only.code()),
            _ if choices.len() > MOST_CHOICES => {
                format!("`{}` is missing its {}", op.name, noun(op, slot))
            }
            _ => format!(
                "`{}` is missing its {}: {}",
                op.name,
                noun(op, slot),
                either(choices.iter().copied().map(Modifier::code))
            ),
        })
    }
}
