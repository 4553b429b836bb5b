//! The C preprocessor, as GNU `cpp` does it, with the way back from each token to the written text.

mod blame;
mod condition;
mod definition;
mod directive;
mod environment;
mod expander;
mod expansion;
mod include;
mod macros;
pub mod markers;
mod substitute;
#[cfg(test)]
mod tests;
mod texts;
mod token;
mod trace;

pub use self::blame::Traced;
pub use self::directive::DIRECTIVES;
pub use self::environment::{Environment, parse_define};
pub use self::expansion::Expansion;
pub use self::macros::Macros;
use self::trace::StepId;
use crate::diagnostic::Finding;
use crate::source::Span;

pub const PREPROCESSOR: &str = "preprocessor";
pub const MISSING_INCLUDE: &str = "missing-include";

/// How deep includes, macro arguments and the parts of a condition may nest.
const MAX_DEPTH: usize = 200;
/// How many tokens macros and repeated includes may make for one file.
const MAX_MADE_TOKENS: usize = 5_000_000;
/// How many bytes macros and includes may add to one file.
const MAX_MADE_BYTES: usize = 256 << 20;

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
