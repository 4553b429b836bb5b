//! `ptxfmt compare`.

use std::io::{self, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};

use super::args::Options;
use super::console::Appearance;
use super::contents::{self, Contents};
use super::{Status, schedule};
use crate::ast::Module;
use crate::compare::compare;
use crate::diagnostic::Severity;
use crate::engine;
use crate::report::comparison::{self, Diff};
use crate::report::diff::Audience;
use crate::report::{Document, File, Format, Part, human};
use crate::source::Span;
use crate::source::lines::Lines;

pub(super) fn run(paths: [&Path; 2], options: &Options) -> io::Result<Status> {
    let (format, appearance) = (options.output_format, Appearance::new(options));
    let sources = [read(paths[0])?, read(paths[1])?];
    let has_threads =
        schedule::start_threads(options.jobs, sources.iter().map(|it| it.len() as u64))?;
    let parse = |side: usize| engine::parse(&sources[side]);
    let modules: [Module; 2] = match has_threads {
        true => rayon::join(|| parse(0), || parse(1)).into(),
        false => [0, 1].map(parse),
    };
    let Ok(comparison) = compare(&modules[0], &modules[1]) else {
        for side in [0, 1].into_iter().filter(|&side| !modules[side].is_whole()) {
            explain_gaps(paths[side], &sources[side], &modules[side], appearance)?;
        }
        return Ok(Status::Failure);
    };

    let changes = &comparison.changes;
    let color = appearance.diff == Audience::Person { color: true };
    let mut part = Part::default();
    if !changes.is_empty() {
        if format == Format::Human {
            part.text = comparison::heading(paths, color).into_bytes();
        }
        let lines = sources.each_ref().map(|source| Lines::new(source));
        let [old, new] = lines.each_ref().map(|it| |span: Span| it.position(span.start).line + 1);
        Diff { changes, line_of: [&old, &new] }.write(&mut part.text, format, color)?;
        if format.is_for_people() {
            writeln!(part.text, "{}", comparison::tally(changes.iter()))?;
        }
    } else if !options.quiet {
        writeln!(io::stderr(), "the same program")?;
    }
    let mut stdout = AutoStream::new(io::stdout().lock(), ColorChoice::AlwaysAnsi);
    let mut document = Document::new(format);
    document.append(&mut stdout, &part)?;
    document.close(&mut stdout, true)?;
    stdout.flush()?;
    Ok(if changes.is_empty() { Status::NothingToDo } else { Status::Findings })
}

fn read(path: &Path) -> io::Result<Contents> {
    let contents = match path.as_os_str() == "-" {
        true => contents::read_to_limit(io::stdin(), 0).map(Contents::Heap),
        false => contents::read(path),
    };
    contents.map_err(|cause| io::Error::other(format!("{}: {cause}", path.display())))
}

fn explain_gaps(
    path: &Path,
    source: &[u8],
    module: &Module,
    appearance: Appearance,
) -> io::Result<()> {
    let color = appearance.stderr_color;
    let errors = [&module.syntax_errors[..], &module.constant_errors].concat();
    let findings = Format::Human.render(&File::new(path, path, source), &errors, color)?;
    io::stderr().write_all(&findings.text)?;
    let cause =
        if errors.is_empty() { "ptxfmt does not know all of its text" } else { "it has errors" };
    let message = format!("{}: not compared, since {cause}", path.display());
    io::stderr().write_all(&human::message(Severity::Error, &message, color)?)
}
