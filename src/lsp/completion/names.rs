//! The names that are in scope.

use gen_lsp_types::CompletionItemKind as Kind;
use rustc_hash::FxHashSet;

use super::{Offer, Offers};
use crate::demangle::demangle;
use crate::isa::DataType;
use crate::isa::tables::{special_register, tables};
use crate::lsp::hover::declaration::{keyword, special_type, specifiers};
use crate::lsp::occurrences::{Index, Meaning};
use crate::sema::suitability::Suitability;
use crate::sema::{Declaration, Declared, split_number};

/// In a directive, the tokens after which names are used, and not declared.
pub const PRECEDE_USES: [&str; 4] = ["=", ".alias", ".branchtargets", ".calltargets"];
/// With more names than this in scope, only those that start as typed are offered.
const MOST_OFFERED: usize = 1000;
const MOST_OF_A_RANGE: usize = 100;

/// The innermost come first.
fn declarations<'m>(index: &Index<'m>, offset: u32) -> Vec<Declared<'m>> {
    let item = index.module.items.iter().rfind(|item| item.span.start < offset);
    let mut declared = Vec::new();
    if let Some(function) = item.and_then(|item| item.function())
        && let Some(body) = function.body()
    {
        // What is being typed may lie past the end of a body that is not closed yet.
        let is_open = body.damaged || !index.module.text(body.span).ends_with(b"}");
        let offset = if is_open { offset.min(body.span.end) } else { offset };
        declared = index.names(function, body).declared;
        declared.retain(|it| it.scope.touches(offset));
        declared.sort_by_key(|it| it.scope.end);
    }
    declared.extend(index.globals.declared().iter().filter(|it| it.scope.start < offset));
    declared
}

/// The best by `rank` come first, and those that have none are left out.
pub fn in_scope(
    index: &Index,
    offset: u32,
    typed: &str,
    rank: impl Fn(Declaration) -> Option<Suitability>,
) -> Offers {
    let mut offers = Offers::default();
    let mut names: Vec<(String, Option<Suitability>, Meaning)> = Vec::new();
    for declared in declarations(index, offset) {
        let (rank, meaning) = (rank(declared.declaration), declared.declaration.into());
        let name = String::from_utf8_lossy(index.module.text(declared.name));
        let Some(count) = declared.count else {
            names.push((name.into(), rank, meaning));
            continue;
        };
        let is_long = count > MOST_OF_A_RANGE as u64;
        let first_digits =
            split_number(typed.as_bytes()).filter(|it| is_long && it.0 == name.as_bytes());
        let members = members(count, first_digits.map(|(_, number)| number)).take(MOST_OF_A_RANGE);
        names.extend(members.map(|number| (format!("{name}{number}"), rank, meaning)));
        offers.is_cut |= is_long && rank.is_some();
    }
    let specials = tables().special_registers.0.iter();
    let specials = specials.filter(|special| index.header.platform.passes(special.gate));
    names.extend(
        specials.map(|it| (it.name.into(), rank(Declaration::Special(it)), Meaning::Special(it))),
    );

    let mut seen = FxHashSet::default();
    names.retain(|(name, rank, _)| seen.insert(name.clone()) && rank.is_some());
    names.sort_by_key(|&(_, rank, _)| rank);
    if names.len() > MOST_OFFERED {
        names.retain(|(name, ..)| name.starts_with(typed));
        names.truncate(MOST_OFFERED);
        offers.is_cut = true;
    }
    offers.list = names.into_iter().map(|(name, _, meaning)| offer(index, name, meaning)).collect();
    offers
}

/// The numbers below `count` that start with some digits, the shortest first.
fn members(count: u64, first_digits: Option<u64>) -> impl Iterator<Item = u64> {
    let first = first_digits.map_or(0..count, |number| number..number.saturating_add(1));
    let longer = |last: &std::ops::Range<u64>| {
        Some(last.start.checked_mul(10).filter(|&start| start > 0)?..last.end.saturating_mul(10))
    };
    std::iter::successors(Some(first), longer).flatten().take_while(move |&number| number < count)
}

pub fn as_guard(declaration: Declaration) -> Option<Suitability> {
    (declaration.variable()?.specifiers.ty == DataType::Pred).then_some(Suitability::Natural)
}

fn offer(index: &Index, name: String, meaning: Meaning) -> Offer {
    let (kind, detail, summary) = match meaning {
        Meaning::Variable(it) | Meaning::Parameter(it) => {
            (Kind::Variable, specifiers(index.module, it), None)
        }
        Meaning::Function(it) => {
            (Kind::Function, demangle(name.as_bytes()).unwrap_or(keyword(it).into()), None)
        }
        Meaning::Label => (Kind::Reference, "label".into(), None),
        Meaning::Special(it) => (Kind::Constant, special_type(it), Some(it.summary.into())),
    };
    Offer { text: name, kind, detail: Some(detail), summary }
}

/// What can follow the dot after a vector.
pub fn elements(index: &Index, offset: u32, name: &str) -> Vec<Offer> {
    let name = name.as_bytes();
    let stem = split_number(name).map(|(stem, _)| stem);
    let is_it = |it: &Declared| {
        Some(index.module.text(it.name)) == if it.count.is_some() { stem } else { Some(name) }
    };
    let declared = declarations(index, offset).into_iter().find(is_it);
    let length = match declared.and_then(|it| it.declaration.variable()) {
        Some(variable) => Some(variable.specifiers.vector).filter(|&length| length > 1),
        None => special_register(name).filter(|special| special.vector).map(|_| 3),
    };
    let elements = ["x", "y", "z", "w"].into_iter().take(length.unwrap_or(0).into());
    elements.map(|element| Offer::new(element, Kind::Field)).collect()
}
