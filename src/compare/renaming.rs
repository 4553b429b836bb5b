//! Guesses which register or label of a new function is which of the old one.
//!
//! Lines are lined up in three ways: by their shapes, by all that flows into them, and by all that
//! they flow into. A change spoils each way in other places. Every pair of lines votes for pairing
//! the names in it, and the pairs with the most votes win. Those of two names that are used alike
//! count twice.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use similar::{Algorithm, DiffTag};

use super::listing::{Line, Listing};

/// For each private name of `old`, its counterpart in `new`. No two have the same.
pub fn counterparts(old: &Listing, new: &Listing) -> Vec<Option<u32>> {
    let mut votes = FxHashMap::<(u32, u32), u32>::default();
    let mut vote = |(before, after): (usize, usize)| {
        let mentions = old.mentions(&old.lines[before]).iter().zip(new.mentions(&new.lines[after]));
        mentions.for_each(|(old, new)| *votes.entry((old.private, new.private)).or_default() += 1);
    };
    let shapes = [old, new].map(shape_hashes);
    for edit in similar::capture_diff_slices(Algorithm::Myers, &shapes[0], &shapes[1]) {
        if edit.tag() == DiffTag::Equal {
            edit.old_range().zip(edit.new_range()).for_each(&mut vote);
        }
    }
    for is_forward in [true, false] {
        let contexts = [(old, &shapes[0]), (new, &shapes[1])]
            .map(|(listing, shapes)| context_hashes(listing, shapes, is_forward));
        let mut groups = contexts[1].chunk_by(|one, next| one.0 == next.0).peekable();
        for before in contexts[0].chunk_by(|one, next| one.0 == next.0) {
            while groups.next_if(|after| after[0].0 < before[0].0).is_some() {}
            let alike = |after: &&[_]| after.len() == before.len();
            if let Some(after) = groups.next_if(|after| after[0].0 == before[0].0).filter(alike) {
                before.iter().zip(after).for_each(|(before, after)| vote((before.1, after.1)));
            }
        }
    }

    let mut ranked: Vec<_> = votes.into_iter().collect();
    let usages = [usage_hashes(old, &shapes[0]), usage_hashes(new, &shapes[1])];
    for ((before, after), count) in &mut ranked {
        *count <<= u32::from(usages[0][*before as usize] == usages[1][*after as usize]);
    }
    ranked.sort_unstable_by_key(|&(pair, count)| (Reverse(count), pair));
    let mut counterparts = vec![None; old.privates.len()];
    let mut is_taken = vec![false; new.privates.len()];
    for ((before, after), _) in ranked {
        let is_register = |listing: &Listing, at| listing.privates[at as usize].register.is_some();
        if counterparts[before as usize].is_none()
            && is_register(old, before) == is_register(new, after)
            && !std::mem::replace(&mut is_taken[after as usize], true)
        {
            counterparts[before as usize] = Some(after);
        }
    }
    counterparts
}

fn shape_hashes(listing: &Listing) -> Vec<u64> {
    listing.lines.iter().map(|line| FxBuildHasher.hash_one(listing.shape(line))).collect()
}

/// For each private name, a hash of the shapes that it stands in and its places there.
fn usage_hashes(listing: &Listing, shapes: &[u64]) -> Vec<u64> {
    let mut hashes = vec![0; listing.privates.len()];
    for (line, shape) in listing.lines.iter().zip(shapes) {
        for (position, mention) in listing.mentions(line).iter().enumerate() {
            let hash = &mut hashes[mention.private as usize];
            *hash = FxBuildHasher.hash_one((*hash, shape, position));
        }
    }
    hashes
}

/// A hash of each line, with its index, sorted. It takes in the hash of the first line that
/// mentions each of its names, or of the last.
fn context_hashes(listing: &Listing, shapes: &[u64], is_forward: bool) -> Vec<(u64, usize)> {
    let mut origins: Vec<Option<u64>> = vec![None; listing.privates.len()];
    let mut hash = |(index, line): (usize, &Line)| {
        let privates = || listing.mentions(line).iter().map(|it| it.private as usize);
        let hash = privates()
            .fold(shapes[index], |hash, private| FxBuildHasher.hash_one((hash, origins[private])));
        for (position, private) in privates().enumerate() {
            origins[private].get_or_insert_with(|| FxBuildHasher.hash_one((hash, position)));
        }
        (hash, index)
    };
    let lines = listing.lines.iter().enumerate();
    let mut hashes: Vec<_> =
        if is_forward { lines.map(&mut hash).collect() } else { lines.rev().map(hash).collect() };
    hashes.sort_unstable();
    hashes
}
