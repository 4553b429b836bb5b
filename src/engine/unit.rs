//! What a source holds: one module, one for the preprocessor, or a dump of several.

use std::sync::Arc;

use super::dump::Dump;
use super::foreign;
use super::preprocessed::Preprocessed;
use super::read::read;
use crate::ast::Module;
use crate::ast::dialect::Dialect;
use crate::diagnostic::Finding;
use crate::lint::Selection;
use crate::preprocessor::Environment;
use crate::source::{SourceFile, Span};

pub(super) enum Form<'s> {
    Plain(Dialect),
    Preprocessed(Box<Preprocessed<'s>>),
    Dump(Dump<'s>),
}

impl<'s> Form<'s> {
    pub fn of(source: &'s [u8], environment: &'s Environment) -> Self {
        if foreign::refusal(source).is_some() {
            return Self::Plain(Dialect::default());
        } else if let Some(dump) = Dump::of(source, environment) {
            return Self::Dump(dump);
        }
        let dialect = Dialect::of(source);
        Preprocessed::of(source, dialect, environment)
            .map_or(Self::Plain(dialect), |it| Self::Preprocessed(Box::new(it)))
    }
}

/// A file as people have it: plain PTX, PTX for the C preprocessor, or the output of `cuobjdump`.
///
/// ```
/// let source = b"#define NAME k\n.version 8.0\n.target sm_80\n.entry NAME() { ret; }";
/// let environment = ptxfmt::Environment::default();
/// let unit = ptxfmt::Unit::read(source, &environment);
/// assert!(unit.faults().is_empty());
/// assert_eq!(unit.modules().flat_map(|it| it.syntax_errors().to_vec()).count(), 0);
/// ```
pub struct Unit<'s> {
    source: &'s [u8],
    form: Form<'s>,
}

impl<'s> Unit<'s> {
    /// Expands `source`, if it needs that.
    pub fn read(source: &'s [u8], environment: &'s Environment) -> Self {
        Self { source, form: Form::of(source, environment) }
    }

    /// Why it has no module, such as a missing include. A header has neither.
    pub fn faults(&self) -> Vec<Finding> {
        match &self.form {
            Form::Preprocessed(it) if !it.expansion.is_complete => {
                it.findings(None, Selection::default()).findings
            }
            Form::Dump(dump) => dump.faults(),
            _ => Vec::new(),
        }
    }

    /// Parses each of its modules.
    pub fn modules(&self) -> Box<dyn Iterator<Item = Module<'_>> + '_> {
        match &self.form {
            Form::Plain(dialect) => {
                Box::new([read(self.source, *dialect, None).module].into_iter())
            }
            Form::Preprocessed(it) => Box::new(it.module().into_iter()),
            Form::Dump(dump) => {
                Box::new(dump.modules.iter().map(|it| super::parse(&self.source[it.range()])))
            }
        }
    }

    /// Where a span of the module with that index is written: in which other file, if not in the
    /// source, and where there.
    pub fn locate(&self, module: usize, span: Span) -> (Option<Arc<SourceFile>>, Span) {
        match &self.form {
            Form::Plain(_) => (None, span),
            Form::Preprocessed(it) => it.expansion.file_of(it.expansion.origin(span)),
            Form::Dump(dump) => {
                let start = dump.modules[module].start;
                (None, Span::new(start + span.start, start + span.end))
            }
        }
    }

    /// Where the macro or the included file that is named at `offset` in the source is defined.
    pub fn definition_at(&self, offset: u32) -> Option<(Option<Arc<SourceFile>>, Span)> {
        let Form::Preprocessed(it) = &self.form else { return None };
        it.expansion.definition_at(offset).map(|span| it.expansion.file_of(span))
    }
}
