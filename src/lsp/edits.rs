//! The difference between two texts, as edits small enough to leave the cursor where it is.

use std::ops::Range;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag};

use crate::ast::dialect::code_span;
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

/// Editors are slow to apply more edits than this, so those on one line are then joined.
const MOST_FINE_EDITS: usize = 5000;
/// After this long, a comparison of lines settles for larger edits.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
pub struct Edit<'a> {
    pub span: Span,
    pub new: &'a [u8],
}

/// Pairs of ranges, in the old text and in the new one, that differ.
struct Differences<'a> {
    old: &'a [u8],
    new: &'a [u8],
    pairs: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Differences<'a> {
    fn add(&mut self, mut old: Range<usize>, mut new: Range<usize>) {
        let (before, after) = (&self.old[old.clone()], &self.new[new.clone()]);
        if before == after {
            return;
        }
        // No position lies within a character, or within `\r\n`.
        let can_cut = |text: &[u8], at: usize| {
            !matches!(
                (text[..at].last(), text.get(at)),
                (_, Some(0x80..0xC0)) | (Some(b'\r'), Some(b'\n'))
            )
        };
        let can_cut = |old_at, new_at| can_cut(self.old, old_at) && can_cut(self.new, new_at);
        let head = before.iter().zip(after).take_while(|(a, b)| a == b).count();
        let head = (1..=head).rfind(|by| can_cut(old.start + by, new.start + by)).unwrap_or(0);
        let tail = before[head..].iter().rev().zip(after[head..].iter().rev());
        let tail = tail.take_while(|(a, b)| a == b).count();
        let tail = (1..=tail).rfind(|by| can_cut(old.end - by, new.end - by)).unwrap_or(0);
        (old, new) = (old.start + head..old.end - tail, new.start + head..new.end - tail);
        self.pairs.push((old, new));
    }

    /// The end of one line, blank lines and the indentation of the next are edits of their own.
    fn add_gap(&mut self, old: Range<usize>, new: Range<usize>) {
        let parts = |text: &[u8], gap: &Range<usize>| {
            let first = gap.start + text[gap.clone()].find_byte(b'\n')? + 1;
            let last = gap.start + text[gap.clone()].rfind_byte(b'\n')? + 1;
            Some([gap.start..first, first..last, last..gap.end])
        };
        match parts(self.old, &old).zip(parts(self.new, &new)) {
            Some((old, new)) => old.into_iter().zip(new).for_each(|(old, new)| self.add(old, new)),
            None => self.add(old, new),
        }
    }

    fn into_edits(mut self, within: Range<usize>) -> Vec<Edit<'a>> {
        self.pairs.retain(|(old, _)| within.contains(&old.start) && old.end <= within.end);
        let is_many = self.pairs.len() > MOST_FINE_EDITS;
        // Editors disagree on the order of edits that touch.
        self.pairs.dedup_by(|next, last| {
            let between = &self.old[last.0.end..next.0.start];
            let joins = between.is_empty() || (is_many && !between.contains(&b'\n'));
            if joins {
                (last.0.end, last.1.end) = (next.0.end, next.1.end);
            }
            joins
        });
        let pairs = self.pairs.into_iter();
        pairs.map(|(old, new)| Edit { span: Span::of(old), new: &self.new[new] }).collect()
    }
}

/// The edits from a text to its formatted form that lie `within` a range of it. The two have the
/// same tokens, and no edit takes part of one, so any of them may be applied without the others.
pub fn between_layouts<'a>(old: &'a [u8], new: &'a [u8], within: Range<usize>) -> Vec<Edit<'a>> {
    let mut differences = Differences { old, new, pairs: Vec::new() };
    let [mut old_tokens, mut new_tokens] =
        [old, new].map(|text| Lexer::new(text, code_span(text)).peekable());
    let mut done = (0, 0);
    while let Some(((kind, mut before), (_, mut after))) = old_tokens.next().zip(new_tokens.next())
    {
        differences.add_gap(done.0..before.start as usize, done.1..after.start as usize);
        if kind.is_word() && old[before.range()] != new[after.range()] {
            for (tokens, span) in [(&mut old_tokens, &mut before), (&mut new_tokens, &mut after)] {
                while let Some((_, part)) = tokens.next_if(|it| it.0 == TokenKind::Directive) {
                    span.end = part.end;
                }
            }
        }
        differences.add(before.range(), after.range());
        done = (before.end as usize, after.end as usize);
    }
    differences.add_gap(done.0..old.len(), done.1..new.len());
    differences.into_edits(within)
}

/// The edits between any two texts, line by line.
pub fn between_texts<'a>(old: &'a [u8], new: &'a [u8]) -> Vec<Edit<'a>> {
    let [old_lines, new_lines] = [old, new].map(crate::report::diff::lines);
    let deadline = Some(Instant::now() + PATIENCE);
    let runs =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, deadline);
    let mut differences = Differences { old, new, pairs: Vec::new() };
    let length = |lines: &[&[u8]]| lines.iter().map(|line| line.len()).sum::<usize>();
    runs.iter().fold((0, 0), |start, run| {
        let end = (
            start.0 + length(&old_lines[run.old_range()]),
            start.1 + length(&new_lines[run.new_range()]),
        );
        if run.tag() != DiffTag::Equal {
            differences.add(start.0..end.0, start.1..end.1);
        }
        end
    });
    differences.into_edits(0..usize::MAX)
}
