//! `.file`, `.loc` and the sections of debug data.

use super::memo::Meaning;
use super::{Parsed, Parser};
use crate::ast::item::{Item, ItemKind, Section};
use crate::ast::line::{LineKind, Role};
use crate::ast::location::{Location, SourcePosition};
use crate::isa::{DataType, StateSpace};
use crate::lexer::TokenKind;
use crate::source::Span;

impl Parser<'_, '_> {
    pub(super) fn file(&mut self) -> Parsed<ItemKind> {
        self.bump();
        let index = self.number_in_32_bits()?;
        let path = self.expect(TokenKind::String, "a path in quotes")?;
        if self.at(TokenKind::String) {
            let message = "`.file` takes one path; join the directory and the name with `/`";
            self.error(path.to(self.token.span), message);
            self.bump();
        }
        let has_timestamp = self.eat_attached(TokenKind::Comma);
        if has_timestamp {
            self.number()?;
            if self.eat_attached(TokenKind::Comma) {
                self.number()?;
            }
        }
        Ok(ItemKind::File { index, path, has_timestamp })
    }

    #[inline(always)]
    fn source_position(&mut self) -> Parsed<SourcePosition> {
        Ok([self.number_in_32_bits()?, self.number_in_32_bits()?, self.number_in_32_bits()?]
            .map(|number| number.value as u32))
    }

    #[inline(always)]
    fn keyword(&mut self, keyword: &str) -> Parsed<Span> {
        if self.text() == keyword.as_bytes() {
            Ok(self.bump())
        } else {
            self.expected_keyword(keyword)
        }
    }

    #[cold]
    fn expected_keyword(&mut self, keyword: &str) -> Parsed<Span> {
        self.expected(&format!("`{keyword}`"))
    }

    pub(super) fn location(&mut self) -> Parsed {
        let start = self.bump();
        let position = self.source_position()?;
        let mut inlined = None;
        if self.eat_attached(TokenKind::Comma) {
            self.keyword("function_name")?;
            let label = self.data_symbol()?;
            if self.eat_attached(TokenKind::Plus) {
                self.attached().number()?;
            }
            self.attached().expect(TokenKind::Comma, "`,`")?;
            self.keyword("inlined_at")?;
            inlined = Some((label, self.source_position()?));
        }
        let span = self.since(start);
        self.outline.locations.push(Location { span, position, inlined });
        let offset = |at: u32| (at - span.start) as u16;
        self.remember(span, || Meaning::Location {
            label: inlined.map(|(label, _)| (offset(label.start), offset(label.end))),
        });
        self.end_line(LineKind::Directive);
        Ok(())
    }

    pub(super) fn intermediate_location(&mut self) -> Parsed {
        let span = self.bump();
        self.source_position()?;
        // It is no statement, and only its gate matters, so one item stands for a run of them.
        if !matches!(
            self.outline.items.last(),
            Some(Item { kind: ItemKind::IntermediateLocation, .. })
        ) {
            self.outline.items.push(Item { span, kind: ItemKind::IntermediateLocation });
        }
        self.end_line(LineKind::Directive);
        Ok(())
    }

    /// Whether the next token is a directive that means nothing else, and so can name a section.
    fn at_section_name(&self) -> bool {
        let name = self.directive();
        !name.is_empty() && DataType::named(name).is_none() && StateSpace::named(name).is_none()
    }

    #[inline]
    fn data_symbol(&mut self) -> Parsed<Span> {
        if self.at(TokenKind::Name) || self.at_section_name() {
            Ok(self.bump())
        } else {
            self.expected("a label")
        }
    }

    pub(super) fn section(&mut self) -> Parsed<Item> {
        let start = self.bump();
        if !self.at_section_name() {
            return self.expected("a section, such as `.debug_info`");
        }
        let mut section = Section { name: self.bump(), ..Section::default() };
        self.braced_lines(|parser| {
            if !parser.at(TokenKind::Name) {
                return parser.data(&mut section);
            }
            section.labels.push(parser.bump());
            parser.attached().expect(TokenKind::Colon, "`:`")?;
            parser.end_line(LineKind::Label);
            Ok(())
        })?;
        Ok(Item { span: self.since(start), kind: ItemKind::Section(Box::new(section)) })
    }

    /// Ends a header's line, and reads a block of lines that have no terminator.
    fn braced_lines(&mut self, mut line: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        if !self.at(TokenKind::OpenBrace) {
            return self.expected("`{`");
        }
        self.end_line(LineKind::Directive);
        let opening = self.brace(LineKind::Open);
        while !self.at(TokenKind::CloseBrace) {
            if self.at(TokenKind::End) || self.at_module_directive() {
                self.never_closed(opening);
                return Ok(());
            }
            let start = self.token.span;
            if line(self).is_err() {
                let is_done = |parser: &Self| {
                    parser.on_new_line()
                        || matches!(parser.token.kind, TokenKind::CloseBrace | TokenKind::End)
                };
                while self.token.span == start || !is_done(self) {
                    self.skip_token();
                }
                self.end_line(LineKind::Opaque);
            }
        }
        self.brace(LineKind::Close);
        Ok(())
    }

    fn data(&mut self, section: &mut Section) -> Parsed {
        let ty = DataType::named(self.directive()).filter(|ty| {
            matches!(ty, DataType::B8 | DataType::B16 | DataType::B32 | DataType::B64)
        });
        let Some(ty) = ty else { return self.expected("`.b8`, `.b16`, `.b32`, `.b64` or a label") };
        self.bump();
        if self.at_symbol() || self.at(TokenKind::Directive) {
            let label = self.data_symbol()?;
            if self.eat_attached(TokenKind::Plus) {
                self.attached().number()?;
                section.first_offset.get_or_insert(self.since(label));
            } else if self.module.text(label)[0] != b'.' && self.eat_attached(TokenKind::Minus) {
                self.attached().expect(TokenKind::Name, "a label")?;
                section.first_difference.get_or_insert(self.since(label));
            }
            if ty.bits() < 32 {
                self.bad_constant(label, format!("a label needs `.b32` or `.b64`, not `{ty}`"));
            }
        } else {
            let mut index = 0;
            self.comma_separated(Role::Element, |parser| {
                parser.start_element(index);
                index += 1;
                parser.signed_number(ty, section)
            })?;
        }
        self.end_line(LineKind::Directive);
        Ok(())
    }

    #[inline(always)]
    fn signed_number(&mut self, ty: DataType, section: &mut Section) -> Parsed {
        let (start, negative) = (self.token.span, self.at(TokenKind::Minus));
        if negative {
            section.first_negative.get_or_insert(start);
            self.bump_prefix();
        }
        let largest = u64::MAX >> (64 - ty.bits());
        let value = self.number()?.value;
        // Of a positive number, `ptxas` looks only at the low half.
        let is_too_wide =
            if negative { value > largest / 2 + 1 } else { u64::from(value as u32) > largest };
        if is_too_wide {
            self.too_wide(start, ty);
        }
        Ok(())
    }

    #[cold]
    fn too_wide(&mut self, start: Span, ty: DataType) {
        self.bad_constant(self.since(start), format!("this value does not fit in `{ty}`"));
    }

    pub(super) fn source_section(&mut self) -> Parsed<Item> {
        let start = self.bump();
        self.braced_lines(|parser| {
            parser.keyword(".code_block")?;
            let (start, errors) = (parser.previous, parser.module.syntax_errors.len());
            let mut is_source = Vec::new();
            parser.braced_lines(|parser| {
                is_source.push(parser.at(TokenKind::RawSource));
                parser.code_block_line()
            })?;
            if is_source != [false, false, true] && parser.module.syntax_errors.len() == errors {
                parser.error(
                    start,
                    "a `.code_block` holds `.ir_name`, `.sourceFileName` and then its source",
                );
            }
            Ok(())
        })?;
        Ok(Item { span: self.since(start), kind: ItemKind::SourceSection })
    }

    fn code_block_line(&mut self) -> Parsed {
        let value = match self.directive() {
            b"ir_name" => Some((TokenKind::String, "a string")),
            b"sourceFileName" => Some((TokenKind::Int, "a file's index")),
            _ if self.at(TokenKind::RawSource) => None,
            _ => return self.expected("`.ir_name`, `.sourceFileName` or `.source_begin`"),
        };
        self.bump();
        if let Some((kind, wanted)) = value {
            self.attached().expect(TokenKind::Colon, "`:`")?;
            self.expect(kind, wanted)?;
        }
        self.end_line(LineKind::Directive);
        Ok(())
    }
}
