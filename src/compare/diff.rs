//! The lines that differ between two listings, in the names of the new one.

use std::borrow::Cow;
use std::hash::BuildHasher;

use bstr::ByteSlice;
use rustc_hash::{FxBuildHasher, FxHashSet};
use similar::{Algorithm, DiffOp, DiffTag};

use super::listing::{Line, Listing, Private};
use super::renaming::counterparts;
use super::{Change, DiffLine};
use crate::demangle::demangle;
use crate::fmt::Style;
use crate::source::Span;
use crate::view::{Part, Statement, UNLIMITED_WIDTH};

const CONTEXT_LINES: usize = 2;

pub fn change(function: Option<String>, old: &Listing, new: &Listing) -> Change {
    let counterparts = counterparts(old, new);
    let old_keys = keys(old, |private| counterparts[private as usize]);
    let edits = similar::capture_diff_slices(Algorithm::Myers, &old_keys, &keys(new, Some));
    let changed = || edits.iter().filter(|edit| edit.tag() != DiffTag::Equal);
    let instructions = |lines: &[Line]| lines.iter().filter(|it| it.is_instruction()).count();
    let added = changed().map(|edit| instructions(&new.lines[edit.new_range()])).sum();
    let removed = changed().map(|edit| instructions(&old.lines[edit.old_range()])).sum();

    let names = new.privates.iter().map(|it| new.module.text(it.name)).collect();
    let style = Style { line_width: UNLIMITED_WIDTH, ..Style::default() };
    let writer = Writer { old, new, counterparts, names, style };
    let hunks = similar::group_diff_ops(edits, CONTEXT_LINES).into_iter();
    let hunks = hunks.map(|hunk| hunk.iter().flat_map(|edit| writer.edit(edit)).collect());
    Change { function, hunks: writer.retyped().chain(hunks).collect(), added, removed }
}

/// A hash of each line, with the numbers that its private names have in the new listing.
fn keys(listing: &Listing, number: impl Fn(u32) -> Option<u32>) -> Vec<u64> {
    let key = |line| {
        let shape = FxBuildHasher.hash_one(listing.shape(line));
        let numbers = listing.mentions(line).iter().map(|mention| number(mention.private));
        numbers.fold(shape, |hash, number| FxBuildHasher.hash_one((hash, number)))
    };
    listing.lines.iter().map(key).collect()
}

struct Writer<'a, 'm> {
    old: &'a Listing<'m>,
    new: &'a Listing<'m>,
    counterparts: Vec<Option<u32>>,
    /// The private names of the new listing.
    names: FxHashSet<&'m [u8]>,
    style: Style,
}

impl<'m> Writer<'_, 'm> {
    fn edit(&self, edit: &DiffOp) -> Vec<DiffLine> {
        let (old, new) = (&self.old.lines[edit.old_range()], &self.new.lines[edit.new_range()]);
        let present = |line: &Line<'m>, old| DiffLine {
            old,
            new: Some(line.span),
            text: self.text(self.new, line, &[]),
        };
        if edit.tag() == DiffTag::Equal {
            return new.iter().zip(old).map(|(line, old)| present(line, Some(old.span))).collect();
        }
        let removed = old.iter().map(|line| self.removed(line));
        removed.chain(new.iter().map(|line| present(line, None))).collect()
    }

    fn removed(&self, line: &Line<'m>) -> DiffLine {
        let mentions = self.old.mentions(line).iter().filter(|it| !it.span.range().is_empty());
        let names: Vec<_> = mentions.map(|it| (it.span, self.new_name(it.private))).collect();
        let mut edits: Vec<_> = names.iter().map(|(span, name)| (*span, &**name)).collect();
        edits.sort();
        DiffLine { old: Some(line.span), new: None, text: self.text(self.old, line, &edits) }
    }

    /// A name without a counterpart is kept, but must not be taken for one of the new listing.
    fn new_name(&self, private: u32) -> Cow<'m, [u8]> {
        if let Some(counterpart) = self.counterparts[private as usize] {
            return self.new.module.text(self.new.privates[counterpart as usize].name).into();
        }
        let name = self.old.module.text(self.old.privates[private as usize].name);
        let is_ambiguous = self.names.contains(name) && name != b"_";
        if is_ambiguous { [name, b"_old"].concat().into() } else { name.into() }
    }

    fn text(&self, listing: &Listing<'m>, line: &Line<'m>, edits: &[(Span, &[u8])]) -> String {
        let module = listing.module;
        let printed = line.part.and_then(|part| module.print_edited(part, &self.style, edits).ok());
        let text = printed.unwrap_or_else(|| {
            module.tokens(line.span).collect::<Vec<_>>().concat().replace(",", ", ")
        });
        let is_outermost = match line.part {
            Some(Part::Statement(Statement::Label(_))) => true,
            Some(Part::Statement(Statement::Open(brace) | Statement::Close(brace))) => {
                brace.start == listing.body.start || brace.end == listing.body.end
            }
            Some(Part::Variable(it)) if it.initializer().is_none() => false,
            Some(_) => !listing.body.range().contains(&(line.span.start as usize)),
            None => false,
        };
        let indent = if is_outermost { "" } else { "    " };
        let text = bstr::join(" ", text.lines().map(<[u8]>::trim_ascii));
        let words = text.split(|&byte| !byte.is_ascii_alphanumeric() && !b"_$".contains(&byte));
        let mut names = words.filter_map(demangle);
        let comment = names.next().map_or(String::new(), |name| format!(" // {name}"));
        format!("{indent}{}{comment}", text.to_str_lossy())
    }

    /// A hunk for the registers that are used alike but declared otherwise.
    fn retyped(&self) -> impl Iterator<Item = Vec<DiffLine>> {
        let declaration = |private: Private, name: &[u8]| {
            let register = private.register?;
            let align = register.alignment().map_or(String::new(), |it| format!(" .align {it}"));
            let lanes = Some(register.lanes()).filter(|&lanes| lanes > 1);
            let vector = lanes.map_or(String::new(), |lanes| format!(" .v{lanes}"));
            let sizes: String = register.dimensions().iter().map(|it| format!("[{it}]")).collect();
            let (ty, name) = (register.ty(), name.to_str_lossy());
            Some((register.name(), format!("    .reg{align}{vector} {ty} {name}{sizes};")))
        };
        let mut lines = Vec::new();
        for (&before, counterpart) in self.old.privates.iter().zip(&self.counterparts) {
            let after = counterpart.map(|at| self.new.privates[at as usize]);
            let Some(after) = after.filter(|&after| !after.has_type_of(before)) else { continue };
            let name = self.new.module.text(after.name);
            let (before, after) = (declaration(before, name), declaration(after, name));
            lines.extend(before.map(|(at, text)| DiffLine { old: Some(at), new: None, text }));
            lines.extend(after.map(|(at, text)| DiffLine { old: None, new: Some(at), text }));
        }
        Some(lines).filter(|lines| !lines.is_empty()).into_iter()
    }
}
