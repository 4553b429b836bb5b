//! Expands the `%` sequences of a template into PTX text that maps back to the C++ source.

use memchr::memchr;
use rustc_hash::FxHashMap;

use super::literal::MappedText;
use super::statement::{AsmStatement, Constraint};
use crate::diagnostic::Finding;
use crate::source::Span;

/// A `%N` or `%[name]`.
#[derive(Clone, Copy)]
pub struct Reference {
    /// In the PTX text.
    pub span: Span,
    /// An index into the statement's operands, unless there is no such operand.
    pub operand: Option<usize>,
    /// Whether it is a constant whose value only the compiler knows.
    pub is_unknown_integer: bool,
}

/// A `%` that is not escaped as it should be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Percent {
    /// `%laneid`, which only nvcc takes for a name.
    Tolerated,
    /// `%r1`, which is taken for an operand with a modifier.
    LikeModifier,
    /// `7 % 3`, from which nvcc drops it.
    Alone,
    /// `%%` in a statement without operands, which nvcc copies as it is.
    Doubled,
}

pub struct Template {
    /// The PTX, in which operand N is `%N`, followed by a name for each operand.
    text: MappedText,
    /// The PTX alone.
    pub code: Span,
    /// The text with a digit for each unknown integer, if there is one, so that it parses.
    parsable: Option<Vec<u8>>,
    /// Where each operand's name is. It maps to the operand's constraint.
    pub operand_names: Vec<Span>,
    /// In order.
    pub references: Vec<Reference>,
    /// With their places in the C++ source.
    pub(super) percents: Vec<(Percent, Span)>,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

fn length_of(text: &[u8], is_part: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| is_part(byte)).count()
}

/// `%N`, in the end of `buffer`.
fn operand_name(mut index: usize, buffer: &mut [u8; 21]) -> &[u8] {
    let mut start = buffer.len();
    while start == buffer.len() || index > 0 {
        start -= 1;
        buffer[start] = b'0' + (index % 10) as u8;
        index /= 10;
    }
    buffer[start - 1] = b'%';
    &buffer[start - 1..]
}

impl Template {
    /// There is none if an operand splices text into it.
    pub fn of(source: &[u8], statement: &AsmStatement) -> Option<Self> {
        let raw = MappedText::of_literals(source, &statement.literals);
        let mut template = Self {
            text: MappedText::with_capacity(raw.bytes.len() + 4 * statement.operands.len()),
            code: Span::default(),
            parsable: None,
            operand_names: Vec::new(),
            references: Vec::with_capacity(statement.operands.len()),
            percents: Vec::new(),
        };
        let named = (statement.operands.iter().enumerate())
            .filter_map(|(index, operand)| Some((&source[operand.name?.range()], index)))
            .collect();
        let mut expander = Expander { source, statement, named, raw: &raw, into: &mut template };
        let mut at = 0;
        while let Some(percent) = memchr(b'%', &raw.bytes[at..]).map(|found| at + found) {
            expander.into.text.append(&raw, at..percent);
            at = percent + expander.sequence(percent)?;
        }
        template.text.append(&raw, at..raw.bytes.len());
        template.finish(statement);
        Some(template)
    }

    fn finish(&mut self, statement: &AsmStatement) {
        self.code = Span::new(0, self.text.end());
        let names = statement.operands.iter().enumerate().map(|(index, operand)| {
            self.text.push(operand_name(index, &mut [0; 21]), operand.constraint_span)
        });
        self.operand_names = names.collect();
        for reference in self.references.iter().filter(|it| it.is_unknown_integer) {
            let parsable = self.parsable.get_or_insert_with(|| self.text.bytes.clone());
            parsable[reference.span.range()].fill(b'0');
            parsable[reference.span.end as usize - 1] = b'1';
        }
    }

    pub fn text(&self) -> &[u8] {
        &self.text.bytes
    }

    /// It has the layout of [`Self::text`].
    pub(super) fn parsable_text(&self) -> &[u8] {
        self.parsable.as_deref().unwrap_or(self.text())
    }

    /// The references that start within `span`.
    pub fn references_in(&self, span: Span) -> &[Reference] {
        let index_of = |offset| self.references.partition_point(|it| it.span.start < offset);
        &self.references[index_of(span.start)..index_of(span.end)]
    }

    /// Whether a name in the PTX text stands for an operand.
    pub fn is_reference(&self, name: Span) -> bool {
        !self.references_in(name).is_empty()
    }

    /// Whether a name in the PTX text is one that the compiler takes for an operand with a modifier.
    pub(super) fn is_like_modifier(&self, name: Span) -> bool {
        let found = self.percents.binary_search_by_key(&self.locate(name).start, |it| it.1.start);
        found.is_ok_and(|index| self.percents[index].0 == Percent::LikeModifier)
    }

    /// Where a span of the PTX text is in the C++ source. The template must not be empty.
    pub fn locate(&self, span: Span) -> Span {
        let origin = |offset: u32| self.text.origins[offset.min(self.text.end() - 1) as usize];
        match span {
            Span { end: 0, .. } => Span::at(origin(0).start),
            Span { start, end } if start == end => Span::at(origin(end - 1).end),
            Span { start, end } => {
                let (first, last) = (origin(start), origin(end - 1));
                Span::new(first.start.min(last.start), first.end.max(last.end))
            }
        }
    }

    /// Moves a finding from the PTX text to the C++ source. Its fix becomes a suggestion, if it
    /// can be made there without escapes.
    pub fn relocate(&self, finding: &mut Finding, source: &[u8]) {
        finding.span = self.locate(finding.span);
        finding.labels.iter_mut().for_each(|label| label.span = self.locate(label.span));
        finding.fix = finding.fix.take().and_then(|mut fix| {
            let replaced = &self.text()[fix.span.range()];
            (fix.span, fix.certain) = (self.locate(fix.span), false);
            let is_plain = !fix.replacement.contains(['%', '"', '\\', '\n']);
            (is_plain && source[fix.span.range()] == *replaced).then_some(fix)
        });
    }
}

struct Expander<'a> {
    source: &'a [u8],
    statement: &'a AsmStatement,
    named: FxHashMap<&'a [u8], usize>,
    raw: &'a MappedText,
    into: &'a mut Template,
}

impl Expander<'_> {
    fn origin(&self, at: usize, length: usize) -> Span {
        self.raw.origins[at].to(self.raw.origins[at + length - 1])
    }

    /// Expands the sequence whose `%` is at `at`, and gives its length.
    fn sequence(&mut self, at: usize) -> Option<usize> {
        let (rest, has_operands) = (&self.raw.bytes[at + 1..], !self.statement.operands.is_empty());
        let name = length_of(rest, is_name_byte);
        let (text, length, fault): (&[u8], _, _) = match rest {
            [b'0'..=b'9', ..] => {
                let digits = &rest[..length_of(rest, |byte| byte.is_ascii_digit())];
                let index = digits.iter().fold(0_usize, |index, digit| {
                    index.saturating_mul(10).saturating_add(usize::from(digit - b'0'))
                });
                return self.reference(at, 1 + digits.len(), index);
            }
            [b'[', rest @ ..] if rest.get(length_of(rest, is_name_byte)) == Some(&b']') => {
                let name = &rest[..length_of(rest, is_name_byte)];
                let index = self.named.get(name).copied().unwrap_or(self.statement.operands.len());
                return self.reference(at, name.len() + 3, index);
            }
            [b'%', ..] => (b"%", 2, (!has_operands).then_some(Percent::Doubled)),
            // A number that differs in each copy of the statement.
            [b'=', ..] => (b"0", 2, None),
            _ if !has_operands => (b"%", 1, None),
            [brace @ (b'{' | b'|' | b'}'), ..] => (std::slice::from_ref(brace), 2, None),
            [letter, b'0'..=b'9', ..] if letter.is_ascii_alphabetic() => {
                (b"%", 1, Some(Percent::LikeModifier))
            }
            _ => (b"%", 1, Some(if name > 0 { Percent::Tolerated } else { Percent::Alone })),
        };
        if let Some(fault) = fault {
            let length = length + length_of(&self.raw.bytes[at + length..], is_name_byte);
            self.into.percents.push((fault, self.origin(at, length)));
        }
        self.into.text.push(text, self.origin(at, length));
        Some(length)
    }

    fn reference(&mut self, at: usize, length: usize, mut index: usize) -> Option<usize> {
        let operands = &self.statement.operands;
        if let Some(Constraint::Tied(output)) = operands.get(index).map(|it| it.constraint) {
            index = output;
        }
        let operand = operands.get(index);
        let is_integer = operand.is_some_and(|it| it.constraint == Constraint::Integer);
        let (before, after) = (&self.into.text.bytes, self.raw.bytes.get(at + length).copied());
        let is_in_word = |byte: u8| is_name_byte(byte) || byte == b'.';
        let is_spliced = match operand.map(|it| it.constraint) {
            Some(Constraint::Unknown) => true,
            Some(Constraint::Integer) => {
                before.last().is_some_and(|&byte| is_in_word(byte) || b"%:".contains(&byte))
                    || after.is_some_and(|byte| is_in_word(byte) || byte == b'%')
            }
            _ => after.is_some_and(is_name_byte),
        };
        if is_spliced {
            return None;
        }
        let value = operand.filter(|_| is_integer);
        let value = value.and_then(|it| plain_integer(&self.source[it.expression.range()]));
        let (origin, buffer) = (self.origin(at, length), &mut [0; 21]);
        let span = self.into.text.push(value.unwrap_or(operand_name(index, buffer)), origin);
        self.into.references.push(Reference {
            span,
            operand: operand.map(|_| index),
            is_unknown_integer: is_integer && value.is_none(),
        });
        Some(length)
    }
}

/// The digits of an expression that is one small decimal literal.
fn plain_integer(expression: &[u8]) -> Option<&[u8]> {
    let text = expression.trim_ascii();
    let (digits, suffix) = text.split_at(length_of(text, |byte| byte.is_ascii_digit()));
    let is_plain = (1..10).contains(&digits.len()) && suffix.iter().all(|it| b"uUlL".contains(it));
    is_plain.then_some(digits)
}
