//! Finds what a template leaves to its holes and to other statements, and takes that out of the
//! text, so that the rest parses and can be checked.

use super::template::{Template, within};
use crate::isa::tables::is_opcode;
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

/// Its spans are in the PTX text.
#[derive(Default)]
pub struct Outline {
    /// Each `{` of a block that the template does not close.
    pub unclosed: Vec<Span>,
    /// Each `}` of a block that it did not open.
    pub unopened: Vec<Span>,
    /// The mnemonics that have a hole in them, without which their instructions are left out.
    pub partial_mnemonics: Vec<Span>,
    /// Whether statements were left out.
    pub has_gaps: bool,
    /// Whether one of them may declare names.
    pub may_declare: bool,
    /// Whether a hole may hold whole statements, and so braces.
    pub may_hold_blocks: bool,
    /// Whether it starts or stops within the `{a, b}` of an instruction.
    pub splits_vector: bool,
}

/// A span to fill with one byte.
type Edit = (Span, u8);
type Token = (TokenKind, Span);

struct Outliner<'t> {
    template: &'t Template,
    outline: Outline,
    edits: Vec<Edit>,
}

impl Outline {
    pub(super) fn of(template: &Template) -> (Self, Vec<Edit>) {
        let tokens: Vec<Token> = Lexer::new(template.text(), template.code).code().collect();
        let mut outliner = Outliner { template, outline: Self::default(), edits: Vec::new() };
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            rest = &rest[outliner.step(rest)..];
        }
        let Outliner { outline, mut edits, .. } = outliner;
        edits.extend(outline.unclosed.iter().chain(&outline.unopened).map(|&it| (it, b' ')));
        (outline, edits)
    }

    pub fn shares_blocks(&self) -> bool {
        self.may_hold_blocks || !self.unclosed.is_empty() || !self.unopened.is_empty()
    }
}

impl Outliner<'_> {
    fn has_hole(&self, span: Span) -> bool {
        !self.template.holes_in(span).is_empty()
    }

    fn starts_with_hole(&self, span: Span) -> bool {
        self.template.holes_in(span).first().is_some_and(|hole| hole.start == span.start)
    }

    fn leave_out(&mut self, span: Span) {
        self.outline.has_gaps = true;
        self.edits.push((span, b' '));
    }

    /// Takes a brace, a label or a statement, and gives the number of its tokens.
    fn step(&mut self, tokens: &[Token]) -> usize {
        match *tokens {
            [(TokenKind::OpenBrace, brace), ..] => self.outline.unclosed.push(brace),
            [(TokenKind::CloseBrace, brace), ..] => {
                if self.outline.unclosed.pop().is_none() {
                    self.outline.unopened.push(brace);
                }
            }
            [(TokenKind::Name, name), (TokenKind::Colon, colon), ..] => {
                if self.has_hole(name) {
                    self.outline.may_declare = true;
                    self.leave_out(name.to(colon));
                }
                return 2;
            }
            [(TokenKind::Name, name), ref rest @ ..]
                if self.starts_with_hole(name) && self.starts_statement(rest) =>
            {
                (self.outline.may_declare, self.outline.may_hold_blocks) = (true, true);
                self.leave_out(name);
            }
            _ => {
                let length = self.statement_length(tokens);
                self.statement(&tokens[..length]);
                return length;
            }
        }
        1
    }

    fn starts_statement(&self, tokens: &[Token]) -> bool {
        match *tokens {
            [] | [(TokenKind::At | TokenKind::CloseBrace, _), ..] => true,
            [(TokenKind::Dotted, word), ..] => is_opcode(&self.template.text()[word.range()]),
            [(TokenKind::Directive, word), ..] => &self.template.text()[word.range()] == b".reg",
            _ => false,
        }
    }

    /// Up to its `;` or, if it lacks that, to the `}` of its block.
    fn statement_length(&mut self, tokens: &[Token]) -> usize {
        let mut depth = 0_usize;
        for (index, &(kind, _)) in tokens.iter().enumerate() {
            match kind {
                TokenKind::Semicolon => return index + 1,
                TokenKind::OpenBrace => depth += 1,
                TokenKind::CloseBrace if depth > 0 => depth -= 1,
                TokenKind::CloseBrace => match tokens.get(index + 1) {
                    // It ends a vector, whose `{` is missing or in an earlier statement.
                    Some((
                        TokenKind::Comma | TokenKind::Semicolon | TokenKind::CloseBracket,
                        _,
                    )) => {
                        let starts = matches!(tokens[0].0, TokenKind::Dotted | TokenKind::At);
                        self.outline.splits_vector |= !starts;
                    }
                    _ => return index,
                },
                _ => {}
            }
        }
        self.outline.splits_vector |= depth > 0;
        tokens.len()
    }

    fn statement(&mut self, tokens: &[Token]) {
        let span = tokens[0].1.to(tokens[tokens.len() - 1].1);
        if tokens[0].0 == TokenKind::Directive {
            let template = self.template;
            // A name may be built from that of an operand, as in `%0_low`.
            let is_built = |&(_, name): &Token| match template.references_in(name) {
                [] => false,
                [first, ..] => first.span != name || first.operand.is_none(),
            };
            if self.has_hole(span)
                || tokens.iter().any(is_built)
                || !within(&template.unknown_integers, span).is_empty()
            {
                self.outline.may_declare = true;
                self.leave_out(span);
            }
        } else if self.has_hole(span) {
            self.instruction(tokens, span);
        }
    }

    fn instruction(&mut self, tokens: &[Token], span: Span) {
        let guard = match tokens {
            [(TokenKind::At, _), (TokenKind::Bang, _), ..] => 3,
            [(TokenKind::At, _), ..] => 2,
            _ => 0,
        };
        let Some(&(_, first)) = tokens.get(guard) else { return self.leave_out(span) };
        let text = &self.template.text()[first.start as usize..span.end as usize];
        let is_in_mnemonic = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.:".contains(byte);
        let length = text.iter().take_while(is_in_mnemonic).count();
        let mnemonic = Span::new(first.start, first.start + length as u32);
        let operands = &tokens[tokens.partition_point(|it| it.1.start < mnemonic.end)..];
        let is_ended = matches!(operands.last(), Some((TokenKind::Semicolon, _)));
        let unsure = (0..operands.len())
            .find(|&index| self.has_hole(operands[index].1) && !is_operand(operands, index));
        // Only a hole can end a statement that has no `;`, and more may follow it there.
        let holds_statements = !is_ended || self.starts_with_hole(mnemonic);
        self.outline.may_declare |= holds_statements;
        self.outline.may_hold_blocks |= holds_statements;
        match unsure {
            _ if length == 0 || self.has_hole(mnemonic) => {
                self.outline.partial_mnemonics.extend((length > 0).then_some(mnemonic));
                self.leave_out(span);
            }
            None => {}
            // It may be more of the mnemonic.
            Some(index) if index == 0 || operands[0].0 == TokenKind::Directive => {
                self.leave_out(span);
            }
            // One name takes the place of all the operands.
            Some(_) => {
                let (start, last) = (operands[0].1.start, span.end - 1);
                self.edits.push((Span::new(start, start + 1), b' '));
                self.edits.push((Span::new(start + 1, last), b'h'));
                self.edits.push((Span::new(last, span.end), b';'));
            }
        }
    }
}

/// Whether the token at `index` is a name where an operand, or an element of one, can stand.
fn is_operand(tokens: &[Token], index: usize) -> bool {
    use TokenKind::*;
    let before = index.checked_sub(1).map(|it| tokens[it].0);
    tokens[index].0 == Name
        && matches!(before, None | Some(Comma | OpenBrace | OpenBracket | OpenParen))
        && (tokens.get(index + 1)).is_some_and(|after| {
            matches!(after.0, Comma | Semicolon | CloseBrace | CloseBracket | CloseParen)
        })
}
