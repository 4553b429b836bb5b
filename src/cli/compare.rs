//! `ptxfmt compare`.

use std::io::{self, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};

use super::args::Options;
use super::console::Appearance;
use super::contents::{self, Contents};
use super::{Status, schedule};
use crate::ast::Module;
use crate::ast::dialect::Dialect;
use crate::compare::{compare, pair_modules};
use crate::config::{self, Resolver};
use crate::engine::{self, Unit};
use crate::preprocessor::Environment;
use crate::report::comparison::{self, Diff};
use crate::report::diff::Audience;
use crate::report::places::Places;
use crate::report::{Document, Format, Part};

pub(super) fn run(paths: [&Path; 2], options: &Options) -> io::Result<Status> {
    let (format, appearance) = (options.output_format, Appearance::new(options));
    let folder = std::env::current_dir()?;
    let sources = [read(paths[0])?, read(paths[1])?];
    let environment = |side: usize| environment(paths[side], &sources[side], options, &folder);
    let environments = [environment(0)?, environment(1)?];
    let has_threads =
        schedule::start_threads(options.jobs, sources.iter().map(|it| it.len() as u64))?;
    let units = [0, 1].map(|side| Unit::read(&sources[side], &environments[side]));
    let places = [0, 1].map(|side| Places::new(paths[side], &folder, &sources[side], &units[side]));
    let parse = |side: usize| units[side].modules().collect();
    let modules: [Vec<Module>; 2] = match has_threads {
        true => rayon::join(|| parse(0), || parse(1)).into(),
        false => [0, 1].map(parse),
    };
    for side in [0, 1] {
        check_whole(&units[side], &modules[side], &places[side], format, appearance)?;
    }

    let color = appearance.diff == Audience::Person { color: true };
    let (mut part, mut all_changes, absent) = (Part::default(), Vec::new(), engine::parse(b""));
    for pair in pair_modules(&modules[0], &modules[1]) {
        let [old, new] = [0, 1].map(|side| pair[side].map_or(&absent, |at| &modules[side][at]));
        let changes = compare(old, new).map_err(io::Error::other)?.changes;
        if format == Format::Human && all_changes.is_empty() && !changes.is_empty() {
            part.text = comparison::heading(paths, color).into_bytes();
        }
        let diff =
            Diff { changes: &changes, places: &places, modules: pair.map(|it| it.unwrap_or(0)) };
        diff.write(&mut part.text, format, color)?;
        all_changes.extend(changes);
    }
    if all_changes.is_empty() && !options.quiet {
        writeln!(io::stderr(), "the same program")?;
    } else if !all_changes.is_empty() && format.is_for_people() {
        writeln!(part.text, "{}", comparison::tally(&all_changes))?;
    }
    let mut stdout = AutoStream::new(io::stdout().lock(), ColorChoice::AlwaysAnsi);
    let mut document = Document::new(format);
    document.append(&mut stdout, &part)?;
    document.close(&mut stdout, true)?;
    stdout.flush()?;
    Ok(if all_changes.is_empty() { Status::NothingToDo } else { Status::Findings })
}

fn failure(path: &Path, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("{}: {cause}", path.display()))
}

fn read(path: &Path) -> io::Result<Contents> {
    let contents = match path.as_os_str() == "-" {
        true => contents::read_to_limit(io::stdin(), 0).map(Contents::Heap),
        false => contents::read(path),
    };
    let contents = contents.and_then(|it| contents::check_size(it.len() as u64).map(|()| it));
    contents.map_err(|cause| failure(path, cause))
}

fn environment(
    path: &Path,
    source: &[u8],
    options: &Options,
    folder: &Path,
) -> io::Result<Environment> {
    let named = options.stdin_filename.as_deref().filter(|_| path.as_os_str() == "-");
    let absolute = config::absolute(folder, named.unwrap_or(path));
    let unusable = |error: &config::Error| io::Error::other(error.to_string());
    let fixed = options.config.as_ref().map(|config| Resolver::fixed(config, folder));
    let mut resolver = fixed.transpose().map_err(|error| unusable(&error))?.unwrap_or_default();
    let config = resolver.for_file(&absolute).map_err(|error| unusable(&error))?;
    // A change to a macro shows only in the modules that use it.
    let may_be_header = Dialect::of(source).preprocessed.is_some();
    Ok(Environment { may_be_header, ..config.environment(&absolute, &options.environment(folder)) })
}

/// Fails, after printing the errors, if any of the text could hide a change.
fn check_whole(
    unit: &Unit,
    modules: &[Module],
    places: &Places,
    format: Format,
    appearance: Appearance,
) -> io::Result<()> {
    let mut errors = unit.faults();
    for (index, module) in modules.iter().enumerate() {
        let found = [&module.syntax_errors[..], &module.constant_errors].concat();
        errors.extend(places.relocate(index, found));
    }
    let cause = if !errors.is_empty() {
        io::stderr().write_all(&places.render(&errors, format, appearance.stderr_color)?)?;
        "it has errors"
    } else if modules.is_empty() {
        "it is a header; compare the modules that include it"
    } else if !modules.iter().all(Module::is_whole) {
        "it has directives that are newer than ptxfmt"
    } else {
        return Ok(());
    };
    Err(failure(places.path, format!("not compared, since {cause}")))
}
