//! A template as PTX text that maps back to the host's source.

use std::io::{Cursor, Write};

use super::dialect::Dialect;
use super::literal::{HOLE, INTEGER_HOLE, is_hole, is_name_byte, leading};
use super::outline::Outline;
use super::statement::{AsmOperand, Constraint};
use crate::diagnostic::Finding;
use crate::source::Span;
use crate::source::map::MappedText;
use crate::wording::code;

/// How much of a word is shown after a character that lacks its escape.
const LONGEST_SHOWN: usize = 64;

/// A place where a template names an operand.
#[derive(Clone, Copy)]
pub struct Reference {
    /// In the PTX text.
    pub span: Span,
    /// An index into the statement's operands, unless there is no such operand.
    pub operand: Option<usize>,
}

/// A character that is not escaped as it should be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escape {
    /// `%laneid`, which only nvcc takes for a name.
    Tolerated,
    /// `%r1`, which is taken for an operand with a modifier.
    LikeModifier,
    /// `7 % 3`, from which nvcc drops the `%`.
    Alone,
    /// `%%` in a statement without operands, which nvcc copies as it is.
    Doubled,
    /// A `$` for LLVM or a brace for rustc, which starts no operand.
    Stray,
}

/// What a host reads at a character that is special in its templates.
pub(super) enum Sequence<'a> {
    Text(&'a [u8]),
    /// What was meant, and the slip.
    Slip(&'a [u8], Escape),
    Operand(usize),
    /// A number that differs in each copy of the statement.
    Unique,
    Unknown,
}

/// Its spans are in the PTX text and in order, unless they say otherwise.
#[derive(Default)]
pub struct Template {
    /// The PTX, in which an operand is the sigil and its number, followed by each operand's name.
    text: MappedText,
    /// The PTX alone.
    pub code: Span,
    /// The text that is parsed, if it differs. It has the same layout.
    parsable: Option<Vec<u8>>,
    /// Where each operand's name is. It maps to the operand's constraint.
    pub operand_names: Vec<Span>,
    pub references: Vec<Reference>,
    /// Where a name stands for text that is not known.
    pub holes: Vec<Span>,
    /// The constants whose value only the compiler knows.
    pub(super) unknown_integers: Vec<Span>,
    unique_numbers: Vec<Span>,
    /// Each with the span of its character, and its place in the host's source.
    pub(super) escapes: Vec<(Escape, Span, Span)>,
    pub outline: Outline,
}

/// Those of `spans`, which are in order, that start within `span`.
pub(super) fn within(spans: &[Span], span: Span) -> &[Span] {
    let index_of = |offset| spans.partition_point(|it| it.start < offset);
    &spans[index_of(span.start)..index_of(span.end)]
}

impl Template {
    /// `read` gets the text from one of the `special` characters on, and says what starts there
    /// and how long that is.
    pub(super) fn of<'r>(
        raw: &'r MappedText,
        dialect: &Dialect,
        operands: &[AsmOperand],
        special: &[u8],
        mut read: impl FnMut(&'r [u8]) -> (Sequence<'r>, usize),
    ) -> Self {
        let bytes = raw.bytes();
        let mut template = Self {
            text: MappedText::with_capacity(bytes.len() + 4 * operands.len()),
            references: Vec::with_capacity(operands.len()),
            ..Self::default()
        };
        let mut is_special = [false; 256];
        for &byte in special.iter().chain(&[HOLE, INTEGER_HOLE]) {
            is_special[usize::from(byte)] = true;
        }
        let mut at = 0;
        loop {
            let start = at + leading(&bytes[at..], |byte| !is_special[usize::from(byte)]).len();
            template.text.append(raw, at..start);
            let Some(&first) = bytes.get(start) else { break };
            let (sequence, length) =
                if is_hole(first) { (Sequence::Unknown, 1) } else { read(&bytes[start..]) };
            at = start + length;
            let (origin, rest) = (locate(raw, Span::of(start..at)), &bytes[at..]);
            match sequence {
                Sequence::Text(text) => _ = template.text.push(text, origin),
                Sequence::Slip(text, escape) => {
                    let word = Span::of(
                        start
                            ..at + leading(&rest[..rest.len().min(LONGEST_SHOWN)], is_name_byte)
                                .len(),
                    );
                    let span = template.text.push(text, origin);
                    template.escapes.push((escape, span, locate(raw, word)));
                }
                Sequence::Operand(index) => {
                    template.reference(dialect, operands, index, origin, rest, special);
                }
                Sequence::Unique => template.unique_numbers.push(template.text.push(b"0", origin)),
                Sequence::Unknown
                    if (first == INTEGER_HOLE && !template.is_in_word(rest, special))
                        || (first == HOLE && template.is_at_offset(rest)) =>
                {
                    template.unknown_integers.push(template.text.push(b"1", origin));
                }
                Sequence::Unknown => template.hole(origin),
            }
        }
        template.finish(dialect, operands);
        template
    }

    fn hole(&mut self, origin: Span) {
        self.holes.push(self.text.push(b"hole", origin));
    }

    /// Whether what is added next, before `rest`, is only a part of a word.
    fn is_in_word(&self, rest: &[u8], special: &[u8]) -> bool {
        let joins = |byte: u8| is_name_byte(byte) || b".%".contains(&byte);
        let opens_operand = |byte| byte != b'}' && special.contains(&byte);
        self.text().last().is_some_and(|&byte| joins(byte) || byte == b':')
            || rest.first().is_some_and(|&byte| joins(byte) || is_hole(byte) || opens_operand(byte))
    }

    /// Whether what is added next, before `rest`, is the offset of an address.
    fn is_at_offset(&self, rest: &[u8]) -> bool {
        rest.starts_with(b"]") && self.text().trim_ascii_end().ends_with(b"+")
    }

    fn reference(
        &mut self,
        dialect: &Dialect,
        operands: &[AsmOperand],
        mut index: usize,
        origin: Span,
        rest: &[u8],
        special: &[u8],
    ) {
        if let Some(Constraint::Tied(output)) = operands.get(index).map(|it| it.constraint) {
            index = output;
        }
        let operand = operands.get(index);
        let (constraint, literal) =
            operand.map_or((Constraint::Any, None), |it| (it.constraint, it.literal));
        let span = match (constraint, literal) {
            (Constraint::Integer, Some(value)) => {
                self.text.push(value.to_string().as_bytes(), origin)
            }
            (Constraint::Text, _) => return self.hole(origin),
            (Constraint::Integer | Constraint::Any, _)
                if self.is_spliced(constraint, rest, special) =>
            {
                return self.hole(origin);
            }
            (Constraint::Any, _) if rest.first().is_some_and(|&byte| is_name_byte(byte)) => {
                return self.hole(origin);
            }
            _ => self.push_name(dialect, index, origin),
        };
        if constraint == Constraint::Integer && literal.is_none() {
            self.unknown_integers.push(span);
        }
        self.references.push(Reference { span, operand: operand.map(|_| index) });
    }

    /// Whether an operand that is or may be a constant becomes a part of a word, as in `.v%2`.
    fn is_spliced(&self, constraint: Constraint, rest: &[u8], special: &[u8]) -> bool {
        // What may be a register may have a selector after it.
        self.is_in_word(if constraint == Constraint::Any { b"" } else { rest }, special)
    }

    fn push_name(&mut self, dialect: &Dialect, index: usize, origin: Span) -> Span {
        let mut name = Cursor::new([0; "%18446744073709551615".len()]);
        let _ = write!(name, "{}{index}", dialect.sigil);
        self.text.push(&name.get_ref()[..name.position() as usize], origin)
    }

    fn finish(&mut self, dialect: &Dialect, operands: &[AsmOperand]) {
        self.code = Span::new(0, self.text.end());
        for (index, operand) in operands.iter().enumerate() {
            let name = self.push_name(dialect, index, operand.constraint_span);
            self.operand_names.push(name);
        }
        let (outline, edits) = Outline::of(self);
        if !edits.is_empty() || !self.unknown_integers.is_empty() {
            let mut parsable = self.text().to_vec();
            for integer in &self.unknown_integers {
                parsable[integer.range()].fill(b'0');
                parsable[integer.end as usize - 1] = b'1';
            }
            edits.into_iter().for_each(|(span, byte)| parsable[span.range()].fill(byte));
            self.parsable = Some(parsable);
        }
        self.outline = outline;
    }

    pub fn text(&self) -> &[u8] {
        self.text.bytes()
    }

    pub(super) fn parsable_text(&self) -> &[u8] {
        self.parsable.as_deref().unwrap_or(self.text())
    }

    /// The references that start within `span`.
    pub fn references_in(&self, span: Span) -> &[Reference] {
        let index_of = |offset| self.references.partition_point(|it| it.span.start < offset);
        &self.references[index_of(span.start)..index_of(span.end)]
    }

    /// The reference that is all of a name in the PTX text.
    pub fn reference_at(&self, name: Span) -> Option<&Reference> {
        self.references_in(name).first().filter(|it| it.span == name)
    }

    pub fn holes_in(&self, span: Span) -> &[Span] {
        within(&self.holes, span)
    }

    /// Whether a name in the PTX text differs in each copy of the statement.
    pub fn is_unique(&self, name: Span) -> bool {
        !within(&self.unique_numbers, name).is_empty()
    }

    /// Whether a name in the PTX text is one that the compiler takes for an operand with a modifier.
    pub(super) fn is_like_modifier(&self, name: Span) -> bool {
        let found = self.escapes.binary_search_by_key(&name.start, |it| it.1.start);
        found.is_ok_and(|index| self.escapes[index].0 == Escape::LikeModifier)
    }

    /// Where a span of the PTX text is in the host's source.
    pub fn locate(&self, span: Span) -> Span {
        locate(&self.text, span)
    }

    /// Moves a finding from the PTX text to the host's source. Its fix becomes a suggestion, if it
    /// can be made there without escapes.
    pub fn relocate(&self, finding: &mut Finding, source: &[u8]) {
        if let [reference] = self.references_in(finding.span) {
            let written = code(&source[self.locate(reference.span).range()]);
            let name = code(&self.text()[reference.span.range()]);
            finding.message = finding.message.replace(&name, &written);
        }
        finding.span = self.locate(finding.span);
        finding.labels.iter_mut().for_each(|label| label.span = self.locate(label.span));
        finding.fix = finding.fix.take().and_then(|mut fix| {
            let replaced = &self.text()[fix.span.range()];
            (fix.span, fix.certain) = (self.locate(fix.span), false);
            let is_plain = !fix.replacement.contains(['%', '$', '{', '}', '"', '\'', '\\', '\n']);
            (is_plain && source[fix.span.range()] == *replaced).then_some(fix)
        });
    }
}

/// As [`MappedText::locate`], but text that was put together from distant places, as by a macro or
/// a variable, is located at its first part.
pub(super) fn locate(text: &MappedText, span: Span) -> Span {
    /// Quotes, indentation and comments stand between the literals of one instruction.
    const MOST_BETWEEN: usize = 160;
    let (whole, first) = (text.locate(span), text.ranges(span).next());
    let Some((_, first, ())) = first else { return whole };
    let is_together = whole.start == first.start
        && whole.range().len() <= first.range().len() + 4 * span.range().len() + MOST_BETWEEN;
    if is_together { whole } else { first }
}
