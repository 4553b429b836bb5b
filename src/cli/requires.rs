//! `ptxfmt requires`, for one input.

use std::io;

use super::discover::Input;
use super::job::{Job, Outcome};
use crate::config::Language;
use crate::diagnostic::Severity;
use crate::engine;
use crate::lint::{NoHeader, requires};
use crate::report::requirements::{Answer, Reason};
use crate::report::summary::Count;
use crate::report::{File, Format};

pub(super) fn process(job: &Job<'_>, input: &Input, source: &[u8]) -> io::Result<Outcome> {
    let mut outcome = Outcome::default();
    if input.language.is_some_and(|language| language != Language::Ptx) {
        outcome.remarks.push((Severity::Note, "skipped, since it is not a PTX module".into()));
        return Ok(outcome);
    }
    let file = File::new(&input.path, &input.path, source);
    let format = job.arguments.options.output_format;
    let module = engine::parse(source);
    let answer = match input.language.is_some() || engine::starts_as_ptx(source) {
        true => requires(&module),
        false => Err(NoHeader(vec![engine::not_ptx()])),
    };
    match answer {
        Ok(needs) => {
            let reason = |span| Reason::at(&file, span);
            let answer = Answer {
                needs: &needs,
                header: module.header(),
                version_forced_by: needs.version_forced_by.map(reason),
                targets_forced_by: needs.targets_forced_by.iter().copied().map(reason).collect(),
            };
            answer.write(&mut outcome.findings.text, &file, format)?;
        }
        Err(NoHeader(errors)) => {
            let format = if format == Format::Concise { format } else { Format::Human };
            outcome.obstacles = format.render(&file, &errors, job.appearance.stderr_color)?.text;
            outcome.summary.add_findings(&errors);
        }
    }
    outcome.summary.add(Count::Checked, 1);
    Ok(outcome)
}
