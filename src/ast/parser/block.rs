//! The statements of a function's body.

use super::{MAX_BLOCK_DEPTH, Parsed, Parser, is_reserved};
use crate::ast::body::{Body, Statement, StatementKind};
use crate::ast::item::{Item, ItemKind};
use crate::ast::line::{LineKind, Role};
use crate::lexer::TokenKind;
use crate::source::Span;
use crate::wording::code;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Enclosure {
    Braced,
    /// Statements with no function around them.
    Bare,
}

/// Moves a buffer's contents into an allocation that fits them. A small buffer is kept for reuse.
fn fitted<T>(buffer: &mut Vec<T>) -> Vec<T> {
    const LARGEST_COPIED: usize = 1 << 20;
    if size_of_val(buffer.as_slice()) > LARGEST_COPIED {
        return std::mem::take(buffer);
    }
    let mut contents = Vec::with_capacity(buffer.len());
    contents.append(buffer);
    contents
}

impl Parser<'_, '_> {
    pub(super) fn block(&mut self, enclosure: Enclosure) -> Body {
        let (start, errors) = (self.token.span, self.failures());
        self.mnemonics.start_list();
        if enclosure == Enclosure::Braced {
            self.brace(LineKind::Open);
        }
        self.statements(start, enclosure);
        let damaged = self.failures() > errors;
        let buffers = &mut self.body;
        Body {
            span: start.to(self.previous),
            statements: fitted(&mut buffers.statements),
            nodes: fitted(&mut buffers.nodes),
            constants: fitted(&mut buffers.constants),
            mnemonics: fitted(&mut buffers.mnemonics),
            items: fitted(&mut buffers.items),
            locations: fitted(&mut buffers.locations),
            damaged,
        }
    }

    fn failures(&self) -> usize {
        self.module.syntax_errors.len() + self.unknown_directives
    }

    pub(super) fn brace(&mut self, kind: LineKind) -> Span {
        let span = self.bump();
        self.end_line(kind);
        span
    }

    #[inline]
    pub(super) fn push_statement(&mut self, span: Span, kind: StatementKind) {
        self.body.statements.push(Statement { span, kind });
    }

    fn statements(&mut self, opening: Span, enclosure: Enclosure) {
        let mut open_blocks = Vec::new();
        loop {
            let start = self.token.span;
            let is_outermost = open_blocks.is_empty();
            let result = match self.token.kind {
                TokenKind::Name if self.at_macro() => {
                    self.macro_calls();
                    Ok(())
                }
                TokenKind::Name | TokenKind::Dotted | TokenKind::At => self.instruction_or_label(),
                TokenKind::Directive if self.text() == b".loc" => self.location(),
                TokenKind::OpenBrace if open_blocks.len() == MAX_BLOCK_DEPTH => {
                    self.give_up(format!("blocks may nest only {MAX_BLOCK_DEPTH} deep"))
                }
                TokenKind::OpenBrace => {
                    open_blocks.push(self.brace(LineKind::Open));
                    self.push_statement(start, StatementKind::Open);
                    Ok(())
                }
                TokenKind::CloseBrace if is_outermost => {
                    // After a spoilt header, this closes the function that the statements were meant for.
                    if enclosure == Enclosure::Braced || self.module.damaged {
                        self.brace(LineKind::Close);
                    }
                    return;
                }
                TokenKind::CloseBrace => {
                    open_blocks.pop();
                    self.brace(LineKind::Close);
                    self.push_statement(start, StatementKind::Close);
                    Ok(())
                }
                _ if enclosure == Enclosure::Bare && is_outermost && self.ends_fragment() => return,
                kind if kind == TokenKind::End
                    || self.at_module_directive()
                    || self.at_function_definition() =>
                {
                    return self.never_closed(open_blocks.pop().unwrap_or(opening));
                }
                _ => self.body_item(),
            };
            if result.is_err() {
                self.recover(start);
            }
        }
    }

    fn ends_fragment(&self) -> bool {
        self.at(TokenKind::End)
            || self.at_module_directive()
            || matches!(self.directive(), b"func" | b"visible" | b"extern" | b"weak" | b"file")
    }

    /// A function may be declared in a body, but not defined.
    fn at_function_definition(&self) -> bool {
        const LONGEST_HEADER: usize = 4096;
        let ahead = self.window.lexer_at(self.token.span.end).code().take(LONGEST_HEADER);
        // After linkage comes the header's own `.func`. Any other starts the next header.
        let header = ahead
            .enumerate()
            .take_while(|&(at, (_, span))| at == 0 || self.module.text(span) != b".func");
        let mut header = header.map(|(_, (kind, _))| kind);
        matches!(self.directive(), b"func" | b"visible" | b"weak")
            && header.find(|kind| matches!(kind, TokenKind::OpenBrace | TokenKind::Semicolon))
                == Some(TokenKind::OpenBrace)
    }

    fn body_item(&mut self) -> Parsed {
        if self.directive() == b"loc_intermediate" {
            return self.intermediate_location();
        }
        let mut items = std::mem::take(&mut self.body.items);
        let known = items.len();
        let result = self.item(&mut items, true);
        for (index, item) in items.iter().enumerate().skip(known) {
            self.push_statement(item.span, StatementKind::Item(index as u32));
        }
        self.body.items = items;
        result
    }

    /// What follows `name:`.
    pub(super) fn labelled(&mut self, name: Span) -> Parsed {
        if is_reserved(self.module.text(name)) {
            self.error(name, format!("{} is a reserved word", code(self.module.text(name))));
        }
        let kind = if self.eat_directive(b"branchtargets").is_some() {
            ItemKind::BranchTargets {
                name,
                labels: self.collect(Role::Entry, |parser| parser.ranged_name("a label"))?,
            }
        } else if self.eat_directive(b"calltargets").is_some() {
            ItemKind::CallTargets {
                name,
                functions: self.collect(Role::Entry, |parser| parser.name("a function's name"))?,
            }
        } else if self.eat_directive(b"callprototype").is_some() {
            ItemKind::CallPrototype { name, prototype: Box::new(self.call_prototype()?) }
        } else {
            self.push_statement(name, StatementKind::Label);
            self.end_line(LineKind::Label);
            return Ok(());
        };
        self.semicolon("`;`")?;
        let span = self.since(name);
        self.push_statement(span, StatementKind::Item(self.body.items.len() as u32));
        self.body.items.push(Item { span, kind });
        self.end_line(LineKind::Directive);
        Ok(())
    }
}
