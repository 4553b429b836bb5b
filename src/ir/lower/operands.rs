//! Lowers operands, and the accesses that addresses stand for.

use super::{Frame, Lowering};
use crate::ast::{self, OperandKind};
use crate::ir::{Access, Memory, Operand, Operation, Queue, Source, Special, Usage};
use crate::isa::OperandName;
use crate::isa::schema::Role;
use crate::isa::signature::{AddressSpace, Expected, Shape};
use crate::sema::Declaration;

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
    /// Most instructions have only these, and one loop with no call in it takes them all.
    #[inline(always)]
    pub(super) fn scalars<'b>(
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
    pub(super) fn operand(&mut self, frame: &Frame, operand: ast::Operand, expected: &Expected) {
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
    pub(super) fn push(
        &mut self,
        frame: &Frame,
        operand: ast::Operand,
        name: OperandName,
        usage: Usage,
    ) {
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
    pub(super) fn complete_accesses(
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
