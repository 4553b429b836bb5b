//! The comments of a host's source, each with the statement that it is about.

use super::fragment::Fragment;
use super::hosts::{Host, Lexeme};
use crate::source::Span;

/// The label on a statement whose finding is in a macro or a variable.
pub const USED_HERE: &str = "the text is used in this statement";

/// A comment is about the statement that it is in, or that ends on its line, or else, if it has
/// its line to itself, the next one. Any other is about its line, which may hold a part of a
/// template. `statements` are in order, and include those of `fragments`.
pub fn comments(
    host: Host,
    source: &[u8],
    statements: &[Span],
    fragments: &[Fragment],
) -> Vec<(Span, Span)> {
    let (mut comments, mut previous_end, mut first_on_line) = (Vec::new(), 0, None);
    for (lexeme, span) in host.lexemes(source) {
        if source[previous_end.min(span.start) as usize..span.start as usize].contains(&b'\n') {
            first_on_line = None;
        }
        previous_end = span.end;
        if let Lexeme::Code = lexeme {
            first_on_line.get_or_insert(span.start);
            continue;
        }
        let (before, after) =
            statements.split_at(statements.partition_point(|it| it.start < span.start));
        let line = Span::new(first_on_line.unwrap_or(span.start), span.end);
        let around = before.last().filter(|it| it.end > line.start);
        let subject = around.or(after.first().filter(|_| first_on_line.is_none()));
        comments.push((span, subject.copied().unwrap_or(line)));
    }
    for fragment in fragments {
        let (template, subject) = (fragment.template, fragment.statement.span);
        comments.extend(fragment.comments().map(|span| (template.locate(span), subject)));
    }
    comments.sort();
    comments.dedup();
    comments
}
