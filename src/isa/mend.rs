//! The valid mnemonics that are one modifier away from a given one.

use super::decode::{Decoded, Split, decode};
use super::schema::{MAX_FIELDS, Modifier};

/// One change to the modifiers. A position counts the dotted parts from the start of the name.
#[derive(Clone, Copy)]
pub enum Edit {
    Add(Modifier),
    Remove(usize),
    Replace(usize, Modifier),
}

pub struct Mending {
    pub edit: Edit,
    pub decoded: Decoded,
}

/// Only documented instructions count. A type is replaced by a type, and another modifier that the
/// instruction knows by one that is spelled alike, since any other would change what it does.
pub fn mendings(mnemonic: &str) -> Vec<Mending> {
    let Some(split) = Split::of(mnemonic).filter(|it| it.words.len() <= MAX_FIELDS) else {
        return Vec::new();
    };
    let (words, name_parts) = (&split.words, split.op.name.split('.').count());
    let mut mendings = Vec::new();
    let mut offer = |edit, parts: &[&[&str]]| {
        let decoded = decode(&[&[split.op.name], &*parts.concat()].concat().join("."));
        let documented = decoded.filter(|it| it.remarks.is_empty());
        mendings.extend(documented.map(|decoded| Mending { edit, decoded }));
    };
    let values = split.op.modifiers();
    for &value in &values {
        let in_name = split.op.slots().any(|slot| slot.in_name && slot.values.contains(&value));
        let (before, after) = words.split_at(if in_name { 0 } else { words.len() });
        offer(Edit::Add(value), &[before, &[value.name()], after]);
    }
    for (index, word) in words.iter().enumerate() {
        let (position, before, after) = (name_parts + index, &words[..index], &words[index + 1..]);
        offer(Edit::Remove(position), &[before, after]);
        let written = Modifier::named(word);
        let is_alike = |value: Modifier| match written {
            Some(written) if values.contains(&written) => {
                (written.is_type() && value.is_type())
                    || (!value.is_type() && strsim::osa_distance(word, value.name()) == 1)
            }
            Some(written) => written.is_type() == value.is_type(),
            None => true,
        };
        for &value in values.iter().filter(|&&value| Some(value) != written && is_alike(value)) {
            offer(Edit::Replace(position, value), &[before, &[value.name()], after]);
        }
    }
    mendings
}
