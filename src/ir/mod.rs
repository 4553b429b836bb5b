//! One function as dense registers, instructions with named operands, and basic blocks.
//!
//! The IR stands alone: it refers to the source by spans only, so a kernel can take in its callees.

mod arithmetic;
mod cfg;
mod dominators;
mod lists;
mod loops;
mod lower;
mod semantics;
mod special;

use std::ops::Range;

pub use self::arithmetic::{Arithmetic, Comparison, Operator, Scalar};
pub use self::cfg::{BlockId, Cfg};
pub use self::dominators::Dominators;
pub use self::lists::Lists;
pub use self::lower::{Callees, Unit};
pub use self::semantics::{
    Barrier, Collective, Mbarrier, Operation, Queue, Semantics, TensorMemory, integer,
};
pub use self::special::Special;
use crate::isa::{Effects, OperandName, StateSpace};
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

/// An index into [`Ir::instructions`].
pub type InstId = u32;
/// An index into [`Ir::registers`].
pub type RegisterId = u32;
/// An index into [`Ir::variables`].
pub type VariableId = u32;

#[derive(Default)]
pub struct Ir {
    /// In the order of the text, with an inlined callee in the place of its call.
    instructions: Vec<Instruction>,
    operands: Vec<Operand>,
    /// One for each distinct mnemonic.
    pub semantics: Vec<Semantics>,
    /// The instructions that do more than compute, load or store. They are few.
    landmarks: Vec<InstId>,
    /// For each axis, whether `%tid` is read.
    pub reads_thread: [bool; 4],
    /// The effects of all the instructions together.
    pub effects: Effects,
    pub registers: Vec<Register>,
    pub variables: Vec<Variable>,
    /// Every address operand, in the order of the instructions.
    pub accesses: Vec<Access>,
    /// The instruction that each label stands before.
    labels: Vec<InstId>,
    /// The labels of each `.branchtargets` list.
    tables: Vec<Vec<u32>>,
    pub cfg: Cfg,
}

#[derive(Clone, Copy)]
struct Instruction {
    span: Span,
    semantics: u32,
    first_operand: u32,
    end_operand: u32,
    /// Its first entry in [`Ir::accesses`], if it has any.
    first_access: u32,
    is_guarded: bool,
}

#[derive(Clone, Copy)]
pub struct Register {
    /// The width of the whole, which is 1 for a predicate.
    pub bits: u16,
    /// Whether it holds a value when the function starts.
    pub is_input: bool,
    /// Whether anything may read it after the function ends.
    pub is_output: bool,
    /// Where it is declared, if it is a result of the function.
    pub result: Option<u32>,
}

/// Something in memory that has a name.
#[derive(Clone, Copy)]
pub struct Variable {
    /// Where the function first names it.
    pub name: Span,
    pub declared_at: Span,
    pub space: StateSpace,
    /// There is none if the launch or another module decides it.
    pub size: Option<u64>,
    pub element_size: u64,
    pub alignment: u64,
    pub is_kernel_parameter: bool,
}

/// A tag of one word lets it be copied whole. In parts, each copy would stall.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Source {
    Register(RegisterId),
    Special(Special),
    /// The address of a variable.
    Variable(VariableId),
    /// The value is [`Operand::number`].
    Constant,
    Label(u32),
    Table(u32),
    Function {
        is_known_to_be_silent: bool,
        never_returns: bool,
        has_results: bool,
    },
    /// `_`, or a value that is not known.
    Nothing,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Usage: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
        /// It is written `!p`.
        const INVERTED = 1 << 2;
        /// It stands for a part or a function of its register, so its value is not modelled.
        const PARTIAL = 1 << 3;
        /// It is, or is part of, an address.
        const ADDRESS = 1 << 4;
    }
}

/// An operand, or one element of a vector.
#[derive(Clone, Copy)]
pub struct Operand {
    pub source: Source,
    /// A constant's bits, or else what is added to the value.
    pub number: i64,
    pub span: Span,
    pub instruction: InstId,
    pub name: OperandName,
    pub usage: Usage,
}

impl Operand {
    #[inline]
    pub fn register(&self) -> Option<RegisterId> {
        if let Source::Register(register) = self.source { Some(register) } else { None }
    }

    #[inline]
    pub fn constant(&self) -> Option<i64> {
        (self.source == Source::Constant).then_some(self.number)
    }

    #[inline]
    pub fn is_read(&self) -> bool {
        self.usage.contains(Usage::READ)
    }

    #[inline]
    pub fn is_written(&self) -> bool {
        self.usage.contains(Usage::WRITE)
    }

    #[inline]
    pub fn is_inverted(&self) -> bool {
        self.usage.contains(Usage::INVERTED)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Generic,
    In(StateSpace),
    Tensor,
}

/// One address operand, and what its instruction does there.
#[derive(Clone, Copy)]
pub struct Access {
    pub instruction: InstId,
    /// An index for [`Ir::operand`].
    pub address: u32,
    /// With the brackets.
    pub span: Span,
    pub memory: Memory,
    pub reads: bool,
    pub writes: bool,
    pub is_mbarrier: bool,
    /// The bytes that it touches for certain.
    pub size: u32,
    /// A power of two.
    pub alignment: u32,
}

impl Access {
    #[inline]
    pub fn may_be_in(&self, space: StateSpace) -> bool {
        self.memory == Memory::Generic || self.memory == Memory::In(space)
    }
}

impl Ir {
    #[inline]
    pub fn len(&self) -> usize {
        self.instructions.len()
    }

    pub fn operand_count(&self) -> usize {
        self.operands.len()
    }

    #[inline]
    pub fn operand(&self, index: u32) -> &Operand {
        &self.operands[index as usize]
    }

    #[inline]
    pub fn inst(&self, id: InstId) -> Inst<'_> {
        Inst { ir: self, id, data: &self.instructions[id as usize] }
    }

    /// In the order of the text, reachable or not.
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = Inst<'_>> {
        (0..self.len() as u32).map(|id| self.inst(id))
    }

    #[inline]
    pub fn insts_in(&self, block: BlockId) -> impl DoubleEndedIterator<Item = Inst<'_>> {
        self.cfg.instructions(block).map(|id| self.inst(id))
    }

    /// The guards and operands in a block, each with its index.
    #[inline]
    pub fn mentions_in(&self, block: BlockId) -> impl DoubleEndedIterator<Item = (u32, &Operand)> {
        let Range { start, end } = self.cfg.instructions(block);
        let indices = match &self.instructions[start as usize..end as usize] {
            [] => 0..0,
            [first, ..] => first.first_operand..self.instructions[end as usize - 1].end_operand,
        };
        indices.clone().zip(&self.operands[indices.start as usize..indices.end as usize])
    }

    /// All but the plain ones: see [`Semantics::is_plain`]. They are in the order of the text.
    pub fn landmarks(&self) -> impl Iterator<Item = Inst<'_>> {
        self.landmarks.iter().map(|&id| self.inst(id))
    }

    /// In the order of the blocks.
    pub fn reachable(&self) -> impl Iterator<Item = Inst<'_>> {
        self.cfg.blocks().flat_map(|block| self.insts_in(block))
    }

    /// Whether some instruction is `wanted`. It costs one call for each distinct mnemonic.
    pub fn has(&self, wanted: impl Fn(Operation) -> bool) -> bool {
        self.semantics.iter().any(|it| wanted(it.operation))
    }
}

/// One instruction of an [`Ir`].
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    ir: &'a Ir,
    data: &'a Instruction,
    pub id: InstId,
}

impl<'a> Inst<'a> {
    #[inline]
    pub fn span(self) -> Span {
        self.data.span
    }

    /// The same for the instructions that have the same mnemonic.
    #[inline]
    pub fn mnemonic(self) -> u32 {
        self.data.semantics
    }

    #[inline]
    pub fn semantics(self) -> &'a Semantics {
        &self.ir.semantics[self.data.semantics as usize]
    }

    #[inline]
    pub fn operation(self) -> Operation {
        self.semantics().operation
    }

    #[inline]
    pub fn effects(self) -> Effects {
        self.semantics().effects
    }

    #[inline]
    pub fn block(self) -> BlockId {
        self.ir.cfg.block_of(self.id)
    }

    #[inline]
    pub fn is_guarded(self) -> bool {
        self.data.is_guarded
    }

    #[inline]
    pub fn guard(self) -> Option<&'a Operand> {
        self.data.is_guarded.then(|| self.ir.operand(self.data.first_operand))
    }

    /// The indices of its guard and operands.
    #[inline]
    pub fn indices(self) -> Range<u32> {
        self.data.first_operand..self.data.end_operand
    }

    /// The guard and the operands, each with its index.
    #[inline]
    pub fn mentions(self) -> impl Iterator<Item = (u32, &'a Operand)> + Clone {
        let all =
            &self.ir.operands[self.data.first_operand as usize..self.data.end_operand as usize];
        (self.data.first_operand..).zip(all)
    }

    #[inline]
    pub fn operands(self) -> &'a [Operand] {
        let first = self.data.first_operand + u32::from(self.data.is_guarded);
        &self.ir.operands[first as usize..self.data.end_operand as usize]
    }

    /// The operands that it reads, each with its index, in the order that its arithmetic takes.
    #[inline]
    pub fn inputs(self) -> impl Iterator<Item = (u32, &'a Operand)> + Clone {
        self.mentions().skip(usize::from(self.data.is_guarded)).filter(|it| it.1.is_read())
    }

    #[inline]
    pub fn outputs(self) -> impl Iterator<Item = &'a Operand> + Clone {
        self.operands().iter().filter(|it| it.is_written())
    }

    /// The operand of that name, or its first element.
    #[inline]
    pub fn named(self, name: OperandName) -> Option<&'a Operand> {
        self.operands().iter().find(|it| it.name == name)
    }

    /// What a plain store writes.
    #[inline]
    pub fn stored_values(self) -> impl Iterator<Item = (u32, &'a Operand)> + Clone {
        let is_value = |it: &Operand| it.name != OperandName::Policy;
        self.inputs().filter(move |it| !it.1.usage.contains(Usage::ADDRESS) && is_value(it.1))
    }

    #[inline]
    pub fn accesses(self) -> impl Iterator<Item = &'a Access> + Clone {
        let rest = &self.ir.accesses[self.data.first_access as usize..];
        rest.iter().take_while(move |it| it.instruction == self.id)
    }

    /// Where its name and modifiers are.
    pub fn mnemonic_span(self, source: &[u8]) -> Span {
        let start = self.guard().map_or(self.span().start, |guard| guard.span.end);
        let tokens = Lexer::new(source, Span::new(start, self.span().end)).code().enumerate();
        let parts =
            tokens.take_while(|&(index, (kind, _))| index == 0 || kind == TokenKind::Directive);
        parts.map(|(_, (_, span))| span).reduce(Span::to).unwrap_or(self.span())
    }
}
