//! Applies the fixes that are certainly right, until none is left.

use crate::diagnostic::{Finding, Fix, SYNTAX};
use crate::fmt::Style;
use crate::lint::{Linted, Selection};
use crate::non_ascii::{held_back, newly_rejected};
use crate::preprocessor::Environment;
use crate::source::replace_all;

/// One fix can uncover another, but never this many times over.
const MOST_ROUNDS: usize = 16;

/// The result of [`fix`].
pub struct Fixed {
    /// The new text, if it differs.
    pub text: Option<Vec<u8>>,
    pub applied: usize,
    /// What is left, located in the new text if there is one.
    pub findings: Vec<Finding>,
    /// As [`Checked::checked_in_part`](super::Checked::checked_in_part).
    pub checked_in_part: usize,
}

impl Fixed {
    pub(super) fn new(text: Option<Vec<u8>>, applied: usize, linted: Linted) -> Self {
        Self { text, applied, findings: linted.findings, checked_in_part: linted.checked_in_part }
    }

    /// Formats the new text if `source`, the old one, was formatted.
    #[must_use]
    pub fn formatted_like(
        self,
        source: &[u8],
        style: &Style,
        rules: Selection,
        environment: &Environment,
    ) -> Self {
        let was_formatted = |_: &&Vec<u8>| {
            let checked = super::check_in(source, style, Selection::none(), environment);
            checked.first_difference.is_none() && checked.findings.is_empty()
        };
        let Some(text) = self.text.as_ref().filter(was_formatted) else { return self };
        match super::format_in(text, style, Selection::none(), environment).text {
            Ok(Some(text)) => {
                let linted = super::linted(&text, rules, environment);
                Self::new(Some(text), self.applied, linted)
            }
            _ => self,
        }
    }
}

/// Applies the fixes that are certainly right. A source that would still have a syntax error is left
/// as it is, since its text may not mean what it was taken for. So is one in which the fixes
/// would move a non-ASCII comment to where `ptxas` rejects it.
pub fn fix(source: &[u8], rules: Selection) -> Fixed {
    fix_in(source, rules, Environment::NONE)
}

/// As [`fix`], with includes and defines. No fix in a macro or an included file is certain.
pub fn fix_in(source: &[u8], rules: Selection, environment: &Environment) -> Fixed {
    let fixed = apply_until_settled(source, rules, environment);
    let Some(text) = &fixed.text else { return fixed };
    let moved = newly_rejected(source, text);
    if moved.is_none() && fixed.findings.iter().all(|finding| finding.rule != SYNTAX) {
        return fixed;
    }
    let Linted { mut findings, checked_in_part } = super::linted(source, rules, environment);
    findings.iter_mut().flat_map(|finding| &mut finding.fix).for_each(|fix| fix.certain = false);
    findings.extend(moved.map(held_back));
    findings.sort_by_key(|finding| finding.span.start);
    Fixed { text: None, applied: 0, findings, checked_in_part }
}

fn apply_until_settled(source: &[u8], rules: Selection, environment: &Environment) -> Fixed {
    let mut fixed = Fixed::new(None, 0, super::linted(source, rules, environment));
    for _ in 0..MOST_ROUNDS {
        let mut fixes: Vec<&Fix> = fixed
            .findings
            .iter()
            .filter_map(|finding| finding.fix.as_ref())
            .filter(|fix| fix.certain)
            .collect();
        fixes.sort_by_key(|fix| fix.span);
        // Of two that touch, the second waits for the next round.
        fixes.dedup_by(|later, earlier| {
            later.span.start < earlier.span.end || later.span.start == earlier.span.start
        });
        if fixes.is_empty() {
            break;
        }
        let text = replace_all(
            fixed.text.as_deref().unwrap_or(source),
            fixes.iter().map(|fix| (fix.span, fix.replacement.as_bytes())),
        );
        let linted = super::linted(&text, rules, environment);
        fixed = Fixed::new(Some(text), fixed.applied + fixes.len(), linted);
    }
    fixed
}
