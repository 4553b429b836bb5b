//! Findings and fixes, as plain data.

use std::fmt;
use std::sync::Arc;

use crate::source::{SourceFile, Span};

/// The rule of the parser and of the preprocessor, for text that they cannot read.
pub const SYNTAX: &str = "syntax";

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// For information. It never fails a run.
    Note,
    /// `ptxas` accepts it, but it is probably wrong.
    Warning,
    /// `ptxas` rejects it.
    Error,
}

/// Something that a rule reports.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's kebab-case name.
    pub rule: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// The file that it is in, unless that is the source itself.
    pub file: Option<Arc<SourceFile>>,
    /// The text at fault.
    pub span: Span,
    /// What is wrong, with code in backticks.
    pub message: String,
    /// Other places that explain it.
    pub labels: Vec<Label>,
    /// What would work.
    pub help: Option<String>,
    /// An edit that resolves it.
    pub fix: Option<Fix>,
    /// The position that the code was compiled from, and then each call that it was inlined at.
    /// It is empty where `.loc` and `.file` do not say.
    pub origin: Vec<Origin>,
}

/// A position in the CUDA, Triton or other source that PTX was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The file, as the compiler named it.
    pub path: Arc<str>,
    /// From 1.
    pub line: u32,
    /// From 1, if the compiler gave one.
    pub column: Option<u32>,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}

/// A second place that a finding points at.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Label {
    /// As [`Finding::file`].
    pub file: Option<Arc<SourceFile>>,
    /// The place.
    pub span: Span,
    /// What it has to do with the finding.
    pub message: String,
    /// As [`Finding::origin`].
    pub origin: Vec<Origin>,
}

/// A replacement that resolves a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    /// The text to replace, in the file of the finding.
    pub span: Span,
    /// What to put there.
    pub replacement: String,
    /// Whether it is certainly right, and so may be applied without asking.
    pub certain: bool,
}

impl Finding {
    pub(crate) fn new(
        rule: &'static str,
        severity: Severity,
        span: Span,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            severity,
            file: None,
            span,
            message: message.into(),
            labels: Vec::new(),
            help: None,
            fix: None,
            origin: Vec::new(),
        }
    }

    pub(crate) fn label(&mut self, span: Span, message: impl Into<String>) -> &mut Self {
        self.labels.push(Label { file: None, span, message: message.into(), origin: Vec::new() });
        self
    }

    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    pub(crate) fn certain_fix(&mut self, span: Span, replacement: impl Into<String>) -> &mut Self {
        self.fix = Some(Fix { span, replacement: replacement.into(), certain: true });
        self
    }

    pub(crate) fn likely_fix(&mut self, span: Span, replacement: impl Into<String>) -> &mut Self {
        self.fix = Some(Fix { span, replacement: replacement.into(), certain: false });
        self
    }
}
