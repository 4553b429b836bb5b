//! The innermost ranges of short stems such as `%rd`, through which nearly every name is found.

use crate::lexer::numbered::Stem;

/// With this many, each of the stems that compilers use has a slot of its own.
const SLOTS: usize = 64;

pub struct Shortcuts([Shortcut; SLOTS]);

impl Default for Shortcuts {
    fn default() -> Self {
        Self([Shortcut::default(); SLOTS])
    }
}

#[derive(Clone, Copy, Default)]
struct Shortcut {
    stem: Stem,
    range: u32,
    count: u32,
}

impl Shortcuts {
    /// With a `count` of 0, the stem has no shortcut.
    pub fn set(&mut self, stem: &[u8], range: u32, count: u64) {
        if let Some(stem) = Stem::of(stem) {
            let count = count.try_into().unwrap_or(u32::MAX);
            self.0[usize::from(stem.0) % SLOTS] = Shortcut { stem, range, count };
        }
    }

    /// The declaration of the range that has this name.
    #[inline(always)]
    pub fn range(&self, stem: Stem, number: u32) -> Option<usize> {
        let shortcut = &self.0[usize::from(stem.0) % SLOTS];
        (shortcut.stem == stem && number < shortcut.count).then_some(shortcut.range as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stems_of_compilers_are_all_found_at_once() {
        let stems =
            ["%p", "%r", "%rd", "%rs", "%rq", "%rc", "%f", "%fd", "%h", "%hh", "%rl", "%fl"];
        let mut shortcuts = Shortcuts::default();
        (0..).zip(stems).for_each(|(range, stem)| shortcuts.set(stem.as_bytes(), range, 20));
        for (range, stem) in stems.into_iter().enumerate() {
            let stem = Stem::of(stem.as_bytes()).unwrap();
            assert_eq!([19, 20].map(|number| shortcuts.range(stem, number)), [Some(range), None]);
        }
    }
}
