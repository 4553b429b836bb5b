//! Works out an address for one thread of a block, on the first pass of a loop.
//!
//! That sees through swizzles and stage counters, which hide a [`super::Value`]'s offset.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::arithmetic::{Arithmetic, Operator};
use super::evaluate::DEEPEST;
use super::{BlockId, Flow, Mention, Origin, Version};
use crate::ast::{Operand, OperandKind};
use crate::isa::modifier::Mode;
use crate::isa::{Op, StateSpace};
use crate::sema::{Declaration, EntityId};

/// One value of an operand, with every shared variable taken to be at address 0.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sample {
    /// The shared variable whose address went into it.
    pub variable: Option<EntityId>,
    /// Whether a later pass of a loop may use another variable.
    pub may_move: bool,
    pub number: Option<i64>,
    /// The last block of the loop on whose first pass alone the number holds.
    pub latch: Option<BlockId>,
}

impl Sample {
    fn of(number: i64) -> Self {
        Self { number: Some(number), ..Self::default() }
    }

    fn without_number(self) -> Self {
        Self { number: None, latch: None, ..self }
    }

    /// The result of an operation on `inputs`.
    fn derived(inputs: &[Self], number: Option<i64>) -> Self {
        let mut variables = inputs.iter().filter_map(|it| it.variable);
        let mut latches = inputs.iter().filter_map(|it| it.latch);
        let (variable, latch) = (variables.next(), latches.next());
        if variables.any(|it| Some(it) != variable) {
            return Self::default();
        }
        let number = number.filter(|_| latches.all(|it| Some(it) == latch));
        Self { variable, may_move: inputs.iter().any(|it| it.may_move), number, latch }
    }

    /// One or the other.
    fn or(self, other: Self) -> Self {
        if self.variable != other.variable {
            return Self::default();
        }
        Self::derived(&[self, other], self.number.filter(|_| self.number == other.number))
    }
}

pub struct Sampler<'a> {
    flow: Flow<'a>,
    known: RefCell<FxHashMap<(Version, u16), Sample>>,
}

impl<'a> Sampler<'a> {
    pub fn new(flow: Flow<'a>) -> Self {
        Self { flow, known: RefCell::default() }
    }

    /// The operand, or the address in it, as the thread with this `%tid.x` has it.
    pub fn sample(&self, operand: Operand<'a>, thread: u16) -> Sample {
        self.operand(operand, thread, 0)
    }

    fn operand(&self, operand: Operand<'a>, thread: u16, depth: u32) -> Sample {
        match operand.kind() {
            OperandKind::Int => Sample { number: operand.int(), ..Sample::default() },
            OperandKind::Address => operand
                .parts()
                .next()
                .map_or_else(Sample::default, |it| self.operand(it, thread, depth)),
            OperandKind::Name if !operand.is_inverted() && !operand.is_negated() => {
                let version = self.flow.ssa().seen_by(operand);
                let sample = if version > Version::INITIAL && operand.selector().is_none() {
                    self.version(version, thread, depth)
                } else {
                    self.name(operand, thread).unwrap_or_default()
                };
                let offset = operand.offset().unwrap_or(0);
                Sample { number: sample.number.map(|it| it.wrapping_add(offset)), ..sample }
            }
            _ => Sample::default(),
        }
    }

    fn name(&self, operand: Operand<'a>, thread: u16) -> Option<Sample> {
        let declaration = self.flow.names.declaration(operand)?;
        if let Declaration::Special(special) = declaration {
            let axis = operand.selector().and_then(|it| self.flow.module.text(it).last());
            return match (special.name, axis) {
                ("%tid", Some(b'x' | b'r')) => Some(Sample::of(thread.into())),
                ("%tid", Some(_)) => Some(Sample::of(0)),
                ("%laneid", _) => Some(Sample::of((thread % 32).into())),
                _ => None,
            };
        }
        let is_shared = declaration.variable()?.specifiers.space == StateSpace::Shared;
        is_shared.then(|| Sample { variable: self.flow.names.id(operand), ..Sample::of(0) })
    }

    fn version(&self, version: Version, thread: u16, depth: u32) -> Sample {
        if let Some(&known) = self.known.borrow().get(&(version, thread)) {
            return known;
        }
        if depth > DEEPEST {
            return Sample::default();
        }
        // A cycle that leads back here finds that nothing is known.
        self.known.borrow_mut().insert((version, thread), Sample::default());
        let sample = match self.flow.origin(version) {
            Origin::Write(write) => self.written(write, thread, depth + 1),
            Origin::Phi(block, inputs) => self.phi(block, inputs, thread, depth + 1),
            Origin::Unknown | Origin::Initial => None,
        };
        let sample = sample.unwrap_or_default();
        self.known.borrow_mut().insert((version, thread), sample);
        sample
    }

    fn phi(&self, block: BlockId, inputs: &[Version], thread: u16, depth: u32) -> Option<Sample> {
        let cfg = self.flow.cfg();
        let from = cfg.predecessors(block);
        let entries = from.partition_point(|&it| cfg.rank(it) < cfg.rank(block));
        let entering = inputs[..entries].iter().map(|&it| self.version(it, thread, depth));
        let first = entering.reduce(Sample::or)?;
        let Some(&latch) = from[entries..].last() else { return Some(first) };
        let pass =
            Sample { latch: Some(latch), may_move: first.variable.is_some(), ..Sample::default() };
        Some(Sample::derived(&[first, pass], first.number))
    }

    fn written(&self, write: Mention<'a>, thread: u16, depth: u32) -> Option<Sample> {
        let instruction = write.instruction;
        let mut operands = instruction.operands();
        let result = operands.next()?;
        let result =
            if result.kind() == OperandKind::Pair { result.parts().next()? } else { result };
        let first = operands.next()?;
        if result.index != write.operand.index || !result.is_plain_name() {
            return None;
        }
        let of = |operand| self.operand(operand, thread, depth);
        let sample = match instruction.op()? {
            Op::Cvta(_) | Op::CvtaTo(_) => of(first),
            Op::Mapa(_) => of(first).without_number(),
            // Compilers broadcast the number of the warp from its first lane.
            Op::Shfl(it) if it.mode == Mode::Idx && of(operands.next()?).number == Some(0) => {
                self.operand(first, thread & !31, depth)
            }
            Op::Mov(it) if first.kind() == OperandKind::Vector && it.ty.bits() == 64 => {
                let mut halves = first.parts().map(of);
                let (low, high) = (halves.next()?, halves.next()?);
                let number = low.number.zip(high.number).filter(|_| halves.next().is_none());
                Sample::derived(&[low, high], number.map(|it| it.1 << 32 | i64::from(it.0 as u32)))
            }
            op => {
                let arithmetic = Arithmetic::of(op)?;
                let mut next = || operands.next().map_or(Sample::of(0), of);
                compute(arithmetic, [of(first), next(), next()])
            }
        };
        Some(match instruction.guard().map(|_| self.flow.ssa().seen_by(write.operand)) {
            None | Some(Version::INITIAL) => sample,
            Some(before) => sample.or(self.version(before, thread, depth)),
        })
    }
}

fn compute(arithmetic: Arithmetic, inputs: [Sample; 3]) -> Sample {
    let [a, b, c] = inputs;
    let numbers = || arithmetic.apply([a.number?, b.number?, c.number?]);
    match arithmetic.operator {
        Operator::Select if a.variable != b.variable => Sample::default(),
        Operator::Subtract if b.variable.is_some() => Sample::default(),
        Operator::Compare(_) if a.variable.or(b.variable).is_some() => Sample::default(),
        _ => Sample::derived(&inputs, numbers()),
    }
}
