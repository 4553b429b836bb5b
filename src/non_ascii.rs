//! Which non-ASCII bytes `ptxas` rejects. It reads a file in pieces and looks through each on its
//! own, so it does not know that a piece starts inside a comment.

use crate::ast::dialect::{Dialect, code_span};
use crate::diagnostic::{Finding, Severity};
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

/// The rule that warns of such comments.
pub const RULE_NAME: &str = "non-ascii-comment";
/// How much `ptxas` reads at a time.
pub const PIECE_BYTES: usize = 8192;
/// The room that it has at first for a piece and for the token that the piece continues.
const BUFFER_BYTES: usize = 32768;

/// A comment, a string or other free text that is not all ASCII.
#[derive(Clone, Copy)]
pub struct Passage {
    pub span: Span,
    pub is_comment: bool,
    /// The first of its bytes that `ptxas` rejects.
    pub rejected: Option<u32>,
}

pub fn passages(source: &[u8]) -> Vec<Passage> {
    if source.is_ascii() {
        return Vec::new();
    }
    let (mut passages, mut cuts, mut buffer) = (Vec::new(), vec![0], BUFFER_BYTES);
    let mut next_cut = PIECE_BYTES;
    for (kind, span) in Lexer::new(source, code_span(source)) {
        while next_cut <= span.range().end {
            cuts.push(next_cut);
            // A huge comment fills the buffer, and the one short read moves all later cuts.
            let held = next_cut.saturating_sub(span.range().start) + 1;
            while buffer <= held {
                buffer *= 2;
            }
            next_cut += PIECE_BYTES.min(buffer - held);
        }
        if kind.is_free_text() && !source[span.range()].is_ascii() {
            let is_comment = matches!(kind, TokenKind::LineComment | TokenKind::BlockComment);
            passages.push(Passage { span, is_comment, rejected: None });
        }
    }
    cuts.push(source.len());
    let pieces = cuts.windows(2).map(|cut| (cut[0], &source[cut[0]..cut[1]]));
    let offsets = pieces.flat_map(|(start, piece)| rejected(piece).map(move |at| start + at));
    let mut offsets = offsets.map(|offset| offset as u32).peekable();
    for passage in &mut passages {
        while offsets.next_if(|&offset| offset < passage.span.start).is_some() {}
        passage.rejected = offsets.peek().copied().filter(|&offset| offset < passage.span.end);
    }
    passages
}

/// The non-ASCII bytes outside what looks like a comment. `ptxas` takes no notice of strings here.
fn rejected(piece: &[u8]) -> impl Iterator<Item = usize> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let end: &[u8] = match piece.get(at..)? {
                [b'/', b'/', ..] => b"\n",
                [b'/', b'*', ..] => b"*/",
                [byte, ..] => {
                    at += 1;
                    match byte.is_ascii() {
                        true => continue,
                        false => return Some(at - 1),
                    }
                }
                [] => return None,
            };
            at += 2 + memchr::memmem::find(&piece[at + 2..], end)? + end.len();
        }
    })
}

/// Where `old` has the text that `ptxas` would reject only once an edit has made it `new`.
pub fn newly_rejected(old: &[u8], new: &[u8]) -> Option<u32> {
    let first = |text| passages(text).iter().find_map(|it| it.rejected.map(|_| it.span.start));
    let moved = first(new).filter(|_| first(old).is_none())?;
    // The C preprocessor drops comments before `ptxas` can see them.
    if Dialect::of(old).preprocessed.is_some() {
        return None;
    }
    // No edit of ours drops or reorders free text.
    let free_text = |text| Lexer::new(text, code_span(text)).filter(|it| it.0.is_free_text());
    let earlier = free_text(new).take_while(|(_, span)| span.start < moved).count();
    Some(free_text(old).nth(earlier).map_or(0, |(_, span)| span.start))
}

/// Says why an edit was not made, at an offset from [`newly_rejected`].
pub fn held_back(offset: u32) -> Finding {
    let message = format!(
        "the file is left as it is, since the new text would have this across a multiple of \
         {PIECE_BYTES} bytes, where `ptxas` rejects what is not ASCII"
    );
    let mut finding = Finding::new(RULE_NAME, Severity::Warning, Span::at(offset), message);
    finding.help("write it in ASCII; `ptxfmt lint --fix` does that for arrows, dashes and lines");
    finding
}
