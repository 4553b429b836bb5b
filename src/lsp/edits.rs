//! The difference between two texts, as edits small enough to leave the cursor where it is.

use std::iter::Peekable;
use std::ops::Range;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag};

use crate::ast::dialect::code_span;
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

/// Editors are slow to read and apply more edits than this, so they then get blocks of lines.
const MOST_FINE_EDITS: usize = 5000;
const MOST_BLOCKS: usize = 500;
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
        if self.old[old.clone()] == self.new[new.clone()] {
            return;
        }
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

    /// Cuts two layouts of one text at line ends, where they have had as many visible bytes.
    fn add_blocks(&mut self, old: Range<usize>, new: Range<usize>) {
        let is_visible = |byte: &u8| *byte > b' ';
        let (length, mut done) = (old.len() / MOST_BLOCKS + 1, (old.start, new.start));
        let mut owed = 0_isize;
        while let Some(ahead) = self.old.get(done.0 + length..old.end)
            && let Some(rest_of_line) = ahead.find_byte(b'\n')
        {
            let block = self.old[done.0..done.0 + length + rest_of_line].trim_ascii_end();
            if block.is_empty() {
                break;
            }
            owed += block.iter().filter(|byte| is_visible(byte)).count() as isize;
            let taken = self.new[done.1..new.end].iter().take_while(|byte| {
                let goes_on = owed > 0 || is_visible(byte);
                owed -= isize::from(is_visible(byte));
                goes_on
            });
            let end = (done.0 + block.len(), done.1 + taken.count());
            self.add(done.0..end.0, done.1..end.1);
            done = end;
        }
        self.add(done.0..old.end, done.1..new.end);
    }

    fn into_edits(mut self) -> Vec<Edit<'a>> {
        // Editors disagree on the order of edits that touch.
        self.pairs.dedup_by(|next, last| {
            let joins = last.0.end == next.0.start;
            if joins {
                (last.0.end, last.1.end) = (next.0.end, next.1.end);
            }
            joins
        });
        let pairs = self.pairs.into_iter();
        pairs.map(|(old, new)| Edit { span: Span::of(old), new: &self.new[new] }).collect()
    }
}

/// The tokens of a text and of its formatted form, in the smallest runs that mean the same.
struct Counterparts<'a> {
    texts: [&'a [u8]; 2],
    tokens: [Peekable<Lexer<'a>>; 2],
}

impl Iterator for Counterparts<'_> {
    type Item = [Span; 2];

    fn next(&mut self) -> Option<[Span; 2]> {
        let [old, new] = &mut self.tokens;
        let ((old_kind, mut before), (new_kind, mut after)) = old.next().zip(new.next())?;
        if new_kind.is_trivia() && !old_kind.is_trivia() {
            // The comments after a row of instructions have moved above it.
            let mut comments = 1;
            let mut owed = before.range().len() as isize - after.range().len() as isize;
            while let Some((_, comment)) = new.next_if(|it| it.0.is_trivia()) {
                (comments, owed) = (comments + 1, owed - comment.range().len() as isize);
            }
            while let Some((kind, span)) = old.next_if(|_| comments > 0) {
                comments -= usize::from(kind.is_trivia());
                (before.end, owed) = (span.end, owed + span.range().len() as isize);
            }
            while let Some((_, span)) = new.next_if(|_| owed > 0) {
                (after.end, owed) = (span.end, owed - span.range().len() as isize);
            }
        } else if old_kind.is_word()
            && self.texts[0][before.range()] != self.texts[1][after.range()]
        {
            for (tokens, span) in [(old, &mut before), (new, &mut after)] {
                while let Some((_, part)) = tokens.next_if(|it| it.0 == TokenKind::Directive) {
                    span.end = part.end;
                }
            }
        }
        Some([before, after])
    }
}

/// The edits from a text to its formatted form that lie `within` a range of it. Those of any range
/// keep the program as it is.
pub fn between_layouts<'a>(old: &'a [u8], new: &'a [u8], within: Range<usize>) -> Vec<Edit<'a>> {
    let mut differences = Differences { old, new, pairs: Vec::new() };
    let tokens = [old, new].map(|text| Lexer::new(text, code_span(text)).peekable());
    let ends = [old, new].map(|text| Span::at(text.len() as u32));
    let (mut done, is_to_end) = ((0, 0), within.end >= old.len());
    for [before, after] in (Counterparts { texts: [old, new], tokens }).chain([ends]) {
        if done.0 > within.end || (is_to_end && differences.pairs.len() > MOST_FINE_EDITS) {
            break;
        }
        if before.end as usize >= within.start {
            differences.add_gap(done.0..before.start as usize, done.1..after.start as usize);
            differences.add(before.range(), after.range());
        }
        done = (before.end as usize, after.end as usize);
    }
    let is_many = differences.pairs.len() > MOST_FINE_EDITS;
    differences.pairs.retain(|(old, _)| within.contains(&old.start) && old.end <= within.end);
    if is_many && let [first, .., last] = &std::mem::take(&mut differences.pairs)[..] {
        let end = if is_to_end { (old.len(), new.len()) } else { (last.0.end, last.1.end) };
        differences.add_blocks(first.0.start..end.0, first.1.start..end.1);
    }
    differences.into_edits()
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
    differences.into_edits()
}
