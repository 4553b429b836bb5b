//! What changed between two modules, leaving out what does not change the program.
//!
//! Each function becomes a listing in which its private names are numbers, given in order of first
//! use. Two functions are the same exactly if their listings are equal. Only when they are not does
//! `renaming` guess which names correspond, and that guess decides nothing but the diff's size.

mod diff;
mod listing;
mod module_registers;
mod pairing;
mod reader;
mod renaming;

use std::fmt;

use rayon::prelude::*;

use self::listing::Listing;
pub(crate) use self::pairing::pair_modules;
use self::reader::{Side, UnusedLabels};
use crate::ast::{Function, Module};
use crate::demangle::demangle;
use crate::source::Span;

/// The result of [`compare`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// What is outside the functions, then the functions of the new module in its order, then those
    /// that it has lost. It is empty if the programs are the same.
    pub changes: Vec<Change>,
}

/// How one function, or all that is outside the functions, has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The function's name, demangled. There is none for what is outside the functions.
    pub function: Option<String>,
    /// Each run of changed lines, with a few unchanged ones around it.
    pub hunks: Vec<Vec<DiffLine>>,
    /// How many instructions only the new module has.
    pub added: usize,
    /// How many only the old one has.
    pub removed: usize,
}

/// A statement, a parameter or a row of initial values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DiffLine {
    /// Where it is in the old module, unless it was added.
    pub old: Option<Span>,
    /// Where it is in the new module, unless it was removed.
    pub new: Option<Span>,
    /// Its canonical text. Registers and labels have the names of the new module.
    pub text: String,
}

/// The module that could not be compared, since it is not [whole](Module::is_whole).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotWhole {
    /// The first.
    Old,
    /// The second.
    New,
}

impl fmt::Display for NotWhole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = if *self == Self::Old { "old" } else { "new" };
        write!(f, "the {side} module has text that could not be read")
    }
}

impl std::error::Error for NotWhole {}

/// Compares two modules as programs.
///
/// It passes over layout, comments, debug information, the spelling of constants, the order of
/// modifiers and of functions, unused registers, and the names that only one function
/// can see.
///
/// ```
/// let old = ptxfmt::parse(b".entry k() { .reg .b32 a, b; mov.b32 a, 1; sub.u32 b, a, 2; }");
/// let same = ptxfmt::parse(b".entry k() { .reg .b32 r<9>; mov.b32 r7, 1; sub.u32 r0, r7, 2; }");
/// let other = ptxfmt::parse(b".entry k() { .reg .b32 a, b; mov.b32 a, 1; sub.u32 b, 2, a; }");
/// assert!(ptxfmt::compare(&old, &same)?.changes.is_empty());
/// assert_eq!(ptxfmt::compare(&old, &other)?.changes[0].added, 1);
/// # Ok::<(), ptxfmt::compare::NotWhole>(())
/// ```
///
/// # Errors
/// If a module has text that could not be read, which might hide a change.
pub fn compare(old: &Module, new: &Module) -> Result<Comparison, NotWhole> {
    for (module, side) in [(old, NotWhole::Old), (new, NotWhole::New)] {
        if !module.is_whole() {
            return Err(side);
        }
    }
    let (old, new) = (Side::of(old), Side::of(new));
    let (outside, functions) = rayon::join(
        || outside_functions(&old, &new),
        || {
            let pairs = pairing::pair_functions(&old, &new);
            let changes = pairs.into_par_iter().filter_map(|pair| function(&old, &new, pair));
            changes.collect::<Vec<_>>()
        },
    );
    Ok(Comparison { changes: outside.into_iter().chain(functions).collect() })
}

fn outside_functions(old: &Side, new: &Side) -> Option<Change> {
    if old.text_outside_functions().eq(new.text_outside_functions()) {
        return None;
    }
    let (before, after) = (old.outside_functions(), new.outside_functions());
    (!before.is_same_as(&after)).then(|| diff::change(None, &before, &after))
}

fn function<'m>(old: &Side<'m>, new: &Side<'m>, pair: [Option<&'m Function>; 2]) -> Option<Change> {
    // Such labels come and go with debug information, but they also cut the code into blocks.
    let [before, after] = pair.map(|it| it.into_iter().flat_map(Function::locations));
    let has_same_debug_info = old.debug_items == new.debug_items
        && before.map(|it| it.position).eq(after.map(|it| it.position));
    let labels =
        if has_same_debug_info { UnusedLabels::Kept } else { UnusedLabels::TakenForDebugInfo };
    let listing = |side: &Side<'m>, function: Option<&'m Function>| {
        function
            .map_or_else(|| Listing::new(side.module), |function| side.function(function, labels))
    };
    let (before, after) = (listing(old, pair[0]), listing(new, pair[1]));
    if before.is_same_as(&after) {
        return None;
    }
    let name = pair[1].map(|it| new.name(it)).or(pair[0].map(|it| old.name(it)))?;
    Some(diff::change(Some(readable(name)), &before, &after))
}

/// A name demangled, or else as it is.
fn readable(name: &[u8]) -> String {
    demangle(name).unwrap_or_else(|| String::from_utf8_lossy(name).into_owned())
}
