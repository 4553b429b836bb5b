//! Silences today's findings with comments, so that a project can start from a clean run.

use super::allow_comments::with_allows;
use super::fix::Fixed;
use crate::diagnostic::{Finding, SYNTAX, Severity};
use crate::lexer::Lexer;
use crate::lint::{self, Selection};
use crate::preprocessor::{Environment, MISSING_INCLUDE};
use crate::source::Span;

/// An error stays, since a clean run has to mean that the file assembles.
fn is_allowable(finding: &&Finding) -> bool {
    finding.severity != Severity::Error
        && finding.rule != MISSING_INCLUDE
        && !lint::suppress::is_about_suppression(finding)
}

/// Adds the comments that allow each warning and note. A source with a syntax error is left alone.
pub fn add_allows(source: &[u8], rules: Selection, environment: &Environment) -> Fixed {
    let unchanged = Fixed::new(None, 0, super::linted(source, rules, environment));
    let allowable = || unchanged.findings.iter().filter(is_allowable);
    if allowable().next().is_none() || unchanged.findings.iter().any(|it| it.rule == SYNTAX) {
        return unchanged;
    }
    let module = super::parse(source);
    let attempt = |in_file: &[&str]| {
        let place = |it: &Finding| {
            Some(it.span.start).filter(|_| it.file.is_none() && !in_file.contains(&it.rule))
        };
        let text = with_allows(&module, allowable().map(|it| (it.rule, place(it))));
        (super::lint_in(&text, rules, environment), text)
    };
    let (mut findings, mut text) = attempt(&[]);
    // No statement's comment reaches these.
    let mut left: Vec<&str> = findings.iter().filter(is_allowable).map(|it| it.rule).collect();
    left.sort_unstable();
    left.dedup();
    if !left.is_empty() {
        (findings, text) = attempt(&left);
    }
    let errors = |all: &[Finding]| all.iter().filter(|it| it.severity == Severity::Error).count();
    let applied = allowable().count().saturating_sub(findings.iter().filter(is_allowable).count());
    let is_harmless =
        code(source).eq(code(&text)) && errors(&findings) == errors(&unchanged.findings);
    if applied > 0 && is_harmless {
        Fixed { text: Some(text), applied, findings, ..unchanged }
    } else {
        unchanged
    }
}

/// The text of each token that is not a comment.
fn code(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    Lexer::new(text, Span::of(0..text.len())).code().map(|(_, span)| &text[span.range()])
}
