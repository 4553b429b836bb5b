//! Sends each part of a run's output to its stream, and keeps the tally.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, IsTerminal, Stderr, Stdout, Write};
use std::path::Path;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};

use super::args::{Arguments, Options};
use super::job::{Fault, Outcome};
use super::review::Mode;
use crate::config;
use crate::diagnostic::{Finding, Severity};
use crate::report::diff::Audience;
use crate::report::statistics::Statistics;
use crate::report::summary::{Count, Summary};
use crate::report::{Document, File, Format, human};

#[derive(Clone, Copy)]
pub(super) struct Appearance {
    pub stderr_color: bool,
    pub diff: Audience,
}

impl Appearance {
    pub fn new(options: &Options) -> Self {
        let color = has_color(&io::stdout(), options);
        let is_seen = color || io::stdout().is_terminal();
        Self {
            stderr_color: has_color(&io::stderr(), options),
            diff: if is_seen { Audience::Person { color } } else { Audience::Tool },
        }
    }
}

fn has_color(stream: &impl RawStream, options: &Options) -> bool {
    match options.color {
        clap::ColorChoice::Auto => AutoStream::choice(stream) != ColorChoice::Never,
        choice => choice == clap::ColorChoice::Always,
    }
}

/// Passes bytes through as they are, and makes an old Windows console understand colour.
fn buffered<S>(stream: S, color: bool) -> BufWriter<AutoStream<S>>
where
    S: RawStream + anstream::stream::AsLockedWrite,
{
    let choice = if color { ColorChoice::Always } else { ColorChoice::AlwaysAnsi };
    BufWriter::with_capacity(1 << 16, AutoStream::new(stream, choice))
}

struct Streams {
    stdout: BufWriter<AutoStream<Stdout>>,
    stderr: BufWriter<AutoStream<Stderr>>,
    findings_to_stdout: bool,
}

impl Streams {
    // Each flushes the other, which keeps the order when both go to one place.
    fn stdout(&mut self) -> io::Result<&mut dyn Write> {
        self.stderr.flush()?;
        Ok(&mut self.stdout)
    }

    fn stderr(&mut self) -> io::Result<&mut dyn Write> {
        self.stdout.flush()?;
        Ok(&mut self.stderr)
    }

    fn findings(&mut self) -> io::Result<&mut dyn Write> {
        if self.findings_to_stdout { self.stdout() } else { self.stderr() }
    }
}

pub(super) struct Console {
    streams: Streams,
    document: Document,
    color: bool,
    quiet: bool,
    /// Whether stderr holds JSON, which a note or a summary would spoil.
    stderr_is_json: bool,
    pub summary: Summary,
    /// The faults in headers that have been reported.
    reported: BTreeSet<Fault>,
    /// What is printed in place of the findings, if it is asked for.
    statistics: Option<(Statistics, Format)>,
}

impl Console {
    pub fn new(arguments: &Arguments, appearance: Appearance) -> Self {
        let (mode, format) = (arguments.mode(), arguments.options.output_format);
        let stdout_is_taken = mode == Mode::Diff || (mode.rewrites() && arguments.reads_stdin());
        let streams = Streams {
            stdout: buffered(io::stdout(), appearance.diff == Audience::Person { color: true }),
            stderr: buffered(io::stderr(), appearance.stderr_color),
            findings_to_stdout: (!format.is_for_people()
                || arguments.wants_statistics()
                || arguments.wants_requirements())
                && !stdout_is_taken,
        };
        Self {
            streams,
            document: Document::new(format),
            color: appearance.stderr_color,
            quiet: arguments.options.quiet,
            stderr_is_json: stdout_is_taken && format.is_json(),
            summary: Summary::default(),
            reported: BTreeSet::new(),
            statistics: arguments.wants_statistics().then(|| (Statistics::default(), format)),
        }
    }

    pub fn outcome(&mut self, path: &Path, outcome: &Outcome) -> io::Result<()> {
        self.summary += &outcome.summary;
        if let Some((statistics, _)) = &mut self.statistics {
            statistics.add(&outcome.statistics);
        }
        if !outcome.diff.is_empty() {
            self.streams.stdout()?.write_all(&outcome.diff)?;
        }
        if !outcome.findings.is_empty() {
            self.document.append(self.streams.findings()?, &outcome.findings)?;
        }
        if !outcome.obstacles.is_empty() {
            self.streams.stderr()?.write_all(&outcome.obstacles)?;
        }
        for (fault, part) in &outcome.shared {
            if self.reported.insert(fault.clone()) {
                self.outcome(path, part)?;
            }
        }
        outcome.remarks.iter().try_for_each(|(severity, text)| self.remark(*severity, path, text))
    }

    pub fn remark(&mut self, severity: Severity, path: &Path, text: &str) -> io::Result<()> {
        if severity == Severity::Error {
            self.summary.add(Count::Failures, 1);
        } else if self.quiet || self.stderr_is_json {
            return Ok(());
        }
        let message = human::message(severity, &format!("{}: {text}", path.display()), self.color)?;
        self.streams.stderr()?.write_all(&message)
    }

    pub fn bad_config(&mut self, error: &config::Error, current_folder: &Path) -> io::Result<()> {
        let path = error.path.strip_prefix(current_folder).unwrap_or(&error.path);
        let Some((text, span)) = &error.place else {
            return self.remark(Severity::Error, path, &error.message);
        };
        self.summary.add(Count::Failures, 1);
        let finding = Finding::new("config", Severity::Error, *span, &error.message);
        let file = File::new(path, path, text.as_bytes());
        self.streams.stderr()?.write_all(&Format::Human.render(&file, &[finding], self.color)?.text)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.streams.stdout()?.flush()
    }

    pub fn finish(&mut self, with_summary: bool) -> io::Result<()> {
        let out = self.streams.findings()?;
        let notice = match &self.statistics {
            Some((statistics, format)) => statistics.write(out, *format).map(|()| None)?,
            None => self.document.close(out, !self.summary.has(Count::Failures))?,
        };
        if let Some(notice) = notice.filter(|_| !self.quiet && !self.stderr_is_json) {
            let message = human::message(Severity::Note, &notice, self.color)?;
            self.streams.stderr()?.write_all(&message)?;
        }
        if with_summary && !self.quiet && !self.stderr_is_json {
            writeln!(self.streams.stderr()?, "{}", self.summary)?;
        }
        self.flush()
    }
}
