//! A source for the C preprocessor: formatted as it is written, and linted as it expands.

use bstr::ByteSlice;

use super::read::{Reading, read};
use super::{Checked, Formatted, Refusal, macro_hints};
use crate::ast::Module;
use crate::ast::dialect::{Dialect, code_span};
use crate::diagnostic::{Finding, SYNTAX, Severity};
use crate::fmt::{Goal, Style, prove};
use crate::lexer::{Lexer, TokenKind};
use crate::lint::{self, LaunchSources, Linted, Selection};
use crate::preprocessor::{Environment, Expansion};
use crate::source::Span;

pub struct Preprocessed<'s> {
    source: &'s [u8],
    dialect: Dialect,
    environment: &'s Environment,
    pub expansion: Expansion<'s>,
    /// Whether it is linted only through the files that include it.
    is_header: bool,
}

fn tokens(text: &[u8]) -> impl Iterator<Item = (TokenKind, Span)> {
    Lexer::new(text, Span::of(0..text.len())).code()
}

fn has_version(text: &[u8]) -> bool {
    tokens(text).any(|(_, span)| &text[span.range()] == b".version")
}

/// Whatever its name, a file with such a guard and no code is a header, and not one cut short.
fn is_guarded_header(source: &[u8]) -> bool {
    let lines = Lexer::new(source, code_span(source)).filter(|it| it.0 == TokenKind::HashLine);
    let lines: Vec<&[u8]> = lines.map(|(_, span)| source[span.range()][1..].trim_ascii()).collect();
    let has_guard = match lines[..] {
        [first, .., last] if first.starts_with(b"if") && last.starts_with(b"endif") => true,
        _ => lines.iter().any(|line| line.fields().take(2).eq([&b"pragma"[..], b"once"])),
    };
    has_guard && !has_version(source)
}

impl<'s> Preprocessed<'s> {
    /// There is none for a source that goes to `ptxas` as it is.
    pub fn of(source: &'s [u8], dialect: Dialect, environment: &'s Environment) -> Option<Self> {
        let is_needed = dialect.preprocessed.is_some()
            || (environment.may_be_header && dialect.fragment)
            || environment.may_expand(source);
        (is_needed && dialect.nul.is_none()).then(|| Self::new(source, dialect, environment))
    }

    fn new(source: &'s [u8], mut dialect: Dialect, environment: &'s Environment) -> Self {
        dialect.preprocessed.get_or_insert_default();
        let header = (environment.may_be_header)
            .then(|| Expansion::of_header(source, dialect.code, environment))
            .filter(|it| !has_version(it.text()));
        let is_header = header.is_some();
        let expansion = header.unwrap_or_else(|| Expansion::of(source, dialect.code, environment));
        let is_header = is_header || (expansion.text().is_empty() && is_guarded_header(source));
        Self { source, dialect, environment, expansion, is_header }
    }

    fn is_parsed(&self) -> bool {
        self.expansion.is_complete && !self.is_header
    }

    /// What `ptxas` would read, if that is known.
    pub fn module(&self) -> Option<Module<'_>> {
        let text = self.expansion.text();
        self.is_parsed()
            .then(|| read(text, Dialect { preprocessed: None, ..Dialect::of(text) }, None).module)
    }

    pub fn lint(&self, rules: Selection) -> Linted {
        self.findings(self.module().as_ref(), rules)
    }

    pub fn findings(&self, module: Option<&Module>, rules: Selection) -> Linted {
        let (expansion, text) = (&self.expansion, self.expansion.text());
        let launches =
            LaunchSources { named: Some(&self.environment.launches), expansion: Some(expansion) };
        let Linted { mut findings, checked_in_part } = match module {
            Some(module) => lint::run(module, rules, launches),
            None if self.is_header || expansion.is_rejected() => Linted::default(),
            None => Vec::from_iter(unclosed_block(text)).into(),
        };
        let headless = findings.iter_mut().find(|it| it.rule == "invalid-header");
        if let Some(finding) = headless.filter(|_| !has_version(text)) {
            finding.help("if other files include this one, add it to `include` in ptxfmt.toml");
        }
        macro_hints::add(text, Some(expansion), &mut findings);
        let is_selected = |rule| rule == SYNTAX || rules.rules().any(|it| it.name == rule);
        let mut traced: Vec<_> = (expansion.faults().filter(|it| is_selected(it.finding.rule)))
            .chain(findings.into_iter().map(|finding| expansion.trace(finding)))
            .collect();
        lint::suppress_written(expansion, module, rules, &mut traced);
        Linted { findings: expansion.blame(traced), checked_in_part }
    }

    /// Formatting would change what `__LINE__` gives, and may change what a stray quote or
    /// backslash does. An expansion that is parsed has a syntax error for those.
    fn print(&self, style: &Style, goal: Goal) -> Option<Reading<'s>> {
        let has_stray = || tokens(self.expansion.text()).any(|it| it.0 == TokenKind::Invalid);
        let is_kept = self.expansion.counts_lines || !self.is_parsed() && has_stray();
        (!is_kept).then(|| read(self.source, self.dialect, Some((style, goal))))
    }

    pub fn check(&self, style: &Style, rules: Selection) -> Checked {
        let linted = self.lint(rules);
        let is_readable = linted.findings.iter().all(|it| it.rule != SYNTAX);
        let reading = is_readable.then(|| self.print(style, Goal::FirstDifference)).flatten();
        Checked::new(reading.and_then(|it| it.first_difference), linted)
    }

    pub fn format(&self, style: &Style, rules: Selection) -> Formatted {
        let module = self.module();
        let unchanged = |text| Formatted::new(text, self.findings(module.as_ref(), rules));
        if self
            .findings(module.as_ref(), Selection::none())
            .findings
            .iter()
            .any(|it| it.rule == SYNTAX)
        {
            return unchanged(Err(Refusal::Syntax));
        }
        let text = match self.print(style, Goal::Text).map_or(Ok(None), |it| it.text) {
            Ok(Some(text)) => text,
            Ok(None) => return unchanged(Ok(None)),
            Err(offset) => return unchanged(Err(Refusal::Unproven { offset })),
        };
        let dialect = Dialect { code: code_span(&text), ..self.dialect };
        let new = Preprocessed::new(&text, dialect, self.environment);
        if let Err(offset) = self.expands_like(&new) {
            return unchanged(Err(Refusal::Unproven { offset }));
        }
        let linted = if rules == Selection::none() { Linted::default() } else { new.lint(rules) };
        Formatted::new(Ok(Some(text)), linted)
    }

    /// To the preprocessor, a space or a line break may matter where it does not to `ptxas`.
    fn expands_like(&self, new: &Preprocessed) -> Result<(), u32> {
        let (old, source) = (self.expansion.text(), Span::of(0..self.source.len()));
        let proof = prove(old, Span::of(0..old.len()), new.expansion.text()).map_err(|offset| {
            self.expansion.in_file(source, Span::new(offset, offset + 1)).unwrap_or(source).start
        });
        proof.and(if new.expansion.is_rejected() { Err(0) } else { Ok(()) })
    }
}

/// A `{` that is never closed, in a text that lacks a header's macros.
fn unclosed_block(text: &[u8]) -> Option<Finding> {
    // A macro at the end may close it. Lines play no part in this, since formatting moves them.
    let (mut open, mut parentheses) = (Vec::new(), 0_usize);
    let (mut is_at_start, mut may_be_over, mut ends_in_macro) = (true, false, false);
    for (kind, span) in tokens(text) {
        match kind {
            TokenKind::OpenBrace => open.push(span),
            TokenKind::CloseBrace => _ = open.pop(),
            TokenKind::OpenParen => parentheses += 1,
            TokenKind::CloseParen => parentheses = parentheses.saturating_sub(1),
            _ => {}
        }
        match kind {
            _ if parentheses > 0 => {}
            TokenKind::Semicolon => is_at_start = true,
            TokenKind::OpenBrace | TokenKind::CloseBrace | TokenKind::Colon => {
                (is_at_start, ends_in_macro) = (true, false);
            }
            TokenKind::LineComment | TokenKind::BlockComment => {}
            _ => {
                let first = text.get(span.start as usize).copied().unwrap_or_default();
                let starts = std::mem::take(&mut is_at_start);
                ends_in_macro = ends_in_macro && !starts
                    || (starts || may_be_over) && first.is_ascii_uppercase();
                // A `.loc` and the call of a macro need no semicolon.
                may_be_over = first.is_ascii_digit() || kind == TokenKind::CloseParen;
            }
        }
    }
    let opening = open.pop().filter(|_| !ends_in_macro)?;
    Some(Finding::new(SYNTAX, Severity::Error, opening, "this `{` is never closed"))
}
