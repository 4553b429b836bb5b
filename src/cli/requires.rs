//! `ptxfmt requires`, for one input.

use std::io;

use super::discover::Input;
use super::job::{Job, Outcome};
use crate::config::Language;
use crate::diagnostic::Severity;
use crate::engine::{self, Unit};
use crate::lint::{NoHeader, requires};
use crate::report::places::Places;
use crate::report::requirements::Answer;
use crate::report::summary::Count;

pub(super) fn process(job: &Job<'_>, input: &Input, source: &[u8]) -> io::Result<Outcome> {
    let mut outcome = Outcome::default();
    let (format, environment) = (job.arguments.options.output_format, job.environment(input));
    let skip = |mut outcome: Outcome| {
        outcome.remarks.push((Severity::Note, "skipped, since it is not a PTX module".into()));
        Ok(outcome)
    };
    if input.language.is_some_and(|language| language != Language::Ptx) {
        return skip(outcome);
    }
    let unit = Unit::read(source, &environment);
    let places = Places::new(&input.path, job.current_folder, source, &unit);
    let is_ptx = input.language.is_some() || engine::starts_as_ptx(source);
    let mut errors = if is_ptx { unit.faults() } else { vec![engine::not_ptx()] };
    let mut modules =
        unit.modules().take(if is_ptx { usize::MAX } else { 0 }).enumerate().peekable();
    if errors.is_empty() && modules.peek().is_none() {
        return skip(outcome);
    }
    while let Some((index, module)) = modules.next() {
        match requires(&module) {
            Ok(needs) => {
                let quote = |span| places.quote(index, span);
                let answer = Answer {
                    path: &input.path,
                    module: (index > 0 || modules.peek().is_some()).then_some(index + 1),
                    needs: &needs,
                    header: module.header(),
                    version_forced_by: needs.version_forced_by.map(quote),
                    targets_forced_by: needs.targets_forced_by.iter().copied().map(quote).collect(),
                };
                answer.write(&mut outcome.findings.text, format)?;
            }
            Err(NoHeader(found)) => errors.extend(places.relocate(index, found)),
        }
    }
    if !errors.is_empty() {
        outcome.obstacles = places.render(&errors, format, job.appearance.stderr_color)?;
        outcome.summary.add_findings(&errors);
    }
    outcome.summary.add(Count::Checked, 1);
    Ok(outcome)
}
