//! What one thread keeps from one part of a file to the next.

use super::Parser;
use super::memo::Memo;
use crate::ast::Module;
use crate::ast::dialect::Dialect;
use crate::ast::line::LineSink;
use crate::ast::packed::{Patterns, SharedPatterns};
use crate::isa::MnemonicCache;
use crate::source::Span;

/// The bodies that were parsed with it can be unpacked once it is dropped.
pub struct Workspace {
    pub(super) mnemonics: MnemonicCache,
    pub(super) memo: Memo,
    pub(super) patterns: Patterns,
    pub(super) shared_patterns: SharedPatterns,
}

impl Workspace {
    pub fn new() -> Self {
        let (memo, patterns, shared_patterns) = Default::default();
        Self { mnemonics: MnemonicCache::take(), memo, patterns, shared_patterns }
    }

    /// Parses the items in `span`, and gives each statement to `sink`. The sinks of one workspace
    /// must lay out a statement alike.
    pub fn parse<'s>(
        &mut self,
        source: &'s [u8],
        dialect: Dialect,
        span: Span,
        sink: Option<&mut dyn LineSink>,
    ) -> Module<'s> {
        let mut parser = Parser::new(source, dialect, span, sink.map(|sink| sink as _), self);
        parser.top_level();
        parser.module
    }

    pub(super) fn start_body(&mut self) {
        if self.mnemonics.is_full() {
            self.mnemonics = MnemonicCache::default();
            self.memo = Memo::default();
        }
        self.mnemonics.start_list();
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.shared_patterns.get_or_init(|| std::mem::take(&mut self.patterns));
        std::mem::take(&mut self.mnemonics).give_back();
    }
}
