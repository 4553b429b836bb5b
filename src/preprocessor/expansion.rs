//! A whole source, expanded.

use std::sync::Arc;

use super::expander::{Expander, Knowledge};
use super::texts::Texts;
use super::token::{Kind, lex};
use super::trace::{Place, Step, StepId, Trace};
use super::{Comment, Environment, Fault};
use crate::diagnostic::SYNTAX;
use crate::source::map::MappedText;
use crate::source::{SourceFile, Span};

/// The name of the file that the defines of an [`Environment`] are shown in.
const DEFINES: &str = "<defines>";

/// Its spans of written text are in one range of offsets for all files: see [`Self::file_of`].
pub struct Expansion<'s> {
    pub(super) texts: Texts<'s>,
    pub(super) trace: Trace,
    pub(super) output: MappedText<StepId>,
    pub(super) faults: Vec<Fault>,
    /// The text of the environment's defines.
    pub(super) prelude: Span,
    pub(super) empty_uses: Vec<(u32, Place)>,
    defined: Vec<Span>,
    pub comments: Vec<Comment>,
    /// Whether it came to the end, with every header.
    pub is_complete: bool,
    /// Whether a condition left out text that other definitions would take.
    pub has_skipped: bool,
    /// Whether it depends on where the lines break, through `__LINE__`.
    pub counts_lines: bool,
}

impl<'s> Expansion<'s> {
    /// Expands the part `code` of `source`.
    pub fn of(source: &'s [u8], code: Span, environment: &'s Environment) -> Self {
        Self::knowing(source, code, environment, Knowledge::All)
    }

    /// As [`Self::of`], for a text whose includer may define more.
    pub fn of_header(source: &'s [u8], code: Span, environment: &'s Environment) -> Self {
        Self::knowing(source, code, environment, Knowledge::Partial)
    }

    fn knowing(
        source: &'s [u8],
        code: Span,
        environment: &'s Environment,
        knowledge: Knowledge,
    ) -> Self {
        let mut expander = Expander::new(source, environment, knowledge);
        expander.restart(code);
        expander.output = MappedText::with_capacity(source.len());
        let defines =
            SourceFile { path: DEFINES.into(), text: environment.prelude(), first_line: 1 };
        let prelude = expander.texts.add_file(Arc::new(defines));
        let site = Place { span: Span::at(code.start), step: StepId::default() };
        let result = expander.open(prelude, site).and_then(|()| expander.run());
        Self {
            is_complete: result.is_ok() && expander.knowledge == Knowledge::All,
            has_skipped: expander.has_skipped,
            counts_lines: expander.counts_lines,
            texts: expander.texts,
            trace: expander.trace,
            output: expander.output,
            faults: expander.faults,
            empty_uses: expander.empty_uses,
            defined: expander.defined,
            comments: expander.comments,
            prelude,
        }
    }

    /// What `ptxas` would be given.
    pub fn text(&self) -> &[u8] {
        self.output.bytes()
    }

    /// Whether the preprocessor rejects the source.
    pub fn is_rejected(&self) -> bool {
        self.faults.iter().any(|fault| fault.finding.rule == SYNTAX)
    }

    pub fn written(&self, span: Span) -> &[u8] {
        self.texts.get(span)
    }

    /// The file that written text is in, unless that is the source, and its place there.
    pub fn file_of(&self, written: Span) -> (Option<Arc<SourceFile>>, Span) {
        let (file, span) = self.texts.locate(written);
        (file.cloned(), span)
    }

    /// The whole of the source, and of each included file.
    pub fn files(&self) -> impl Iterator<Item = Span> {
        let included = self.texts.files().iter().map(|(whole, _)| *whole);
        std::iter::once(Span::of(0..self.texts.source.len())).chain(included)
    }

    /// The text of `file` that a span of the expanded text stands for, with whole macro calls.
    pub fn in_file(&self, file: Span, expanded: Span) -> Option<Span> {
        let [first, last] = self.output.ends(expanded).map(|(span, step)| {
            let is_in_file = |it: &Place| {
                matches!(self.trace[it.step], Step::Source | Step::Include { .. })
                    && file.touches(it.span.start)
            };
            self.outwards(Place { span, step }).find(is_in_file).map(|it| it.span)
        });
        let (first, last) = (first.or(last)?, last.or(first)?);
        Some(Span::new(first.start.min(last.start), first.end.max(last.end)))
    }

    /// `place`, and then each text that it stands in place of.
    pub(super) fn outwards(&self, place: Place) -> impl Iterator<Item = Place> {
        /// Macros can make a longer way, and following it for each finding would be quadratic.
        const LONGEST: usize = 1024;
        std::iter::successors(Some(place), |it| self.trace[it.step].replaced()).take(LONGEST)
    }

    pub fn macro_names(&self) -> impl Iterator<Item = &[u8]> {
        self.defined.iter().map(|&name| self.written(name))
    }

    /// The definition of the macro, or the start of the included file, named at `offset` in the source.
    pub fn definition_at(&self, offset: u32) -> Option<Span> {
        let source = self.texts.source;
        let lexemes = std::iter::successors(Some(lex(source, 0)), |it| Some(lex(source, it.end)));
        let word = lexemes
            .take_while(|it| it.kind != Kind::End && it.start as u32 <= offset)
            .filter(|it| it.kind == Kind::Name && offset <= it.end as u32)
            .last()
            .map(|it| Span::of(it.start..it.end));
        let used = self.trace.steps().iter().find_map(|step| match *step {
            Step::Include { file, site } if site.span.touches(offset) => Some(Span::at(file)),
            Step::Body { name, site, .. } if site.span.start == word?.start => Some(name),
            _ => None,
        });
        // It may stand in a condition, or in a body that is never used.
        let named = || {
            let text = self.written(word?);
            let mut same = self.defined.iter().copied().filter(|&it| self.written(it) == text);
            same.clone().rfind(|it| it.start <= offset).or(same.next())
        };
        used.or_else(named).filter(|it| !self.prelude.touches(it.start))
    }
}
