//! The output formats. Nothing here opens a file or knows where its output goes.

pub(crate) mod comparison;
pub(crate) mod diff;
mod excerpt;
mod github;
pub(crate) mod human;
mod json;
pub(crate) mod places;
pub(crate) mod requirements;
pub(crate) mod sarif;
pub(crate) mod statistics;
pub(crate) mod summary;
pub(crate) mod text;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::diagnostic::{Finding, Label, Origin, Severity};
use crate::source::lines::Lines;
use crate::source::{SourceFile, Span};

/// The name under which a file that is not formatted is reported. It is not a lint rule.
pub(crate) const UNFORMATTED: &str = "unformatted";
pub(crate) const UNFORMATTED_HELP: &str =
    "The file differs from what ptxfmt writes. Run `ptxfmt` on it, or `ptxfmt --diff` to see how.";

pub(crate) fn unformatted(first_difference: u32) -> Finding {
    let message = "not formatted; this is the first difference";
    Finding::new(UNFORMATTED, Severity::Warning, Span::at(first_difference), message)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Each finding with its source lines, on stderr
    Human,
    /// One line a finding, on stderr
    Concise,
    /// One JSON array, on stdout
    Json,
    /// GitHub Actions annotations, on stdout
    Github,
    /// A SARIF 2.1.0 log, on stdout
    Sarif,
}

impl Format {
    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Human | Self::Concise)
    }

    pub fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::Sarif)
    }

    /// One file's part of a [`Document`].
    pub fn render(self, file: &File<'_>, findings: &[Finding], color: bool) -> io::Result<Part> {
        let (mut out, mut results) = Default::default();
        match self {
            Self::Human => human::full(&mut out, file, findings, color),
            Self::Concise => human::concise(&mut out, file, findings, color),
            Self::Json => json::findings(&mut out, file, findings),
            Self::Github => github::annotations(&mut out, file, findings),
            Self::Sarif => sarif::Results::of(file, findings).map(|it| results = it),
        }?;
        Ok(Part { text: out, results })
    }
}

/// The findings of one file, ready for a [`Document`].
#[derive(Default)]
pub(crate) struct Part {
    /// What can be written at once.
    pub text: Vec<u8>,
    results: sarif::Results,
}

impl Part {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.results.is_empty()
    }
}

/// Joins the files' parts into the output of a run.
pub(crate) struct Document {
    format: Format,
    is_empty: bool,
    /// They wait for the end, when it is known which are the gravest.
    results: sarif::Results,
}

impl Document {
    pub fn new(format: Format) -> Self {
        Self { format, is_empty: true, results: sarif::Results::default() }
    }

    pub fn append(&mut self, out: &mut dyn Write, part: &Part) -> io::Result<()> {
        self.results.append(&part.results);
        let Some((_, after_comma)) = part.text.split_first() else { return Ok(()) };
        if std::mem::take(&mut self.is_empty) && self.format == Format::Json {
            // Every element comes with a comma before it, since none knows if it is the first.
            return out.write_all(b"[").and_then(|()| out.write_all(after_comma));
        }
        out.write_all(&part.text)
    }

    /// Returns what the user should hear of findings that are left out.
    pub fn close(&mut self, out: &mut dyn Write, completed: bool) -> io::Result<Option<String>> {
        match self.format {
            Format::Json => out.write_all(if self.is_empty { b"[]\n" } else { b"\n]\n" })?,
            Format::Sarif => return self.results.write(out, completed),
            _ => {}
        }
        Ok(None)
    }
}

/// The file that findings are about.
pub(crate) struct File<'a> {
    /// As the user would name it.
    path: &'a Path,
    /// Relative to the current folder if it is under it, and otherwise absolute.
    location: &'a Path,
    current_folder: Option<&'a Path>,
    source: &'a [u8],
    lines: Lines<'a>,
    /// How many lines come before `source`.
    skipped_lines: u32,
    /// The other files that the findings name.
    others: FxHashMap<*const SourceFile, File<'a>>,
}

impl<'a> File<'a> {
    pub fn new(path: &'a Path, location: &'a Path, source: &'a [u8]) -> Self {
        Self {
            path,
            location,
            current_folder: None,
            source,
            lines: Lines::new(source),
            skipped_lines: 0,
            others: FxHashMap::default(),
        }
    }

    /// With this, the locations of the sources that it was compiled from are relative too.
    pub fn seen_from(self, current_folder: &'a Path) -> Self {
        Self { current_folder: Some(current_folder), ..self }
    }

    /// Adds the other files that `findings` name.
    pub fn with_others(mut self, findings: &'a [Finding]) -> Self {
        let labels = findings.iter().flat_map(|it| &it.labels).flat_map(|it| &it.file);
        for other in findings.iter().flat_map(|it| &it.file).chain(labels) {
            let (path, current_folder) = (self.relative(&other.path), self.current_folder);
            self.others.entry(Arc::as_ptr(other)).or_insert_with(|| Self {
                current_folder,
                skipped_lines: other.first_line - 1,
                ..Self::new(path, path, &other.text)
            });
        }
        self
    }

    /// The file that a finding or a label is in.
    fn of(&self, file: &Option<Arc<SourceFile>>) -> &Self {
        file.as_ref().and_then(|it| self.others.get(&Arc::as_ptr(it))).unwrap_or(self)
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        self.current_folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path)
    }

    /// The origins of a finding and of its labels, each after the words that introduce it.
    fn origins<'f>(&self, finding: &'f Finding) -> impl Iterator<Item = (String, &'f [Origin])> {
        origins(finding, |label| self.of(&label.file).region(label.span).line)
    }

    fn region(&self, span: Span) -> Region {
        let (start, end) = (self.lines.position(span.start), self.lines.position(span.end));
        Region {
            line: self.skipped_lines + start.line + 1,
            column: start.column + 1,
            end_line: self.skipped_lines + end.line + 1,
            end_column: end.column + 1,
        }
    }
}

/// As [`File::origins`], with `line_of` to number the lines.
pub(crate) fn origins(
    finding: &Finding,
    line_of: impl Fn(&Label) -> u32,
) -> impl Iterator<Item = (String, &[Origin])> {
    let own = (!finding.origin.is_empty()).then(|| ("source".to_owned(), &finding.origin[..]));
    let traced = finding.labels.iter().filter(|label| !label.origin.is_empty());
    let related = traced.map(move |it| (format!("source of line {}", line_of(it)), &it.origin[..]));
    own.into_iter().chain(related)
}

/// Each position of an origin, with its message as a related location.
pub(crate) fn related_origins<'o>(
    subject: &str,
    origin: &'o [Origin],
) -> impl Iterator<Item = (&'o Origin, String)> {
    origin.iter().enumerate().map(move |(depth, position)| {
        let inlined = if depth > 0 { ", inlined here" } else { "" };
        (position, format!("{subject}{inlined}"))
    })
}

/// A span in lines and characters, from 1. The end is just past the last character.
#[derive(Clone, Copy, Serialize)]
struct Region {
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
}

fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Note => "note",
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}
