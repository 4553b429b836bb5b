//! Renames a declaration and its uses, and shows that every name still means what it did.

use gen_lsp_types::{PrepareRenameResult, WorkspaceEdit};
use rustc_hash::FxHashMap;

use super::document::View;
use super::edits::Edit;
use super::occurrences::{Index, Meaning, Occurrence, Usage};
use crate::ast::Module;
use crate::ast::parser::is_reserved;
use crate::diagnostic::Severity;
use crate::engine;
use crate::lexer::{Lexer, TokenKind};
use crate::lint::{self, Selection};
use crate::sema::{is_predefined, split_number};
use crate::source::{Span, replace_all};
use crate::wording::code;

/// What comes between a range and a name that joins its declaration.
const SEPARATOR: &str = ", ";
/// The highest number that a predefined name ends in, that of `%clock64`.
const HIGHEST_PREDEFINED: u64 = 64;

pub fn prepare(view: &View, offset: u32) -> Result<Option<PrepareRenameResult>, String> {
    let module = engine::parse(view.source);
    let subject = subject(&Index::new(&module), offset)?;
    Ok(subject.map(|(occurrence, _)| view.positions.range(occurrence.span).into()))
}

/// At `%r<N>`, this renames the whole range. At `%r5`, it renames that one register, and adds the
/// new name to the range's declaration.
pub fn rename(view: &View, offset: u32, new: &str) -> Result<Option<WorkspaceEdit>, String> {
    let module = engine::parse(view.source);
    let index = Index::new(&module);
    let Some((origin, definition)) = subject(&index, offset)? else { return Ok(None) };
    let count = if let Meaning::Variable(it) = origin.meaning { it.count } else { None };
    let is_whole_range = count.is_some() && origin.member.is_none();
    check_name(new, count.filter(|_| is_whole_range).map(|count| count.value))?;
    if module.text(origin.span) == new.as_bytes() {
        return Ok(Some(view.workspace_edit([])));
    }

    // Where the declaration of a range ends, if one member leaves it.
    let range_end = count.filter(|_| !is_whole_range).and_then(|count| {
        let rest = Span::new(count.span.end, view.source.len() as u32);
        Some(Lexer::new(view.source, rest).code().next()?.1.end)
    });
    let (occurrences, added) = (index.occurrences(|_| true), format!("{SEPARATOR}{new}"));
    let edit = |it: &Occurrence| match range_end {
        Some(end) if it.span == definition => Edit { span: Span::at(end), new: added.as_bytes() },
        _ if is_whole_range => {
            let stem = Span::new(it.span.start, it.span.start + definition.range().len() as u32);
            Edit { span: stem, new: new.as_bytes() }
        }
        _ => Edit { span: it.span, new: new.as_bytes() },
    };
    let edits: Vec<Edit> = occurrences.iter().filter(|it| origin.is_same(it)).map(edit).collect();

    let moved = mover(&edits);
    let expected = uses(&occurrences).map(|it| {
        let own = range_end.filter(|_| origin.is_same(it));
        let own = own.map(|end| moved(end) + SEPARATOR.len() as u32);
        (moved(it.span.start), own.or(it.defined_at.map(|name| moved(name.start))))
    });
    let text = replace_all(view.source, edits.iter().map(|edit| (edit.span, edit.new)));
    let renamed = engine::parse(&text);
    let renamed = Index::new(&renamed);
    let bindings = renamed.occurrences(|_| true);
    let mut found = uses(&bindings).map(|it| (it.span.start, it.defined_at.map(|name| name.start)));
    // More may be found, if the new name was used without a declaration.
    if !{ expected }.all(|binding| found.any(|other| other == binding))
        || faults(&renamed).into_iter().zip(faults(&index)).any(|(after, before)| after > before)
    {
        let old = code(module.text(origin.span));
        return Err(format!("to call {old} {} would clash with another name", code(new)));
    }
    if let Some(error) = new_error(&module, renamed.module) {
        let old = code(module.text(origin.span));
        return Err(format!("to call {old} {} would be an error: {error}", code(new)));
    }
    Ok(Some(view.workspace_edit(edits.iter().copied())))
}

fn subject<'m>(index: &Index<'m>, offset: u32) -> Result<Option<(Occurrence<'m>, Span)>, String> {
    let Some(origin) = index.at(offset) else { return Ok(None) };
    let name = || code(index.module.text(origin.span));
    let definition = origin.defined_at.ok_or_else(|| format!("{} is part of PTX", name()))?;
    // The edits cannot reach into a `#define`, nor into a file that is included.
    if index.module.preprocessed.is_some() {
        return Err(format!("{} may also be named by a macro of the C preprocessor", name()));
    }
    Ok(Some((origin, definition)))
}

fn check_name(name: &str, range: Option<u64>) -> Result<(), String> {
    let (text, whole) = (name.as_bytes(), Span::of(0..name.len()));
    let numbers = 0..range.unwrap_or(0).min(HIGHEST_PREDEFINED + 1);
    let mut members = numbers.map(|number| format!("{name}{number}"));
    let fault = if Lexer::new(text, whole).next() != Some((TokenKind::Name, whole)) {
        "is not a valid name"
    } else if is_reserved(text) || is_predefined(text) {
        "is part of PTX"
    } else if range.is_some() && split_number(text).is_some() {
        "ends in a digit, which the name of a range cannot"
    } else if members.any(|member| is_predefined(member.as_bytes())) {
        "would make a range with names that are part of PTX"
    } else {
        return Ok(());
    };
    Err(format!("{} {fault}", code(name)))
}

fn uses<'a, 'm>(all: &'a [Occurrence<'m>]) -> impl Iterator<Item = &'a Occurrence<'m>> {
    all.iter().filter(|occurrence| occurrence.usage != Usage::Declares)
}

/// Where an offset is after the edits that start before it.
fn mover(edits: &[Edit]) -> impl Fn(u32) -> u32 + use<> {
    let mut growth = 0;
    let note = |edit: &Edit| {
        growth += edit.new.len() as i32 - edit.span.range().len() as i32;
        (edit.span.start, growth)
    };
    let steps: Vec<(u32, i32)> = edits.iter().map(note).collect();
    move |offset| {
        let passed = steps[..steps.partition_point(|step| step.0 < offset)].last();
        offset.wrapping_add_signed(passed.map_or(0, |step| step.1))
    }
}

/// The message of an error that a rule has only after the rename. `ptxas` goes by the bare name in
/// places, so a name can be wrong though everything is bound as before.
fn new_error(before: &Module, after: &Module) -> Option<String> {
    let rules = Selection::named("spec").ok()?;
    let errors = |module| {
        lint::run(module, rules, Default::default())
            .findings
            .into_iter()
            .filter(|it| it.severity == Severity::Error)
    };
    let mut known: FxHashMap<&str, i64> = FxHashMap::default();
    errors(before).for_each(|error| *known.entry(error.rule).or_default() += 1);
    let surplus = errors(after).find(|error| {
        let left = known.entry(error.rule).or_default();
        *left -= 1;
        *left < 0
    });
    surplus.map(|error| error.message)
}

/// How many syntax errors, undeclared names and second declarations there are.
fn faults(index: &Index) -> [usize; 3] {
    let module = index.module;
    let bodies = module.functions().filter_map(|it| Some(index.names(it, it.body()?)));
    let start = [module.syntax_errors.len(), 0, index.globals.redeclared.len()];
    bodies.fold(start, |[syntax, undeclared, repeated], names| {
        [syntax, undeclared + names.undeclared.len(), repeated + names.duplicates.len()]
    })
}
