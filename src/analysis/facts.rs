//! The static interpreter: what holds of each integer on every path.
//!
//! A value is a base, plus a constant offset, plus an index of which some properties are known.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Analysis, Reaching};
use crate::ir::{
    Access, Arithmetic, Inst, InstId, Memory, Operation, Operator, RegisterId, Scalar, Source,
    Special, Usage, VariableId,
};
use crate::isa::StateSpace;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    None,
    Variable(VariableId),
    /// What a kernel's parameter holds at an offset, which may be a pointer.
    Argument(VariableId, u16),
    /// Shared memory of a block of the cluster, from `mapa`.
    OtherBlock,
}

/// What kind of address a value is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pointer {
    Unknown,
    In(StateSpace),
    Generic(StateSpace),
}

impl Pointer {
    pub fn space(self) -> Option<StateSpace> {
        match self {
            Self::Unknown => None,
            Self::In(space) | Self::Generic(space) => Some(space),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fact {
    pub base: Base,
    pub pointer: Pointer,
    pub offset: i64,
    /// The same for indices that are computed alike, and 0 if there is none.
    pub index: u32,
    /// How many low bits of the index are zero.
    pub zeros: u8,
    /// Whether the index is never negative.
    pub is_natural: bool,
    /// What the index gains from one thread to the next along `x`, if that is a constant.
    pub stride: Option<i32>,
    /// Whether it is loaded from an address of the thread's own.
    pub is_own_data: bool,
}

fn mix(one: u32, other: u32) -> u32 {
    (one.rotate_left(13) ^ other).wrapping_mul(0x9e37_79b9).max(1)
}

impl Fact {
    const fn number(offset: i64) -> Self {
        Self {
            base: Base::None,
            pointer: Pointer::Unknown,
            offset,
            index: 0,
            zeros: 64,
            is_natural: true,
            stride: Some(0),
            is_own_data: false,
        }
    }

    fn unknown(identity: u32) -> Self {
        Self {
            index: mix(1, identity),
            zeros: 0,
            is_natural: false,
            stride: None,
            ..Self::number(0)
        }
    }

    pub fn is_exact(self) -> bool {
        self.index == 0
    }

    pub fn constant(self) -> Option<i64> {
        (self.is_exact() && self.base == Base::None).then_some(self.offset)
    }

    /// The state space that an access at this address goes to, if that is known.
    pub fn space_of(self, access: &Access) -> Option<StateSpace> {
        match (access.memory, self.base) {
            (Memory::In(space), _) => Some(space),
            (Memory::Tensor, _) => None,
            (Memory::Generic, Base::Argument(..)) => Some(StateSpace::Global),
            (Memory::Generic, _) => self.pointer.space(),
        }
    }

    /// The same value, with its base as a part of the index.
    fn without_base(self) -> Self {
        let (identity, stride) = match self.base {
            Base::None => return Self { pointer: Pointer::Unknown, ..self },
            Base::Variable(id) => (mix(2, id), self.stride),
            Base::Argument(id, offset) => (mix(mix(3, id), offset.into()), self.stride),
            Base::OtherBlock => (4, None),
        };
        Self { offset: self.offset, stride, ..Self::unknown(mix(identity, self.index)) }
    }

    fn plus(self, other: Self) -> Self {
        let weight = |it: Self| match it.base {
            Base::None => u8::from(it.pointer != Pointer::Unknown) * 2,
            Base::Argument(..) if it.pointer == Pointer::Unknown => 1,
            _ => 3,
        };
        let (main, rest) = match weight(self).cmp(&weight(other)) {
            std::cmp::Ordering::Greater => (self, other.without_base()),
            std::cmp::Ordering::Less => (other, self.without_base()),
            std::cmp::Ordering::Equal => (self.without_base(), other.without_base()),
        };
        Self {
            offset: main.offset.wrapping_add(rest.offset),
            index: main.index.wrapping_add(rest.index).max(u32::from(main.index | rest.index != 0)),
            zeros: main.zeros.min(rest.zeros),
            is_natural: main.is_natural && rest.is_natural,
            stride: main.stride.zip(rest.stride).and_then(|(a, b)| a.checked_add(b)),
            is_own_data: false,
            ..main
        }
    }

    fn times(self, factor: i64) -> Self {
        let it = self.without_base();
        if it.is_exact() || factor == 0 {
            return Self::number(it.offset.wrapping_mul(factor));
        }
        Self {
            offset: it.offset.wrapping_mul(factor),
            index: if factor == 1 { it.index } else { mix(it.index, factor as u32) },
            zeros: (it.zeros + factor.trailing_zeros() as u8).min(64),
            is_natural: it.is_natural && factor > 0,
            stride: it.stride.and_then(|it| it.checked_mul(factor.try_into().ok()?)),
            ..Self::number(0)
        }
    }

    /// How many low bits of the whole value are zero.
    fn low_zeros(self) -> u8 {
        let it = self.without_base();
        it.zeros.min(it.offset.trailing_zeros() as u8)
    }

    /// What holds of both. It keeps this offset, so that a loop settles.
    fn join(self, other: Self, identity: u32) -> Self {
        if self == other {
            return self;
        }
        let (one, other) = match (self.base, self.pointer) == (other.base, other.pointer) {
            true => (self, other),
            false => {
                let pointer =
                    if self.pointer == other.pointer { self.pointer } else { Pointer::Unknown };
                (Self { pointer, ..self.without_base() }, other.without_base())
            }
        };
        let distance = other.offset.wrapping_sub(one.offset);
        Self {
            index: mix(5, identity),
            zeros: one.zeros.min(other.zeros).min(distance.trailing_zeros() as u8),
            is_natural: one.is_natural && other.is_natural && distance >= 0,
            stride: one.stride.filter(|_| one.stride == other.stride),
            is_own_data: false,
            ..one
        }
    }
}

pub struct Facts {
    /// For each instruction, its place in `results`. Only those that an address depends on have one.
    places: Vec<u32>,
    results: Vec<Fact>,
    /// For each register whose reads are not tied to one write: what holds of its writes so far, and
    /// the last pass that read that.
    merged: FxHashMap<RegisterId, (Option<Fact>, u32)>,
    /// What the reads that are not tied to one write saw, by operand.
    seen: FxHashMap<u32, Fact>,
    pass: u32,
    /// For each access.
    pub(super) addresses: Vec<Fact>,
}

const NO_PLACE: u32 = u32::MAX;

impl Facts {
    pub(super) fn of(analysis: &Analysis) -> Self {
        let (ir, budget) = (&analysis.ir, analysis.budget());
        let (merged, seen) = Default::default();
        let mut facts = Self {
            places: vec![NO_PLACE; ir.len()],
            results: Vec::new(),
            merged,
            seen,
            pass: 0,
            addresses: Vec::new(),
        };
        facts.slice(analysis);
        let (mut block, mut has_given_up, mut insts) = (0, false, Vec::new());
        while ir.cfg.is_reachable(block) {
            let whole_loop = ir.cfg.loops_around(block).next();
            let blocks = whole_loop.clone().unwrap_or(block..block + 1);
            insts.clear();
            for block in blocks.clone() {
                insts.extend(
                    ir.cfg.instructions(block).filter(|&it| facts.places[it as usize] != NO_PLACE),
                );
            }
            while facts.pass_over(analysis, &insts) && whole_loop.is_some() {
                if !budget.spend(insts.len()) && !std::mem::replace(&mut has_given_up, true) {
                    facts.merged.values_mut().for_each(|it| it.0 = Some(Fact::unknown(0)));
                }
            }
            block = blocks.end;
        }
        facts.addresses =
            ir.accesses.iter().map(|it| facts.of_operand(analysis, it.address)).collect();
        facts
    }

    /// Gives a place to each instruction that an address, or a value in shared memory, depends on.
    fn slice(&mut self, analysis: &Analysis) {
        let (ir, definitions, mut pending) = (&analysis.ir, analysis.definitions(), Vec::new());
        for access in &ir.accesses {
            let inst = ir.inst(access.instruction);
            pending.push(access.address);
            if access.writes && access.may_be_in(StateSpace::Shared) {
                pending.extend(inst.stored_values().map(|it| it.0));
            }
            if ir.operand(access.address).register().is_some()
                && !matches!(definitions.reaching(access.address), Reaching::One(_))
            {
                self.place(inst, &mut pending);
            }
        }
        let converts = |it| matches!(it, Operation::ToGeneric(_) | Operation::FromGeneric(_));
        ir.insts()
            .filter(|it| converts(it.operation()))
            .for_each(|it| self.place(it, &mut pending));
        while let Some(index) = pending.pop() {
            let Some(register) = ir.operand(index).register() else { continue };
            if let Reaching::One(writer) = definitions.reaching(index) {
                self.place(ir.inst(writer), &mut pending);
            } else if let Entry::Vacant(entry) = self.merged.entry(register) {
                entry.insert((
                    ir.registers[register as usize]
                        .is_input
                        .then(|| Fact::unknown(mix(6, register))),
                    0,
                ));
                definitions.writers(register).for_each(|it| self.place(ir.inst(it), &mut pending));
            }
        }
    }

    #[inline]
    fn place(&mut self, inst: Inst, pending: &mut Vec<u32>) {
        if self.places[inst.id as usize] == NO_PLACE {
            self.places[inst.id as usize] = self.results.len() as u32;
            self.results.push(Fact::unknown(inst.id));
            if let Operation::Move(_)
            | Operation::Compute(_)
            | Operation::ToGeneric(_)
            | Operation::FromGeneric(_) = inst.operation()
            {
                pending.extend(inst.inputs().filter(|it| it.1.register().is_some()).map(|it| it.0));
            }
        }
    }

    /// Says whether a write has changed what an earlier read saw.
    fn pass_over(&mut self, analysis: &Analysis, insts: &[InstId]) -> bool {
        let mut is_stale = false;
        self.pass += 1;
        for inst in insts.iter().map(|&it| analysis.ir.inst(it)) {
            let fact = self.evaluate(analysis, inst);
            self.results[self.places[inst.id as usize] as usize] = fact;
            for register in inst
                .outputs()
                .filter_map(|it| it.register())
                .filter(|&it| analysis.definitions().is_merged[it as usize])
            {
                let Some((merged, read_in)) = self.merged.get_mut(&register) else { continue };
                let joined = Some(merged.map_or(fact, |it| it.join(fact, register)));
                is_stale |= std::mem::replace(merged, joined) != joined && *read_in == self.pass;
            }
        }
        is_stale
    }

    /// As [`Self::of_operand`], while the facts are still being worked out.
    #[inline]
    fn read(&mut self, analysis: &Analysis, index: u32) -> Fact {
        if let Some(register) = analysis.ir.operand(index).register()
            && !matches!(analysis.definitions().reaching(index), Reaching::One(_))
        {
            let (merged, read_in) = self.merged.entry(register).or_default();
            *read_in = self.pass;
            self.seen.insert(index, *merged.get_or_insert_with(|| Fact::unknown(mix(6, register))));
        }
        self.of_operand(analysis, index)
    }

    #[inline]
    pub(super) fn of_operand(&self, analysis: &Analysis, index: u32) -> Fact {
        let operand = analysis.ir.operand(index);
        let fact = match operand.source {
            _ if operand.usage.intersects(Usage::PARTIAL | Usage::INVERTED) => {
                return Fact::unknown(mix(7, index));
            }
            Source::Constant => return Fact::number(operand.number),
            Source::Register(register) => match analysis.definitions().reaching(index) {
                Reaching::One(inst) => self
                    .results
                    .get(self.places[inst as usize] as usize)
                    .copied()
                    .unwrap_or_else(|| Fact::unknown(inst)),
                _ => {
                    let merged = || self.merged.get(&register)?.0;
                    self.seen
                        .get(&index)
                        .copied()
                        .or_else(merged)
                        .unwrap_or_else(|| Fact::unknown(mix(7, index)))
                }
            },
            Source::Variable(id) => {
                let variable = &analysis.ir.variables[id as usize];
                // To take the address of a device function's parameter may move it to local memory.
                let may_move = variable.space == StateSpace::Param && !variable.is_kernel_parameter;
                let pointer = if may_move { Pointer::Unknown } else { Pointer::In(variable.space) };
                Fact { base: Base::Variable(id), pointer, ..Fact::number(0) }
            }
            Source::Special(special) => {
                let (identity, stride) = match special {
                    Special::Thread(axis) => (axis.into(), Some(i32::from(axis == 0))),
                    Special::Lane => (4, Some(1)),
                    Special::BlockSize(axis) => (5 + u32::from(axis), Some(0)),
                    Special::Position(key) | Special::GridSize(key) | Special::Uniform(key) => {
                        (9 + u32::from(key), Some(0))
                    }
                    _ => return Fact::unknown(mix(7, index)),
                };
                Fact { is_natural: true, stride, ..Fact::unknown(mix(8, identity)) }
            }
            _ => Fact::unknown(mix(7, index)),
        };
        Fact { offset: fact.offset.wrapping_add(operand.number), ..fact }
    }

    fn evaluate(&mut self, analysis: &Analysis, inst: Inst) -> Fact {
        let unknown = Fact::unknown(inst.id);
        let mut address = unknown;
        for access in inst.accesses() {
            address = self.read(analysis, access.address);
        }
        let first = inst.indices().end - inst.operands().len() as u32;
        let [output, inputs @ ..] = inst.operands() else { return unknown };
        if output.usage != Usage::WRITE {
            return unknown;
        }
        let is_single = inputs.first().is_some_and(|it| !it.is_written());
        match inst.operation() {
            Operation::Load(ty) => {
                let is_own_data = address.stride.is_some_and(|it| it != 0);
                match address.base {
                    Base::Variable(id)
                        if analysis.ir.variables[id as usize].is_kernel_parameter
                            && address.is_exact()
                            && is_single =>
                    {
                        let argument = Fact {
                            base: Base::Argument(id, address.offset as u16),
                            ..Fact::number(0)
                        };
                        if ty.bits() == 64 { argument } else { argument.without_base() }
                    }
                    _ => Fact { is_own_data, ..unknown },
                }
            }
            _ if !is_single => unknown,
            Operation::Move(ty) if inputs.len() == 1 => {
                narrowed(self.read(analysis, first + 1), ty)
            }
            Operation::ToGeneric(space) => {
                Fact { pointer: Pointer::Generic(space), ..self.read(analysis, first + 1) }
            }
            Operation::FromGeneric(space) => {
                Fact { pointer: Pointer::In(space), ..self.read(analysis, first + 1) }
            }
            Operation::MapToBlock => Fact { base: Base::OtherBlock, ..unknown },
            Operation::Compute(arithmetic) if arithmetic.output.bits > 1 => {
                let mut facts = [Fact::number(0); 4];
                for (index, fact) in (first + 1..inst.indices().end).zip(&mut facts) {
                    *fact = self.read(analysis, index);
                }
                computed(arithmetic, facts, inst.id)
            }
            _ => unknown,
        }
    }
}

/// A constant counts as negative if its top bit is set, which is how it acts in a sum.
fn narrowed(fact: Fact, ty: Scalar) -> Fact {
    Fact { offset: Scalar::signed(ty.bits).extend(fact.offset as u64) as i64, ..fact }
}

fn computed(arithmetic: Arithmetic, inputs: [Fact; 4], identity: u32) -> Fact {
    let [a, b, c, _] = inputs;
    if inputs.iter().all(|it| it.constant().is_some()) {
        let value = arithmetic.apply(inputs.map(|it| it.offset as u64));
        return narrowed(Fact::number(value as i64), arithmetic.output);
    }
    let is_uniform = inputs.iter().all(|it| it.stride == Some(0));
    let unknown = Fact { stride: is_uniform.then_some(0), ..Fact::unknown(identity) };
    let is_natural = |it: Fact| it.is_natural && it.offset >= 0 && it.base == Base::None;
    let (a, b) = (narrowed(a, arithmetic.input), narrowed(b, arithmetic.input));
    let result = match (arithmetic.operator, b.constant()) {
        (Operator::Convert, _) if arithmetic.input.bits.min(arithmetic.output.bits) >= 32 => a,
        (Operator::Add, _) => a.plus(b),
        (Operator::Sub, _) if b.base == Base::None && b.pointer == Pointer::Unknown => {
            a.plus(b.times(-1))
        }
        (Operator::Mul, Some(factor)) => a.times(factor).plus(c),
        (Operator::Mul, None) => c.plus(match a.constant() {
            Some(factor) => b.times(factor),
            None => Fact {
                zeros: (a.low_zeros() + b.low_zeros()).min(64),
                is_natural: is_natural(a) && is_natural(b),
                stride: (a.stride == Some(0) && b.stride == Some(0)).then_some(0),
                ..unknown
            },
        }),
        (Operator::Shl, Some(amount @ 0..63)) => a.times(1 << amount),
        (Operator::Or, Some(bits @ 0..)) if bits.unbounded_shr(a.low_zeros().into()) == 0 => {
            a.plus(b)
        }
        (Operator::And, mask) => Fact {
            zeros: a.low_zeros().max(b.low_zeros()),
            is_natural: is_natural(a) || is_natural(b),
            // Low bits keep the step between neighbours.
            stride: match (mask, a.stride) {
                (Some(mask), Some(stride)) if mask & i64::from(stride) == i64::from(stride) => {
                    Some(stride)
                }
                _ => unknown.stride,
            },
            ..unknown
        },
        (Operator::Or | Operator::Xor, _) => Fact {
            zeros: a.low_zeros().min(b.low_zeros()),
            is_natural: is_natural(a) && is_natural(b),
            ..unknown
        },
        (Operator::Shr | Operator::Div | Operator::Rem, _) => {
            Fact { is_natural: is_natural(a), ..unknown }
        }
        (Operator::Select, _) => Fact { stride: None, ..a.join(b, !identity) },
        _ => unknown,
    };
    narrowed(result, arithmetic.output)
}
