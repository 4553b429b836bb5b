//! Reads what stands between the parentheses of an `asm` statement.

use std::borrow::Cow;

use bstr::ByteSlice;
use memchr::memchr;

use super::token::Token;
use crate::inline_asm::dialect::{Dialect, LETTERS};
use crate::inline_asm::hosts::{Host, llvm};
use crate::inline_asm::literal::{HOLE, is_hole, is_name_byte, leading, leading_number, unescape};
use crate::inline_asm::statement::{
    AsmOperand, AsmStatement, Constraint, Direction, Element, MustWrite, Processor, Promise,
    Unsupported, split_marks, tie,
};
use crate::inline_asm::template::{Escape, Sequence, Template, locate};
use crate::source::Span;
use crate::source::map::MappedText;

const DIALECT: Dialect = Dialect {
    sigil: '%',
    is_numbered: true,
    chooser: "constraint",
    registers: LETTERS,
    has_untyped_floats: false,
    for_constant: "use the constraint `n`",
    for_volatile: "write `asm volatile`",
    for_clobber: "add the clobber `\"memory\"`",
    for_output: "list it among the outputs, with `=` or `+`",
    for_update: "start its constraint with `+`",
    respell: |text, direction, is_early| {
        let mark = if direction == Direction::Out { "=" } else { "+" };
        let letters = text.strip_prefix('"')?.trim_start_matches(['=', '+', '&']);
        Some(format!("\"{mark}{}{letters}", if is_early { "&" } else { "" }))
    },
};

/// What is known of a statement from outside its parentheses.
#[derive(Clone, Copy)]
pub struct Setting {
    pub span: Span,
    pub volatile: Promise,
    pub processor: Processor,
    /// Whether clang may be the only compiler that sees it.
    pub is_for_clang: bool,
}

/// Tokens are in `text`, which is the source or else `expansion`.
pub struct Reader<'a> {
    pub source: &'a [u8],
    pub expansion: Option<&'a MappedText>,
}

type Tokens<'t> = &'t [(Token, Span)];

#[derive(Default)]
struct Operands<'a> {
    list: Vec<AsmOperand>,
    names: Vec<(&'a [u8], usize)>,
    unsupported: Vec<(Span, Unsupported)>,
}

fn span_of(tokens: Tokens) -> Span {
    tokens[0].1.to(tokens[tokens.len() - 1].1)
}

/// Splits at each `separator` outside parentheses.
fn split(tokens: Tokens<'_>, separator: Token) -> impl Iterator<Item = Tokens<'_>> {
    let mut depth = 0;
    tokens.split(move |&(token, _)| {
        depth += token.nesting();
        depth == 0 && token == separator
    })
}

impl<'a> Reader<'a> {
    fn text(&self) -> &'a [u8] {
        self.expansion.map_or(self.source, MappedText::bytes)
    }

    fn locate(&self, span: Span) -> Span {
        self.expansion.map_or(span, |expansion| locate(expansion, span))
    }

    /// The concatenation of string literals, with a hole for each run of other tokens.
    fn string(&self, tokens: Tokens) -> MappedText {
        let (source, mut text) = (self.text(), MappedText::default());
        let mut depth = 0;
        let is_literal = tokens.iter().map(|&(token, span)| {
            depth += token.nesting();
            (token == Token::String && depth == 0, span)
        });
        for (is_literal, span) in is_literal {
            let token = &source[span.range()];
            match memchr(b'"', token).filter(|_| is_literal) {
                None if text.bytes().ends_with(&[HOLE]) => {}
                None => _ = text.push(&[HOLE], span),
                Some(0) => {
                    unescape(&mut text, Host::Cpp, source, Span::new(span.start + 1, span.end - 1));
                }
                Some(quote) => {
                    // `"delimiter(` is as long as `)delimiter"`.
                    let fence = memchr(b'(', token).unwrap_or(quote) + 1 - quote;
                    let start = span.start as usize + quote + fence;
                    text.copy(source, Span::of(start..span.end as usize - fence));
                }
            }
        }
        let Some(expansion) = self.expansion else { return text };
        let mut written = MappedText::with_capacity(text.bytes().len());
        for (part, origin, ()) in text.ranges(Span::new(0, text.end())) {
            match &text.bytes()[part.range()] {
                bytes if *bytes == source[origin.range()] => {
                    written.append(expansion, origin.range())
                }
                bytes => _ = written.push(bytes, self.locate(origin)),
            }
        }
        written
    }

    pub fn statement(&self, tokens: Tokens, setting: Setting) -> Option<AsmStatement> {
        let parts: Vec<Tokens> = split(tokens, Token::Colon).collect();
        if parts.len() > 4 || !parts[0].iter().any(|it| it.0 == Token::String) {
            return None;
        }
        let raw = self.string(parts[0]);
        // Only a guard can keep an output from being written, and so make its old value matter.
        let end = if raw.bytes().contains(&b'@') { setting.span.start as usize } else { 0 };
        let (before, mut operands) = (&self.source[..end], Operands::default());
        let mut lists = parts.iter().enumerate().take(3).skip(1);
        let knows_operands = lists.all(|(index, list)| {
            self.operands(list, index == 1, before, &mut operands).is_some()
        })
            // A macro at the end may bring the colons.
            && (parts.len() > 1 || !raw.bytes().ends_with(&[HOLE]));
        if !knows_operands {
            operands = Operands::default();
        }
        let Operands { list: mut operands, mut names, mut unsupported } = operands;
        tie(&mut operands);
        names.sort_unstable();
        let (mut clobbers_memory, mut processor) = (!knows_operands, setting.processor);
        for clobber in split(parts.get(3).unwrap_or(&&[][..]), Token::Comma) {
            match self.string(clobber).bytes() {
                [] => {}
                name if name == b"memory" || name.contains(&HOLE) => clobbers_memory = true,
                _ => {
                    unsupported.push((self.locate(span_of(clobber)), Unsupported::Clobber));
                    processor = Processor::Other;
                }
            }
        }
        if setting.is_for_clang {
            unsupported.clear();
        }
        let has_operands = !operands.is_empty() || !knows_operands;
        let template = Template::of(&raw, &DIALECT, &operands, b"%", |text| {
            sequence(text, has_operands, |name| {
                let found = names.binary_search_by_key(&name, |it| it.0);
                found.map_or(operands.len(), |index| names[index].1)
            })
        });
        let addition = match parts.get(3) {
            Some([_, ..]) => ", \"memory\"",
            _ => &" : : : \"memory\""[2 * (parts.len() - 1)..],
        };
        let insertion = self.expansion.is_none().then(|| (span_of(tokens).end, addition));
        Some(AsmStatement {
            span: setting.span,
            dialect: &DIALECT,
            processor,
            template,
            operands,
            knows_operands,
            volatile: setting.volatile,
            clobber: Promise { is_made: clobbers_memory, insertion },
            unsupported,
        })
    }

    fn operands(
        &self,
        mut tokens: Tokens,
        is_among_outputs: bool,
        before: &[u8],
        operands: &mut Operands<'a>,
    ) -> Option<()> {
        use Token::*;
        while !tokens.is_empty() {
            if let [(OpenBracket, _), (Word, name), (CloseBracket, _), rest @ ..] = tokens {
                operands.names.push((&self.text()[name.range()], operands.list.len()));
                tokens = rest;
            }
            let (literals, rest) = tokens.split_at(tokens.iter().position(|it| it.0 != String)?);
            let [(OpenParen, open), inside @ ..] = rest else { return None };
            let mut depth = 1;
            let close = inside.iter().position(|&(token, _)| {
                depth += token.nesting();
                depth == 0
            })?;
            let (constraint, end) = (literals.first()?.1.to(literals.last()?.1), inside[close].1);
            let expression = self.text()[open.end as usize..end.start as usize].trim_ascii();
            let text = match &self.text()[constraint.range()] {
                [b'"', text @ .., b'"'] if !text.iter().any(|byte| b"\"\\".contains(byte)) => {
                    Cow::Borrowed(text)
                }
                _ => Cow::Owned(self.string(literals).bytes().to_vec()),
            };
            let (direction, is_early_clobber, letters) = split_marks(&text);
            let constraint_span = self.locate(constraint);
            let (kind, unsupported) = match (letters, llvm::constraint(letters)) {
                (b"C", _) => (Constraint::Text, None),
                (b"i", kind) => (kind, Some(Unsupported::Immediate)),
                (_, kind @ Constraint::Tied(_)) => (kind, Some(Unsupported::Tie)),
                ([_, _, ..], Constraint::Any) => (Constraint::Any, Some(Unsupported::Alternatives)),
                (_, kind) => (kind, None),
            };
            operands.unsupported.extend(unsupported.map(|it| (constraint_span, it)));
            let is_fresh = direction == Direction::Out && is_just_declared(before, expression);
            operands.list.push(AsmOperand {
                span: self.locate(constraint.to(end)),
                constraint_span,
                constraint: kind,
                direction,
                is_early_clobber,
                is_among_outputs,
                literal: literal(expression),
                element: Element::of(expression),
                must_write: if is_fresh { MustWrite::Sometimes } else { MustWrite::Always },
            });
            // nvcc does without the comma.
            tokens = match &inside[close + 1..] {
                [(Comma, _), rest @ ..] | rest => rest,
            };
        }
        Some(())
    }
}

fn literal(expression: &[u8]) -> Option<u64> {
    match str::from_utf8(expression).ok()?.trim_end_matches(['u', 'U', 'l', 'L']) {
        "0" | "false" => Some(0),
        "true" => Some(1),
        text if let Some(digits) = text.strip_prefix("0x") => u64::from_str_radix(digits, 16).ok(),
        text => text.parse().ok().filter(|_| !text.starts_with('0')),
    }
}

/// Whether the last mention of the variable in `expression` declares it without a value.
fn is_just_declared(before: &[u8], expression: &[u8]) -> bool {
    const FARTHEST: usize = 512;
    let (near, name) =
        (&before[before.len().saturating_sub(FARTHEST)..], leading(expression, is_name_byte));
    let is_outside = |at: usize| near.get(at).is_none_or(|&byte| !is_name_byte(byte));
    let is_whole = |&at: &usize| is_outside(at.wrapping_sub(1)) && is_outside(at + name.len());
    let mention =
        (!name.is_empty() && !near.is_empty()).then(|| near.rfind_iter(name).find(is_whole));
    let Some(at) = mention.flatten() else { return false };
    let head = near[near[..at].rfind_byteset(b";{}\n").map_or(0, |it| it + 1)..at].trim_ascii();
    let tail = &near[at + name.len()..];
    let next = tail.iter().find(|byte| b";,=({)".contains(byte));
    head.first().is_some_and(|&byte| is_name_byte(byte))
        && head.find_byteset(b"(=").is_none()
        && matches!(next, Some(b';' | b','))
}

/// Reads what starts with a `%`.
fn sequence(
    text: &[u8],
    has_operands: bool,
    number: impl FnOnce(&[u8]) -> usize,
) -> (Sequence<'_>, usize) {
    let slip = |escape| (Sequence::Slip(b"%", escape), 1);
    match &text[1..] {
        rest if let Some((index, length)) = leading_number(rest) => {
            (Sequence::Operand(index), 1 + length)
        }
        [b'[', rest @ ..] if rest.get(leading(rest, is_name_byte).len()) == Some(&b']') => {
            let name = leading(rest, is_name_byte);
            (Sequence::Operand(number(name)), name.len() + 3)
        }
        [b'%', ..] if has_operands => (Sequence::Text(b"%"), 2),
        [b'%', ..] => (Sequence::Slip(b"%", Escape::Doubled), 2),
        [b'=', ..] => (Sequence::Unique, 2),
        [next, ..] if is_hole(*next) => (Sequence::Unknown, 2),
        _ if !has_operands => (Sequence::Text(b"%"), 1),
        [b'{' | b'|' | b'}', ..] => (Sequence::Text(&text[1..2]), 2),
        [letter, b'0'..=b'9', ..] if letter.is_ascii_alphabetic() => slip(Escape::LikeModifier),
        [next, ..] if is_name_byte(*next) => slip(Escape::Tolerated),
        _ => slip(Escape::Alone),
    }
}
