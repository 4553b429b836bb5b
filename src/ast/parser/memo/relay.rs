//! Hands remembered statements to the sink, but for those that it is known to leave alone.

use crate::ast::line::{Line, LineKind, LineSink, Margin, Token};
use crate::lexer::Gap;

pub struct Relay<'k> {
    sink: Option<&'k mut dyn LineSink>,
    margin: Margin,
    /// The end of the statements that the sink has not been told of.
    skipped: Option<u32>,
}

impl<'k> Relay<'k> {
    #[inline]
    pub fn new(sink: Option<&'k mut dyn LineSink>) -> Self {
        let margin = sink.as_ref().map_or(Margin::Ignored, |sink| sink.margin());
        Self { sink, margin, skipped: None }
    }

    #[inline(always)]
    pub fn skips_all(&self) -> bool {
        self.margin == Margin::Ignored
    }

    /// Skips a statement if it is in its place, at one of the depths where it is `settled`.
    #[inline(always)]
    pub fn skips(&mut self, settled: u32, is_label: bool, gap: Gap, end: u32) -> bool {
        let Margin::At { depth, statement_indent, label_indent } = self.margin else {
            return self.skips_all();
        };
        let indent = if is_label { label_indent } else { statement_indent };
        let is_skipped = settled >> depth & 1 == 1 && gap.is_indent(indent);
        if is_skipped {
            self.skipped = Some(end);
        }
        is_skipped
    }

    /// Hands on `tokens`, moved to `start`. It gives the bit of the depth if the sink changed nothing.
    #[inline]
    pub fn hand_on(
        &mut self,
        kind: LineKind,
        tokens: &[Token],
        gap: Gap,
        start: u32,
        line: &mut Vec<Token>,
    ) -> u32 {
        self.catch_up();
        let Some(sink) = &mut self.sink else { return 0 };
        line.clear();
        line.extend(tokens.iter().map(|token| Token { span: token.span.moved(start), ..*token }));
        line[0].gap = gap;
        let changes = sink.changes();
        sink.line(&Line { kind, tokens: line, unfinished: false });
        match std::mem::replace(&mut self.margin, sink.margin()) {
            // A comment may have turned formatting off.
            before @ Margin::At { depth, .. }
                if sink.changes() == changes && self.margin == before =>
            {
                1 << depth
            }
            _ => 0,
        }
    }

    #[inline]
    pub fn catch_up(&mut self) {
        if let Some((sink, end)) = self.sink.as_mut().zip(self.skipped.take()) {
            sink.skip_to(end);
        }
    }
}
