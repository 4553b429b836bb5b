//! Nested scopes, in which `%r<N>` stays one entry.

use rustc_hash::FxHashMap;

use super::names::Declaration;
use crate::source::Span;

/// One declaration of a name, or of a range of names.
#[derive(Clone, Copy)]
pub struct Declared<'m> {
    pub name: Span,
    /// The `N` of `name<N>`.
    pub count: Option<u64>,
    pub declaration: Declaration<'m>,
    /// The text in which it can be named.
    pub scope: Span,
    depth: u32,
    /// The declaration of the same name or stem that it hides.
    hidden: Option<u32>,
}

impl Declared<'_> {
    /// Whether it declares `name`. `own` is the text of its own name.
    pub fn covers(&self, own: &[u8], name: &[u8]) -> bool {
        match self.count {
            Some(count) => split_number(name).is_some_and(|(stem, at)| stem == own && at < count),
            None => own == name,
        }
    }
}

/// Two declarations of a name in one scope, in the order of the source.
#[derive(Clone, Copy)]
pub struct Duplicate<'m> {
    pub first: Declared<'m>,
    pub second: Declared<'m>,
}

impl Duplicate<'_> {
    /// Whether both are about one function or variable, and at most one defines it.
    pub fn is_redeclaration(&self) -> bool {
        use Declaration::{Function, Variable};
        let (first, second) = (self.first.declaration, self.second.declaration);
        matches!((first, second), (Function(_), Function(_)) | (Variable(_), Variable(_)))
            && !(first.is_definition() && second.is_definition())
    }
}

/// The names that differ only in their trailing digits.
#[derive(Clone, Copy, Default)]
struct Stem {
    range: Option<u32>,
    /// Whether one of them has been declared on its own since the range was.
    has_single: bool,
}

/// The innermost ranges of short stems such as `%rd`, through which nearly every name is found.
#[derive(Default)]
struct Shortcuts([Shortcut; 32]);

#[derive(Clone, Copy, Default)]
struct Shortcut {
    stem: u32,
    range: u32,
    count: u64,
}

impl Shortcuts {
    #[inline]
    fn key_and_slot(stem: &[u8]) -> Option<(u32, usize)> {
        let key = u32::from_le_bytes(match *stem {
            [a] => [a, 0, 0, 0],
            [a, b] => [a, b, 0, 0],
            [a, b, c] => [a, b, c, 0],
            _ => return None,
        });
        Some((key, (key.wrapping_mul(0x9E37_79B1) >> 27) as usize))
    }

    /// With a `count` of 0, the stem has no shortcut.
    fn set(&mut self, stem: &[u8], range: u32, count: u64) {
        if let Some((stem, slot)) = Self::key_and_slot(stem) {
            self.0[slot] = Shortcut { stem, range, count };
        }
    }

    #[inline]
    fn range(&self, stem: &[u8], number: u64) -> Option<usize> {
        let (key, slot) = Self::key_and_slot(stem)?;
        let Shortcut { stem, range, count } = self.0[slot];
        (stem == key && number < count).then_some(range as usize)
    }
}

#[derive(Default)]
pub struct Scopes<'m> {
    /// Every declaration so far, in scope or not.
    pub declared: Vec<Declared<'m>>,
    singles: FxHashMap<&'m [u8], u32>,
    stems: FxHashMap<&'m [u8], Stem>,
    shortcuts: Shortcuts,
    /// The declarations of the open inner blocks, with their text.
    inner: Vec<(&'m [u8], u32)>,
    depth: u32,
}

/// `%r12` as `%r` and 12.
#[inline]
pub fn split_number(name: &[u8]) -> Option<(&[u8], u64)> {
    let (mut end, mut number, mut scale) = (name.len(), 0_u64, 1_u64);
    while end > 0 && name[end - 1].is_ascii_digit() {
        end -= 1;
        number = number.wrapping_add(scale.wrapping_mul(u64::from(name[end] - b'0')));
        scale = scale.wrapping_mul(10);
    }
    (end < name.len()).then(|| (&name[..end], number))
}

impl<'m> Scopes<'m> {
    pub fn open(&mut self) {
        self.depth += 1;
    }

    pub fn close(&mut self, end: u32) {
        while let Some((text, index)) =
            self.inner.pop_if(|last| self.declared[last.1 as usize].depth == self.depth)
        {
            let declared = &mut self.declared[index as usize];
            declared.scope.end = end;
            match (declared.count, declared.hidden) {
                (Some(_), range) => {
                    self.stems.insert(text, Stem { range, has_single: true });
                    self.shortcuts.set(text, 0, 0);
                }
                (None, Some(hidden)) => drop(self.singles.insert(text, hidden)),
                (None, None) => drop(self.singles.remove(text)),
            }
        }
        self.depth -= 1;
    }

    /// Adds a declaration, unless the same block has one of that name: then it gives the index of
    /// that one, and both.
    pub fn declare(
        &mut self,
        text: &'m [u8],
        name: Span,
        count: Option<u64>,
        declaration: Declaration<'m>,
        scope: Span,
    ) -> Result<(), (usize, Box<Duplicate<'m>>)> {
        let index = self.declared.len() as u32;
        let new = Declared { name, count, declaration, scope, depth: self.depth, hidden: None };
        let clash = |rival: u32| {
            let old = self.declared[rival as usize];
            let (first, second) = if old.name < new.name { (old, new) } else { (new, old) };
            Err((rival as usize, Box::new(Duplicate { first, second })))
        };
        let same_block = |other: &u32| self.declared[*other as usize].depth == self.depth;
        let hidden = if let Some(count) = count {
            let stem = self.stems.entry(text).or_default();
            if let Some(rival) = stem.range.filter(same_block) {
                return clash(rival);
            }
            self.shortcuts.set(text, index, count);
            stem.range.replace(index)
        } else {
            let mut in_range = None;
            if let Some((stem_text, number)) = split_number(text)
                && let Some(stem) = self.stems.get_mut(stem_text)
            {
                self.shortcuts.set(stem_text, 0, 0);
                stem.has_single = true;
                in_range =
                    stem.range.filter(|&range| self.declared[range as usize].count > Some(number));
            }
            let slot = self.singles.entry(text).or_insert(index);
            let hidden = Some(*slot).filter(|&other| other != index);
            if let Some(rival) = hidden.filter(same_block).or(in_range.filter(same_block)) {
                if hidden.is_none() {
                    self.singles.remove(text);
                }
                return clash(rival);
            }
            *slot = index;
            hidden
        };
        self.declared.push(Declared { hidden, ..new });
        if self.depth > 0 {
            self.inner.push((text, index));
        }
        Ok(())
    }

    /// The innermost declaration of `name`, and the name's place in its range.
    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<(usize, u64)> {
        let by_shortcut = |(stem, number)| Some((self.shortcuts.range(stem, number)?, number));
        split_number(name).and_then(by_shortcut).or_else(|| self.search(name))
    }

    #[inline(never)]
    fn search(&self, name: &[u8]) -> Option<(usize, u64)> {
        let single = || self.singles.get(name).map(|&index| (index as usize, 0));
        let Some((stem, number)) = split_number(name) else { return single() };
        let Some(&Stem { mut range, has_single }) = self.stems.get(stem) else { return single() };
        while let Some(index) = range.map(|index| index as usize) {
            if self.declared[index].count > Some(number) {
                let found = Some((index, number));
                return if has_single { found.max(single()) } else { found };
            }
            range = self.declared[index].hidden;
        }
        single()
    }
}
