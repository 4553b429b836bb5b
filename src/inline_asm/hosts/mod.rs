//! The languages that hold inline PTX.

mod cpp;
mod llvm;
#[cfg(feature = "python")]
mod python;
mod rust;

use std::borrow::Cow;

use super::statement::AsmStatement;
use crate::source::Span;

/// A language whose sources may hold inline PTX. They are linted, and never written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Host {
    /// CUDA, C or C++, with `asm` statements.
    Cpp,
    /// Python, with calls of `inline_asm`, `inline_asm_elementwise` or `inline_ptx`. It needs the
    /// feature `python`.
    #[cfg(feature = "python")]
    Python,
    /// Rust, with `asm!`.
    Rust,
}

/// What a host finds in one source.
#[derive(Default)]
pub(crate) struct Scan {
    /// In order. A statement whose text depends on a condition is here once for each outcome.
    pub statements: Vec<AsmStatement>,
    /// The place of each statement, once, whether it could be read or not. In order.
    pub places: Vec<Span>,
}

/// As much of a host's token as it takes to tell what a comment is about.
pub(super) enum Lexeme {
    /// Its text may start with `//` or `/*`.
    Comment,
    Code,
}

impl Host {
    /// The language that a file's extension, without the dot, stands for.
    pub fn of_extension(extension: &str) -> Option<Self> {
        match &*extension.to_ascii_lowercase() {
            "cu" | "cuh" | "c" | "cc" | "cpp" | "cxx" | "c++" | "h" | "hh" | "hpp" | "hxx"
            | "h++" | "inl" | "ipp" | "tpp" => Some(Self::Cpp),
            #[cfg(feature = "python")]
            "py" => Some(Self::Python),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }

    pub(crate) fn scan(self, source: &[u8]) -> Scan {
        let mut scan = match self {
            Self::Cpp => cpp::scan(source),
            #[cfg(feature = "python")]
            Self::Python => python::scan(source),
            Self::Rust => rust::scan(source),
        };
        scan.statements.sort_by_key(|statement| statement.span);
        scan.places.sort();
        scan
    }

    pub(super) fn lexemes(self, source: &[u8]) -> Vec<(Lexeme, Span)> {
        match self {
            Self::Cpp => cpp::lexemes(source),
            #[cfg(feature = "python")]
            Self::Python => python::lexemes(source),
            Self::Rust => rust::lexemes(source),
        }
    }
}

/// `source` with a `?` for each byte that is not UTF-8, so that offsets stay as they are.
fn as_text(source: &[u8]) -> Cow<'_, str> {
    str::from_utf8(source).map(Cow::Borrowed).unwrap_or_else(|_| {
        let chunks = source.utf8_chunks();
        chunks.map(|it| it.valid().to_owned() + &"?".repeat(it.invalid().len())).collect()
    })
}
