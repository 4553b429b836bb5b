//! What a rule is, and how it reports.

use super::asm_context::AsmContext;
use super::context::{FunctionContext, ModuleContext};
use crate::diagnostic::{Finding, Severity};
use crate::source::Span;

/// A set of rules that are selected together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Group {
    /// What `ptxas` rejects or the manual forbids.
    Spec,
    /// Faults that `ptxas` assembles in silence.
    Correctness,
    /// What is often a fault, but not always.
    Suspicious,
    /// What could be left out, or said better.
    Style,
    /// What may run slowly.
    Performance,
}

impl Group {
    pub(super) const ALL: [Self; 5] =
        [Self::Spec, Self::Correctness, Self::Suspicious, Self::Style, Self::Performance];

    /// The name that selects it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spec => "spec",
            Self::Correctness => "correctness",
            Self::Suspicious => "suspicious",
            Self::Style => "style",
            Self::Performance => "performance",
        }
    }

    /// Whether its rules run unless others are selected.
    pub fn is_default(self) -> bool {
        matches!(self, Self::Spec | Self::Correctness)
    }
}

/// One check, with its documentation.
pub struct Rule {
    /// Its kebab-case name.
    pub name: &'static str,
    /// The group that selects it.
    pub group: Group,
    /// What it finds, in one sentence.
    pub summary: &'static str,
    /// Why that matters and what to do, in Markdown.
    pub explanation: &'static str,
    /// An example that it reports: a module, items without a header, bare statements, or C++.
    pub bad: &'static str,
    /// The same example, put right.
    pub good: &'static str,
    pub(crate) checks: &'static [Check],
}

pub(crate) enum Check {
    Module(fn(&ModuleContext, &mut Report)),
    /// It runs on each function with a body, in parallel.
    Function(fn(&FunctionContext, &mut Report)),
    /// It runs on each `asm` statement, and reports places in the C++ source.
    Asm(fn(&AsmContext, &mut Report)),
}

/// Takes the findings of one rule.
pub(crate) struct Report<'a> {
    pub(super) rule: &'static str,
    pub(super) findings: &'a mut Vec<Finding>,
}

impl Report<'_> {
    #[cold]
    pub fn add(
        &mut self,
        severity: Severity,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.findings.push_mut(Finding::new(self.rule, severity, span, message))
    }

    /// Reports what `ptxas` rejects.
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Finding {
        self.add(Severity::Error, span, message)
    }

    pub fn warning(&mut self, span: Span, message: impl Into<String>) -> &mut Finding {
        self.add(Severity::Warning, span, message)
    }

    pub fn note(&mut self, span: Span, message: impl Into<String>) -> &mut Finding {
        self.add(Severity::Note, span, message)
    }
}
