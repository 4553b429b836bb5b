//! Nested scopes, in which `%r<N>` stays one entry.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::names::Declaration;
use super::shortcuts::Shortcuts;
use crate::source::Span;

/// One declaration of a name, or of a range of names.
#[derive(Clone, Copy)]
pub struct Declared<'m> {
    pub name: Span,
    pub text: &'m [u8],
    /// The `N` of `name<N>`.
    pub count: Option<u64>,
    pub declaration: Declaration<'m>,
    /// The text in which it can be named.
    pub scope: Span,
    /// The offset after its block's `{`, or 0 for the outermost.
    block: u32,
    /// The declaration of the same name or stem that it hides.
    hidden: Option<u32>,
    /// Of the ranges that a range hides, the innermost that has more names.
    wider: Option<u32>,
}

impl Declared<'_> {
    /// Whether it is in an inner block, rather than directly in a body.
    pub fn is_in_block(&self) -> bool {
        self.block > 0
    }

    pub fn declares(&self, name: &[u8]) -> bool {
        let in_range =
            |count| split_number(name).is_some_and(|it| it.0 == self.text && it.1 < count);
        self.count.map_or(self.text == name, in_range)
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

#[derive(Default)]
pub struct Scopes<'m> {
    /// Every declaration so far, in scope or not.
    pub declared: Vec<Declared<'m>>,
    singles: FxHashMap<&'m [u8], u32>,
    stems: FxHashMap<&'m [u8], Stem>,
    pub shortcuts: Shortcuts,
    /// The lowest-numbered variable of each stem and block, among the first `numbered_upto`.
    /// It is brought up to date only when a range is declared.
    numbered: FxHashMap<(&'m [u8], u32), (u64, u32)>,
    /// For short stems and for long ones, which parameters have and ranges hardly ever.
    numbered_upto: [usize; 2],
    /// Of those in `stems`.
    longest_stem: usize,
    /// The declarations of the open inner blocks.
    inner: Vec<u32>,
    /// Where the open inner blocks start.
    blocks: Vec<u32>,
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

const LONGEST_USUAL_STEM: usize = 16;

impl<'m> Scopes<'m> {
    pub fn with_capacity(declarations: usize) -> Self {
        let singles = FxHashMap::with_capacity_and_hasher(declarations, FxBuildHasher);
        Self { declared: Vec::with_capacity(declarations), singles, ..Self::default() }
    }

    /// As [`split_number`], unless the name is too long to be in any range.
    #[inline]
    fn split_at_stem<'n>(&self, name: &'n [u8]) -> Option<(&'n [u8], u64)> {
        let after_stem = name.get(self.longest_stem..).unwrap_or_default();
        after_stem.iter().all(u8::is_ascii_digit).then(|| split_number(name))?
    }

    /// The offset after the current block's `{`, or 0 for the outermost.
    pub fn block(&self) -> u32 {
        self.blocks.last().copied().unwrap_or(0)
    }

    pub fn is_outer_label(&self, index: usize) -> bool {
        let declared = &self.declared[index];
        declared.block != self.block() && matches!(declared.declaration, Declaration::Label(_))
    }

    pub fn open(&mut self, start: u32) {
        self.blocks.push(start);
    }

    pub fn close(&mut self, end: u32) {
        let block = self.blocks.pop();
        while let Some(index) =
            self.inner.pop_if(|last| Some(self.declared[*last as usize].block) == block)
        {
            let declared = &mut self.declared[index as usize];
            declared.scope.end = end;
            match (declared.count, declared.hidden) {
                (Some(_), range) => {
                    self.stems.insert(declared.text, Stem { range, has_single: true });
                    self.shortcuts.set(declared.text, 0, 0);
                }
                (None, Some(hidden)) => drop(self.singles.insert(declared.text, hidden)),
                (None, None) => drop(self.singles.remove(declared.text)),
            }
        }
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
        let (index, block) = (self.declared.len() as u32, self.block());
        let new =
            Declared { name, text, count, declaration, scope, block, hidden: None, wider: None };
        let hidden = match count {
            Some(count) => self.enter_range(text, count, index),
            None => self.enter_single(&new, index),
        };
        let hidden = hidden.map_err(|rival| {
            let first = self.declared[rival as usize];
            (rival as usize, Box::new(Duplicate { first, second: new }))
        })?;
        let mut wider = hidden.filter(|_| count.is_some());
        while let Some(other) =
            wider.map(|it| &self.declared[it as usize]).filter(|it| it.count <= count)
        {
            wider = other.wider;
        }
        self.declared.push(Declared { hidden, wider, ..new });
        if !self.blocks.is_empty() {
            self.inner.push(index);
        }
        Ok(())
    }

    /// Gives the declaration that the new one hides, or else the one that it clashes with.
    fn enter_range(&mut self, text: &'m [u8], count: u64, index: u32) -> Result<Option<u32>, u32> {
        let is_long = |stem: &[u8]| stem.len() > LONGEST_USUAL_STEM;
        self.longest_stem = self.longest_stem.max(text.len());
        let upto = &mut self.numbered_upto[usize::from(is_long(text))];
        let from = std::mem::replace(upto, self.declared.len());
        for (single, at) in self.declared[from..].iter().zip(from as u32..) {
            if single.count.is_none()
                && single.declaration.variable().is_some()
                && let Some((stem, number)) = split_number(single.text)
                && is_long(stem) == is_long(text)
                && !matches!(single.text[stem.len()..], [b'0', _, ..])
            {
                let lowest = self.numbered.entry((stem, single.block)).or_insert((number, at));
                *lowest = (number, at).min(*lowest);
            }
        }
        let block = self.block();
        let member = self.numbered.get(&(text, block)).filter(|it| it.0 < count).map(|it| it.1);
        let stem = self.stems.entry(text).or_default();
        if let Some(rival) = stem.range.filter(|&it| self.declared[it as usize].block == block) {
            return Err(rival);
        }
        if let Some(member) = member {
            return Err(member);
        }
        self.shortcuts.set(text, index, count);
        Ok(stem.range.replace(index))
    }

    fn enter_single(&mut self, new: &Declared<'m>, index: u32) -> Result<Option<u32>, u32> {
        if let Some((stem_text, number)) = self.split_at_stem(new.text)
            && let Some(stem) = self.stems.get_mut(stem_text)
        {
            let range = stem.range.filter(|&range| {
                let range = &self.declared[range as usize];
                range.block == new.block && range.count > Some(number)
            });
            match range {
                // `ptxas` takes such a label, but the name still means the register.
                Some(_) if matches!(new.declaration, Declaration::Label(_)) => {}
                Some(range) => return Err(range),
                None => {
                    self.shortcuts.set(stem_text, 0, 0);
                    stem.has_single = true;
                }
            }
        }
        let slot = self.singles.entry(new.text).or_insert(index);
        let hidden = Some(*slot).filter(|&other| other != index);
        if let Some(rival) = hidden.filter(|&it| self.declared[it as usize].block == new.block) {
            return Err(rival);
        }
        *slot = index;
        Ok(hidden)
    }

    /// The innermost declaration of `name`, and the name's place in its range.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<(usize, u64)> {
        let single = || self.singles.get(name).map(|&index| (index as usize, 0));
        let Some((stem, number)) = self.split_at_stem(name) else { return single() };
        let Some(&Stem { mut range, has_single }) = self.stems.get(stem) else { return single() };
        while let Some(index) = range.map(|index| index as usize) {
            if self.declared[index].count > Some(number) {
                let found = Some((index, number));
                return if has_single { found.max(single()) } else { found };
            }
            range = self.declared[index].wider;
        }
        single()
    }
}
