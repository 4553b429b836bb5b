//! The C preprocessor, as GNU `cpp` does it, with the way back from each token to the written text.

mod condition;
mod definition;
mod directive;
mod expander;
mod include;
mod macros;
mod substitute;
mod texts;
mod token;
mod trace;

use std::path::Path;
use std::sync::Arc;

#[allow(unused_imports)]
pub use self::macros::Macros;
use self::trace::StepId;
use crate::diagnostic::Finding;
use crate::source::{SourceFile, Span};

const SYNTAX: &str = "syntax";
pub const PREPROCESSOR: &str = "preprocessor";
pub const MISSING_INCLUDE: &str = "missing-include";

/// How deep includes, macro arguments and the parts of a condition may nest.
pub const MAX_DEPTH: usize = 200;
/// How many tokens macros and repeated includes may make for one file.
pub const MAX_MADE_TOKENS: usize = 10_000_000;
/// How many bytes macros and includes may add to one file.
pub const MAX_MADE_BYTES: usize = 256 << 20;

/// Finds the files that a source includes.
pub trait Includes {
    /// Where the source itself is.
    fn path(&self) -> Option<&Path>;

    /// The file that `name` stands for in the file at `from`. One file must always have one path.
    fn open(
        &self,
        name: &str,
        is_quoted: bool,
        from: Option<&Path>,
    ) -> Result<Arc<SourceFile>, NotIncluded>;
}

#[derive(Clone, Debug)]
pub enum NotIncluded {
    Missing,
    /// It is not where includes may be.
    Foreign,
    Unreadable(String),
}

pub struct NoIncludes;

impl Includes for NoIncludes {
    fn path(&self) -> Option<&Path> {
        None
    }

    fn open(&self, _: &str, _: bool, _: Option<&Path>) -> Result<Arc<SourceFile>, NotIncluded> {
        Err(NotIncluded::Missing)
    }
}

/// A finding of the preprocessor itself, in written text.
struct Fault {
    finding: Finding,
    step: StepId,
}

/// A comment that no condition left out.
pub struct Comment {
    pub span: Span,
    /// Where it would stand in the expanded text.
    pub offset: u32,
    /// Whether it follows a token on its line.
    pub is_trailing: bool,
    /// The `#define` or `#include` that it stands above or in.
    pub directive: Option<Span>,
}
