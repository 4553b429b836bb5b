//! Takes one input from its source to its rendered output, on any thread.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use super::args::Arguments;
use super::console::Appearance;
use super::discover::Input;
use super::review::{Mode, Review};
use super::{contents, files, requires};
use crate::config::Language;
use crate::diagnostic::{Finding, SYNTAX, Severity};
use crate::engine;
use crate::lint::Selection;
use crate::preprocessor::Environment;
use crate::report::statistics::Statistics;
use crate::report::summary::{Count, Summary};
use crate::report::{self, UNFORMATTED, diff};

#[derive(Default)]
pub(super) struct Outcome {
    pub diff: Vec<u8>,
    /// Its part of the report.
    pub findings: report::Part,
    /// For stderr: the errors that keep `requires` from an answer.
    pub obstacles: Vec<u8>,
    /// What is to be said of the file itself. An error among them is a failure.
    pub remarks: Vec<(Severity, String)>,
    pub summary: Summary,
    pub statistics: Statistics,
    /// Each finding in a header, which other files may have too.
    pub shared: Vec<(Fault, Outcome)>,
}

/// What tells a fault in a header from others: the file, the offset, the rule and the text.
pub(super) type Fault = (PathBuf, u32, &'static str, Vec<u8>);

impl Outcome {
    /// The outcome of `work`, or a failure if that returns one or panics.
    pub fn of(work: impl FnOnce() -> io::Result<Self>) -> Self {
        let failure = match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(outcome)) => return outcome,
            Ok(Err(cause)) => cause.to_string(),
            Err(_) => "skipped after an internal error; this is a bug in ptxfmt".into(),
        };
        Self { remarks: vec![(Severity::Error, failure)], ..Self::default() }
    }
}

/// What is the same for every input.
pub(super) struct Job<'a> {
    pub arguments: &'a Arguments,
    pub appearance: Appearance,
    pub current_folder: &'a Path,
}

impl Job<'_> {
    pub fn process_file(&self, input: &Input) -> Outcome {
        Outcome::of(|| {
            let source = contents::read(&input.path)?;
            let mut shared_with = 0;
            let mut outcome = self.process(input, &source, |text| {
                files::replace(&input.path, &source, text).map(|others| shared_with = others)
            })?;
            if shared_with > 0 {
                let note = "it was hard-linked, and its other names keep the old text";
                outcome.remarks.push((Severity::Note, note.into()));
            }
            Ok(outcome)
        })
    }

    /// Hands new text to `store` if the mode rewrites and there is any.
    pub fn process(
        &self,
        input: &Input,
        source: &[u8],
        store: impl FnOnce(&[u8]) -> io::Result<()>,
    ) -> io::Result<Outcome> {
        if self.arguments.wants_requirements() {
            return requires::process(self, input, source);
        }
        let (mode, options) = (self.arguments.mode(), &self.arguments.options);
        let rules = match self.arguments.no_lint {
            true => Selection::none(),
            false => input
                .config
                .selection(&input.absolute, options.selected(), options.added())
                .for_deployment(options.deployment()),
        };
        let environment = self.environment(input);
        let review_as = |mode| {
            let rules = rules.without(options.ignored());
            Review::new(mode, input.language, source, &input.config, rules, &environment)
        };
        let mut review = review_as(mode);

        let mut outcome = Outcome::default();
        if let Some(text) = &review.text {
            if mode == Mode::Diff {
                let path = self.patched_path(input);
                outcome.diff = diff::unified(&path, source, text, self.appearance.diff)?;
            } else if let Err(cause) = store(text) {
                // The findings were located in text that the user will never see.
                let failure = Some(format!("not written: {cause}"));
                review = Review { failure, ..review_as(Mode::Lint) };
            }
        }

        let Review { text, mut findings, failure, summary } = review;
        findings.retain(|finding| !options.quiet || finding.severity != Severity::Note);
        let located_in = text.as_deref().filter(|_| mode.rewrites()).unwrap_or(source);
        self.report(input, located_in, findings, &mut outcome)?;
        outcome.remarks.extend(failure.map(|failure| (Severity::Error, failure)));
        outcome.summary += &summary;
        outcome.summary.add(Count::Checked, 1);
        Ok(outcome)
    }

    pub fn environment(&self, input: &Input) -> Environment {
        let given = self.arguments.options.environment(self.current_folder);
        input.config.environment(&input.absolute, &given)
    }

    fn report(
        &self,
        input: &Input,
        source: &[u8],
        mut findings: Vec<Finding>,
        outcome: &mut Outcome,
    ) -> io::Result<()> {
        if findings.is_empty() {
            return Ok(());
        }
        let is_header = input.config.includes(&input.absolute);
        let real = is_header.then(|| input.absolute.canonicalize().ok()).flatten();
        let shared = |finding: &Finding| {
            let (path, text) = match &finding.file {
                Some(file) => (file.path.clone(), &file.text[..]),
                None => (real.clone().filter(|_| finding.rule == SYNTAX)?, source),
            };
            Some((path, finding.span.start, finding.rule, text.get(finding.span.range())?.to_vec()))
        };
        findings.sort_by_cached_key(|finding| shared(finding).is_some());
        let keys: Vec<_> = findings.iter().filter_map(shared).collect();
        if !matches!(input.language, Some(Language::Host(_))) {
            // It is this file that is not formatted, wherever its text came from.
            let skipped = usize::from(findings[0].rule == UNFORMATTED);
            engine::follow_line_markers(source, &mut findings[skipped..]);
        }

        let file = report::File::new(&input.path, self.relative(&input.absolute), source)
            .seen_from(self.current_folder)
            .with_others(&findings);
        let render = |findings: &[Finding], outcome: &mut Outcome| {
            outcome.summary.add_findings(findings);
            if self.arguments.wants_statistics() {
                outcome.statistics = Statistics::of(findings);
            } else if !findings.is_empty() {
                let (format, color) =
                    (self.arguments.options.output_format, self.appearance.stderr_color);
                outcome.findings = format.render(&file, findings, color)?;
            }
            io::Result::Ok(())
        };
        let (own, shared) = findings.split_at(findings.len() - keys.len());
        for (key, finding) in keys.into_iter().zip(shared) {
            let (_, part) = outcome.shared.push_mut((key, Outcome::default()));
            render(std::slice::from_ref(finding), part)?;
        }
        render(own, outcome)
    }

    fn relative<'p>(&self, absolute: &'p Path) -> &'p Path {
        absolute.strip_prefix(self.current_folder).unwrap_or(absolute)
    }

    /// The path to name in a diff. `git apply` refuses one that goes through a symbolic link.
    fn patched_path(&self, input: &Input) -> PathBuf {
        let resolved = || {
            let (file, folder) = (input.path.canonicalize(), self.current_folder.canonicalize());
            Some(file.ok()?.strip_prefix(folder.ok()?).ok()?.to_owned())
        };
        resolved().unwrap_or_else(|| self.relative(&input.absolute).to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_the_failure_of_one_file() {
        let outcome = Outcome::of(|| rayon::join(|| Ok(Outcome::default()), || panic!("bug")).0);
        assert!(matches!(&outcome.remarks[..], [(Severity::Error, it)] if it.contains("internal")));
    }
}
