//! Findings as the elements of a JSON array.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use super::text::is_unsafe;
use super::{File, Region, severity_name};
use crate::diagnostic::{Finding, Origin};

#[derive(Serialize)]
struct Element<'a> {
    path: &'a str,
    #[serde(flatten)]
    region: Region,
    severity: &'a str,
    rule: &'a str,
    message: &'a str,
    help: Option<&'a str>,
    source: Vec<Source<'a>>,
    related: Vec<Related<'a>>,
    fix: Option<Fix<'a>>,
}

#[derive(Serialize)]
struct Related<'a> {
    path: Cow<'a, str>,
    #[serde(flatten)]
    region: Region,
    message: &'a str,
    source: Vec<Source<'a>>,
}

#[derive(Serialize)]
struct Source<'a> {
    path: &'a str,
    line: u32,
    column: Option<u32>,
}

fn source(origin: &[Origin]) -> Vec<Source<'_>> {
    origin.iter().map(|it| Source { path: &it.path, line: it.line, column: it.column }).collect()
}

#[derive(Serialize)]
struct Fix<'a> {
    #[serde(flatten)]
    region: Region,
    replacement: &'a str,
    certain: bool,
}

pub(super) fn findings(out: &mut Vec<u8>, file: &File<'_>, findings: &[Finding]) -> io::Result<()> {
    findings.iter().try_for_each(|finding| {
        let own = file.of(&finding.file);
        let element = Element {
            path: &own.path.to_string_lossy(),
            region: own.region(finding.span),
            severity: severity_name(finding.severity),
            rule: finding.rule,
            message: &finding.message,
            help: finding.help.as_deref(),
            source: source(&finding.origin),
            related: (finding.labels.iter())
                .map(|label| Related {
                    path: file.of(&label.file).path.to_string_lossy(),
                    region: file.of(&label.file).region(label.span),
                    message: &label.message,
                    source: source(&label.origin),
                })
                .collect(),
            fix: finding.fix.as_ref().map(|fix| Fix {
                region: own.region(fix.span),
                replacement: &fix.replacement,
                certain: fix.certain,
            }),
        };
        append_element(out, &element)
    })
}

/// Writes a comma, and then `element` on a line of its own.
pub(super) fn append_element(out: &mut Vec<u8>, element: &impl Serialize) -> io::Result<()> {
    out.extend(b",\n");
    Ok(element.serialize(&mut serde_json::Serializer::with_formatter(out, TerminalSafe))?)
}

/// Also escapes the characters that JSON allows raw but a terminal would act on.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W>(&mut self, out: &mut W, fragment: &str) -> io::Result<()>
    where
        W: Write + ?Sized,
    {
        if fragment.bytes().all(|byte| byte <= b'~') {
            return out.write_all(fragment.as_bytes());
        }
        fragment.chars().try_for_each(|character| match is_unsafe(character) {
            true => write!(out, "\\u{:04x}", u32::from(character)),
            false => write!(out, "{character}"),
        })
    }
}
