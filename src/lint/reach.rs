//! What an `allow` comment in PTX covers.
//!
//! That depends only on the order of tokens and on whether code precedes the comment on its line.
//! Formatting keeps both, however it splits or joins the lines.

use rustc_hash::FxHashMap;

use super::suppress::Suppressions;
use crate::ast::{Body, FunctionKind, Module, StatementKind};
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

pub fn suppressions<'s>(module: &Module<'s>) -> Suppressions<'s> {
    let source = module.source;
    let (mut suppressions, mut reach) = (Suppressions::new(source), Reach::new(module));
    let (mut previous_end, mut follows_code) = (0, false);
    for (kind, span) in Lexer::new(source, Span::of(0..source.len())) {
        if kind.is_trivia() {
            follows_code &= !source[previous_end..span.start as usize].contains(&b'\n');
            if kind != TokenKind::HashLine {
                suppressions.read(span, || reach.of(span.start, follows_code).unwrap_or(span));
            }
        } else {
            follows_code = true;
        }
        previous_end = span.end as usize;
    }
    suppressions
}

pub struct Reach<'m> {
    module: &'m Module<'m>,
    /// The block of each brace, by its offset, in the bodies that have been asked about.
    blocks: FxHashMap<u32, Span>,
}

/// The index of the entry that a comment is in or, failing that, trails or leads, and the text of
/// its statement. The variables of one declaration are entries that start together.
fn nearest<T>(
    entries: &[T],
    span: impl Fn(&T) -> Span,
    comment: u32,
    trailing: bool,
) -> Option<(usize, Span)> {
    let started = entries.partition_point(|it| span(it).start < comment);
    let previous = started.checked_sub(1);
    let is_inside = previous.is_some_and(|it| comment < span(&entries[it]).end);
    let index = if trailing || is_inside { previous? } else { started };
    let first = span(entries.get(index)?);
    let last = entries.partition_point(|it| span(it).start <= first.start).saturating_sub(1);
    Some((index, first.to(span(&entries[last]))))
}

impl<'m> Reach<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self { module, blocks: FxHashMap::default() }
    }

    /// What a comment at that offset covers.
    pub fn of(&mut self, comment: u32, trailing: bool) -> Option<Span> {
        let items = &self.module.items;
        let (index, item) = nearest(items, |it| it.span, comment, trailing)?;
        let Some(function) = items[index].function() else { return Some(item) };
        let is_braced = function.kind != FunctionKind::Fragment;
        let Some(body) = function
            .body
            .as_ref()
            .filter(|body| !is_braced || (body.span.start < comment && comment < body.span.end))
        else {
            return Some(item);
        };
        let body = body.unpacked();
        let Some((index, statement)) = nearest(&body.statements, |it| it.span, comment, trailing)
        else {
            // It trails the function's own `{`.
            return trailing.then_some(item);
        };
        let is_label = matches!(body.statements[index].kind, StatementKind::Label);
        match body.statements.get(index + 1).filter(|_| is_label && !trailing) {
            // The label and what it labels may have shared the next line.
            Some(next) if !matches!(next.kind, StatementKind::Close) => {
                Some(statement.to(self.with_block(body, index + 1, next.span)))
            }
            _ if !trailing && matches!(body.statements[index].kind, StatementKind::Close) => None,
            _ => Some(self.with_block(body, index, statement)),
        }
    }

    /// A brace stands for its whole block.
    fn with_block(&mut self, body: &Body, index: usize, statement: Span) -> Span {
        if !matches!(body.statements[index].kind, StatementKind::Open | StatementKind::Close) {
            return statement;
        }
        if !self.blocks.contains_key(&statement.start) {
            let mut open = Vec::new();
            for brace in &body.statements {
                match brace.kind {
                    StatementKind::Open => {
                        open.push(brace.span);
                        self.blocks.insert(brace.span.start, brace.span.to(body.span));
                    }
                    StatementKind::Close => {
                        let block = open.pop().unwrap_or(brace.span).to(brace.span);
                        self.blocks.extend([(block.start, block), (brace.span.start, block)]);
                    }
                    _ => {}
                }
            }
        }
        self.blocks.get(&statement.start).copied().unwrap_or(statement)
    }
}
