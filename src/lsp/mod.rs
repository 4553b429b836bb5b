//! The language server: documents come in over stdio, and the engine's answers go out.

mod client;
mod code_actions;
mod completion;
mod cursor;
mod diagnostics;
mod document;
mod edits;
mod folding;
mod formatting;
mod hover;
mod markup;
mod navigation;
mod occurrences;
mod operand_slot;
mod outline;
mod places;
mod positions;
mod rename;
mod requests;
mod semantic_tokens;
mod server;
mod settings;
mod signature_help;
mod transport;
mod uri;
mod workspace;

pub use self::server::{Ending, serve};
pub use self::settings::Overrides;

/// Keeps a panic in `work` from ending the server.
fn survive<T>(work: impl FnOnce() -> T) -> Result<T, &'static str> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .map_err(|_| "internal error; this is a bug in ptxfmt")
}
