//! Output for people: findings with their source lines, or on one line each.

use std::cmp::Reverse;
use std::io::{self, Write};

use codespan_reporting::diagnostic::{self as codespan, Diagnostic, LabelStyle};
use codespan_reporting::term::termcolor::{Ansi, NoColor, WriteColor};
use codespan_reporting::term::{self, Styles};

use super::excerpt::Excerpts;
use super::text::{visible_message, visible_origin, visible_path};
use super::{File, UNFORMATTED, severity_name};
use crate::diagnostic::{Finding, Severity};
use crate::wording::counted;

const MOST_FINDINGS_A_FILE: usize = 50;
const MOST_LABELS_A_FINDING: usize = 8;

fn painted(out: &mut Vec<u8>, color: bool) -> Box<dyn WriteColor + '_> {
    if color { Box::new(Ansi::new(out)) } else { Box::new(NoColor::new(out)) }
}

fn codespan_severity(severity: Severity) -> codespan::Severity {
    match severity {
        Severity::Note => codespan::Severity::Note,
        Severity::Warning => codespan::Severity::Warning,
        Severity::Error => codespan::Severity::Error,
    }
}

/// A message about the run, which has no place in a source.
pub(crate) fn message(severity: Severity, message: &str, color: bool) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    let mut out = painted(&mut text, color);
    out.set_color(Styles::default().header(codespan_severity(severity)))?;
    write!(out, "{}", severity_name(severity))?;
    out.reset()?;
    writeln!(out, ": {}", visible_message(message))?;
    drop(out);
    Ok(text)
}

pub(super) fn concise(
    out: &mut Vec<u8>,
    file: &File<'_>,
    findings: &[Finding],
    color: bool,
) -> io::Result<()> {
    let styles = Styles::default();
    let mut out = painted(out, color);
    for finding in findings {
        let own = file.of(&finding.file);
        let at = own.region(finding.span);
        write!(out, "{}:{}:{}: ", visible_path(own.path), at.line, at.column)?;
        out.set_color(styles.header(codespan_severity(finding.severity)))?;
        write!(out, "{}[{}]", severity_name(finding.severity), finding.rule)?;
        out.reset()?;
        write!(out, ": {}", visible_message(&finding.message))?;
        for (subject, origin) in file.origins(finding).take(MOST_LABELS_A_FINDING) {
            write!(out, " [{subject}: {}]", visible_origin(origin, ", "))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(super) fn full(
    out: &mut Vec<u8>,
    file: &File<'_>,
    findings: &[Finding],
    color: bool,
) -> io::Result<()> {
    let (unformatted, mut shown): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| finding.rule == UNFORMATTED);
    for finding in unformatted {
        concise(out, file, std::slice::from_ref(finding), color)?;
    }

    let left_out = shown.len().saturating_sub(MOST_FINDINGS_A_FILE);
    if left_out > 0 {
        shown.sort_by_key(|finding| Reverse(finding.severity));
        shown.truncate(MOST_FINDINGS_A_FILE);
        shown.sort_by_key(|finding| finding.span.start);
    }
    for finding in shown {
        with_source(&mut *painted(out, color), file, finding)?;
    }
    if left_out > 0 {
        let (path, more) = (file.path.display(), counted(left_out, "more finding"));
        let note = format!("{path}: {more}; `--output-format concise` lists them all");
        out.extend(message(Severity::Note, &note, color)?);
    }
    Ok(())
}

fn with_source(out: &mut dyn WriteColor, file: &File<'_>, finding: &Finding) -> io::Result<()> {
    let related = &finding.labels[..finding.labels.len().min(MOST_LABELS_A_FINDING)];
    let own = (file.of(&finding.file), finding.span);
    let excerpts =
        Excerpts::new(own, related.iter().map(|label| (file.of(&label.file), label.span)));
    let diagnostic = Diagnostic::new(codespan_severity(finding.severity))
        .with_code(finding.rule)
        .with_message(visible_message(&finding.message))
        .with_label(excerpts.label(LabelStyle::Primary, own))
        .with_labels_iter(related.iter().map(|label| {
            excerpts
                .label(LabelStyle::Secondary, (file.of(&label.file), label.span))
                .with_message(visible_message(&label.message))
        }))
        .with_notes_iter(
            (file.origins(finding).take(MOST_LABELS_A_FINDING))
                .map(|(subject, origin)| format!("{subject}: {}", visible_origin(origin, "\n  "))),
        )
        .with_notes_iter(finding.help.iter().map(|it| format!("help: {}", visible_message(it))));
    term::emit_to_write_style(out, &term::Config::default(), &excerpts, &diagnostic)
        .map_err(io::Error::other)
}
