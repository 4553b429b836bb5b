//! What rules can ask about one `asm` statement.

use std::ops::Deref;

use super::context::FunctionContext;
use crate::ast::{Instruction, Operand, OperandKind};
use crate::inline_asm::{AsmOperand, AsmStatement, Fragment, Neighbours, Template};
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
    /// The C++.
    pub source: &'m [u8],
    pub fragment: &'m Fragment<'m>,
    pub statement: &'m AsmStatement,
    pub template: &'m Template,
    pub neighbours: &'m Neighbours<'m>,
    /// In order.
    pub uses: Vec<Use<'m>>,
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
        Self { function, source, fragment, statement, template, neighbours, uses }
    }

    /// Whether every instruction and operand is understood, so that reads and writes are known.
    pub fn is_sound(&self) -> bool {
        !self.body.damaged
            && self.typing.mismatches.is_empty()
            && self.names.undeclared.is_empty()
            && self.body.mnemonics.iter().all(|mnemonic| mnemonic.decoded.is_some())
            && !self.statement.operands.iter().any(AsmOperand::is_misplaced)
    }

    pub fn is_undeclared(&self, name: Span) -> bool {
        self.names.undeclared.binary_search(&name).is_ok()
    }

    /// Where a span of the PTX text is in the C++.
    pub fn locate(&self, span: Span) -> Span {
        self.template.locate(span)
    }

    /// Where the mnemonic of `instruction` is in the C++.
    pub fn locate_mnemonic(&self, instruction: Instruction) -> Span {
        self.locate(instruction.mnemonic_span(self.module.source))
    }

    /// A span of the C++, in backticks, for a message.
    pub fn cpp(&self, span: Span) -> String {
        code(&self.source[span.range()])
    }

    /// The number of the statement's operand that stands alone at a span of the PTX text.
    pub fn index_at(&self, span: Span) -> Option<usize> {
        self.template.references_in(span).first().filter(|it| it.span == span)?.operand
    }

    pub fn operand_at(&self, span: Span) -> Option<&'m AsmOperand> {
        Some(&self.statement.operands[self.index_at(span)?])
    }

    /// Whether the operand at a span of the PTX text is given a literal, as in `"r"(0)`.
    pub fn is_literal(&self, span: Span) -> bool {
        self.operand_at(span).is_some_and(|operand| {
            let text = self.source[operand.expression.range()].trim_ascii();
            text.first().is_some_and(u8::is_ascii_digit) || text == b"false"
        })
    }

    /// The constraint of `operand`, with `marks` in place of its `=`, `+` and `&`.
    pub fn with_marks(&self, operand: &AsmOperand, marks: &str) -> String {
        let text = String::from_utf8_lossy(&self.source[operand.constraint_span.range()]);
        format!("\"{marks}{}", text.trim_start_matches(['"', '=', '+', '&']))
    }
}

impl<'m> Deref for AsmContext<'m> {
    type Target = FunctionContext<'m>;

    fn deref(&self) -> &Self::Target {
        self.function
    }
}
