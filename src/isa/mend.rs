//! The valid mnemonics that are one modifier away from a given one.

use super::decode::{Decoded, Split, decode};
use super::schema::{MAX_FIELDS, Modifier, OpDef};

/// One change to the modifiers. A position counts the dotted parts from the start of the name.
#[derive(Clone, Copy)]
pub enum Edit {
    Add(Modifier),
    /// A modifier that has to come before the one at this position.
    Insert(usize, Modifier),
    Remove(usize),
    Replace(usize, Modifier),
    /// As [`Self::Replace`], with one that fills the same slot but is not spelled alike.
    Exchange(usize, Modifier),
}

pub struct Mending {
    pub edit: Edit,
    pub decoded: Decoded,
}

/// The classes of modifier that say what an instruction does, rather than how.
const OPERATIONS: [&str; 6] = ["op", "cmp", "mode", "query", "field", "action"];

/// Whether one slot takes both, and the instruction does the same kind of thing with either.
fn are_interchangeable(op: &OpDef, one: Modifier, other: Modifier) -> bool {
    let classes = |modifier: Modifier| {
        let slots = op.slots().filter(move |slot| slot.values.contains(&modifier));
        slots.filter_map(|slot| op.fields[usize::from(slot.field)].name.rsplit('_').next())
    };
    classes(one).any(|class| !OPERATIONS.contains(&class) && classes(other).any(|it| it == class))
}

/// Only documented instructions count.
pub fn mendings(mnemonic: &str) -> Vec<Mending> {
    let Some(split) = Split::of(mnemonic).filter(|it| it.words.len() <= MAX_FIELDS) else {
        return Vec::new();
    };
    let (op, words, name_parts) = (split.op, &split.words, split.op.name.split('.').count());
    let mut mendings = Vec::new();
    let mut offer = |edit, parts: &[&[&str]]| {
        let decoded = decode(&[&[op.name], &*parts.concat()].concat().join("."));
        let documented = decoded.filter(|it| it.remarks.is_empty());
        let is_new = |it: &Decoded| {
            !matches!(edit, Edit::Insert(..))
                || mendings.iter().all(|known: &Mending| known.decoded.op != it.op)
        };
        let mending = documented.filter(is_new).map(|decoded| Mending { edit, decoded });
        mendings.extend(mending);
    };
    let (values, written) = (op.modifiers(), |index: usize| Modifier::named(words[index]));
    for &value in &values {
        let in_name = op.slots().any(|slot| slot.in_name && slot.values.contains(&value));
        let (before, after) = words.split_at(if in_name { 0 } else { words.len() });
        offer(Edit::Add(value), &[before, &[value.name()], after]);
        // Order matters among the modifiers of one class.
        let is_peer =
            |&index: &usize| written(index).is_some_and(|it| are_interchangeable(op, it, value));
        for index in (0..words.len()).filter(is_peer) {
            let (before, after) = words.split_at(index);
            offer(Edit::Insert(name_parts + index, value), &[before, &[value.name()], after]);
        }
    }
    for (index, word) in words.iter().enumerate() {
        let (position, before, after) = (name_parts + index, &words[..index], &words[index + 1..]);
        offer(Edit::Remove(position), &[before, after]);
        for &value in values.iter().filter(|&&value| Some(value) != written(index)) {
            let replace = Edit::Replace(position, value);
            let edit = match written(index) {
                Some(old) if old.is_type() != value.is_type() => continue,
                Some(old) if !old.is_type() && values.contains(&old) => {
                    if strsim::osa_distance(word, value.name()) == 1 {
                        replace
                    } else if are_interchangeable(op, old, value) {
                        Edit::Exchange(position, value)
                    } else {
                        continue;
                    }
                }
                _ => replace,
            };
            offer(edit, &[before, &[value.name()], after]);
        }
    }
    mendings
}
