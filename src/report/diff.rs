//! The difference between a file and its formatted text.

use std::io::{self, Write};
use std::path::{Component, Path};

use clap::builder::styling::{AnsiColor, Style};
use similar::algorithms::{Capture, DiffHook, Replace};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffTag};

use super::text::visible;

const CONTEXT_LINES: usize = 3;

/// The lines of a text, each with its ending.
pub(crate) fn lines(text: &[u8]) -> Vec<&[u8]> {
    bstr::ByteSlice::lines_with_terminator(text).collect()
}

/// The edits that turn the lines of a file into those of its formatted text.
fn changes(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    // Formatting keeps the number of printing characters before a line that it leaves alone, so a
    // line can match only its own counterpart. A general search would take quadratic time.
    let printing = |line: &[u8]| line.iter().filter(|byte| byte.is_ascii_graphic()).count();
    let mut edits = Replace::new(Capture::new());
    let (mut old_index, mut new_index, mut old_printed, mut new_printed) = (0, 0, 0, 0);
    loop {
        let (takes_old, takes_new) = match (old.get(old_index), new.get(new_index)) {
            (None, None) => break,
            (Some(old), Some(new)) if old_printed == new_printed && old == new => (true, true),
            (Some(old), Some(_)) if old_printed == new_printed => {
                let is_blank = printing(old) == 0;
                (is_blank, !is_blank)
            }
            (Some(_), Some(_)) => (old_printed < new_printed, new_printed < old_printed),
            (old, new) => (old.is_some(), new.is_some()),
        };
        let Ok(()) = match (takes_old, takes_new) {
            (true, true) => edits.equal(old_index, new_index, 1),
            (true, false) => edits.delete(old_index, 1, new_index),
            (false, _) => edits.insert(old_index, new_index, 1),
        };
        if takes_old {
            (old_printed, old_index) = (old_printed + printing(old[old_index]), old_index + 1);
        }
        if takes_new {
            (new_printed, new_index) = (new_printed + printing(new[new_index]), new_index + 1);
        }
    }
    let Ok(()) = edits.finish();
    edits.into_inner().into_ops()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    /// Gets the bytes as they are, for `git apply` or `patch`.
    Tool,
    /// Sees escapes in place of control characters.
    Person { color: bool },
}

/// A unified diff.
pub(crate) fn unified(
    path: &Path,
    old: &[u8],
    new: &[u8],
    audience: Audience,
) -> io::Result<Vec<u8>> {
    let (old, new) = (lines(old), lines(new));
    let mut printer = Printer { out: Vec::new(), audience };
    for (marker, side) in [("---", 'a'), ("+++", 'b')] {
        printer.heading(Style::new().bold(), &format!("{marker} {}", quoted(side, path)))?;
    }
    for hunk in similar::group_diff_ops(changes(&old, &new), CONTEXT_LINES) {
        let edits = || hunk.iter().filter(|edit| edit.tag() != DiffTag::Equal);
        let removed = endings(edits().flat_map(|edit| &old[edit.old_range()]));
        let added = endings(edits().flat_map(|edit| &new[edit.new_range()]));
        let mut heading = UnifiedHunkHeader::new(&hunk).to_string();
        // Tools skip what follows the second `@@`.
        let changed_endings = removed.zip(added).filter(|(removed, added)| removed != added);
        if let Some((removed, added)) = changed_endings {
            heading += &format!(" line endings: {removed} -> {added}");
        }
        printer.heading(AnsiColor::Cyan.on_default(), &heading)?;

        let show_endings = changed_endings.is_some();
        for edit in &hunk {
            if edit.tag() == DiffTag::Equal {
                printer.lines(b' ', Style::new(), &old[edit.old_range()], show_endings)?;
            } else {
                let (red, green) = (AnsiColor::Red.on_default(), AnsiColor::Green.on_default());
                printer.lines(b'-', red, &old[edit.old_range()], show_endings)?;
                printer.lines(b'+', green, &new[edit.new_range()], show_endings)?;
            }
        }
    }
    Ok(printer.out)
}

fn endings<'a>(lines: impl Iterator<Item = &'a &'a [u8]>) -> Option<&'static str> {
    lines
        .filter(|line| line.ends_with(b"\n"))
        .map(|line| if line.ends_with(b"\r\n") { "CRLF" } else { "LF" })
        .reduce(|so_far, ending| if so_far == ending { ending } else { "mixed" })
}

/// A file's name as git writes it in a diff.
fn quoted(side: char, path: &Path) -> String {
    let mut name = side.to_string();
    for component in path.components().filter(|part| matches!(part, Component::Normal(_))) {
        name.push('/');
        for &byte in component.as_os_str().as_encoded_bytes() {
            match byte {
                b'"' | b'\\' => name.extend(['\\', char::from(byte)]),
                b' '..=b'~' => name.push(char::from(byte)),
                _ => name += &format!("\\{byte:03o}"),
            }
        }
    }
    match (name.contains('\\'), name.contains(' ')) {
        (true, _) => format!("\"{name}\""),
        (false, true) => name + "\t",
        (false, false) => name,
    }
}

struct Printer {
    out: Vec<u8>,
    audience: Audience,
}

impl Printer {
    fn style(&self, wanted: Style) -> Style {
        if self.audience == (Audience::Person { color: true }) { wanted } else { Style::new() }
    }

    fn heading(&mut self, style: Style, text: &str) -> io::Result<()> {
        let style = self.style(style);
        writeln!(self.out, "{style}{text}{style:#}")
    }

    fn lines(
        &mut self,
        sign: u8,
        style: Style,
        lines: &[&[u8]],
        show_endings: bool,
    ) -> io::Result<()> {
        let style = self.style(style);
        for line in lines {
            let text = line.strip_suffix(b"\n").unwrap_or(line);
            if self.audience == Audience::Tool {
                self.out.push(sign);
                self.out.extend_from_slice(text);
                self.out.push(b'\n');
            } else {
                let text = text.strip_suffix(b"\r").filter(|_| !show_endings).unwrap_or(text);
                writeln!(self.out, "{style}{}{}{style:#}", char::from(sign), visible(text))?;
            }
            if !line.ends_with(b"\n") {
                self.out.extend_from_slice(b"\\ No newline at end of file\n");
            }
        }
        Ok(())
    }
}
