//! Where the text of a unit's modules is written: in its own file, a macro or a header.

use std::io;
use std::path::Path;

use bstr::ByteSlice;
use serde::Serialize;

use super::{File, Format};
use crate::diagnostic::Finding;
use crate::engine::Unit;
use crate::source::Span;
use crate::source::lines::Lines;

/// The most characters that are quoted of a line.
const LONGEST_QUOTE: usize = 100;

pub(crate) struct Places<'a> {
    pub path: &'a Path,
    current_folder: &'a Path,
    source: &'a [u8],
    unit: &'a Unit<'a>,
    lines: std::cell::OnceCell<Lines<'a>>,
}

/// A line, and where it is.
#[derive(Serialize)]
pub(crate) struct Quote {
    pub path: String,
    pub line: u32,
    pub text: String,
}

impl<'a> Places<'a> {
    pub fn new(path: &'a Path, folder: &'a Path, source: &'a [u8], unit: &'a Unit<'a>) -> Self {
        Self { path, current_folder: folder, source, unit, lines: Default::default() }
    }

    /// The number of the line that has a span of that module, in whichever file that is.
    pub fn line(&self, module: usize, span: Span) -> u32 {
        match self.unit.locate(module, span) {
            (Some(file), span) => file.first_line + line_breaks(&file.text[..span.start as usize]),
            (None, span) => {
                self.lines.get_or_init(|| Lines::new(self.source)).position(span.start).line + 1
            }
        }
    }

    pub fn quote(&self, module: usize, span: Span) -> Quote {
        let (file, written) = self.unit.locate(module, span);
        let (path, text) = file.as_ref().map_or((self.path, self.source), |file| {
            (file.path.strip_prefix(self.current_folder).unwrap_or(&file.path), &file.text[..])
        });
        let at = written.start as usize;
        // A module may be all on one line.
        let line_start = text[..at].rfind_byte(b'\n').map_or(0, |before| before + 1);
        let rest = &text[if at - line_start > LONGEST_QUOTE { at } else { line_start }..];
        let words = rest.lines().next().unwrap_or_default().fields();
        let mut characters = words.flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
        let mut text: String = characters.by_ref().take(LONGEST_QUOTE).collect();
        text.extend(characters.next().map(|_| '…'));
        Quote { path: path.to_string_lossy().into_owned(), line: self.line(module, span), text }
    }

    /// Moves findings from the text of a module to where that is written.
    pub fn relocate(&self, module: usize, mut findings: Vec<Finding>) -> Vec<Finding> {
        for finding in &mut findings {
            (finding.file, finding.span) = self.unit.locate(module, finding.span);
            finding.fix = None;
            for label in &mut finding.labels {
                (label.file, label.span) = self.unit.locate(module, label.span);
            }
        }
        findings
    }

    /// Errors for a person to read, whatever the format of the command's own output.
    pub fn render(&self, errors: &[Finding], format: Format, color: bool) -> io::Result<Vec<u8>> {
        let file = File::new(self.path, self.path, self.source).seen_from(self.current_folder);
        let format = if format.is_for_people() { format } else { Format::Human };
        Ok(format.render(&file.with_others(errors), errors, color)?.text)
    }
}

fn line_breaks(text: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', text).count() as u32
}
