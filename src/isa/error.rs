//! The error for a mnemonic that does not decode, and the suggestion for an unknown name.

use std::fmt;
use std::ops::Range;

use super::decode::{Split, decode};
use super::explain::explain;
use super::op::Op;
use super::schema::{MAX_FIELDS, OpDef};
use super::tables::{ops_under, tables};
use crate::wording::{closest, code, either};

/// Why a mnemonic is not a valid instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodeError {
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    /// The dotted parts at fault, counted from the first part of the name.
    pub(crate) parts: Range<usize>,
    /// What those parts were probably meant to be.
    pub(crate) replacement: Option<String>,
    /// The instruction that the whole was probably meant to be.
    pub(crate) meant: Option<Box<Op>>,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.replacement.iter().try_for_each(|it| write!(f, "; did you mean `{it}`?"))
    }
}

impl std::error::Error for DecodeError {}

impl DecodeError {
    pub(super) fn new(message: String, parts: Range<usize>) -> Self {
        Self { message, help: None, parts, replacement: None, meant: None }
    }

    pub(super) fn help(self, help: String) -> Self {
        Self { help: Some(help), ..self }
    }

    pub(super) fn suggest(self, replacement: String) -> Self {
        Self { replacement: Some(replacement), ..self }
    }

    pub(super) fn write(self, op: Op) -> Self {
        Self { meant: Some(Box::new(op)), ..self.help(format!("write `{op}`")) }
    }

    pub(crate) fn of(mnemonic: &str) -> Self {
        let joined = mnemonic.replace(' ', "");
        let whole = 0..joined.split('.').count();
        if joined != mnemonic && decode(&joined).is_some() {
            return Self::new(
                "the parts of an instruction's name cannot be separated".to_owned(),
                whole,
            )
            .suggest(joined);
        }
        match Split::of(mnemonic) {
            None => unknown_name(&joined),
            Some(split) if split.words.len() > MAX_FIELDS => {
                Self::new(format!("`{}` has too many modifiers", split.op.name), whole)
            }
            Some(split) => explain(&split),
        }
    }
}

fn unknown_name(mnemonic: &str) -> DecodeError {
    let parts: Vec<&str> = mnemonic.split('.').collect();
    let known = (1..=parts.len())
        .take_while(|&count| ops_under(&parts[..count].join(".")).next().is_some())
        .count();
    let (prefix, end) = (parts[..known].join("."), parts.len().min(known + 1));
    let error =
        DecodeError::new(format!("unknown instruction {}", code(parts[..end].join("."))), 0..end);
    if let Some(op) = tables().ops.iter().find(|op| op.synonyms.contains(&parts[0])) {
        return error.suggest(op.name.to_owned());
    }
    let family: Vec<&OpDef> =
        if known == 0 { tables().ops.iter().collect() } else { ops_under(&prefix).collect() };
    let next_parts = || family.iter().filter_map(|op| op.name.split('.').nth(known));
    let completed = |part: &str| [&parts[..known], &[part], &parts[end..]].concat().join(".");
    // A part of the name may be left out, or stand among the modifiers.
    let with_name = |op: &&OpDef| {
        let is_of_name = |part: &&str| op.name.split('.').skip(known).any(|it| it == *part);
        let modifiers = parts[known..].iter().copied().filter(|part| !is_of_name(part));
        let decoded =
            decode(&[op.name].into_iter().chain(modifiers).collect::<Vec<_>>().join("."))?;
        decoded.remarks.is_empty().then_some(decoded.op)
    };
    if known > 0
        && let [op] = family.iter().filter_map(with_name).collect::<Vec<_>>()[..]
    {
        return error.write(op);
    }
    let suggestion = parts.get(known).and_then(|word| {
        let near = |part: &&str| closest(word, [*part]).is_some();
        closest(word, next_parts().filter(near).filter(|part| decode(&completed(part)).is_some()))
            .or_else(|| closest(word, next_parts()))
    });
    match suggestion {
        Some(part) => error.suggest([&parts[..known], &[part]].concat().join(".")),
        None if known > 0 => {
            error.help(format!("there is {}", either(family.iter().map(|op| code(op.name)))))
        }
        None => error,
    }
}
