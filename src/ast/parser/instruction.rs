//! Instructions and their operands.

use super::errors::is_statement_directive;
use super::memo::Meaning;
use super::{Parsed, Parser};
use crate::ast::line::{Line, LineKind, Role};
use crate::ast::operand::{Constant, Marks, Node, OperandKind};
use crate::ast::packed::PackedStatement;
use crate::isa::tables::is_opcode;
use crate::lexer::TokenKind;
use crate::lexer::numbered::Numbered;
use crate::source::Span;
use crate::wording::code;

/// Whether a `[` after this mnemonic starts the number of a constant bank.
fn is_load_from_bank(mnemonic: &[u8]) -> bool {
    mnemonic.starts_with(b"ld.") && mnemonic.ends_with(b".const")
}

impl Parser<'_, '_> {
    pub(super) fn instruction_or_label(&mut self) -> Parsed {
        let start = self.token.span;
        self.nodes.clear();
        let guarded = self.at(TokenKind::At);
        if guarded {
            self.guard()?;
            if self.at_macro() {
                self.macro_calls();
                return Ok(());
            }
            if !self.token.kind.is_word() {
                return self.expected("an instruction");
            }
        }
        let is_name = self.at(TokenKind::Name);
        let word = self.role(Role::Mnemonic).bump();
        if is_name && !guarded && self.eat_attached(TokenKind::Colon) {
            return self.labelled(word);
        }
        let mnemonic = if self.at(TokenKind::Directive) {
            self.separated_mnemonic(word)
        } else if self.at(TokenKind::OpenBracket) && is_load_from_bank(self.module.text(word)) {
            self.banked_mnemonic(word)?
        } else {
            self.workspace.mnemonics.intern(self.module.text(word))
        };
        let has_operands = !self.at(TokenKind::Semicolon) && !self.lacks_operands(mnemonic);
        if has_operands {
            let is_call = self.module.text(word).starts_with(b"call");
            self.role(Role::FirstOperand)
                .comma_separated(Role::NextOperand, |parser| parser.operand(is_call))?;
        }
        if is_name && !has_operands && !guarded && self.lacks_colon(word) {
            return self.labelled(word);
        }
        self.semicolon(if has_operands { "`,` or `;`" } else { "`;`" })?;
        let span = self.since(start);
        // The names of a template are not those of the text that is parsed.
        for node in self.nodes.iter_mut().filter(|_| !self.dialect.template) {
            if node.kind == OperandKind::Name {
                node.numbered = Numbered::of(self.module.text(node.span));
            }
        }
        let pattern = self.workspace.patterns.add(span, guarded, &self.nodes);
        let index = self.workspace.mnemonics.index_in(&mut self.outline.mnemonics, mnemonic);
        self.code.statements.push(PackedStatement::instruction(span.start, pattern, index));
        let node_count = self.nodes.len();
        self.code.node_count += node_count as u32;
        self.remember(span, || Meaning::Instruction {
            pattern,
            mnemonic,
            node_count: node_count as u16,
        });
        if let Some(sink) = &mut self.sink {
            let kind = LineKind::Instruction(self.workspace.mnemonics.get(mnemonic));
            sink.line(&Line { kind, tokens: self.window.line(), unfinished: false });
        }
        self.window.clear_line();
        Ok(())
    }

    /// Whether an instruction has neither operands nor its `;`.
    #[inline]
    fn lacks_operands(&self, mnemonic: u32) -> bool {
        match self.token.kind {
            TokenKind::End | TokenKind::CloseBrace | TokenKind::At | TokenKind::Directive => true,
            TokenKind::Name | TokenKind::Dotted | TokenKind::OpenBrace
                if self.text()[0] != b'%' =>
            {
                self.follows_bare_instruction(mnemonic)
            }
            _ => false,
        }
    }

    /// Whether `word`, which stands alone, is most likely a label. If so, it says so.
    fn lacks_colon(&mut self, word: Span) -> bool {
        let is_label = !self.at(TokenKind::Semicolon)
            && self.dialect.preprocessed.is_none()
            && self.previous == word
            && !is_opcode(self.module.text(word));
        if is_label {
            let name = code(self.module.text(word));
            self.error(
                word,
                format!("{name} is not an instruction; if it is a label, it needs a `:`"),
            );
        }
        is_label
    }

    /// An operand may be spelt like an instruction. Line breaks must not decide whether such text
    /// parses, since formatting moves them, so it is the mnemonic that does.
    #[inline(never)]
    fn follows_bare_instruction(&self, mnemonic: u32) -> bool {
        let mnemonic = self.workspace.mnemonics.get(mnemonic);
        let is_bare = match &mnemonic.decoded {
            Some(decoded) => decoded.signatures.iter().all(|it| it.operands.is_empty()),
            // It may be a label without its `:`.
            None => !mnemonic.text.contains('.') && !is_opcode(mnemonic.text.as_bytes()),
        };
        if is_bare && self.at(TokenKind::OpenBrace) {
            return mnemonic.decoded.is_some() || self.starts_statement();
        }
        if is_bare && is_opcode(self.text()) && self.peek().0 != TokenKind::Comma {
            return true;
        }
        // No operand has one of these as its second token, so either way there is an error.
        self.on_new_line()
            && !self.at(TokenKind::OpenBrace)
            && matches!(self.peek().0, TokenKind::Name | TokenKind::Colon | TokenKind::OpenBrace)
            && self.starts_statement()
    }

    fn guard(&mut self) -> Parsed {
        self.bump_prefix();
        let inverted = self.at(TokenKind::Bang);
        if inverted {
            self.bump_prefix();
        }
        let name = self.expect(TokenKind::Name, "a predicate")?;
        self.push_node(
            name,
            OperandKind::Name,
            if inverted { Marks::INVERTED } else { Marks::empty() },
        );
        Ok(())
    }

    #[cold]
    fn separated_mnemonic(&mut self, word: Span) -> u32 {
        let mut text = [self.module.text(word), b" "].concat();
        while self.at(TokenKind::Directive) && !self.at_statement_directive() {
            text.extend(self.text());
            self.role(Role::Modifier).bump();
        }
        self.workspace.mnemonics.intern(text.trim_ascii_end())
    }

    /// `ld.const[2].b32`
    #[cold]
    fn banked_mnemonic(&mut self, word: Span) -> Parsed<u32> {
        let mut text = self.module.text(word).to_vec();
        let mut attach = |parser: &mut Self| {
            text.extend(parser.text());
            parser.role(Role::Attached).bump();
        };
        attach(self);
        for (kind, wanted) in [(TokenKind::Int, "a bank number"), (TokenKind::CloseBracket, "`]`")]
        {
            if !self.at(kind) {
                return self.expected(wanted);
            }
            attach(self);
        }
        while self.at(TokenKind::Directive) && !self.at_statement_directive() {
            attach(self);
        }
        Ok(self.workspace.mnemonics.intern(&text))
    }

    #[inline]
    fn push_node(&mut self, span: Span, kind: OperandKind, marks: Marks) -> usize {
        self.nodes.push(Node::new(span, kind, marks));
        self.nodes.len() - 1
    }

    /// Makes the nodes after `parent` its parts.
    #[inline]
    fn close_node(&mut self, parent: usize) -> &mut Node {
        let count = self.nodes.len() - parent - 1;
        let node = &mut self.nodes[parent];
        node.data = count as u32;
        node
    }

    /// Puts a new parent before the node at `first`.
    fn wrap_node(&mut self, first: usize, kind: OperandKind) {
        let span = self.since(self.nodes[first].span);
        self.nodes.insert(first, Node::new(span, kind, Marks::empty()));
        self.close_node(first);
    }

    #[inline]
    fn push_constant(&mut self, span: Span, constant: Constant) {
        self.nodes.push(Node::constant(span, constant, &mut self.code.constants));
    }

    #[inline]
    fn operand(&mut self, is_call: bool) -> Parsed {
        let first = self.nodes.len();
        match self.token.kind {
            TokenKind::OpenBracket => return self.address(),
            TokenKind::OpenParen if is_call => return self.call_list(),
            TokenKind::OpenBrace => self.vector()?,
            _ => self.scalar()?,
        }
        if matches!(self.token.kind, TokenKind::Bar | TokenKind::OpenBracket | TokenKind::Minus) {
            self.operand_suffix(first)
        } else {
            Ok(())
        }
    }

    fn operand_suffix(&mut self, first: usize) -> Parsed {
        let Node { kind, marks, .. } = self.nodes[first];
        match self.token.kind {
            TokenKind::Bar => {
                self.attached().bump_prefix();
                self.scalar()?;
                self.wrap_node(first, OperandKind::Pair);
            }
            TokenKind::OpenBracket if kind == OperandKind::Name && marks.is_empty() => {
                self.attached().bump_prefix();
                self.base_and_offset()?;
                self.attached().expect(TokenKind::CloseBracket, "`]`")?;
                self.wrap_node(first, OperandKind::Index);
            }
            TokenKind::Minus if kind == OperandKind::Name => return self.subtracted_offset(),
            _ => {}
        }
        Ok(())
    }

    fn subtracted_offset(&mut self) -> Parsed {
        self.fail(self.token.span, "an offset cannot be subtracted; write `+-` instead of `-`")
    }

    /// A register, a variable, `_` or a constant.
    #[inline(always)]
    fn scalar(&mut self) -> Parsed {
        if self.token.kind.is_word() && self.text() != b"WARP_SZ" && !self.at_macro_expression() {
            self.name_operand(Marks::empty())
        } else {
            self.other_scalar()
        }
    }

    #[inline(never)]
    fn other_scalar(&mut self) -> Parsed {
        let start = self.token.span;
        match self.token.kind {
            TokenKind::Bang | TokenKind::Minus if self.signs_name() => {
                let marks = if self.at(TokenKind::Bang) { Marks::INVERTED } else { Marks::NEGATED };
                self.bump_prefix();
                match self.at_macro_expression() {
                    true => self.constant().map(|it| self.push_constant(self.since(start), it)),
                    false => self.name_operand(marks),
                }
            }
            TokenKind::Underscore => {
                self.bump();
                self.push_node(start, OperandKind::Sink, Marks::empty());
                Ok(())
            }
            TokenKind::Comma
            | TokenKind::Semicolon
            | TokenKind::CloseBrace
            | TokenKind::CloseBracket
            | TokenKind::Colon
            | TokenKind::Star
            | TokenKind::Less
            | TokenKind::String
            | TokenKind::Assign
            | TokenKind::Directive => self.expected("an operand"),
            _ => self.constant().map(|constant| self.push_constant(self.since(start), constant)),
        }
    }

    fn signs_name(&self) -> bool {
        let next_byte = self.module.source.get(self.token.span.end as usize);
        !next_byte.is_some_and(u8::is_ascii_digit) && {
            let (kind, span) = self.peek();
            kind.is_word() && self.module.text(span) != b"WARP_SZ"
        }
    }

    #[inline(always)]
    fn name_operand(&mut self, marks: Marks) -> Parsed {
        let is_dotted = self.at(TokenKind::Dotted);
        let span = self.bump();
        let node = self.push_node(span, OperandKind::Name, marks);
        if is_dotted || self.at(TokenKind::Directive) {
            self.selector(node)
        } else {
            self.name_offset(node)
        }
    }

    #[inline(always)]
    fn name_offset(&mut self, node: usize) -> Parsed {
        if let Some((offset, span)) = self.offset()? {
            self.push_constant(span, Constant::Int(offset));
            self.close_node(node).marks |= Marks::OFFSET;
        }
        Ok(())
    }

    fn selector(&mut self, node: usize) -> Parsed {
        let word = self.nodes[node].span;
        let selector = match self.module.text(word).iter().position(|&byte| byte == b'.') {
            Some(dot) => Span::new(word.start + dot as u32, word.end),
            None if is_statement_directive(self.text()) => return Ok(()),
            None => self.attached().bump(),
        };
        self.nodes[node].span.end = word.end.min(selector.start);
        self.push_node(selector, OperandKind::Selector, Marks::empty());
        self.close_node(node).marks |= Marks::SELECTED;
        Ok(())
    }

    fn vector(&mut self) -> Parsed {
        let start = self.bump();
        let node = self.push_node(start, OperandKind::Vector, Marks::empty());
        self.role(Role::Element).comma_separated(Role::Element, |parser| {
            let element = parser.nodes.len();
            parser.scalar()?;
            let Node { span, marks, .. } = parser.nodes[element];
            if marks.contains(Marks::OFFSET) {
                parser.fail(parser.since(span), "an element of a vector takes no offset")
            } else {
                Ok(())
            }
        })?;
        let end = self.attached().expect(TokenKind::CloseBrace, "`,` or `}`")?;
        self.close_node(node).span = start.to(end);
        Ok(())
    }

    fn base_and_offset(&mut self) -> Parsed {
        let start = self.token.span;
        if matches!(self.token.kind, TokenKind::CloseBracket | TokenKind::Dotted | TokenKind::Comma)
        {
            return self.expected("a register, a variable or a constant");
        }
        if !self.at_symbol() || self.at_macro_expression() {
            return self
                .integer()
                .map(|value| self.push_constant(self.since(start), Constant::Int(value)));
        }
        self.bump();
        let node = self.push_node(start, OperandKind::Name, Marks::empty());
        self.name_offset(node)?;
        if self.at(TokenKind::Minus) { self.subtracted_offset() } else { Ok(()) }
    }

    fn address(&mut self) -> Parsed {
        let start = self.bump_prefix();
        let node = self.push_node(start, OperandKind::Address, Marks::empty());
        self.base_and_offset()?;
        let base = self.nodes[node + 1];
        if self.at(TokenKind::Comma) && (base.kind != OperandKind::Name || !base.marks.is_empty()) {
            return self.fail(
                self.since(base.span),
                "a list in brackets must start with a register or a variable, without an offset",
            );
        }
        while self.eat_attached(TokenKind::Comma) {
            if self.at(TokenKind::OpenBrace) { self.vector() } else { self.scalar() }?;
        }
        let end = self.attached().expect(TokenKind::CloseBracket, "`]`")?;
        self.close_node(node).span = start.to(end);
        if self.directive() == b"unified" {
            self.attached().bump();
            self.nodes[node].marks |= Marks::UNIFIED;
        }
        Ok(())
    }

    fn call_list(&mut self) -> Parsed {
        let start = self.bump_prefix();
        let node = self.push_node(start, OperandKind::List, Marks::empty());
        if !self.at(TokenKind::CloseParen) {
            self.comma_separated(Role::Entry, |parser| {
                if parser.at(TokenKind::OpenBrace) { parser.vector() } else { parser.scalar() }
            })?;
        }
        let end = self.attached().expect(TokenKind::CloseParen, "`,` or `)`")?;
        self.close_node(node).span = start.to(end);
        Ok(())
    }
}
