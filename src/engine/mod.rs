//! Bytes in, text and findings out. Every interface goes through here, and nothing here does I/O.

mod allow;
mod allow_comments;
mod dump;
mod fix;
mod foreign;
mod inline_asm;
mod macro_hints;
mod preprocessed;
mod read;
mod unit;

use std::fmt;

pub(crate) use self::allow::add_allows;
pub(crate) use self::dump::is_dump;
pub use self::fix::{Fixed, fix, fix_in};
pub(crate) use self::foreign::{not_ptx, starts_as_ptx};
pub use self::inline_asm::{InlineReport, lint_host, lint_inline_asm};
use self::read::read;
use self::unit::Form;
pub use self::unit::Unit;
use crate::ast::Module;
use crate::ast::dialect::Dialect;
use crate::diagnostic::Finding;
use crate::fmt::{Goal, Style};
use crate::lexer::{Lexer, TokenKind};
use crate::lint::{self, LaunchSources, Linted, Selection};
use crate::non_ascii::newly_rejected;
use crate::preprocessor::{Environment, markers};
use crate::source::Span;
use crate::source::lines::Lines;

/// The largest source that is read.
pub const MAX_SOURCE_BYTES: usize = 2 << 30;

/// The result of [`check`].
pub struct Checked {
    /// Where formatting would first change the source. One with a syntax error is never changed.
    pub first_difference: Option<u32>,
    pub findings: Vec<Finding>,
    /// The number of functions in which an analysis stopped short, and so may have missed a fault.
    pub checked_in_part: usize,
}

/// The result of [`format()`].
pub struct Formatted {
    /// The new text, if it differs.
    pub text: Result<Option<Vec<u8>>, Refusal>,
    /// Located in the new text, if there is one.
    pub findings: Vec<Finding>,
    /// As [`Checked::checked_in_part`].
    pub checked_in_part: usize,
}

impl Checked {
    fn new(first_difference: Option<u32>, Linted { findings, checked_in_part }: Linted) -> Self {
        Self { first_difference, findings, checked_in_part }
    }
}

impl Formatted {
    fn new(text: Result<Option<Vec<u8>>, Refusal>, linted: Linted) -> Self {
        Self { text, findings: linted.findings, checked_in_part: linted.checked_in_part }
    }
}

/// Why a source was not formatted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It has a syntax error.
    Syntax,
    /// The new text could not be shown to be the same program. This is a bug in ptxfmt.
    Unproven {
        /// Where the texts part, in the source.
        offset: u32,
    },
    /// In the new text, a comment that is not ASCII would lie where `ptxas` rejects it.
    NonAscii {
        /// Where the comment starts, in the source.
        offset: u32,
    },
}

impl Refusal {
    /// What a user is told of [`Self::Unproven`].
    pub(crate) fn explain(source: &[u8], offset: u32) -> String {
        let line = Lines::new(source).position(offset).line + 1;
        format!(
            "left untouched, since formatting could have changed the program at line {line}; \
             this is a bug in ptxfmt, and `// ptxfmt: off` works around it"
        )
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax => f.write_str("the source has a syntax error"),
            Self::NonAscii { offset } => {
                write!(
                    f,
                    "`ptxas` would reject the non-ASCII comment at byte {offset} once it moved"
                )
            }
            Self::Unproven { offset } => {
                write!(f, "formatting could have changed the program at byte {offset}")
            }
        }
    }
}

impl std::error::Error for Refusal {}

/// Parses a file as it is written. It always gives a module, with its [`Module::syntax_errors`].
/// [`Unit`] also reads a file through the preprocessor, and the modules of a dump.
pub fn parse(source: &[u8]) -> Module<'_> {
    let dialect =
        if source.len() > MAX_SOURCE_BYTES { Dialect::default() } else { Dialect::of(source) };
    read(source, dialect, None).module
}

/// Runs the selected rules, and gives their findings in the order of the source.
pub fn lint(source: &[u8], rules: Selection) -> Vec<Finding> {
    lint_in(source, rules, Environment::NONE)
}

/// As [`lint()`], with includes and defines. Findings in included files come last.
pub fn lint_in(source: &[u8], rules: Selection, environment: &Environment) -> Vec<Finding> {
    linted(source, rules, environment).findings
}

pub(crate) fn linted(source: &[u8], rules: Selection, environment: &Environment) -> Linted {
    lint::start_threads(source, rules);
    match Form::of(source, environment) {
        Form::Plain(dialect) => lint_plain(&read(source, dialect, None).module, rules, environment),
        Form::Preprocessed(it) => it.lint(rules),
        Form::Dump(dump) => dump.lint(rules),
    }
}

pub(crate) fn lint_plain(module: &Module, rules: Selection, environment: &Environment) -> Linted {
    let launches = LaunchSources { named: Some(&environment.launches), expansion: None };
    let mut linted = lint::run(module, rules, launches);
    macro_hints::add(module.source, None, &mut linted.findings);
    linted
}

/// Lints, and finds out whether the source is formatted.
pub fn check(source: &[u8], style: &Style, rules: Selection) -> Checked {
    check_in(source, style, rules, Environment::NONE)
}

/// As [`check`], with includes and defines.
pub fn check_in(
    source: &[u8],
    style: &Style,
    rules: Selection,
    environment: &Environment,
) -> Checked {
    lint::start_threads(source, rules);
    let reading = match Form::of(source, environment) {
        Form::Plain(dialect) => read(source, dialect, Some((style, Goal::FirstDifference))),
        Form::Preprocessed(it) => return it.check(style, rules),
        Form::Dump(dump) => return dump.check(style, rules),
    };
    let first_difference =
        reading.first_difference.filter(|_| reading.module.syntax_errors.is_empty());
    Checked::new(first_difference, lint_plain(&reading.module, rules, environment))
}

/// Formats, proves that the program is the same, and lints the result.
pub fn format(source: &[u8], style: &Style, rules: Selection) -> Formatted {
    format_in(source, style, rules, Environment::NONE)
}

/// As [`format()`], with includes and defines.
pub fn format_in(
    source: &[u8],
    style: &Style,
    rules: Selection,
    environment: &Environment,
) -> Formatted {
    let reading = match Form::of(source, environment) {
        Form::Plain(dialect) => read(source, dialect, Some((style, Goal::Text))),
        Form::Preprocessed(it) => return it.format(style, rules),
        Form::Dump(dump) => return dump.format(style, rules),
    };
    let text = match reading.module.syntax_errors.is_empty() {
        true => reading.text.map_err(|offset| Refusal::Unproven { offset }),
        false => Err(Refusal::Syntax),
    };
    let moved = text.as_ref().ok().and_then(|new| newly_rejected(source, new.as_ref()?));
    let text = moved.map_or(text, |offset| Err(Refusal::NonAscii { offset }));
    let linted = match &text {
        Ok(Some(_)) if rules == Selection::none() => Linted::default(),
        Ok(Some(new)) => {
            drop(reading.module);
            linted(new, rules, environment)
        }
        _ => lint_plain(&reading.module, rules, environment),
    };
    Formatted::new(text, linted)
}

/// Moves findings to the places that the line markers of `source` name, as `ptxas` does.
pub(crate) fn follow_line_markers(source: &[u8], findings: &mut [Finding]) {
    let Some(last) = memchr::memrchr(b'#', source).filter(|_| source.len() <= MAX_SOURCE_BYTES)
    else {
        return;
    };
    let lines = Lexer::new(source, Span::of(0..source.len()))
        .take_while(|(_, span)| span.start as usize <= last)
        .filter(|(kind, _)| *kind == TokenKind::HashLine);
    markers::follow(source, lines.map(|(_, span)| span), findings);
}
