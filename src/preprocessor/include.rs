//! Opens and closes included files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::directive::{Conditional, Line};
use super::environment::{self, Environment, NotIncluded};
use super::expander::{Expander, Expanding, Knowledge, Stopped};
use super::token::{Gap, Token};
use super::trace::{Place, Step, StepId};
use super::{MAX_DEPTH, MISSING_INCLUDE};
use crate::diagnostic::Severity;
use crate::source::Span;
use crate::wording::code;

pub struct OpenFile {
    pub whole: Span,
    pub step: StepId,
    /// How far it has been read.
    pub at: u32,
    /// The least gap of the next token.
    pub gap: Gap,
    pub conditionals: Vec<Conditional>,
    /// Whether it has been included before.
    pub is_repeated: bool,
    /// An offset whose line is known, and that line.
    pub counted: (u32, u32),
}

impl OpenFile {
    pub fn new(whole: Span, step: StepId) -> Self {
        let (at, conditionals) = (whole.start, Vec::new());
        Self { whole, step, at, gap: Gap::Line, conditionals, is_repeated: false, counted: (at, 1) }
    }

    /// Whether the conditions let the next text in.
    #[inline]
    pub fn is_taken(&self) -> bool {
        self.conditionals.last().is_none_or(|it| it.is_taken)
    }
}

/// What an `#include` asks for: in which file, which name, and whether in quotes.
type Request = (u32, String, bool);

pub struct Inclusions<'s> {
    environment: &'s Environment,
    /// The files that the open one is included from.
    outer: Vec<OpenFile>,
    answers: FxHashMap<Request, Result<Span, NotIncluded>>,
    texts: FxHashMap<PathBuf, Span>,
    /// The starts of the files that have been included, and of those with `#pragma once`.
    seen: FxHashSet<u32>,
    once: FxHashSet<u32>,
}

impl<'s> Inclusions<'s> {
    pub fn new(environment: &'s Environment) -> Self {
        let (answers, texts, seen, once) = Default::default();
        Self { environment, outer: Vec::new(), answers, texts, seen, once }
    }
}

impl Expander<'_> {
    /// The path of the open file.
    pub(super) fn path(&self) -> Option<&Path> {
        match self.texts.locate(self.file.whole).0 {
            Some(file) => Some(&file.path),
            None => self.inclusions.environment.path.as_deref(),
        }
    }

    /// The line that has been read up to.
    pub(super) fn line(&mut self) -> u32 {
        self.counts_lines = true;
        let (offset, line) = self.file.counted;
        let breaks = memchr::memchr_iter(b'\n', self.texts.get(Span::new(offset, self.file.at)));
        self.file.counted = (self.file.at, line.wrapping_add(breaks.count() as u32));
        self.file.counted.1
    }

    pub(super) fn include_no_more(&mut self) {
        self.inclusions.once.insert(self.file.whole.start);
    }

    fn request(&mut self, tokens: &[Token], place: Place) -> Expanding<Option<Request>> {
        let tokens = match tokens.first() {
            Some(first) if first.is_name() => &self.expand(tokens, place)?,
            _ => tokens,
        };
        let mut text = Vec::new();
        for token in tokens {
            text.extend((!text.is_empty() && token.gap != Gap::None).then_some(b' '));
            text.extend(self.text(token));
        }
        let (name, is_quoted) = match &text[..] {
            [b'"', rest @ ..] => (rest.split_once_str("\""), true),
            [b'<', rest @ ..] => (rest.split_once_str(">"), false),
            _ => (None, false),
        };
        match name.filter(|(name, _)| !name.is_empty()) {
            Some((name, _)) => {
                Ok(Some((self.file.whole.start, name.to_str_lossy().into(), is_quoted)))
            }
            None if self.knowledge != Knowledge::All => Ok(None),
            None => {
                self.fail(place, "expected the name of a file, in quotes or between `<` and `>`")
            }
        }
    }

    /// The text of the file that is asked for.
    fn find(&mut self, request: &Request, place: Place) -> Expanding<Result<Span, NotIncluded>> {
        if let Some(answer) = self.inclusions.answers.get(request) {
            return Ok(answer.clone());
        }
        let answer = match self.inclusions.environment.find(&request.1, request.2, self.path()) {
            Ok(path) if let Some(&known) = self.inclusions.texts.get(&path) => Ok(known),
            Ok(path) => match environment::read(&path) {
                Ok(file) => {
                    self.spend(place, 0, file.text.len())?;
                    let mark = file.text.strip_prefix("\u{feff}".as_bytes()).map_or(0, |_| 3);
                    let mut span = self.texts.add_file(Arc::new(file));
                    span.start += mark;
                    self.inclusions.texts.insert(path, span);
                    Ok(span)
                }
                Err(cause) => Err(NotIncluded::Unreadable(cause.to_string())),
            },
            Err(cause) => Err(cause),
        };
        self.inclusions.answers.insert(request.clone(), answer.clone());
        Ok(answer)
    }

    pub(super) fn has_include(
        &mut self,
        tokens: &[Token],
        place: Place,
    ) -> Expanding<Option<bool>> {
        match self.request(tokens, place)? {
            Some(request) if self.knowledge != Knowledge::Open => {
                Ok(Some(self.find(&request, place)?.is_ok()))
            }
            _ => Ok((self.knowledge != Knowledge::Open).then_some(false)),
        }
    }

    pub(super) fn include(&mut self, line: &Line) -> Expanding {
        let Some(request) = self.request(line.rest, line.whole)? else { return Ok(()) };
        let site = Place { span: line.rest[0].origin.to(line.whole.span), ..line.whole };
        let name = code(&request.1);
        let (message, help) = match self.find(&request, site)? {
            Ok(text) if self.inclusions.once.contains(&text.start) => return Ok(()),
            Ok(_) if self.inclusions.outer.len() >= MAX_DEPTH => {
                self.error(site, format!("includes may nest only {MAX_DEPTH} deep"))
                    .help(format!("if {name} includes itself, give it `#pragma once`"));
                return Err(Stopped);
            }
            Ok(text) => return self.open(text, site),
            Err(_) if self.knowledge != Knowledge::All => return Ok(()),
            Err(NotIncluded::Missing) => (format!("cannot find {name}"), FIND),
            Err(NotIncluded::Foreign) => {
                (format!("{name} is not among the files that may be included"), FIND)
            }
            Err(NotIncluded::Unreadable(cause)) => (format!("cannot read {name}: {cause}"), ""),
        };
        let message = format!("{message}, so this file is not checked");
        let finding = self.report((MISSING_INCLUDE, Severity::Warning), site, message);
        finding.help = (!help.is_empty()).then(|| help.to_owned());
        self.knowledge = Knowledge::Partial;
        Ok(())
    }

    /// Reads `text` before the open file goes on.
    pub(super) fn open(&mut self, text: Span, site: Place) -> Expanding {
        let is_repeated = !self.inclusions.seen.insert(text.start);
        if is_repeated {
            // Its tokens are not counted, and are mostly left out by a guard.
            let bytes = text.range().len();
            self.spend(site, 1 + bytes / 16, bytes)?;
        }
        let step = self.trace.add(Step::Include { file: text.start, site });
        let inner = OpenFile { is_repeated, ..OpenFile::new(text, step) };
        self.inclusions.outer.push(std::mem::replace(&mut self.file, inner));
        Ok(())
    }

    /// Ends the open file, and says whether another goes on.
    pub(super) fn close_file(&mut self) -> Expanding<bool> {
        if let Some(conditional) = self.file.conditionals.last() {
            return self.fail(conditional.opening, "this condition has no `#endif`");
        }
        Ok(self.inclusions.outer.pop().map(|outer| self.file = outer).is_some())
    }
}

const FIND: &str = "name its folder with `-I DIR`, or in `include-paths` under `[preprocessor]` \
    in ptxfmt.toml";
