//! Findings as a SARIF 2.1.0 log.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Component, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::json::append_element;
use super::text::visible_origin;
use super::{File, UNFORMATTED, UNFORMATTED_HELP, related_origins, severity_name};
use crate::diagnostic::{Finding, Origin, Severity};
use crate::lint::{self, Rule};
use crate::source::Span;
use crate::wording::counted;

/// GitHub refuses a log that has more.
const MOST_RESULTS: usize = 25_000;

/// Results as elements of an array. Past the limit, only the gravest are kept.
#[derive(Clone, Default)]
pub(super) struct Results {
    elements: Vec<(Severity, Vec<u8>)>,
    left_out: usize,
}

impl Results {
    pub fn of(file: &File<'_>, findings: &[Finding]) -> io::Result<Self> {
        let mut kept: Vec<_> = findings.iter().map(|it| (it.severity, it)).collect();
        let left_out = keep_gravest(&mut kept);
        let element = |(severity, finding)| Ok((severity, result(file, finding)?));
        Ok(Self { elements: kept.into_iter().map(element).collect::<io::Result<_>>()?, left_out })
    }

    pub fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    pub fn append(&mut self, later: &Self) {
        self.elements.extend_from_slice(&later.elements);
        self.left_out += later.left_out;
        if self.elements.len() > 2 * MOST_RESULTS {
            self.left_out += keep_gravest(&mut self.elements);
        }
    }

    /// Writes the whole log. Returns what it says of the results that are left out, if any are.
    pub fn write(&mut self, out: &mut dyn Write, completed: bool) -> io::Result<Option<String>> {
        self.left_out += keep_gravest(&mut self.elements);
        open(out)?;
        for (index, (_, element)) in self.elements.iter().enumerate() {
            // Each starts with a comma.
            out.write_all(&element[usize::from(index == 0)..])?;
        }
        let notice = (self.left_out > 0).then(|| {
            let left_out = counted(self.left_out, "finding");
            format!("{left_out} left out of the SARIF log, which holds the {MOST_RESULTS} gravest")
        });
        let mut invocation = json!({ "executionSuccessful": completed });
        if let Some(notice) = &notice {
            invocation["toolExecutionNotifications"] =
                json!([{ "level": "warning", "message": { "text": notice } }]);
        }
        writeln!(out, "\n],\"invocations\":[{invocation}]}}]}}").map(|()| notice)
    }
}

/// Keeps their order, and of equally grave ones the first. Returns how many it drops.
fn keep_gravest<T>(items: &mut Vec<(Severity, T)>) -> usize {
    let surplus = items.len().saturating_sub(MOST_RESULTS);
    if surplus > 0 {
        let mut ranked: Vec<_> = items.drain(..).enumerate().collect();
        ranked.sort_by_key(|(_, (severity, _))| Reverse(*severity));
        ranked.truncate(MOST_RESULTS);
        ranked.sort_by_key(|(index, _)| *index);
        items.extend(ranked.into_iter().map(|(_, item)| item));
    }
    surplus
}

fn open(out: &mut dyn Write) -> io::Result<()> {
    let unformatted = json!({
        "id": UNFORMATTED,
        "shortDescription": { "text": "A file that is not formatted" },
        "fullDescription": { "text": UNFORMATTED_HELP },
        "help": { "text": UNFORMATTED_HELP },
    });
    let rules: Vec<Value> = lint::rules().map(describe).chain([unformatted]).collect();
    let driver = json!({ "name": "ptxfmt", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    write!(out, r#"{{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","#)?;
    write!(out, r#""version":"2.1.0","runs":[{{"tool":{{"driver":{driver}}},"#)?;
    write!(out, r#""columnKind":"unicodeCodePoints","results":["#)
}

fn describe(rule: &Rule) -> Value {
    let [explanation, bad, good] = [rule.explanation, rule.bad, rule.good].map(str::trim_end);
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": explanation },
        "help": {
            "text": format!("{explanation}\n\nBad:\n{bad}\n\nGood:\n{good}"),
            "markdown": format!("{explanation}\n\nBad:\n```\n{bad}\n```\n\nGood:\n```\n{good}\n```"),
        },
        "properties": { "tags": [rule.group.name()] },
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifResult<'a> {
    rule_id: &'a str,
    level: &'a str,
    message: Message,
    locations: [Location; 1],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related_locations: Vec<RelatedLocation>,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
}

impl Location {
    fn new(path: &Path, region: Region) -> Self {
        let artifact_location = json!({ "uri": uri(path) });
        Self { physical_location: PhysicalLocation { artifact_location, region } }
    }
}

#[derive(Serialize)]
struct RelatedLocation {
    id: usize,
    #[serde(flatten)]
    location: Location,
    message: Message,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Value,
    region: Region,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_column: Option<u32>,
}

fn result(file: &File<'_>, finding: &Finding) -> io::Result<Vec<u8>> {
    let in_ptx = |file: &File<'_>, span: Span| {
        let super::Region { line, column, end_line, end_column } = file.region(span);
        let (start_column, end_line, end_column) = (Some(column), Some(end_line), Some(end_column));
        Location::new(
            file.location,
            Region { start_line: line, start_column, end_line, end_column },
        )
    };
    let in_source = |origin: &Origin| {
        let (start_line, start_column) = (origin.line, origin.column);
        let region = Region { start_line, start_column, end_line: None, end_column: None };
        Location::new(file.relative(Path::new(&*origin.path)), region)
    };
    let mut text = finding.message.clone();
    let mut related: Vec<_> = finding
        .labels
        .iter()
        .map(|label| (in_ptx(file.of(&label.file), label.span), message(&label.message)))
        .collect();
    for (subject, origin) in file.origins(finding) {
        text += &format!("\n{subject}: {}", visible_origin(origin, ", "));
        let positions = related_origins(&subject, origin);
        related.extend(positions.map(|(it, words)| (in_source(it), message(&words))));
    }
    text.extend(finding.help.iter().map(|help| format!("\nhelp: {help}")));
    let result = SarifResult {
        rule_id: finding.rule,
        level: severity_name(finding.severity),
        message: message(&text),
        locations: [in_ptx(file.of(&finding.file), finding.span)],
        related_locations: (related.into_iter().enumerate())
            .map(|(id, (location, message))| RelatedLocation { id, location, message })
            .collect(),
    };
    let mut element = Vec::new();
    append_element(&mut element, &result).map(|()| element)
}

/// In a SARIF message, `{0}` is a placeholder and `[text](target)` a link.
fn message(plain: &str) -> Message {
    let could_link = plain.contains("](");
    let mut text = String::with_capacity(plain.len());
    for character in plain.chars() {
        match character {
            '{' | '}' => text.push(character),
            '[' | ']' | '\\' if could_link => text.push('\\'),
            _ => {}
        }
        text.push(character);
    }
    Message { text }
}

pub(crate) fn uri(path: &Path) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let segments = path.components().filter_map(|component| match component {
        Component::RootDir => None,
        Component::Prefix(drive) => Some(drive.as_os_str().to_string_lossy().into_owned()),
        _ => Some(percent_encode(component.as_os_str().as_encoded_bytes(), RESERVED).to_string()),
    });
    let scheme = if path.is_absolute() { "file:///" } else { "" };
    format!("{scheme}{}", segments.collect::<Vec<_>>().join("/"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_message_holds_no_placeholder_or_link() {
        assert_eq!(super::message("`{0}` in `[%rd1]`").text, "`{{0}}` in `[%rd1]`");
        assert_eq!(super::message("[here](there)").text, r"\[here\](there)");
    }
}
