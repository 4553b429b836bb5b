//! Asks the engine for what a mode needs of one source.

use crate::config::{Config, Language};
use crate::diagnostic::Finding;
use crate::engine::{self, Refusal};
use crate::lint::Selection;
use crate::non_ascii::held_back;
use crate::preprocessor::Environment;
use crate::report::summary::{Count, Summary};
use crate::report::unformatted;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Format,
    Check,
    Diff,
    Lint,
    Fix,
    AddAllows,
}

impl Mode {
    pub fn rewrites(self) -> bool {
        matches!(self, Self::Format | Self::Fix | Self::AddAllows)
    }
}

#[derive(Default)]
pub(super) struct Review {
    /// The new text, if it differs.
    pub text: Option<Vec<u8>>,
    /// Located in the new text if the mode rewrites, and otherwise in the source.
    pub findings: Vec<Finding>,
    pub failure: Option<String>,
    /// All that is counted but the findings.
    pub summary: Summary,
}

impl Review {
    pub fn new(
        mode: Mode,
        language: Option<Language>,
        source: &[u8],
        config: &Config,
        rules: Selection,
        environment: &Environment,
    ) -> Self {
        let mut review = Self::default();
        match mode {
            _ if language.is_none()
                && !engine::starts_as_ptx(source)
                && (mode.rewrites() || !engine::is_dump(source)) =>
            {
                review.summary.add(Count::Unparsed, mode.rewrites().into());
                review.findings.push(engine::not_ptx());
            }
            _ if let Some(Language::Host(host)) = language => {
                let report =
                    engine::lint_host(host, source, rules, config.asm_version, config.asm_target);
                review.summary.add(Count::AsmChecked, report.checked);
                review.summary.add(Count::AsmSkipped, report.skipped);
                review.findings = report.findings;
            }
            Mode::Lint => {
                let linted = engine::linted(source, rules, environment);
                review.summary.add(Count::CheckedInPart, linted.checked_in_part);
                review.findings = linted.findings;
            }
            Mode::Fix | Mode::AddAllows => {
                let (fixed, count) = match mode {
                    Mode::Fix => (engine::fix_in(source, rules, environment), Count::FixesApplied),
                    _ => (engine::add_allows(source, rules, environment), Count::Allowed),
                };
                let fixed = fixed.formatted_like(source, &config.style, rules, environment);
                review.summary.add(count, fixed.applied);
                review.summary.add(Count::CheckedInPart, fixed.checked_in_part);
                (review.text, review.findings) = (fixed.text, fixed.findings);
            }
            Mode::Format => {
                review.findings = review.format(source, config, rules, environment);
                review.summary.add(Count::Reformatted, review.text.is_some().into());
            }
            Mode::Check | Mode::Diff => {
                let checked = engine::check_in(source, &config.style, rules, environment);
                review.summary.add(Count::CheckedInPart, checked.checked_in_part);
                review.findings = checked.findings;
                if let Some(offset) = checked.first_difference {
                    review.findings.insert(0, unformatted(offset));
                    if mode == Mode::Diff {
                        let refusal = review.format(source, config, Selection::none(), environment);
                        review.findings.extend(refusal);
                    }
                }
            }
        }
        review
    }

    fn format(
        &mut self,
        source: &[u8],
        config: &Config,
        rules: Selection,
        environment: &Environment,
    ) -> Vec<Finding> {
        let mut formatted = engine::format_in(source, &config.style, rules, environment);
        self.summary.add(Count::CheckedInPart, formatted.checked_in_part);
        match formatted.text {
            Ok(text) => self.text = text,
            Err(Refusal::Syntax) => self.summary.add(Count::Unparsed, 1),
            Err(Refusal::NonAscii { offset }) => formatted.findings.insert(0, held_back(offset)),
            Err(Refusal::Unproven { offset }) => {
                self.failure = Some(Refusal::explain(source, offset));
            }
        }
        formatted.findings
    }
}
