//! What `ptxfmt compare` prints.

use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;

use super::places::Places;
use super::text::{visible, visible_path};
use super::{Format, json};
use crate::compare::{Change, DiffLine};
use crate::source::Span;
use crate::wording::counted;

const OUTSIDE: &str = "outside the functions";

/// The changes between two modules.
pub(crate) struct Diff<'a, 'p> {
    pub changes: &'a [Change],
    /// Of the old file and of the new.
    pub places: &'a [Places<'p>; 2],
    /// The index of the module in each.
    pub modules: [usize; 2],
}

#[derive(Serialize)]
struct Element<'a> {
    function: Option<&'a str>,
    added: usize,
    removed: usize,
    lines: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct Line<'a> {
    old_line: Option<u32>,
    new_line: Option<u32>,
    text: &'a str,
}

impl Diff<'_, '_> {
    /// One part of a [`super::Document`].
    pub fn write(&self, out: &mut Vec<u8>, format: Format, color: bool) -> io::Result<()> {
        self.changes.iter().try_for_each(|change| {
            let name = visible(change.function.as_deref().unwrap_or(OUTSIDE).as_bytes());
            match format {
                Format::Json => json::append_element(out, &self.element(change)),
                Format::Human => {
                    change.hunks.iter().try_for_each(|hunk| self.hunk(out, &name, hunk, color))
                }
                _ => writeln!(out, "{name}: +{} -{}", change.added, change.removed),
            }
        })
    }

    fn line_of(&self, side: usize) -> impl Fn(Span) -> u32 {
        move |span| self.places[side].line(self.modules[side], span)
    }

    fn numbered<'l>(&self, line: &'l DiffLine) -> Line<'l> {
        let (old_line, new_line) = (line.old.map(self.line_of(0)), line.new.map(self.line_of(1)));
        Line { old_line, new_line, text: line.text.trim_start() }
    }

    fn element<'c>(&self, change: &'c Change) -> Element<'c> {
        let changed = change.hunks.iter().flatten().filter(|it| it.old.and(it.new).is_none());
        let lines = changed.map(|line| self.numbered(line)).collect();
        let (added, removed) = (change.added, change.removed);
        Element { function: change.function.as_deref(), added, removed, lines }
    }

    fn hunk(
        &self,
        out: &mut Vec<u8>,
        name: &str,
        hunk: &[DiffLine],
        color: bool,
    ) -> io::Result<()> {
        let old = hunk.iter().find_map(|line| line.old).map_or(0, self.line_of(0));
        let new = hunk.iter().find_map(|line| line.new).map_or(0, self.line_of(1));
        let paint = |style: AnsiColor| if color { style.on_default() } else { Style::new() };
        let heading = paint(AnsiColor::Cyan);
        writeln!(out, "{heading}@@ -{old} +{new} @@ {name}{heading:#}")?;
        hunk.iter().try_for_each(|line| {
            let (sign, style) = match (line.old, line.new) {
                (Some(_), Some(_)) => (' ', Style::new()),
                (Some(_), None) => ('-', paint(AnsiColor::Red)),
                (None, _) => ('+', paint(AnsiColor::Green)),
            };
            writeln!(out, "{style}{sign}{}{style:#}", visible(line.text.as_bytes()))
        })
    }
}

pub(crate) fn heading(paths: [&std::path::Path; 2], color: bool) -> String {
    let (bold, [old, new]) =
        (if color { Style::new().bold() } else { Style::new() }, paths.map(visible_path));
    format!("{bold}--- {old}{bold:#}\n{bold}+++ {new}{bold:#}\n")
}

/// The one-line count.
pub(crate) fn tally(changes: &[Change]) -> String {
    let (mut added, mut removed, mut functions, mut is_outside) = (0, 0, 0, false);
    for change in changes {
        (added, removed) = (added + change.added, removed + change.removed);
        functions += usize::from(change.function.is_some());
        is_outside |= change.function.is_none();
    }
    let places = match (functions, is_outside) {
        (0, _) => OUTSIDE.to_owned(),
        (_, false) => format!("in {}", counted(functions, "function")),
        (_, true) => format!("in {} and {OUTSIDE}", counted(functions, "function")),
    };
    let plural = if added == 1 { "" } else { "s" };
    format!("{added} instruction{plural} added, {removed} removed; changes {places}")
}
