//! Fixes that delete code and leave every comment where it is.

use crate::diagnostic::Finding;
use crate::lexer::{Lexer, TokenKind, words};
use crate::lint::suppress::may_suppress;
use crate::sema::Header;
use crate::source::Span;

/// How far a comment before or after the code is looked for.
const NEARBY_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Confidence {
    Certain,
    Likely,
}

impl Confidence {
    /// For removing what only an optimiser drops: the machine code of a debug build would change.
    pub fn if_optimised(header: &Header) -> Self {
        if header.is_debug { Self::Likely } else { Self::Certain }
    }
}

/// `span` and the next token, which has to be `end`.
pub fn through(source: &[u8], span: Span, end: TokenKind) -> Option<Span> {
    let (kind, last) =
        Lexer::new(source, Span::new(span.end, source.len() as u32)).code().next()?;
    (kind == end).then(|| span.to(last))
}

/// Offers to delete a statement, and its line if nothing else is on it.
pub fn remove_statement(finding: &mut Finding, source: &[u8], span: Span, confidence: Confidence) {
    let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
    let (before, after) = (&source[..span.start as usize], &source[span.end as usize..]);
    let start = before.len() - before.iter().rev().take_while(is_blank).count();
    let end = span.end as usize + after.iter().take_while(is_blank).count();
    let line_break = [&b"\n"[..], b"\r\n"].into_iter().find(|it| source[end..].starts_with(it));
    let starts_line = start == 0 || source[start - 1] == b'\n';
    let widened = match line_break {
        Some(line_break) if starts_line => start..end + line_break.len(),
        Some(_) => start..end,
        None => span.start as usize..end,
    };
    // An `allow` for this statement would pass to its neighbour.
    let earlier = source[start.saturating_sub(NEARBY_BYTES)..start].trim_ascii_end();
    let later = &source[end..source.len().min(end + NEARBY_BYTES)];
    let is_line_break = |byte: &u8| *byte == b'\n';
    let neighbours = [earlier.rsplit(is_line_break).next(), later.split(is_line_break).next()];
    let has_suppression = neighbours.into_iter().flatten().any(may_suppress);
    let confidence = if has_suppression { Confidence::Likely } else { confidence };
    remove(finding, source, Span::of(widened), confidence);
}

/// Offers to delete `span`, unless there is a comment in it.
pub fn remove(finding: &mut Finding, source: &[u8], span: Span, confidence: Confidence) {
    if Lexer::new(source, span).all(|(kind, _)| !kind.is_trivia()) {
        // In `.b32%a, b`, the name that goes is all that keeps its neighbours apart.
        let neighbours = [source[..span.start as usize].last(), source.get(span.end as usize)];
        let is_word = |byte: Option<&u8>| byte.is_some_and(|&it| words(&[it]).next().is_some());
        let gap = if neighbours.into_iter().all(is_word) { " " } else { "" };
        match confidence {
            Confidence::Certain => finding.certain_fix(span, gap),
            Confidence::Likely => finding.likely_fix(span, gap),
        };
    }
}
