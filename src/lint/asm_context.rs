//! What rules can ask about one `asm` statement.

use std::ops::Deref;

use super::context::FunctionContext;
use crate::ast::{Instruction, Operand, OperandKind};
use crate::inline_asm::{AsmOperand, AsmStatement, Direction, Fragment, Neighbours, Template};
use crate::isa::schema::Role;
use crate::source::Span;
use crate::wording::code;

/// One place where an instruction names a register operand.
#[derive(Clone, Copy)]
pub struct Use<'m> {
    pub instruction: Instruction<'m>,
    pub name: Operand<'m>,
    /// An index into the statement's operands.
    pub operand: usize,
    pub role: Role,
}

impl Use<'_> {
    pub fn reads(&self) -> bool {
        self.role != Role::Write
    }

    pub fn writes(&self) -> bool {
        matches!(self.role, Role::Write | Role::ReadWrite)
    }
}

/// It derefs to the template as a function, whose spans are in the PTX text.
pub struct AsmContext<'m> {
    function: &'m FunctionContext<'m>,
    /// That of the host.
    pub source: &'m [u8],
    pub fragment: &'m Fragment<'m>,
    pub statement: &'m AsmStatement,
    pub template: &'m Template,
    pub neighbours: &'m Neighbours<'m>,
    /// In order.
    pub uses: Vec<Use<'m>>,
    /// The undeclared names that a hole, an operand or other code may account for, in order.
    from_elsewhere: Vec<Span>,
}

impl<'m> AsmContext<'m> {
    pub fn new(
        function: &'m FunctionContext<'m>,
        source: &'m [u8],
        fragment: &'m Fragment<'m>,
        neighbours: &'m Neighbours<'m>,
    ) -> Self {
        let Fragment { statement, template, .. } = *fragment;
        let mut uses = Vec::with_capacity(template.references.len());
        let mut references = template.references.iter().peekable();
        for instruction in function.body.instructions() {
            let operands = instruction.guard().into_iter().chain(instruction.operands());
            let nodes = operands.flat_map(Operand::descendants);
            for name in nodes.filter(|it| it.kind() == OperandKind::Name) {
                while references.next_if(|it| it.span.start < name.span().start).is_some() {}
                let reference = references.peek().filter(|it| it.span == name.span());
                if let Some(operand) = reference.and_then(|it| it.operand) {
                    uses.push(Use { instruction, name, operand, role: function.typing.role(name) });
                }
            }
        }
        let from_elsewhere = neighbours.may_declare(fragment, &function.names.undeclared);
        Self { function, source, fragment, statement, template, neighbours, uses, from_elsewhere }
    }

    /// Whether every instruction and operand is understood, so that reads and writes are known.
    pub fn is_sound(&self) -> bool {
        !self.body.damaged
            && self.typing.mismatches.is_empty()
            && self.fragment.is_complete()
            && self.statement.knows_operands
            && self.names.undeclared.len() == self.from_elsewhere.len()
            && self.body.mnemonics.iter().all(|mnemonic| mnemonic.decoded.is_some())
            && !self.statement.operands.iter().any(AsmOperand::is_misplaced)
    }

    pub fn is_undeclared(&self, name: Span) -> bool {
        self.names.undeclared.binary_search(&name).is_ok()
    }

    pub fn is_from_elsewhere(&self, name: Span) -> bool {
        self.from_elsewhere.binary_search(&name).is_ok()
    }

    /// Where a span of the PTX text is in the host's source.
    pub fn locate(&self, span: Span) -> Span {
        self.template.locate(span)
    }

    /// Where the mnemonic of `instruction` is in the host's source.
    pub fn locate_mnemonic(&self, instruction: Instruction) -> Span {
        self.locate(instruction.mnemonic_span(self.module.source))
    }

    /// A span of the host's source, in backticks, for a message.
    pub fn written(&self, span: Span) -> String {
        code(&self.source[span.range()])
    }

    /// The number of the statement's operand that stands alone at a span of the PTX text.
    pub fn index_at(&self, span: Span) -> Option<usize> {
        self.template.reference_at(span)?.operand
    }

    pub fn operand_at(&self, span: Span) -> Option<&'m AsmOperand> {
        Some(&self.statement.operands[self.index_at(span)?])
    }

    /// Whether the operand at a span of the PTX text is given a literal, as in `"r"(0)`.
    pub fn is_literal(&self, span: Span) -> bool {
        self.operand_at(span).is_some_and(|operand| operand.literal.is_some())
    }

    /// How a template would name an operand, after a comma, if its host numbers them.
    pub fn numbered(&self, index: usize) -> String {
        let dialect = self.statement.dialect;
        if dialect.is_numbered { format!(", `{}{index}`", dialect.sigil) } else { String::new() }
    }

    /// The constraint of `operand` with another direction, if its host can write that.
    pub fn respelled(
        &self,
        operand: &AsmOperand,
        direction: Direction,
        is_early: bool,
    ) -> Option<String> {
        let text = String::from_utf8_lossy(&self.source[operand.constraint_span.range()]);
        (self.statement.dialect.respell)(&text, direction, is_early)
    }
}

impl<'m> Deref for AsmContext<'m> {
    type Target = FunctionContext<'m>;

    fn deref(&self) -> &Self::Target {
        self.function
    }
}
