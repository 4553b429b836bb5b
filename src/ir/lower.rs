//! Turns a valid function into the IR, by what the ISA description says of each operand.

use rustc_hash::FxHashMap;

use super::semantics::{Operation, Queue, Semantics};
use super::{
    Access, Cfg, Instruction, Ir, Memory, Operand, Register, Scalar, Source, Special, Usage,
    Variable,
};
use crate::ast::item::DirectiveKind;
use crate::ast::{self, Body, Function, Module, OperandKind, StatementKind};
use crate::isa::schema::Role;
use crate::isa::signature::{AddressSpace, Expected, Shape};
use crate::isa::{DataType, OperandName, StateSpace};
use crate::sema::operands::Typing;
use crate::sema::{Declaration, Entity, Names};
use crate::source::Span;

/// The driver provides these, and none touches shared memory or waits for other threads.
const SYSTEM_CALLS: [&[u8]; 4] = [b"vprintf", b"malloc", b"free", b"__assertfail"];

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

/// What an inlined function gets from its call.
struct CallSite {
    results: Vec<Operand>,
    arguments: Vec<Operand>,
    /// The label after the call.
    after: u32,
}

/// One function, with the IR's name for each of its entities.
struct Frame<'a> {
    unit: Unit<'a>,
    sources: Vec<Source>,
    after: Option<u32>,
}

impl Frame<'_> {
    /// Lowers a plain name or a short integer, and says whether that is all there is to `operand`.
    #[inline(always)]
    fn plain(
        &self,
        operand: ast::Operand,
        instruction: u32,
        name: OperandName,
        usage: Usage,
    ) -> (Operand, bool) {
        let (node, entity) = (operand.node(), self.unit.names.index_of(operand));
        let is_number = node.marks.is_empty() & (node.kind == OperandKind::Int);
        let unnamed = if is_number { &Source::Constant } else { &Source::Nothing };
        let source = *self.sources.get(entity).unwrap_or(unnamed);
        let number = i64::from(node.data as i32) * i64::from(is_number);
        let is_whole = node.marks.is_empty() & !matches!(source, Source::Nothing);
        (Operand { source, number, span: node.span, instruction, name, usage }, is_whole)
    }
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
                let is_silent = SYSTEM_CALLS.contains(&unit.module.text(function.name))
                    || self.callees.is_silent(function);
                callee(&function.prototype, is_silent)
            }
            (Declaration::CallPrototype(prototype), _) => callee(prototype, false),
            _ => Source::Nothing,
        }
    }

    /// Passes the arguments, and gives the copies that pass back the results.
    fn bind(&mut self, frame: &mut Frame, call: &CallSite) -> Vec<(Operand, Operand)> {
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

    #[inline(always)]
    fn add(&mut self, instruction: Instruction) {
        if !self.ir.semantics[instruction.semantics as usize].is_plain {
            self.ir.landmarks.push(self.ir.len() as u32);
        }
        self.ir.instructions.push(instruction);
    }

    fn copy(&mut self, guard: Option<Operand>, to: Operand, from: Operand) {
        let to = Operand { usage: Usage::WRITE, ..to };
        let from = Operand { usage: Usage::READ | from.usage & Usage::PARTIAL, ..from };
        self.synthesize(Operation::Move(Scalar::unsigned(64)), guard, &[to, from]);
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

    /// Lowers the operands of a call. It says whether the callee has taken the call's place.
    #[inline(never)]
    fn call(&mut self, frame: &Frame, call: ast::Instruction, first_operand: usize) -> bool {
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
    fn pass_in_registers(&mut self, operation: Operation, first: usize, is_guarded: bool) -> bool {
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

    /// Most instructions have only these, and one loop with no call in it takes them all.
    #[inline(always)]
    fn scalars<'b>(
        &mut self,
        frame: &Frame,
        operands: impl Iterator<Item = ast::Operand<'b>> + Clone,
        expected: &[Expected],
    ) {
        let (first, id, mut are_whole) = (self.ir.operands.len(), self.ir.len() as u32, true);
        self.ir.operands.extend(operands.clone().zip(expected).map(|(operand, expected)| {
            let (lowered, is_whole) = frame.plain(operand, id, expected.key, usage_of(expected));
            are_whole &= is_whole;
            lowered
        }));
        if !are_whole {
            self.ir.operands.truncate(first);
            operands.zip(expected).for_each(|(it, expected)| self.operand(frame, it, expected));
        }
    }

    #[inline(never)]
    fn operand(&mut self, frame: &Frame, operand: ast::Operand, expected: &Expected) {
        let usage = usage_of(expected);
        match &expected.shape {
            Shape::Address(space) => self.address(frame, operand, expected, *space),
            Shape::Pair(parts) => {
                operand.parts().zip(parts).for_each(|(it, part)| self.operand(frame, it, part));
            }
            Shape::Tuple(_) => {
                self.push_all(frame, operand, expected.key, Usage::READ | Usage::ADDRESS)
            }
            _ if operand.kind() == OperandKind::Vector => {
                self.push_all(frame, operand, expected.key, usage)
            }
            Shape::Vector(_) => self.push(frame, operand, expected.key, usage | Usage::PARTIAL),
            _ => self.push(frame, operand, expected.key, usage),
        }
    }

    fn push_all(&mut self, frame: &Frame, operand: ast::Operand, name: OperandName, usage: Usage) {
        for part in operand.parts() {
            match part.kind() {
                OperandKind::Vector => self.push_all(frame, part, name, usage),
                _ => self.push(frame, part, name, usage),
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, frame: &Frame, operand: ast::Operand, name: OperandName, usage: Usage) {
        match frame.plain(operand, self.ir.len() as u32, name, usage) {
            (lowered, true) => self.ir.operands.push(lowered),
            (mut lowered, false) => {
                self.refine(frame, operand, &mut lowered);
                self.ir.operands.push(lowered);
            }
        }
    }

    /// Adds what [`Frame::plain`] leaves out.
    #[inline(never)]
    fn refine(&mut self, frame: &Frame, operand: ast::Operand, lowered: &mut Operand) {
        if let Some(bits) = operand.constant_bits() {
            return (lowered.source, lowered.number) = (Source::Constant, bits);
        } else if operand.kind() == OperandKind::Index {
            return self.element(frame, operand, lowered);
        }
        lowered.number = operand.offset().unwrap_or(0);
        lowered.usage.set(Usage::INVERTED, operand.is_inverted());
        if let Some(Declaration::Special(register)) = frame.unit.names.declaration(operand) {
            let selector = operand.selector().map(|it| frame.unit.module.text(it));
            let special = Special::of(register, selector);
            if let Special::Thread(axis) = special {
                self.ir.reads_thread[usize::from(axis)] = true;
            }
            lowered.source = Source::Special(special);
        } else if operand.selector().is_some() || operand.is_negated() {
            lowered.usage |= Usage::PARTIAL;
        }
        // An offset that an `asm` operand gives is not known.
        if operand.offset().is_none() && operand.parts().any(|it| it.kind() == OperandKind::Int) {
            lowered.usage |= Usage::PARTIAL;
        }
    }

    /// `array[index]`. An index that is no constant is only read.
    fn element(&mut self, frame: &Frame, operand: ast::Operand, lowered: &mut Operand) {
        let mut parts = operand.parts();
        let (Some(array), Some(index)) = (parts.next(), parts.next()) else { return };
        let source =
            |it| frame.unit.names.id(it).map_or(Source::Nothing, |it| frame.sources[it.index()]);
        if let (Source::Variable(id), Some(index)) = (source(array), index.int()) {
            lowered.source = source(array);
            lowered.number = index.wrapping_mul(self.ir.variables[id as usize].element_size as i64);
        } else {
            (lowered.source, lowered.span) = (source(index), index.span());
            lowered.usage |= Usage::PARTIAL;
        }
    }

    fn address(
        &mut self,
        frame: &Frame,
        operand: ast::Operand,
        expected: &Expected,
        space: AddressSpace,
    ) {
        let is_bracketed = operand.kind() == OperandKind::Address;
        let base = operand.parts().next().filter(|_| is_bracketed).unwrap_or(operand);
        self.push(frame, base, expected.key, Usage::READ | Usage::ADDRESS);
        let size = expected.bytes.unwrap_or(u32::from(expected.role != Role::Refer));
        self.ir.accesses.push(Access {
            instruction: self.ir.len() as u32,
            address: self.ir.operands.len() as u32 - 1,
            span: operand.span(),
            memory: match space {
                AddressSpace::Generic => Memory::Generic,
                AddressSpace::In(space) => Memory::In(space),
                AddressSpace::TensorMemory => Memory::Tensor,
            },
            reads: matches!(expected.role, Role::Read | Role::ReadWrite),
            writes: expected.is_written(),
            is_mbarrier: expected.key == OperandName::Mbar,
            size,
            alignment: 1 << size.max(1).trailing_zeros(),
        });
    }

    /// Adds the sizes and alignments that depend on another operand, or on the kind of instruction.
    fn complete_accesses(
        &mut self,
        operation: Operation,
        first_operand: usize,
        first_access: usize,
    ) {
        let stated = || {
            let size =
                self.ir.operands[first_operand..].iter().find(|it| it.name == OperandName::Size);
            size.and_then(|it| u32::try_from(it.constant()?).ok()).unwrap_or(0)
        };
        let (size, alignment) = match operation {
            Operation::Copy { queue: Some(Queue::Copy), .. } => (stated(), stated().max(1)),
            Operation::Copy { is_tensor: true, .. } => (16, 128),
            Operation::Copy { .. } => (stated(), 16),
            Operation::MatrixRows(1) => (16, 1),
            Operation::MatrixRows(_) => (16, 16),
            _ => return,
        };
        for access in self.ir.accesses[first_access..].iter_mut().filter(|it| !it.is_mbarrier) {
            // The source of `cp.async` may be read in part, or not at all.
            let is_optional = access.reads
                && matches!(operation, Operation::Copy { queue: Some(Queue::Copy), .. });
            (access.size, access.alignment) = (if is_optional { 0 } else { size }, alignment);
        }
    }
}

#[inline(always)]
fn usage_of(expected: &Expected) -> Usage {
    match expected.role {
        Role::Read | Role::Refer => Usage::READ,
        Role::Write => Usage::WRITE,
        Role::ReadWrite => Usage::READ | Usage::WRITE,
    }
}

fn jump_to(label: u32, span: Span) -> Operand {
    Operand {
        source: Source::Label(label),
        number: 0,
        span,
        instruction: 0,
        name: OperandName::Target,
        usage: Usage::READ,
    }
}
