//! The output formats. Nothing here opens a file or knows where its output goes.

pub(crate) mod diff;
mod excerpt;
mod github;
pub(crate) mod human;
mod json;
pub(crate) mod sarif;
pub(crate) mod statistics;
pub(crate) mod summary;
pub(crate) mod text;

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use crate::diagnostic::{Finding, Severity};
use crate::source::Span;
use crate::source::lines::Lines;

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
    pub fn render(self, file: &File<'_>, findings: &[Finding], color: bool) -> io::Result<Vec<u8>> {
        let mut out = Vec::new();
        match self {
            Self::Human => human::full(&mut out, file, findings, color),
            Self::Concise => human::concise(&mut out, file, findings, color),
            Self::Json => json::findings(&mut out, file, findings),
            Self::Github => github::annotations(&mut out, file, findings),
            Self::Sarif => sarif::results(&mut out, file, findings),
        }?;
        Ok(out)
    }
}

/// Joins the files' parts into the output of a run.
pub(crate) struct Document {
    format: Format,
    is_empty: bool,
}

impl Document {
    pub fn new(format: Format) -> Self {
        Self { format, is_empty: true }
    }

    fn open(&self, out: &mut dyn Write) -> io::Result<()> {
        match self.format {
            Format::Json => out.write_all(b"["),
            Format::Sarif => sarif::open(out),
            _ => Ok(()),
        }
    }

    /// Adds a part that is not empty.
    pub fn append(&mut self, out: &mut dyn Write, mut part: &[u8]) -> io::Result<()> {
        if std::mem::take(&mut self.is_empty) && self.format.is_json() {
            self.open(out)?;
            // Every element comes with a comma before it, since none knows if it is the first.
            part = &part[1..];
        }
        out.write_all(part)
    }

    pub fn close(&self, out: &mut dyn Write, completed: bool) -> io::Result<()> {
        if self.is_empty {
            self.open(out)?;
        }
        match self.format {
            Format::Json => out.write_all(if self.is_empty { b"]\n" } else { b"\n]\n" }),
            Format::Sarif => sarif::close(out, completed),
            _ => Ok(()),
        }
    }
}

/// The file that findings are about.
pub(crate) struct File<'a> {
    /// As the user would name it.
    path: &'a Path,
    /// Relative to the current folder if it is under it, and otherwise absolute.
    location: &'a Path,
    source: &'a [u8],
    lines: Lines<'a>,
}

impl<'a> File<'a> {
    pub fn new(path: &'a Path, location: &'a Path, source: &'a [u8]) -> Self {
        Self { path, location, source, lines: Lines::new(source) }
    }

    fn region(&self, span: Span) -> Region {
        let (start, end) = (self.lines.position(span.start), self.lines.position(span.end));
        Region {
            line: start.line + 1,
            column: start.column + 1,
            end_line: end.line + 1,
            end_column: end.column + 1,
        }
    }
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
