use std::fmt;
use std::path::{Path, PathBuf};

use crate::source::Span;
use crate::source::lines::Lines;

/// Why a configuration file cannot be used.
#[derive(Debug, PartialEq, Eq)]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What is wrong.
    pub message: String,
    /// The file's text and the part at fault, if one is.
    pub place: Option<(String, Span)>,
}

impl Error {
    pub(super) fn new(path: &Path, cause: impl fmt::Display) -> Self {
        Self { path: path.to_owned(), message: cause.to_string(), place: None }
    }

    pub(super) fn in_toml(path: &Path, text: &str, cause: &toml::de::Error) -> Self {
        let place = cause.span().map(|range| (text.to_owned(), Span::of(range)));
        Self { place, ..Self::new(path, cause.message().trim_end()) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.path.display())?;
        if let Some((text, span)) = &self.place {
            let at = Lines::new(text.as_bytes()).position(span.start);
            write!(out, ":{}:{}", at.line + 1, at.column + 1)?;
        }
        write!(out, ": {}", self.message)
    }
}

impl std::error::Error for Error {}
