//! A run over files or over stdin, from the arguments to the exit status.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use super::args::Arguments;
use super::console::{Appearance, Console};
use super::discover::{Discovery, Input};
use super::job::{Job, Outcome};
use super::progress::Progress;
use super::review::Mode;
use super::{Status, contents, schedule};
use crate::config::{Language, Resolver};
use crate::diagnostic::Severity;
use crate::report::summary::Count;

pub(super) fn run(arguments: &Arguments) -> io::Result<Status> {
    let current_folder = &std::env::current_dir()
        .map_err(|cause| io::Error::other(format!("cannot find the current folder: {cause}")))?;
    let appearance = Appearance::new(&arguments.options);
    let mut run = Run {
        job: Job { arguments, appearance, current_folder },
        console: Console::new(arguments, appearance),
        progress: Progress::default(),
    };
    let result = if arguments.reads_stdin() { run.stdin() } else { run.files() };
    run.progress.finish();
    result?;

    let has_any = |counts: &[Count]| counts.iter().any(|&count| run.console.summary.has(count));
    let has_findings = has_any(&[Count::Errors, Count::Warnings, Count::Unformatted]);
    // An editor drops the output of a formatter that fails, and may take its stderr for text.
    let is_filter = arguments.reads_stdin() && arguments.mode() == Mode::Format;
    let status = if has_any(&[Count::Failures]) {
        Status::Failure
    } else if has_any(&[Count::Unparsed]) || (has_findings && !is_filter) {
        Status::Findings
    } else {
        Status::NothingToDo
    };
    run.console.finish(!is_filter || has_findings)?;
    Ok(status)
}

struct Run<'a> {
    job: Job<'a>,
    console: Console,
    progress: Progress,
}

impl Run<'_> {
    fn files(&mut self) -> io::Result<()> {
        let options = &self.job.arguments.options;
        if !options.quiet && io::stderr().is_terminal() {
            self.progress.show();
        }
        if self.job.arguments.mode().rewrites() && self.refuse_missing_paths()? {
            return Ok(());
        }
        let mut inputs = self.discover(|discovery| discovery.inputs())?;
        // A header is rewritten before any file that includes it is read.
        let headers: Vec<Input> = inputs.extract_if(.., |input| is_header(input)).collect();
        self.progress.set_total(headers.len() + inputs.len());

        let size = |input: &Input| input.size;
        let has_threads =
            schedule::start_threads(options.jobs, headers.iter().chain(&inputs).map(size))?;
        let work = |input: &Input| {
            let outcome = self.job.process_file(input);
            self.progress.advance();
            outcome
        };
        for batch in schedule::batches(&headers, size).chain(schedule::batches(&inputs, size)) {
            let outcomes = match has_threads {
                true => schedule::map(batch, size, work),
                false => batch.iter().map(work).collect(),
            };
            let _hidden = self.progress.hide();
            for (input, outcome) in batch.iter().zip(&outcomes) {
                self.console.outcome(&input.path, outcome)?;
            }
            self.console.flush()?;
        }
        Ok(())
    }

    /// A word that names nothing may be a guessed command, as in `ptxfmt stats k.ptx`, and then
    /// nobody asked for a rewrite. Returns whether there is one.
    fn refuse_missing_paths(&mut self) -> io::Result<bool> {
        let _hidden = self.progress.hide();
        let mut is_any_missing = false;
        for path in self.job.arguments.inputs() {
            if let Err(cause) = path.symlink_metadata() {
                let message = format!("{cause}, so no file is written");
                self.console.remark(Severity::Error, path, &message)?;
                is_any_missing = true;
            }
        }
        Ok(is_any_missing)
    }

    /// If the mode rewrites, stdout gets the new text or else the old, whatever goes wrong.
    fn stdin(&mut self) -> io::Result<()> {
        let options = &self.job.arguments.options;
        let name = options.stdin_filename.as_deref().unwrap_or(Path::new("<stdin>"));
        let source = contents::read_to_limit(io::stdin(), 0)
            .map_err(|cause| io::Error::other(format!("cannot read stdin: {cause}")))?;
        let size = source.len() as u64;
        let mut input = self.discover(|discovery| discovery.named(name, size))?;
        // Whoever pipes a text without a name says that it is PTX, and no file is at stake.
        if let (Some(input), None) = (&mut input, &options.stdin_filename) {
            input.language = Some(Language::Ptx);
        }

        let mut printed = None;
        let outcome = input.map(|input| {
            Outcome::of(|| {
                contents::check_size(size)?;
                schedule::start_threads(options.jobs, [size].into_iter())?;
                self.job.process(&input, &source, |text| {
                    printed = Some(io::stdout().write_all(text));
                    Ok(())
                })
            })
        });
        if self.job.arguments.mode().rewrites() {
            printed.unwrap_or_else(|| echo(&source))?;
        }
        outcome.map_or(Ok(()), |outcome| self.console.outcome(name, &outcome))
    }

    /// Runs `search`, and reports what went wrong in it.
    fn discover<T: Default>(
        &mut self,
        search: impl FnOnce(&mut Discovery<'_>) -> T,
    ) -> io::Result<T> {
        let Job { arguments, current_folder, .. } = self.job;
        let fixed = arguments.options.config.as_ref();
        let resolver = match fixed.map(|path| Resolver::fixed(path, current_folder)).transpose() {
            Ok(resolver) => resolver.unwrap_or_default(),
            Err(error) => {
                return self.console.bad_config(&error, current_folder).map(|()| T::default());
            }
        };
        let mut discovery = Discovery::new(arguments, current_folder, resolver);
        let found = search(&mut discovery);

        let _hidden = self.progress.hide();
        for error in discovery.bad_configs.values() {
            self.console.bad_config(error, current_folder)?;
        }
        for (path, cause) in &discovery.failures {
            self.console.remark(Severity::Error, path, cause)?;
        }
        self.console.summary += &discovery.summary;
        self.console.flush().map(|()| found)
    }
}

fn is_header(input: &Input) -> bool {
    let lacks_version = |text: &[u8]| memchr::memmem::find(text, b".version").is_none();
    // A pipe, which has no size, can be read only once.
    input.size > 0
        && input.config.includes(&input.absolute)
        && contents::read(&input.path).is_ok_and(|text| lacks_version(&text))
}

fn echo(source: &[u8]) -> io::Result<()> {
    io::stdout().write_all(source)?;
    if contents::check_size(source.len() as u64).is_err() {
        io::copy(&mut io::stdin(), &mut io::stdout())?;
    }
    Ok(())
}
