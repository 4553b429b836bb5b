//! Lowers a call, and puts the callee in its place where that is wanted.

use super::{Frame, Lowering};
use crate::ast::{self, OperandKind};
use crate::ir::{Instruction, Operand, Operation, Register, Scalar, Semantics, Source, Usage};
use crate::isa::{OperandName, StateSpace};
use crate::sema::Declaration;
use crate::source::Span;

/// What an inlined function gets from its call.
pub(super) struct CallSite {
    results: Vec<Operand>,
    arguments: Vec<Operand>,
    /// The label after the call.
    pub after: u32,
}

impl Lowering<'_> {
    /// Lowers the operands of a call. It says whether the callee has taken the call's place.
    #[inline(never)]
    pub(super) fn call(
        &mut self,
        frame: &Frame,
        call: ast::Instruction,
        first_operand: usize,
    ) -> bool {
        let (start, mut callee) = (self.ir.operands.len(), None);
        for (index, operand) in call.operands().enumerate() {
            if operand.kind() == OperandKind::List {
                let usage = if index == 0 { Usage::WRITE } else { Usage::READ };
                operand.parts().for_each(|it| self.push(frame, it, OperandName::Unnamed, usage));
                continue;
            }
            self.push(frame, operand, OperandName::Callee, Usage::READ);
            if let Some(Declaration::Function(function)) = frame.unit.names.declaration(operand) {
                callee = Some(function).filter(|it| !self.stack.contains(&it.name));
            }
        }
        let callees = self.callees;
        let Some(callee) = callee.filter(|it| self.inlines && !callees.is_silent(it)) else {
            return false;
        };
        let mut is_inlined = false;
        callees.inline(callee, &mut |unit| {
            let operands = self.ir.operands.split_off(first_operand);
            let (guard, operands) = operands.split_at(start - first_operand);
            let passed = operands.iter().filter(|it| it.name != OperandName::Callee);
            let (results, arguments) = passed.partition(|it| it.is_written());
            let site = CallSite { results, arguments, after: self.new_label() };
            let skip = self.new_label();
            if let Some(&guard) = guard.first() {
                let unless = Operand { usage: guard.usage ^ Usage::INVERTED, ..guard };
                self.synthesize(Operation::Jump, Some(unless), &[jump_to(skip, call.span())]);
            }
            self.function(unit, Some(&site));
            self.place(skip);
            is_inlined = true;
        });
        is_inlined
    }

    /// Replaces a load or a store of an argument or a result by copies, so that values flow through.
    #[inline(never)]
    pub(super) fn pass_in_registers(
        &mut self,
        operation: Operation,
        first: usize,
        is_guarded: bool,
    ) -> bool {
        let (Operation::Load(ty) | Operation::Store(ty)) = operation else { return false };
        let Some(&access) = self.ir.accesses.last() else { return false };
        let address = *self.ir.operand(access.address);
        let Source::Variable(id) = address.source else { return false };
        let variable = self.ir.variables[id as usize];
        if variable.space != StateSpace::Param || variable.is_kernel_parameter {
            return false;
        }
        self.ir.accesses.pop();
        let operands = self.ir.operands.split_off(first);
        let (guard, operands) = operands.split_at(usize::from(is_guarded));
        let values = operands.iter().filter(|it| !it.usage.contains(Usage::ADDRESS));
        for (index, &value) in (0..).zip(values) {
            let offset = address.number.wrapping_add(index * i64::from(ty.bits() / 8));
            let cell = Operand { source: self.cell(id, offset), number: 0, ..address };
            let (to, from) = if access.writes { (cell, value) } else { (value, cell) };
            self.copy(guard.first().copied(), to, from);
        }
        true
    }

    /// Passes the arguments, and gives the copies that pass back the results.
    pub(super) fn bind(&mut self, frame: &mut Frame, call: &CallSite) -> Vec<(Operand, Operand)> {
        let (prototype, mut results) = (&frame.unit.function.prototype, Vec::new());
        for (index, entity) in frame.unit.names.entities.iter().enumerate() {
            let (formal, formals, actuals) = match entity.declaration {
                Declaration::Parameter(it) => (it, &prototype.parameters, &call.arguments),
                Declaration::Result(it) => (it, &prototype.results, &call.results),
                _ => continue,
            };
            let position = formals.iter().position(|it| it.name == formal.name);
            let Some(&actual) = position.and_then(|it| actuals.get(it)) else { continue };
            let own = match (frame.sources[index], actual.source) {
                (Source::Variable(_), Source::Variable(_)) => {
                    frame.sources[index] = actual.source;
                    continue;
                }
                (Source::Variable(variable), _) => self.cell(variable, 0),
                (own, _) => own,
            };
            let own = Operand { source: own, number: 0, ..actual };
            match actual.is_written() {
                true => results.push((actual, own)),
                false => self.copy(None, own, actual),
            }
        }
        results
    }

    fn cell(&mut self, variable: u32, offset: i64) -> Source {
        let known = self.cells.get(&(variable, offset)).copied();
        let register = Register { bits: 64, is_input: true, is_output: false, result: None };
        let register = known.unwrap_or_else(|| self.new_register(register));
        self.cells.insert((variable, offset), register);
        Source::Register(register)
    }

    fn synthesize(&mut self, operation: Operation, guard: Option<Operand>, operands: &[Operand]) {
        let first_operand = self.ir.operands.len() as u32;
        let instruction = self.ir.len() as u32;
        self.ir
            .operands
            .extend(guard.iter().chain(operands).map(|it| Operand { instruction, ..*it }));
        self.ir.semantics.push(Semantics::synthetic(operation));
        self.add(Instruction {
            span: operands[0].span,
            semantics: self.ir.semantics.len() as u32 - 1,
            first_operand,
            end_operand: self.ir.operands.len() as u32,
            first_access: self.ir.accesses.len() as u32,
            is_guarded: guard.is_some(),
        });
    }

    pub(super) fn copy(&mut self, guard: Option<Operand>, to: Operand, from: Operand) {
        let to = Operand { usage: Usage::WRITE, ..to };
        let from = Operand { usage: Usage::READ | from.usage & Usage::PARTIAL, ..from };
        self.synthesize(Operation::Move(Scalar::unsigned(64)), guard, &[to, from]);
    }
}

pub(super) fn jump_to(label: u32, span: Span) -> Operand {
    Operand {
        source: Source::Label(label),
        number: 0,
        span,
        instruction: 0,
        name: OperandName::Target,
        usage: Usage::READ,
    }
}
