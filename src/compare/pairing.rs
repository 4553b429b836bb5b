//! Finds the old function or module that each new one is a version of.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::listing::Listing;
use super::readable;
use super::reader::{Side, UnusedLabels};
use crate::ast::{Function, Module};
use crate::view::Part;

/// Each function as it was and as it is: those of the new module in order, then those it has lost.
pub fn pair_functions<'m>(old: &Side<'m>, new: &Side<'m>) -> Vec<[Option<&'m Function>; 2]> {
    let [before, after] =
        [old, new].map(|side| functions(side).into_iter().map(move |it| (side, it)));
    let mut pairing = Pairing::new(before, after);
    pairing.pair_by(|(side, it)| (side.name(it), it.body_span().is_some()));
    pairing.pair_by(|(side, it)| side.name(it));
    // A renamed function is a change in any case, but a smaller one than a removal and an addition.
    pairing.guess_by(|(side, it)| code_hash(side, it));
    pairing.guess_by(|(side, it)| stem(side.name(it)));
    if pairing.unclaimed.iter().flatten().count() == 1 {
        pairing.guess_by(|(_, it)| (it.kind() as u8, it.body_span().is_some()));
    }
    pairing.finish().map(|pair| pair.map(|it| Some(it?.1))).collect()
}

/// Likewise, the indices of the modules of two dumps.
pub fn pair_modules(old: &[Module], new: &[Module]) -> Vec<[Option<usize>; 2]> {
    fn names<'s>(module: &Module<'s>) -> BTreeSet<&'s [u8]> {
        module.functions().map(|function| module.text(function.name())).collect()
    }
    let mut pairing = Pairing::new(old.iter().enumerate(), new.iter().enumerate());
    if old.len() > 1 || new.len() > 1 {
        pairing.pair_by(|(_, it)| (it.header().target, names(it)));
        pairing.pair_by(|(_, it)| it.header().target);
    }
    pairing.pair_by(|_| ());
    pairing.finish().map(|pair| pair.map(|it| Some(it?.0))).collect()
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
    let full = readable(name).replace("(anonymous namespace)", "");
    full.chars().take_while(|it| !matches!(it, '(' | '<')).filter(|it| !it.is_numeric()).collect()
}

struct Pairing<T> {
    /// The old ones, each until it is paired.
    unclaimed: Vec<Option<T>>,
    /// Each new one, after its old one.
    pairs: Vec<(Option<T>, T)>,
}

impl<T: Copy> Pairing<T> {
    fn new(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> Self {
        Self { unclaimed: old.map(Some).collect(), pairs: new.map(|it| (None, it)).collect() }
    }

    /// Pairs those that have the same key, in order.
    fn pair_by<K: Eq + Hash>(&mut self, key: impl Fn(T) -> K) {
        self.groups(key).into_iter().for_each(|group| self.pair(group));
    }

    /// As [`Self::pair_by`], but only where each side has as many with the key.
    fn guess_by<K: Eq + Hash>(&mut self, key: impl Fn(T) -> K) {
        let even = self.groups(key).into_iter().filter(|[old, new]| old.len() == new.len());
        even.for_each(|group| self.pair(group));
    }

    /// The indices of those that are not paired yet, for each key.
    fn groups<K: Eq + Hash>(&self, key: impl Fn(T) -> K) -> Vec<[Vec<usize>; 2]> {
        let old = self.unclaimed.iter().enumerate().filter_map(|(at, it)| Some((0, at, (*it)?)));
        let new = self.pairs.iter().enumerate().filter(|(_, pair)| pair.0.is_none());
        let new = new.map(|(at, pair)| (1, at, pair.1));
        let mut groups = FxHashMap::<K, [Vec<usize>; 2]>::default();
        if old.clone().next().is_some() && new.clone().next().is_some() {
            old.chain(new)
                .for_each(|(side, at, it)| groups.entry(key(it)).or_default()[side].push(at));
        }
        groups.into_values().collect()
    }

    fn pair(&mut self, [old, new]: [Vec<usize>; 2]) {
        for (old, new) in old.into_iter().zip(new) {
            self.pairs[new].0 = self.unclaimed[old].take();
        }
    }

    fn finish(self) -> impl Iterator<Item = [Option<T>; 2]> {
        let lost = self.unclaimed.into_iter().flatten().map(|old| [Some(old), None]);
        self.pairs.into_iter().map(|(old, new)| [old, Some(new)]).chain(lost)
    }
}
