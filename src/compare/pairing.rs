//! Finds the old function that each new one is a version of.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::listing::Listing;
use super::reader::{Side, UnusedLabels};
use crate::ast::Function;
use crate::demangle::demangle;
use crate::view::Part;

/// Each function as it was and as it is: those of the new module in order, then those it has lost.
pub fn pairs<'m>(old: &Side<'m>, new: &Side<'m>) -> Vec<[Option<&'m Function>; 2]> {
    let mut pairing = Pairing {
        sides: [old, new],
        unclaimed: functions(old).into_iter().map(Some).collect(),
        pairs: functions(new).into_iter().map(|function| [None, Some(function)]).collect(),
    };
    pairing.pair_by(false, |side, it| (side.name(it), it.body_span().is_some()));
    pairing.pair_by(false, Side::name);
    // A renamed function is a change in any case, but a smaller one than a removal and an addition.
    pairing.pair_by(true, code_hash);
    pairing.pair_by(true, |side, it| stem(side.name(it)));
    if pairing.unclaimed.iter().flatten().count() == 1 {
        pairing.pair_by(true, |_, it| (it.kind() as u8, it.body_span().is_some()));
    }
    let lost = pairing.unclaimed.into_iter().flatten().map(|function| [Some(function), None]);
    pairing.pairs.into_iter().chain(lost).collect()
}

/// The definitions, and the declarations that add something to them. The others are there only
/// because of the order of the functions.
fn functions<'m>(side: &Side<'m>) -> Vec<&'m Function> {
    let is_defined = |function: &&Function| function.body_span().is_some();
    let definitions = side.module.functions().filter(is_defined);
    let mut standing: FxHashMap<&[u8], &Function> =
        definitions.map(|function| (side.name(function), function)).collect();
    let adds_something = |function: &&'m Function| {
        let first = *standing.entry(side.name(function)).or_insert(function);
        is_defined(function)
            || std::ptr::eq(first, *function)
            || !repeats(&side.header(function), &side.header(first))
    };
    side.module.functions().filter(adds_something).collect()
}

/// Whether a declaration says only what `header` does. It may leave out directives.
fn repeats(declaration: &Listing, header: &Listing) -> bool {
    fn split<'a>(listing: &'a Listing) -> (Vec<&'a [u8]>, FxHashSet<&'a [u8]>) {
        let (directives, others): (Vec<_>, Vec<_>) =
            listing.lines.iter().partition(|line| matches!(line.part, Some(Part::Directive(_))));
        let shape = |line| listing.shape(line);
        (others.into_iter().map(shape).collect(), directives.into_iter().map(shape).collect())
    }
    let (own, other) = (split(declaration), split(header));
    own.0 == other.0 && own.1.is_subset(&other.1)
}

fn code_hash<'m>(side: &Side<'m>, function: &'m Function) -> u64 {
    let listing = side.function(function, UnusedLabels::TakenForDebugInfo);
    FxBuildHasher.hash_one(&listing.shapes[listing.lines[0].shape.end..])
}

/// A name without its types, template arguments and serial numbers.
fn stem(name: &[u8]) -> String {
    let full = demangle(name).unwrap_or_else(|| String::from_utf8_lossy(name).into_owned());
    let full = full.replace("(anonymous namespace)", "");
    full.chars().take_while(|it| !matches!(it, '(' | '<')).filter(|it| !it.is_numeric()).collect()
}

struct Pairing<'a, 'm> {
    sides: [&'a Side<'m>; 2],
    /// The old functions, each until it is paired.
    unclaimed: Vec<Option<&'m Function>>,
    pairs: Vec<[Option<&'m Function>; 2]>,
}

impl<'m> Pairing<'_, 'm> {
    /// Pairs the functions that have the same key, in order. A guess needs as many on each side.
    fn pair_by<K: Eq + Hash>(
        &mut self,
        is_guess: bool,
        key: impl Fn(&Side<'m>, &'m Function) -> K,
    ) {
        if self.unclaimed.iter().all(Option::is_none) || self.pairs.iter().all(|it| it[0].is_some())
        {
            return;
        }
        let mut groups = FxHashMap::<K, [Vec<usize>; 2]>::default();
        for (index, function) in self.unclaimed.iter().enumerate() {
            if let Some(function) = function {
                groups.entry(key(self.sides[0], function)).or_default()[0].push(index);
            }
        }
        for (index, pair) in self.pairs.iter().enumerate() {
            if let [None, Some(function)] = pair {
                groups.entry(key(self.sides[1], function)).or_default()[1].push(index);
            }
        }
        for [old, new] in groups.into_values().filter(|it| !is_guess || it[0].len() == it[1].len())
        {
            for (old, new) in old.into_iter().zip(new) {
                self.pairs[new][0] = self.unclaimed[old].take();
            }
        }
    }
}
