//! Findings as the workflow commands that GitHub Actions turns into annotations.

use std::io::{self, Write};

use super::text::{push_visible, visible_message, visible_origin};
use super::{File, Region};
use crate::diagnostic::{Finding, Severity};

const RESERVED_IN_MESSAGE: &[char] = &['%', '\r', '\n'];
const RESERVED_IN_PROPERTY: &[char] = &['%', '\r', '\n', ':', ','];

pub(super) fn annotations(
    out: &mut Vec<u8>,
    file: &File<'_>,
    findings: &[Finding],
) -> io::Result<()> {
    let path = |file: &File<'_>, reserved| escaped(&file.path.to_string_lossy(), reserved);
    let text = |message| escaped(&visible_message(message), RESERVED_IN_MESSAGE);
    for finding in findings {
        let command = match finding.severity {
            Severity::Note => "notice",
            Severity::Warning => "warning",
            Severity::Error => "error",
        };
        let own = file.of(&finding.file);
        let (property, shown) = (path(own, RESERVED_IN_PROPERTY), path(own, RESERVED_IN_MESSAGE));
        let Region { line, column, end_line, end_column } = own.region(finding.span);
        write!(out, "::{command} file={property},line={line},endLine={end_line},")?;
        // GitHub takes columns only within one line.
        if line == end_line {
            write!(out, "col={column},endColumn={end_column},")?;
        }
        // The job's log shows only the message, so that names the place too.
        write!(out, "title=ptxfmt ({})::{shown}:{line}:{column}: ", finding.rule)?;
        out.extend(text(&finding.message).bytes());
        for label in &finding.labels {
            let other = file.of(&label.file);
            write!(out, "%0Aline {}", other.region(label.span).line)?;
            if other.path != own.path {
                write!(out, " of {}", path(other, RESERVED_IN_MESSAGE))?;
            }
            write!(out, ": {}", text(&label.message))?;
        }
        for (subject, origin) in file.origins(finding) {
            let origin = escaped(&visible_origin(origin, ", "), RESERVED_IN_MESSAGE);
            write!(out, "%0A{subject}: {origin}")?;
        }
        if let Some(help) = &finding.help {
            write!(out, "%0Ahelp: {}", text(help))?;
        }
        out.push(b'\n');
    }
    Ok(())
}

fn escaped(text: &str, reserved: &[char]) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match reserved.contains(&character) {
            true => out.push_str(percent_encoding::percent_encode_byte(character as u8)),
            false => push_visible(&mut out, character),
        }
    }
    out
}
