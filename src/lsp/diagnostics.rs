//! Findings, and errors in the configuration, as diagnostics.

use std::path::Path;

use gen_lsp_types::{
    Code, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Position, Range,
};

use super::client::Client;
use super::document::{Document, View};
use super::positions::Positions;
use super::uri;
use crate::config::{self, Language};
use crate::diagnostic::{Finding, Label, Origin, Severity};
use crate::engine;
use crate::report::text::{visible_message, visible_origin};
use crate::report::{origins, related_origins};
use crate::wording::counted;

/// One deleted declaration can bring a finding on every line, and an editor would stall on them.
const MOST_SHOWN: usize = 1000;

pub fn find(document: &Document) -> Vec<Finding> {
    let (source, settings) = (document.text.as_bytes(), &document.settings);
    match document.language {
        _ if settings.excluded => Vec::new(),
        Language::Ptx => engine::lint_in(source, settings.rules, &settings.environment)
            .into_iter()
            .map(in_document)
            .collect(),
        Language::Host(host) => {
            let (version, target) = (settings.asm_version, settings.asm_target);
            engine::lint_host(host, source, settings.rules, version, target).findings
        }
    }
}

/// A fault in a header is shown where the document meets it, with the header as a related place.
fn in_document(mut finding: Finding) -> Finding {
    let Some(file) = finding.file.take() else { return finding };
    let meeting = finding.labels.iter().rposition(|label| label.file.is_none());
    let meeting = meeting.map(|index| finding.labels.remove(index).span).unwrap_or_default();
    let span = std::mem::replace(&mut finding.span, meeting);
    let name = file.path.file_name().unwrap_or_default().display();
    finding.message = format!("in {name}: {}", finding.message);
    finding.fix = None;
    let label =
        Label { file: Some(file), span, message: "the fault is here".into(), origin: Vec::new() };
    finding.labels.insert(0, label);
    finding
}

/// If there are too many, the gravest come first, and a last one counts the rest.
pub fn of_findings(view: &View, findings: &[Finding]) -> Vec<Diagnostic> {
    let mut findings: Vec<&Finding> = findings.iter().collect();
    if findings.len() > MOST_SHOWN {
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    }
    let (shown, rest) = findings.split_at(findings.len().min(MOST_SHOWN));
    let remark = rest.first().map(|first| Diagnostic {
        range: view.positions.range(first.span),
        ..diagnostic(
            Severity::Note,
            format!("{} not shown; `ptxfmt lint` lists all", counted(rest.len(), "more finding")),
        )
    });
    shown.iter().map(|finding| of_finding(view, finding)).chain(remark).collect()
}

pub fn of_finding(view: &View, finding: &Finding) -> Diagnostic {
    let mut message = visible_message(&finding.message).into_owned();
    let labels = finding.labels.iter().map(|label| DiagnosticRelatedInformation {
        location: view.location_in(label.file.as_deref(), label.span),
        message: visible_message(&label.message).into(),
    });
    let mut related: Vec<_> = labels.collect();
    for (subject, origin) in
        origins(finding, |it| view.location_in(it.file.as_deref(), it.span).range.start.line + 1)
    {
        message += &format!("\n{subject}: {}", visible_origin(origin, ", "));
        related.extend(related_origins(&subject, origin).map(|(origin, message)| {
            DiagnosticRelatedInformation { location: locate(view, origin), message }
        }));
    }
    if let Some(help) = &finding.help {
        message = format!("{message}\nhelp: {}", visible_message(help));
    }
    Diagnostic {
        range: view.positions.range(finding.span),
        code: Some(Code::String(finding.rule.into())),
        related_information: (!related.is_empty()).then_some(related),
        ..diagnostic(finding.severity, message)
    }
}

/// A relative path is taken to start at the document's folder.
fn locate(view: &View, origin: &Origin) -> Location {
    let folder = view.document.path.parent().unwrap_or(&view.document.path);
    let path = config::absolute(folder, Path::new(&*origin.path));
    let position = Position::new(origin.line - 1, origin.column.map_or(0, |column| column - 1));
    Location::new(uri::of_path(&path), Range::new(position, position))
}

pub fn of_config(error: &config::Error, client: Client) -> Diagnostic {
    let place = error.place.as_ref();
    let range = place.map(|(text, span)| Positions::new(text.as_bytes(), client.unit).range(*span));
    let message = visible_message(&error.message).into();
    Diagnostic { range: range.unwrap_or_default(), ..diagnostic(Severity::Error, message) }
}

pub fn of_failure(failure: &str) -> Diagnostic {
    diagnostic(Severity::Warning, format!("not checked: {failure}"))
}

fn diagnostic(severity: Severity, message: String) -> Diagnostic {
    Diagnostic {
        severity: Some(match severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        }),
        source: Some("ptxfmt".into()),
        message: message.into(),
        ..Diagnostic::default()
    }
}
