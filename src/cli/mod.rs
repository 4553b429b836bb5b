//! The command line tool: arguments, files, threads and the terminal.

mod args;
mod compare;
mod completions;
mod console;
mod contents;
mod discover;
mod explain;
mod files;
mod interrupt;
mod job;
mod permissions;
mod progress;
mod requires;
mod review;
mod run;
mod schedule;
#[cfg(feature = "lsp")]
mod serve;
mod tracked;

use std::io::{self, Write};
use std::process::ExitCode;

use self::args::{Arguments, Command};
use crate::config;
use crate::report::text::{visible, visible_message};

/// How a run ends.
#[derive(Clone, Copy)]
enum Status {
    NothingToDo = 0,
    Findings = 1,
    Failure = 2,
}

/// Runs `ptxfmt` with the arguments of this process.
pub fn main() -> ExitCode {
    // The default hook would print the source text in a panic's message raw.
    std::panic::set_hook(Box::new(|panic| {
        let _ = writeln!(io::stderr(), "ptxfmt {}", visible_message(&panic.to_string()));
    }));
    let outcome = match Arguments::read() {
        Ok(arguments) => dispatch(&arguments),
        Err(error) => print_usage(&error),
    };
    let status = outcome.unwrap_or_else(|error| {
        // A reader that leaves early, as `head` does, needs no telling.
        if error.kind() != io::ErrorKind::BrokenPipe {
            let _ = writeln!(io::stderr(), "error: {}", visible_message(&error.to_string()));
        }
        Status::Failure
    });
    ExitCode::from(status as u8)
}

fn print_usage(error: &clap::Error) -> io::Result<Status> {
    if !error.use_stderr() {
        return error.print().map(|()| Status::NothingToDo);
    }
    // The message quotes arguments, and a glob can put any file's name among them.
    for line in error.render().to_string().lines() {
        writeln!(io::stderr(), "{}", visible(line.as_bytes()))?;
    }
    Ok(Status::Failure)
}

fn dispatch(arguments: &Arguments) -> io::Result<Status> {
    let mut text = Vec::new();
    match &arguments.command {
        None | Some(Command::Lint { .. } | Command::Requires { .. }) => return run::run(arguments),
        Some(Command::Compare { old, new }) => return compare::run([old, new], &arguments.options),
        #[cfg(feature = "lsp")]
        Some(Command::Lsp { .. }) => return serve::serve(&arguments.options),
        Some(Command::Explain { rule }) => explain::explain(&mut text, rule.as_deref())?,
        Some(Command::Completions { shell }) => {
            text = completions::script(*shell, Arguments::grammar());
        }
        Some(Command::Man) => explain::man_page(&mut text, Arguments::grammar())?,
        Some(Command::Schema) => text = config::schema().into_bytes(),
    }
    io::stdout().write_all(&text)?;
    io::stdout().flush().map(|()| Status::NothingToDo)
}
