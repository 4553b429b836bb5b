//! The parts of a document that can be folded: functions, braces and comments.

use gen_lsp_types::{FoldingRange, FoldingRangeKind};

use super::document::View;
use crate::ast::{FunctionKind, ItemKind};
use crate::engine;
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

pub fn ranges(view: &View) -> Vec<FoldingRange> {
    let (module, source) = (engine::parse(view.source), view.source);
    // These fold from their headers, and not from their braces.
    let mut code: Vec<Span> = (module.items.iter())
        .filter(|item| match &item.kind {
            ItemKind::Function(function) => function.kind != FunctionKind::Fragment,
            kind => matches!(kind, ItemKind::Section(_)),
        })
        .map(|item| item.span)
        .collect();
    let (items, mut comments, mut open) = (code.len(), Vec::<Span>::new(), Vec::new());
    let (mut previous_end, mut in_run) = (0, false);
    for (kind, span) in Lexer::new(source, Span::of(0..source.len())) {
        let breaks =
            || memchr::memchr_iter(b'\n', &source[previous_end..span.start as usize]).count();
        let is_comment_line = kind == TokenKind::LineComment && (previous_end == 0 || breaks() > 0);
        match (kind, comments.last_mut()) {
            (_, Some(run)) if is_comment_line && in_run && breaks() == 1 => run.end = span.end,
            _ if is_comment_line || kind == TokenKind::BlockComment => comments.push(span),
            (TokenKind::OpenBrace, _) => open.push(span),
            (TokenKind::CloseBrace, _) => {
                let ends_item = code[..items].binary_search_by_key(&span.end, |it| it.end).is_ok();
                code.extend(open.pop().filter(|_| !ends_item).map(|opening| opening.to(span)));
            }
            _ => {}
        }
        (previous_end, in_run) = (span.end as usize, is_comment_line);
    }
    let code = code.into_iter().map(|span| (span, None));
    let comments = comments.into_iter().map(|span| (span, Some(FoldingRangeKind::Comment)));
    let mut ranges: Vec<_> = (code.chain(comments))
        .map(|(span, kind)| {
            let range = view.positions.range(span);
            let (start_line, end_line) = (range.start.line, range.end.line);
            FoldingRange { start_line, end_line, kind, ..FoldingRange::default() }
        })
        .filter(|range| range.start_line < range.end_line)
        .collect();
    ranges.sort_by_key(|range| range.start_line);
    ranges
}
