//! Writes the `allow` comments that silence findings.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use crate::ast::Module;
use crate::ast::dialect::code_span;
use crate::lexer::{Lexer, TokenKind};
use crate::source::{Span, replace_all};

/// A rule, and where its finding starts. Without a place, it is allowed in the whole file.
pub type Wanted = (&'static str, Option<u32>);

/// The source with one comment for each statement that is `wanted`.
pub fn with_allows(module: &Module, wanted: impl Iterator<Item = Wanted>) -> Vec<u8> {
    let source = module.source;
    let mut rules: BTreeMap<Option<Span>, BTreeSet<&str>> = BTreeMap::new();
    for (rule, place) in wanted {
        rules.entry(place.and_then(|at| statement_at(module, at))).or_default().insert(rule);
    }
    let is_crlf = source.lines_with_terminator().next().is_some_and(|it| it.ends_with(b"\r\n"));
    let ending = if is_crlf { "\r\n" } else { "\n" };
    let in_file = rules.remove(&None).unwrap_or_default();
    let mut comments = Vec::new();
    if !in_file.is_empty() {
        let comment = format!("// ptxfmt: allow-file({}){ending}", listed(in_file.iter()));
        comments.push((code_span(source).start, comment));
    }
    for (statement, rules) in &rules {
        let names = listed(rules.difference(&in_file));
        if let Some(statement) = statement.filter(|_| !names.is_empty()) {
            comments.push(placed(source, statement, &format!("ptxfmt: allow({names})"), ending));
        }
    }
    comments.sort_by_key(|(offset, _)| *offset);
    replace_all(source, comments.iter().map(|(at, text)| (Span::at(*at), text.as_bytes())))
}

/// The statement of a body that has `offset` in it, or else such an item.
fn statement_at(module: &Module, offset: u32) -> Option<Span> {
    /// The variables of one declaration are entries that start together.
    fn entry_at<T>(entries: &[T], span: impl Fn(&T) -> Span, offset: u32) -> Option<&T> {
        let started = entries.partition_point(|it| span(it).start <= offset);
        entries[..started].last().filter(|it| span(it).touches(offset))
    }
    let item = entry_at(&module.items, |it| it.span, offset)?;
    let body = item.function().and_then(|function| function.body());
    let statement = body.and_then(|body| entry_at(&body.statements, |it| it.span, offset));
    Some(statement.map_or(item.span, |it| it.span))
}

fn listed<'a>(rules: impl Iterator<Item = &'a &'a str>) -> String {
    rules.copied().collect::<Vec<_>>().join(", ")
}

/// The comment goes at the end of the statement's line if that is free, and otherwise above it.
fn placed(source: &[u8], statement: Span, command: &str, ending: &str) -> (u32, String) {
    let next = Lexer::new(source, Span::new(statement.end, source.len() as u32)).code().next();
    let closing = next.filter(|(kind, _)| matches!(kind, TokenKind::Semicolon | TokenKind::Colon));
    let end = closing.map_or(statement.end, |(_, span)| span.end);
    let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
    let before = &source[..statement.start as usize];
    let (before, indent) =
        before.split_at(before.len() - before.iter().rev().take_while(is_blank).count());
    let starts_line = before.last().is_none_or(|&byte| byte == b'\n');
    let ends_line = matches!(
        source[end as usize..].iter().find(|byte| !is_blank(byte)),
        None | Some(b'\n' | b'\r')
    );
    let is_one_line = !source[statement.range()].contains(&b'\n');
    match (starts_line, ends_line) {
        (_, true) if is_one_line || !starts_line => (end, format!(" // {command}")),
        (true, _) => (statement.start, format!("// {command}{ending}{}", indent.as_bstr())),
        (false, _) => (end, format!(" /* {command} */")),
    }
}
