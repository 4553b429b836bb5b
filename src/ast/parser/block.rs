//! The statements of a function's body.

use super::memo::Meaning;
use super::{MAX_BLOCK_DEPTH, Parsed, Parser, is_reserved};
use crate::ast::body::Outline;
use crate::ast::item::{Item, ItemKind};
use crate::ast::line::{LineKind, Role};
use crate::ast::location::Locations;
use crate::ast::packed::{PackedBody, PackedCode, PackedStatement};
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
        buffer.shrink_to_fit();
        return std::mem::take(buffer);
    }
    let mut contents = Vec::with_capacity(buffer.len());
    contents.append(buffer);
    contents
}

impl Parser<'_, '_> {
    pub(super) fn block(&mut self, enclosure: Enclosure) -> PackedBody {
        let (start, errors) = (self.token.span, self.failures());
        self.workspace.start_body();
        if enclosure == Enclosure::Braced {
            self.brace(LineKind::Open);
        }
        self.statements(start, enclosure);
        let outline = Outline {
            span: start.to(self.previous),
            mnemonics: fitted(&mut self.outline.mnemonics),
            items: fitted(&mut self.outline.items),
            locations: Locations {
                all: fitted(&mut self.outline.locations.all),
                inlined: fitted(&mut self.outline.locations.inlined),
            },
            damaged: self.failures() > errors,
        };
        let code = PackedCode {
            statements: fitted(&mut self.code.statements),
            values: fitted(&mut self.code.values),
            constants: fitted(&mut self.code.constants),
            node_count: std::mem::take(&mut self.code.node_count),
        };
        PackedBody::new(outline, code, self.workspace.shared_patterns.clone())
    }

    fn failures(&self) -> usize {
        self.module.syntax_errors.len() + self.unknown_directives
    }

    pub(super) fn brace(&mut self, kind: LineKind) -> Span {
        let span = self.bump();
        self.end_line(kind);
        span
    }

    fn statements(&mut self, opening: Span, enclosure: Enclosure) {
        let mut open_blocks = Vec::new();
        loop {
            self.take_repeats();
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
                    self.code.statements.push(PackedStatement::open(start));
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
                    self.code.statements.push(PackedStatement::close(start));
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
        let mut items = std::mem::take(&mut self.outline.items);
        let known = items.len();
        let result = self.item(&mut items, true);
        self.code.statements.extend((known..items.len()).map(PackedStatement::item));
        self.outline.items = items;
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
            self.code.statements.push(PackedStatement::label(name));
            self.remember(self.since(name), || Meaning::Label {
                length: name.range().len() as u16,
            });
            self.end_line(LineKind::Label);
            return Ok(());
        };
        self.semicolon("`;`")?;
        let span = self.since(name);
        self.code.statements.push(PackedStatement::item(self.outline.items.len()));
        self.outline.items.push(Item { span, kind });
        self.end_line(LineKind::Directive);
        Ok(())
    }
}
