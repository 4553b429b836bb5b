//! One range of offsets for all text: the source, and after it included files and made tokens.

use std::sync::Arc;

use crate::source::{SourceFile, Span};

pub struct Texts<'s> {
    pub source: &'s [u8],
    more: Vec<u8>,
    /// In order.
    files: Vec<(Span, Arc<SourceFile>)>,
}

impl<'s> Texts<'s> {
    pub fn new(source: &'s [u8]) -> Self {
        Self { source, more: Vec::new(), files: Vec::new() }
    }

    /// One offset is left out after each text, so that its end is not the start of the next.
    fn base(&self) -> usize {
        self.source.len() + 1
    }

    #[inline]
    pub fn get(&self, span: Span) -> &[u8] {
        match (span.start as usize).checked_sub(self.base()) {
            None => &self.source[span.range()],
            Some(start) => &self.more[start..span.end as usize - self.base()],
        }
    }

    pub fn add(&mut self, text: &[u8]) -> Span {
        let start = self.base() + self.more.len();
        self.more.extend_from_slice(text);
        self.more.push(b'\n');
        Span::of(start..start + text.len())
    }

    pub fn add_file(&mut self, file: Arc<SourceFile>) -> Span {
        let span = self.add(&file.text);
        self.files.push((span, file));
        span
    }

    pub fn files(&self) -> &[(Span, Arc<SourceFile>)] {
        &self.files
    }

    /// The file that written text is in, unless that is the source, and its place there.
    pub fn locate(&self, span: Span) -> (Option<&Arc<SourceFile>>, Span) {
        match self.files[..self.files.partition_point(|it| it.0.start <= span.start)].last() {
            Some((whole, file)) => {
                (Some(file), Span::new(span.start - whole.start, span.end - whole.start))
            }
            None => (None, span),
        }
    }
}
