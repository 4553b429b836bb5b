//! What has to be known of a whole file before any part of it is parsed.

use crate::isa::Version;
use crate::lexer::{Lexer, TokenKind};
use crate::preprocessor::DIRECTIVES;
use crate::preprocessor::markers::line_marker;
use crate::source::Span;

pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// See [`code_span`].
    pub code: Span,
    /// Whether it lacks a header, so that statements may stand outside a function.
    pub fragment: bool,
    /// Whether it is the template of an `asm` statement.
    pub template: bool,
    /// The first line that needs the C preprocessor.
    pub preprocessed: Option<Span>,
    /// Whether its version is newer than the tables, so that it may have unknown directives.
    pub newer: bool,
    /// The first NUL byte, unless they are all at the end.
    pub nul: Option<u32>,
}

impl Dialect {
    pub fn of(source: &[u8]) -> Self {
        let code = code_span(source);
        let mut words = Lexer::new(source, code).code().map(|(_, span)| &source[span.range()]);
        let first = words.next();
        let fragment = !matches!(first, Some(b".version" | b".target"));
        let newer = first
            .filter(|it| it == b".version")
            .and_then(|_| Some(is_upcoming(str::from_utf8(words.next()?).ok()?.parse().ok()?)))
            == Some(true);
        // Only the lexer knows whether a candidate is in a comment, and most files have none.
        let (mut last_candidate, mut nul) = (None, None);
        for at in memchr::memchr2_iter(b'#', 0, &source[..code.end as usize]) {
            if source[at] == 0 {
                nul.get_or_insert(at as u32);
            } else if is_for_preprocessor(source, at) {
                last_candidate = Some(at);
            }
        }
        // Text for the preprocessor is kept unchecked, and that must not take in damaged bytes.
        let is_text = nul.is_none() && first.is_none_or(|it| it.is_ascii());
        let preprocessed = last_candidate.filter(|_| is_text).and_then(|last| {
            let mut tokens =
                Lexer::new(source, code).take_while(|(_, span)| span.start as usize <= last);
            tokens.find(|&(kind, span)| {
                kind == TokenKind::HashLine && is_for_preprocessor(source, span.start as usize)
            })
        });
        let preprocessed = preprocessed.map(|(_, span)| span);
        Self { code, fragment, template: false, preprocessed, newer, nul }
    }
}

/// Whether a version is newer than the tables, yet near enough to be real. One further ahead is a
/// slip, most often the number of a CUDA release.
pub fn is_upcoming(version: Version) -> bool {
    version > Version::LATEST && version.0 <= Version::LATEST.0 + 1
}

/// The file without a byte-order mark and trailing NULs.
pub fn code_span(source: &[u8]) -> Span {
    let start = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let padding = source
        .iter()
        .rposition(|&byte| byte != 0 && !byte.is_ascii_whitespace())
        .map_or(0, |last| last + 1);
    let end = memchr::memchr(0, &source[padding..]).map_or(source.len(), |nul| padding + nul);
    Span::of(start..end)
}

fn is_for_preprocessor(source: &[u8], hash: usize) -> bool {
    let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
    let before = &source[..hash - source[..hash].iter().rev().take_while(is_blank).count()];
    let after = &source[hash + 1 + source[hash + 1..].iter().take_while(is_blank).count()..];
    let word = &after[..after.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
    (before.is_empty() || before.ends_with(b"\n") || before == BYTE_ORDER_MARK)
        && DIRECTIVES.iter().any(|directive| directive.as_bytes() == word)
}

/// Whether a `#` line is `# 1 "file"`, with any flags, or `#line 1 "file"`.
pub fn is_line_marker(line: &[u8]) -> bool {
    line_marker(line).is_some()
}
