//! The items of a module, and the directives that may also stand in a body.

use super::block::Enclosure;
use super::{Parsed, Parser};
use crate::ast::item::{Function, FunctionKind, Item, ItemKind, Linkage, Prototype};
use crate::ast::line::{LineKind, Role};
use crate::isa::tables::is_opcode;
use crate::lexer::TokenKind;
use crate::source::Span;

impl Parser<'_, '_> {
    pub(super) fn top_level(&mut self) {
        let first = self.token.span;
        while !self.at(TokenKind::End) {
            let start = self.token.span;
            if self.at_macro() {
                self.macro_calls();
            } else if self.at_body_statement() {
                self.statements_outside_function();
            } else if self.at(TokenKind::CloseBrace) {
                // After an error, it most likely closes what could not be read.
                if !self.module.damaged {
                    self.error(start, "this `}` closes nothing");
                }
                self.bump();
                self.end_line(LineKind::Close);
            } else {
                let mut items = std::mem::take(&mut self.module.items);
                if self.item(&mut items, false).is_err() {
                    self.module.damaged = true;
                    self.recover(start);
                }
                self.module.items = items;
            }
        }
        if self.unknown_directives > 0 {
            self.check_balance(first.to(self.token.span));
        }
    }

    pub(super) fn at_body_statement(&self) -> bool {
        match self.token.kind {
            TokenKind::At | TokenKind::OpenBrace => true,
            TokenKind::Name | TokenKind::Dotted => {
                is_opcode(self.text()) || self.peek().0 == TokenKind::Colon
            }
            _ => self.directive() == b"loc",
        }
    }

    fn statements_outside_function(&mut self) {
        let start = self.token.span;
        // After an error, they are most likely the body of a function whose header was spoilt.
        if !self.dialect.fragment && !self.module.damaged {
            self.error(
                start,
                "this may only stand inside a function; is there a `{` missing, or a `}` too many?",
            );
            self.module.damaged = true;
        }
        self.fragment(Prototype::default());
    }

    pub(super) fn fragment(&mut self, prototype: Prototype) {
        let start = self.token.span;
        let (name, body) = (Span::at(start.start), Some(self.block(Enclosure::Bare)));
        let function = Function {
            kind: FunctionKind::Fragment,
            linkage: None,
            attributes: Vec::new(),
            name,
            prototype,
            body,
        };
        self.module
            .items
            .push(Item { span: self.since(start), kind: ItemKind::Function(Box::new(function)) });
    }

    /// Whether the next token starts something that no function can hold.
    pub(super) fn at_module_directive(&self) -> bool {
        match self.directive() {
            b"visible" | b"extern" | b"weak" => self.module.text(self.peek().1) == b".entry",
            directive => matches!(directive, b"entry" | b"section" | b"version"),
        }
    }

    /// One directive or declaration. A declaration gives an item for each variable.
    pub(super) fn item(&mut self, items: &mut Vec<Item>, in_body: bool) -> Parsed {
        let start = self.token.span;
        let kind = match self.directive() {
            b"pragma" => ItemKind::Pragma(self.pragma()?),
            b"target" => {
                self.bump();
                ItemKind::Target(self.collect(Role::Word, |parser| parser.name("a target"))?)
            }
            b"alias" => {
                self.bump();
                let alias = self.name("the alias's name")?;
                self.attached().expect(TokenKind::Comma, "`,`")?;
                let aliasee = self.name("a function's name")?;
                self.semicolon("`;`")?;
                ItemKind::Alias { alias, aliasee }
            }
            _ if self.at(TokenKind::DwarfLine) => {
                self.bump();
                ItemKind::Dwarf
            }
            b"version" if !in_body => self.version()?,
            b"address_size" if !in_body => {
                self.bump();
                ItemKind::AddressSize(self.number()?)
            }
            b"file" if !in_body => self.file()?,
            b"section" if !in_body => return self.section().map(|item| items.push(item)),
            b"nv_intermediate_source_section" if !in_body => {
                return self.source_section().map(|item| items.push(item));
            }
            _ => return self.linked_item(items, in_body),
        };
        items.push(Item { span: self.since(start), kind });
        self.end_line(LineKind::Directive);
        Ok(())
    }

    fn linked_item(&mut self, items: &mut Vec<Item>, in_body: bool) -> Parsed {
        let start = self.token.span;
        let linkage = match self.directive() {
            b"extern" => Some(Linkage::Extern),
            b"visible" => Some(Linkage::Visible),
            b"weak" => Some(Linkage::Weak),
            b"common" => Some(Linkage::Common),
            _ => None,
        };
        let linkage = linkage.map(|linkage| (linkage, self.bump()));
        match (self.directive(), linkage) {
            (b"entry" | b"func", Some((Linkage::Common, _))) => {
                self.fail(start, "only a `.global` variable can be `.common`")
            }
            (b"entry" | b"func", _) => {
                self.function(start, linkage, in_body).map(|item| items.push(item))
            }
            (_, Some(_)) if in_body => {
                self.fail(start, "a variable with linkage must be declared outside functions")
            }
            _ if self.at_declaration() => self.declaration(start, linkage, items),
            (_, Some(_)) => self.expected_one_of(
                "`.entry`, `.func` or a state space",
                &[".entry", ".func", ".global", ".shared", ".const"],
            ),
            _ if in_body => self.expected_statement("an instruction, a label or a declaration"),
            _ => self.expected_statement("a directive or a declaration"),
        }
    }

    fn version(&mut self) -> Parsed<ItemKind> {
        self.bump();
        let gap = self.module.text(Span::new(self.previous.end, self.token.span.start));
        let number = str::from_utf8(self.text()).unwrap_or_default();
        let is_digits =
            |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        if !number
            .split_once('.')
            .is_some_and(|(major, minor)| is_digits(major) && is_digits(minor))
        {
            return self.expected("a version such as `8.5`");
        }
        if !gap.iter().all(|byte| matches!(byte, b' ' | b'\t')) {
            return self
                .fail(self.token.span, "only spaces may stand between `.version` and its number");
        }
        Ok(ItemKind::Version(number.parse().ok(), self.bump()))
    }

    pub(super) fn pragma(&mut self) -> Parsed<Vec<Span>> {
        self.bump();
        let strings =
            self.collect(Role::Word, |parser| parser.expect(TokenKind::String, "a string"))?;
        self.semicolon("`,` or `;`").map(|()| strings)
    }
}
