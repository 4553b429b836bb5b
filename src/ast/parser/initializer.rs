//! Initializers, which are summed up as they are read.

use super::{Parsed, Parser};
use crate::ast::Constant;
use crate::ast::item::{InitialAddress, Initializer, Lists, Number};
use crate::ast::line::Role;
use crate::lexer::TokenKind;
use crate::source::Span;

/// More distinct masks than this cannot all be valid.
const MOST_MASKS: usize = 16;

impl Parser<'_, '_> {
    pub(super) fn initializer(&mut self) -> Parsed<Initializer> {
        let start = self.token.span;
        let mut summary = Initializer::default();
        self.initial_value(&mut summary, 0)?;
        Ok(Initializer { span: self.since(start), ..summary })
    }

    #[inline(always)]
    fn initial_value(&mut self, summary: &mut Initializer, depth: usize) -> Parsed {
        let start = self.token.span;
        if self.at(TokenKind::OpenBrace) {
            return self.nested(|parser| parser.initial_list(summary, depth));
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
            summary.fields.push((start, self.since(value)));
            return Ok(());
        }
        if self.at_symbol() {
            self.initial_address(summary, false)?;
        } else {
            let constant = self.constant()?;
            let span = self.since(start);
            match constant {
                Constant::Int(mask) if self.at(TokenKind::OpenParen) => {
                    self.masked(summary, Number { value: mask as u64, span })?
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
    fn initial_list(&mut self, summary: &mut Initializer, depth: usize) -> Parsed {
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
                parser.initial_value(summary, depth + 1)
            })?;
        }
        self.attached().expect(TokenKind::CloseBrace, "`,` or `}`")?;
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
    fn masked(&mut self, summary: &mut Initializer, mask: Number) -> Parsed {
        if summary.masks.len() < MOST_MASKS
            && summary.masks.iter().all(|known| known.value != mask.value)
        {
            summary.masks.push(mask);
        }
        self.attached().bump_prefix();
        if self.at_symbol() {
            self.initial_address(summary, true)?;
        } else {
            self.integer()?;
            summary.first_integer.get_or_insert(mask.span);
            summary.first_masked_integer.get_or_insert(mask.span);
        }
        self.attached().expect(TokenKind::CloseParen, "`)`").map(drop)
    }

    #[inline(never)]
    fn initial_address(&mut self, summary: &mut Initializer, masked: bool) -> Parsed {
        let mut name: Span = self.name("a name")?;
        let generic =
            self.module.text(name) == b"generic" && self.eat_attached(TokenKind::OpenParen);
        if generic {
            name = self.attached().name("a variable's name")?;
            self.attached().expect(TokenKind::CloseParen, "`)`")?;
        }
        let has_offset = self.offset()?.is_some();
        summary.addresses.push(InitialAddress { name, generic, masked, has_offset });
        Ok(())
    }
}
