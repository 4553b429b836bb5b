//! The comments of a C++ source, each with the `asm` statement that it is about.

use logos::Logos;

use super::fragment::Fragment;
use super::token::Token;
use crate::source::Span;

/// A comment is about the statement that it is in, or that ends on its line, or else, if it has
/// its line to itself, the next one. `statements` are in order, and include those of `fragments`.
pub fn comments(source: &[u8], statements: &[Span], fragments: &[Fragment]) -> Vec<(Span, Span)> {
    let (mut comments, mut previous_end, mut first_on_line) = (Vec::new(), 0, None);
    for (token, range) in Token::lexer(source).spanned() {
        if source[previous_end..range.start].contains(&b'\n') {
            first_on_line = None;
        }
        previous_end = range.end;
        let span = Span::of(range);
        if token != Ok(Token::Comment) {
            first_on_line.get_or_insert(span.start);
            continue;
        }
        let (before, after) =
            statements.split_at(statements.partition_point(|it| it.start < span.start));
        let around = before.last().filter(|it| it.end > first_on_line.unwrap_or(span.start));
        let subject = around.or(after.first().filter(|_| first_on_line.is_none()));
        comments.push((span, subject.copied().unwrap_or(span)));
    }
    for fragment in fragments {
        let (template, subject) = (fragment.template, fragment.statement.span);
        comments.extend(fragment.comments().map(|span| (template.locate(span), subject)));
    }
    comments
}
