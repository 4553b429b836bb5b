//! Builds the text of a hover, in Markdown or as plain text.

use gen_lsp_types::{MarkupContent, MarkupKind};

use crate::report::text::visible_message;

pub struct Markup {
    markdown: bool,
    blocks: Vec<String>,
}

impl Markup {
    pub fn new(markdown: bool) -> Self {
        Self { markdown, blocks: Vec::new() }
    }

    /// Our own words, with code in backticks. Text from a document goes through [`Self::code`].
    pub fn prose(&mut self, text: impl Into<String>) {
        self.blocks.push(text.into());
    }

    /// Any text, in a fence that nothing in it can close.
    pub fn code(&mut self, language: &str, text: &str) {
        let text = text.lines().map(visible_message).collect::<Vec<_>>().join("\n");
        let longest_run = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        self.prose(if self.markdown {
            format!("{fence}{language}\n{text}\n{fence}")
        } else {
            text
        });
    }

    pub fn finish(self) -> MarkupContent {
        let kind = if self.markdown { MarkupKind::Markdown } else { MarkupKind::PlainText };
        MarkupContent::new(kind, self.blocks.join("\n\n"))
    }
}
