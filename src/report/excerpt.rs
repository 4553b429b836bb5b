//! The lines that one finding shows, made safe and short, as small files for codespan.

use std::ops::Range;

use codespan_reporting::diagnostic::{Label, LabelStyle};
use codespan_reporting::files::{Error, Files};

use super::File;
use super::text::{push_visible, visible_path};
use crate::source::Span;
use crate::source::lines::characters;

/// The most bytes that are shown of a line.
const WIDEST: usize = 200;
/// How many of them come before the span, when the line is cut.
const LEAD: usize = 60;

type Place<'f> = (&'f File<'f>, Span);

/// One for each file that the finding points into.
pub(super) struct Excerpts<'f>(Vec<(&'f File<'f>, Excerpt)>);

impl<'f> Excerpts<'f> {
    pub fn new(primary: Place<'f>, related: impl Iterator<Item = Place<'f>>) -> Self {
        let places: Vec<Place> = [primary].into_iter().chain(related).collect();
        let mut excerpts = Self(Vec::new());
        for &(file, span) in &places {
            if excerpts.index_of(file).is_none() {
                let spans = places.iter().filter(|it| std::ptr::eq(it.0, file)).map(|it| it.1);
                excerpts.0.push((file, Excerpt::new(file, span, spans)));
            }
        }
        excerpts
    }

    fn index_of(&self, file: &File<'_>) -> Option<usize> {
        self.0.iter().position(|it| std::ptr::addr_eq(it.0, file))
    }

    /// For one of its places.
    pub fn label(&self, style: LabelStyle, (file, span): Place<'_>) -> Label<usize> {
        let index = self.index_of(file).unwrap_or(0);
        Label::new(style, index, self.0[index].1.range(span))
    }
}

struct Excerpt {
    name: String,
    column: usize,
    text: String,
    rows: Vec<Row>,
    ranges: Vec<(Span, Range<usize>)>,
}

struct Row {
    line: u32,
    /// What codespan takes for the line's index. It marks a gap of 3 or more as a break.
    index: usize,
    /// The bytes of the source that it shows.
    window: Range<usize>,
    /// Where each of them, and their end, is in the excerpt's text.
    offsets: Vec<usize>,
    text: Range<usize>,
}

impl Excerpt {
    /// A span of several lines is shown to the end of its first.
    fn new(file: &File<'_>, primary: Span, spans: impl Iterator<Item = Span>) -> Self {
        let mut spans: Vec<Span> = spans.collect();
        spans.sort();
        let mut excerpt = Self {
            name: visible_path(file.path),
            column: file.region(primary).column as usize,
            text: String::new(),
            rows: Vec::new(),
            ranges: Vec::new(),
        };
        for span in spans {
            let line = file.lines.position(span.start).line;
            let whole = file.lines.range(line);
            let start = (span.start as usize).clamp(whole.start, whole.end);
            let holds_span = |row: &Row| {
                row.line == line && (start < row.window.end || row.window.end == whole.end)
            };
            if !excerpt.rows.last().is_some_and(holds_span) {
                excerpt.add_row(file, line, window(file.source, &whole, start));
            }
            let row = &excerpt.rows[excerpt.rows.len() - 1];
            let end = (span.end as usize).clamp(start, row.window.end);
            let [start, end] = [start, end].map(|at| row.offsets[at - row.window.start]);
            excerpt.ranges.push((span, start..end));
        }
        excerpt
    }

    fn add_row(&mut self, file: &File<'_>, line: u32, window: Range<usize>) {
        let (whole, start) = (file.lines.range(line), self.text.len());
        self.text.extend((window.start > whole.start).then_some('…'));
        let mut offsets = Vec::new();
        for (bytes, character) in characters(&file.source[window.clone()]) {
            offsets.resize(bytes.end, self.text.len());
            push_visible(&mut self.text, character);
        }
        offsets.push(self.text.len());
        self.text.extend((window.end < whole.end).then_some('…'));
        self.text.push('\n');
        let after = |above: &Row| above.index + if line <= above.line + 1 { 1 } else { 3 };
        let index = self.rows.last().map_or(0, after);
        self.rows.push(Row { line, index, window, offsets, text: start..self.text.len() });
    }

    /// Where one of its spans is in its text.
    fn range(&self, span: Span) -> Range<usize> {
        let found = self.ranges.iter().find(|(known, _)| *known == span);
        found.map_or(0..0, |(_, range)| range.clone())
    }

    fn row(&self, is_wanted: impl Fn(&Row) -> bool) -> Result<&Row, Error> {
        self.rows.iter().find(|row| is_wanted(row)).ok_or(Error::FileMissing)
    }
}

/// The part of `line` to show around the offset `focus`.
fn window(source: &[u8], line: &Range<usize>, focus: usize) -> Range<usize> {
    if line.len() <= WIDEST {
        return line.clone();
    }
    let start_of_character = |at: usize| {
        let is_start = |&at: &usize| at == line.end || !matches!(source[at], 0x80..0xc0);
        (at.saturating_sub(3).max(line.start)..=at).rev().find(is_start).unwrap_or(at)
    };
    let start = start_of_character(focus.saturating_sub(LEAD).max(line.start));
    start..start_of_character((start + WIDEST).min(line.end))
}

impl<'a> Files<'a> for Excerpts<'_> {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].1.name)
    }

    fn source(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].1.text)
    }

    fn line_index(&self, id: usize, offset: usize) -> Result<usize, Error> {
        Ok(self.0[id].1.row(|row| row.text.contains(&offset))?.index)
    }

    fn line_number(&self, id: usize, index: usize) -> Result<usize, Error> {
        let (file, excerpt) = &self.0[id];
        Ok((file.skipped_lines + excerpt.row(|row| row.index == index)?.line) as usize + 1)
    }

    fn line_range(&self, id: usize, index: usize) -> Result<Range<usize>, Error> {
        Ok(self.0[id].1.row(|row| row.index == index)?.text.clone())
    }

    /// Only the first span's column is ever printed.
    fn column_number(&self, id: usize, _: usize, _: usize) -> Result<usize, Error> {
        Ok(self.0[id].1.column)
    }
}
