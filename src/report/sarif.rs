//! Findings as a SARIF 2.1.0 log, written as they come.

use std::io::{self, Write};
use std::path::{Component, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::json::append_element;
use super::{File, UNFORMATTED, UNFORMATTED_HELP, severity_name};
use crate::diagnostic::Finding;
use crate::lint::{self, Rule};
use crate::source::Span;

pub(super) fn open(out: &mut dyn Write) -> io::Result<()> {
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

pub(super) fn close(out: &mut dyn Write, completed: bool) -> io::Result<()> {
    writeln!(out, "\n],\"invocations\":[{{\"executionSuccessful\":{completed}}}]}}]}}")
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
    locations: [Location<'a>; 1],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related_locations: Vec<RelatedLocation<'a>>,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location<'a> {
    physical_location: PhysicalLocation<'a>,
}

#[derive(Serialize)]
struct RelatedLocation<'a> {
    id: usize,
    #[serde(flatten)]
    location: Location<'a>,
    message: Message,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation<'a> {
    artifact_location: &'a Value,
    region: Region,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: u32,
    start_column: u32,
    end_line: u32,
    end_column: u32,
}

pub(super) fn results(out: &mut Vec<u8>, file: &File<'_>, findings: &[Finding]) -> io::Result<()> {
    let artifact_location = &json!({ "uri": uri(file.location) });
    let locate = |span: Span| {
        let super::Region { line, column, end_line, end_column } = file.region(span);
        let region = Region { start_line: line, start_column: column, end_line, end_column };
        Location { physical_location: PhysicalLocation { artifact_location, region } }
    };
    findings.iter().try_for_each(|finding| {
        let result = SarifResult {
            rule_id: finding.rule,
            level: severity_name(finding.severity),
            message: match &finding.help {
                Some(help) => message(&format!("{}\nhelp: {help}", finding.message)),
                None => message(&finding.message),
            },
            locations: [locate(finding.span)],
            related_locations: (finding.labels.iter().enumerate())
                .map(|(id, label)| RelatedLocation {
                    id,
                    location: locate(label.span),
                    message: message(&label.message),
                })
                .collect(),
        };
        append_element(out, &result)
    })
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
