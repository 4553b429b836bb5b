//! Turns a valid function into the IR, by what the ISA description says of each operand.

mod calls;
mod operands;

use rustc_hash::FxHashMap;

use self::calls::{CallSite, jump_to};
use super::semantics::{Operation, Semantics};
use super::{Cfg, Instruction, Ir, Operand, Register, Source, Usage, Variable};
use crate::ast::item::DirectiveKind;
use crate::ast::{self, Body, Function, Module, StatementKind};
use crate::isa::{DataType, OperandName};
use crate::sema::operands::Typing;
use crate::sema::{Declaration, Entity, Names};
use crate::source::Span;

/// The driver provides these, and none touches shared memory or waits for other threads.
const SILENT_CALLS: [&[u8]; 4] = [b"vprintf", b"malloc", b"free", b"__assertfail"];

/// A function whose names and operands are all valid.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
    pub body: &'a Body,
    pub names: &'a Names<'a>,
    pub typing: &'a Typing<'a>,
}

/// The way to the other functions of a module.
pub trait Callees {
    /// Whether a call of `function` can neither touch shared memory nor wait for other threads.
    fn is_silent(&self, function: &Function) -> bool;

    /// Hands `function` to `lower`, if it is valid and there is room for it.
    fn inline(&self, function: &Function, lower: &mut dyn FnMut(Unit));
}

impl Ir {
    pub fn lower(unit: Unit, callees: &dyn Callees) -> Self {
        Self::build(unit, callees, false)
    }

    /// Replaces each call that matters by the body of its function.
    pub fn with_callees(unit: Unit, callees: &dyn Callees) -> Self {
        Self::build(unit, callees, true)
    }

    fn build(unit: Unit, callees: &dyn Callees, inlines: bool) -> Self {
        let mut ir = Self::default();
        ir.instructions.reserve(unit.body.statements.len());
        ir.operands.reserve(unit.body.nodes.len());
        ir.semantics.reserve(unit.body.mnemonics.len());
        ir.labels.reserve(unit.body.label_count);
        ir.registers.reserve(unit.names.entities.len());
        let mut lowering = Lowering {
            ir,
            callees,
            inlines,
            declared: FxHashMap::default(),
            cells: FxHashMap::default(),
            stack: Vec::new(),
        };
        lowering.function(unit, None);
        let mut ir = lowering.ir;
        ir.cfg = Cfg::of(&ir);
        ir
    }
}

struct Lowering<'c> {
    ir: Ir,
    callees: &'c dyn Callees,
    inlines: bool,
    /// The variables in memory, by the start of their name in the declaration.
    declared: FxHashMap<(u32, u64), Source>,
    /// Where calls are inlined, the register for each offset of a `.param` variable.
    cells: FxHashMap<(u32, i64), u32>,
    /// The functions that are being lowered, so that none is inlined into itself.
    stack: Vec<Span>,
}

/// One function, with the IR's name for each of its entities.
struct Frame<'a> {
    unit: Unit<'a>,
    sources: Vec<Source>,
    after: Option<u32>,
}

impl Lowering<'_> {
    fn function(&mut self, unit: Unit, call: Option<&CallSite>) {
        self.stack.push(unit.function.name);
        let mut labels = Vec::new();
        let mut sources = Vec::with_capacity(unit.names.entities.len());
        let mut lists = Vec::new();
        for entity in &unit.names.entities {
            if let Declaration::BranchTargets(list) = entity.declaration {
                lists.push((sources.len(), list));
            }
            sources.push(match entity.declaration.register() {
                Some(register) => self.declare_register(&unit, entity.declaration, register),
                None => self.declare(unit, entity, &mut labels),
            });
        }
        for (index, list) in lists {
            let targets = unit.names.branch_targets.get(&list).into_iter().flatten();
            let targets = targets.filter_map(|it| match sources[it.index()] {
                Source::Label(label) => Some(label),
                _ => None,
            });
            self.ir.tables.push(targets.collect());
            sources[index] = Source::Table(self.ir.tables.len() as u32 - 1);
        }
        let mut frame = Frame { unit, sources, after: call.map(|it| it.after) };
        let results = call.map(|call| self.bind(&mut frame, call)).unwrap_or_default();

        let first_semantics = self.ir.semantics.len() as u32;
        for mnemonic in &unit.body.mnemonics {
            let semantics = mnemonic.decoded.as_ref().map(Semantics::of);
            let mut semantics = semantics.unwrap_or(Semantics::synthetic(Operation::Other));
            if semantics.operation == Operation::Return && call.is_some() {
                semantics = Semantics::synthetic(Operation::Jump);
            }
            self.ir.effects |= semantics.effects;
            self.ir.semantics.push(semantics);
        }
        labels.sort_unstable();
        let mut labels = labels.into_iter().peekable();
        for (index, statement) in unit.body.statements.iter().enumerate() {
            if let Some(instruction) = unit.body.instruction(index) {
                self.instruction(&frame, instruction, first_semantics + instruction.mnemonic);
            } else if matches!(statement.kind, StatementKind::Label) {
                while let Some((_, label)) = labels.next_if(|it| it.0 as usize <= index) {
                    self.place(label);
                }
            }
        }
        if let Some(call) = call {
            self.place(call.after);
            results.into_iter().for_each(|(to, from)| self.copy(None, to, from));
        }
        self.stack.pop();
    }

    fn new_label(&mut self) -> u32 {
        self.ir.labels.push(0);
        self.ir.labels.len() as u32 - 1
    }

    fn place(&mut self, label: u32) {
        self.ir.labels[label as usize] = self.ir.len() as u32;
    }

    fn new_register(&mut self, register: Register) -> u32 {
        self.ir.registers.push(register);
        self.ir.registers.len() as u32 - 1
    }

    #[inline]
    fn declare_register(
        &mut self,
        unit: &Unit,
        declaration: Declaration,
        it: &ast::Variable,
    ) -> Source {
        let is_result = matches!(declaration, Declaration::Result(_));
        let is_parameter = matches!(declaration, Declaration::Parameter(_));
        let is_global = !is_result && !is_parameter && !unit.body.span.touches(it.name.start);
        let is_predicate = it.specifiers.ty == DataType::Pred;
        Source::Register(self.new_register(Register {
            bits: if is_predicate { 1 } else { it.element_size() as u16 * 8 },
            is_input: is_parameter || is_global,
            is_output: is_result || is_global || is_parameter && unit.module.template,
            result: is_result.then_some(it.name.start),
        }))
    }

    /// Declares anything but a register. `labels` takes the statement of each label.
    #[inline(never)]
    fn declare(&mut self, unit: Unit, entity: &Entity, labels: &mut Vec<(u32, u32)>) -> Source {
        let declaration = entity.declaration;
        let is_parameter = matches!(declaration, Declaration::Parameter(_));
        let callee = |prototype: &ast::item::Prototype, is_known_to_be_silent| Source::Function {
            is_known_to_be_silent,
            never_returns: prototype.directive(DirectiveKind::NoReturn).is_some(),
            has_results: !prototype.results.is_empty(),
        };
        match (declaration, declaration.variable()) {
            (_, Some(variable)) => {
                let member = variable
                    .count
                    .and_then(|_| crate::sema::split_number(unit.module.text(entity.first_use)));
                let key = (variable.name.start, member.map_or(0, |it| it.1));
                *self.declared.entry(key).or_insert_with(|| {
                    self.ir.variables.push(Variable {
                        name: entity.first_use,
                        declared_at: variable.name,
                        space: variable.specifiers.space,
                        size: declaration.known_size(),
                        element_size: variable.element_size(),
                        alignment: declaration.known_alignment(),
                        is_kernel_parameter: is_parameter && unit.function.is_kernel(),
                    });
                    Source::Variable(self.ir.variables.len() as u32 - 1)
                })
            }
            (Declaration::Label(statement), _) => {
                let label = self.new_label();
                labels.push((statement, label));
                Source::Label(label)
            }
            (Declaration::Function(function), _) => {
                let is_silent = SILENT_CALLS.contains(&unit.module.text(function.name))
                    || self.callees.is_silent(function);
                callee(&function.prototype, is_silent)
            }
            (Declaration::CallPrototype(prototype), _) => callee(prototype, false),
            _ => Source::Nothing,
        }
    }

    #[inline(always)]
    fn add(&mut self, instruction: Instruction) {
        if !self.ir.semantics[instruction.semantics as usize].is_plain {
            self.ir.landmarks.push(self.ir.len() as u32);
        }
        self.ir.instructions.push(instruction);
    }

    #[inline(always)]
    fn instruction(&mut self, frame: &Frame, instruction: ast::Instruction, semantics: u32) {
        let (first_operand, first_access) = (self.ir.operands.len(), self.ir.accesses.len());
        if let Some(guard) = instruction.guard() {
            self.push(frame, guard, OperandName::Unnamed, Usage::READ);
        }
        let operation = self.ir.semantics[semantics as usize].operation;
        let is_guarded = instruction.guard().is_some();
        if matches!(operation, Operation::Call) {
            if self.call(frame, instruction, first_operand) {
                return;
            }
        } else if let Some(signature) = frame.unit.typing.signature(instruction) {
            match instruction
                .leaves(signature.operands.len())
                .filter(|_| signature.has_only_scalars)
            {
                Some(leaves) => self.scalars(frame, leaves, &signature.operands),
                None => (instruction.operands().zip(&signature.operands))
                    .for_each(|(operand, expected)| self.operand(frame, operand, expected)),
            }
        }
        if self.ir.accesses.len() > first_access {
            self.complete_accesses(operation, first_operand, first_access);
            if self.inlines && self.pass_in_registers(operation, first_operand, is_guarded) {
                return;
            }
        } else if let (Operation::Jump, Some(after)) = (operation, frame.after)
            && instruction.operands().next().is_none()
        {
            self.ir.operands.push(Operand {
                instruction: self.ir.len() as u32,
                ..jump_to(after, instruction.span())
            });
        }
        self.add(Instruction {
            span: instruction.span(),
            semantics,
            first_operand: first_operand as u32,
            end_operand: self.ir.operands.len() as u32,
            first_access: first_access as u32,
            is_guarded,
        });
    }
}
