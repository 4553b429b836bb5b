//! Initializers, which are summed up as they are read.

use super::{Parsed, Parser, Workspace};
use crate::ast::Constant;
use crate::ast::dialect::Dialect;
use crate::ast::initial_value::{InitialValue, InitialValueKind, ValueSink};
use crate::ast::item::{InitialAddress, Initializer, Lists, Number};
use crate::ast::line::Role;
use crate::lexer::TokenKind;
use crate::source::Span;

/// More distinct masks than this cannot all be valid.
const MOST_MASKS: usize = 16;

/// Reads the initializer at `span` again, and keeps its values.
pub fn parse_initial_value(source: &[u8], span: Span) -> Option<InitialValue> {
    let (dialect, mut workspace) = (Dialect { code: span, ..Dialect::default() }, Workspace::new());
    let mut parser = Parser::new(source, dialect, span, None, &mut workspace);
    let mut values = Vec::new();
    let read = parser.initial_value(&mut Initializer::default(), &mut values, 0);
    read.ok().and(values.pop())
}

impl Parser<'_, '_> {
    pub(super) fn initializer(&mut self) -> Parsed<Initializer> {
        let start = self.token.span;
        let mut summary = Initializer::default();
        self.initial_value(&mut summary, &mut (), 0)?;
        Ok(Initializer { span: self.since(start), ..summary })
    }

    #[inline(always)]
    fn initial_value(
        &mut self,
        summary: &mut Initializer,
        values: &mut impl ValueSink,
        depth: usize,
    ) -> Parsed {
        let start = self.token.span;
        if self.at(TokenKind::OpenBrace) {
            return self.nested(|parser| parser.initial_list(summary, values, depth));
        }
        if self.at(TokenKind::Name) && depth > 0 && self.peek().0 == TokenKind::Assign {
            self.bump();
            self.bump();
            let value = self.token.span;
            if self.at_symbol() {
                self.name("a value").map(drop)
            } else {
                self.constant().map(drop)
            }?;
            let value = self.since(value);
            summary.fields.push((start, value));
            values.value(self.since(start), InitialValueKind::Field { name: start, value });
            return Ok(());
        }
        if self.at_symbol() && !self.at_macro_expression() {
            self.initial_address(summary, values, false)?;
        } else {
            let constant = self.constant()?;
            let span = self.since(start);
            if !matches!(constant, Constant::Int(_)) || !self.at(TokenKind::OpenParen) {
                values.value(span, InitialValueKind::Constant(constant));
            }
            match constant {
                Constant::Int(mask) if self.at(TokenKind::OpenParen) => {
                    self.masked(summary, values, Number { value: mask as u64, span })?
                }
                Constant::Int(_) => _ = summary.first_integer.get_or_insert(span),
                Constant::Single(_) => _ = summary.first_single.get_or_insert(span),
                Constant::Double(_) => _ = summary.first_double.get_or_insert(span),
            }
        }
        let here = Number { value: depth as u64, span: self.since(start) };
        if summary.shallowest.is_none_or(|other| other.value > here.value) {
            summary.shallowest = Some(here);
        }
        if summary.deepest.is_none_or(|other| other.value < here.value) {
            summary.deepest = Some(here);
        }
        Ok(())
    }

    #[inline(never)]
    fn initial_list(
        &mut self,
        summary: &mut Initializer,
        values: &mut impl ValueSink,
        depth: usize,
    ) -> Parsed {
        let start = self.bump();
        if summary.lists.len() == depth {
            let [shortest, longest] = [u64::MAX, 0].map(|value| Number { value, span: start });
            summary.lists.push(Lists { shortest, longest });
        }
        let mut length = 0;
        if !self.at(TokenKind::CloseBrace) {
            self.comma_separated(Role::Element, |parser| {
                parser.start_element(length);
                length += 1;
                parser.initial_value(summary, values, depth + 1)
            })?;
        }
        self.attached().expect(TokenKind::CloseBrace, "`,` or `}`")?;
        values.list(self.since(start), length as usize);
        let (this, lists) =
            (Number { value: length, span: self.since(start) }, &mut summary.lists[depth]);
        if length > lists.longest.value {
            lists.longest = this;
        }
        if length < lists.shortest.value {
            lists.shortest = this;
        }
        Ok(())
    }

    #[inline(never)]
    fn masked(
        &mut self,
        summary: &mut Initializer,
        values: &mut impl ValueSink,
        mask: Number,
    ) -> Parsed {
        if summary.masks.len() < MOST_MASKS
            && summary.masks.iter().all(|known| known.value != mask.value)
        {
            summary.masks.push(mask);
        }
        self.attached().bump_prefix();
        if self.at_symbol() {
            self.initial_address(summary, values, true)?;
        } else {
            let (start, value) = (self.token.span, Constant::Int(self.integer()?));
            values.value(self.since(start), InitialValueKind::Constant(value));
            summary.first_integer.get_or_insert(mask.span);
            summary.first_masked_integer.get_or_insert(mask.span);
        }
        self.attached().expect(TokenKind::CloseParen, "`)`")?;
        values.mask(self.since(mask.span), mask.value);
        Ok(())
    }

    #[inline(never)]
    fn initial_address(
        &mut self,
        summary: &mut Initializer,
        values: &mut impl ValueSink,
        masked: bool,
    ) -> Parsed {
        let start = self.name("a name")?;
        let mut name = start;
        let generic =
            self.module.text(name) == b"generic" && self.eat_attached(TokenKind::OpenParen);
        if generic {
            name = self.attached().name("a variable's name")?;
            self.attached().expect(TokenKind::CloseParen, "`)`")?;
        }
        let offset = self.offset()?;
        let (has_offset, offset) = (offset.is_some(), offset.map_or(0, |it| it.0));
        values.value(self.since(start), InitialValueKind::Address { name, offset, generic });
        summary.addresses.push(InitialAddress { name, generic, masked, has_offset });
        Ok(())
    }
}
