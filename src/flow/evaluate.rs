//! Works out values on demand, each once, by following the versions of registers backwards.

use std::cell::{Cell, RefCell};

use super::arithmetic::{Arithmetic, Operator};
use super::value::{Base, Pointer, Value};
use super::{BlockId, Flow, Mention, Origin, Version};
use crate::ast::{Instruction, Operand, OperandKind};
use crate::isa::modifier::Space;
use crate::isa::{Op, StateSpace};
use crate::sema::Declaration;

/// How far back a value is followed, which bounds the stack.
pub(super) const DEEPEST: u32 = 96;
/// How many instructions and phis may lie on the way round a loop from a counter to itself.
const LONGEST_STEP: u32 = 48;

pub(super) struct Memo {
    /// For each version, one more than its place in `values`, or 0.
    places: Vec<Cell<u32>>,
    values: RefCell<Vec<Value>>,
}

struct Evaluator<'f, 'a> {
    flow: &'f Flow<'a>,
    memo: &'a Memo,
}

impl<'a> Flow<'a> {
    /// What a constant, a register, a variable's name or the address in `[a+4]` stands for.
    pub fn value(&self, operand: Operand<'a>) -> Value {
        let memo = self.analyses.values.get_or_init(|| Memo {
            places: vec![Cell::new(0); self.ssa().version_count()],
            values: RefCell::default(),
        });
        Evaluator { flow: self, memo }.operand(operand, 0)
    }

    /// The kind of address that the name of a variable in memory stands for.
    pub(super) fn pointer_to(&self, declaration: Declaration) -> Option<Pointer> {
        let is_kernel = self.function.is_kernel();
        Some(match (declaration.variable()?.specifiers.space, declaration) {
            (StateSpace::Reg, _) => return None,
            (StateSpace::Param, Declaration::Parameter(_)) if is_kernel => {
                Pointer::In(StateSpace::Param)
            }
            // Taking the address of a device function's parameter moves it to local memory.
            (StateSpace::Param, _) => Pointer::Unknown,
            (space, _) => Pointer::In(space),
        })
    }
}

/// The state space that a modifier names.
pub fn state_space(space: Space) -> StateSpace {
    match space {
        Space::Const => StateSpace::Const,
        Space::Global => StateSpace::Global,
        Space::Local => StateSpace::Local,
        Space::Param | Space::ParamEntry | Space::ParamFunc => StateSpace::Param,
        Space::Shared | Space::SharedCta | Space::SharedCluster => StateSpace::Shared,
    }
}

fn opaque_version(version: Version) -> Value {
    Value::opaque(version.0.into())
}

impl<'a> Evaluator<'_, 'a> {
    fn operand(&self, operand: Operand<'a>, depth: u32) -> Value {
        let unknown = || Value::opaque(1 << 32 | u64::from(operand.index));
        match operand.kind() {
            OperandKind::Int => operand.int().map_or_else(unknown, Value::number),
            OperandKind::Address => {
                operand.parts().next().map_or_else(unknown, |it| self.operand(it, depth))
            }
            OperandKind::Index => self.element(operand, depth).unwrap_or_else(unknown),
            OperandKind::Name if !operand.is_inverted() && !operand.is_negated() => {
                let version = self.flow.ssa().seen_by(operand);
                let value = if version > Version::INITIAL && operand.selector().is_none() {
                    self.version(version, depth)
                } else {
                    self.name(operand, version).unwrap_or_else(unknown)
                };
                Value { offset: value.offset.wrapping_add(operand.offset().unwrap_or(0)), ..value }
            }
            _ => unknown(),
        }
    }

    /// `array[index]`
    fn element(&self, operand: Operand<'a>, depth: u32) -> Option<Value> {
        let mut parts = operand.parts();
        let (array, index) = (parts.next()?, parts.next()?);
        let size = self.flow.names.declaration(array)?.variable()?.element_size();
        Some(self.operand(array, depth).plus(self.operand(index, depth).times(size as i64)))
    }

    /// A name that no instruction has written.
    fn name(&self, operand: Operand<'a>, version: Version) -> Option<Value> {
        let id = self.flow.names.id(operand)?;
        let declaration = self.flow.names.declaration(operand)?;
        if let Declaration::Special(special) = declaration {
            let axis = operand.selector().and_then(|it| self.flow.module.text(it).last());
            let name = 2 << 40 | u64::from(*axis.unwrap_or(&0)) << 32 | u64::from(id.0);
            let index_is_natural = special.vector || special.name == "%laneid";
            return (!special.volatile).then(|| Value { index_is_natural, ..Value::opaque(name) });
        }
        if matches!(declaration, Declaration::Parameter(_)) && version == Version::INITIAL {
            let value = Value { base: Base::Argument(id, 0), ..Value::number(0) };
            return operand.selector().is_none().then_some(value);
        }
        let pointer = self.flow.pointer_to(declaration)?;
        Some(Value { base: Base::Variable(id), pointer, ..Value::number(0) })
    }

    fn version(&self, version: Version, depth: u32) -> Value {
        let Memo { places, values } = self.memo;
        if let Some(place) = places[version.index()].get().checked_sub(1) {
            return values.borrow()[place as usize];
        }
        let opaque = opaque_version(version);
        if depth > DEEPEST {
            return opaque;
        }
        // A cycle that leads back here finds the opaque value.
        let place = values.borrow().len();
        values.borrow_mut().push(opaque);
        places[version.index()].set(place as u32 + 1);
        let value = match self.flow.origin(version) {
            Origin::Write(write) => self.written(write, opaque, depth + 1),
            Origin::Phi(block, inputs) => self.phi(version, block, inputs, depth + 1),
            Origin::Unknown | Origin::Initial => None,
        };
        let value = value.unwrap_or(opaque);
        values.borrow_mut()[place] = value;
        value
    }

    fn written(&self, write: Mention<'a>, opaque: Value, depth: u32) -> Option<Value> {
        let instruction = write.instruction;
        let mut operands = instruction.operands();
        operands.next().filter(|it| it.index == write.operand.index && it.is_plain_name())?;
        let mut next = || operands.next().map(|it| self.operand(it, depth));
        let value = match instruction.op()? {
            op @ (Op::Cvta(_) | Op::CvtaTo(_)) => {
                converted(next()?, Pointer::converted_by(op)?.1, opaque)
            }
            Op::Mapa(_) => next()?,
            Op::Ld(it) if it.space.map(state_space) == Some(StateSpace::Param) => {
                self.argument(next()?, it.ty.bits())?
            }
            op => {
                let arithmetic = Arithmetic::of(op)?;
                let zero = Value::number(0);
                compute(
                    arithmetic,
                    [next()?, next().unwrap_or(zero), next().unwrap_or(zero)],
                    opaque,
                )?
            }
        };
        if instruction.guard().is_none() {
            return Some(value);
        }
        match self.flow.ssa().seen_by(write.operand) {
            Version::INITIAL if !self.is_parameter(write.operand) => Some(value),
            before => Some(value.or(self.version(before, depth), opaque)),
        }
    }

    fn is_parameter(&self, name: Operand) -> bool {
        matches!(self.flow.names.declaration(name), Some(Declaration::Parameter(_)))
    }

    /// What `ld.param` reads at `address`.
    fn argument(&self, address: Value, bits: u32) -> Option<Value> {
        let Base::Variable(id) = address.base else { return None };
        let declaration = self.flow.names.entities[id.index()].declaration;
        if !address.is_exact() || !matches!(declaration, Declaration::Parameter(_)) {
            return None;
        }
        let base = Base::Argument(id, address.offset.try_into().ok()?);
        let value = Value { base, ..Value::number(0) };
        Some(if bits == 64 { value } else { value.without_base() })
    }

    fn phi(&self, phi: Version, block: BlockId, inputs: &[Version], depth: u32) -> Option<Value> {
        let (cfg, opaque) = (self.flow.cfg(), opaque_version(phi));
        let mut merged: Option<Value> = None;
        for (&input, &from) in inputs.iter().zip(cfg.predecessors(block)) {
            if input == Version::INITIAL {
                return None;
            }
            let goes_back = cfg.rank(from) >= cfg.rank(block);
            let stepped = merged.filter(|_| goes_back).and_then(|start| {
                let step = self.step(phi, input, &mut { LONGEST_STEP }, depth)?;
                let index_is_natural = step.is_natural();
                let any_steps =
                    Value { index_zeros: step.zeros().min(63), index_is_natural, ..opaque };
                Some(if step.constant() == Some(0) { start } else { start.plus(any_steps) })
            });
            let value = stepped.unwrap_or_else(|| self.version(input, depth));
            merged = Some(merged.map_or(value, |merged| merged.or(value, opaque)));
        }
        merged
    }

    /// What one pass round a loop adds to `phi`, if `version` comes from it by additions alone.
    fn step(&self, phi: Version, version: Version, budget: &mut u32, depth: u32) -> Option<Value> {
        if version == phi {
            return Some(Value::number(0));
        }
        *budget = budget.checked_sub(1)?;
        let (ssa, opaque) = (self.flow.ssa(), opaque_version(version));
        let mut step = |version| self.step(phi, version, budget, depth + 1);
        let write = match self.flow.origin(version) {
            Origin::Write(write) => write,
            Origin::Phi(_, [first, rest @ ..]) => {
                let first = step(*first)?;
                return rest.iter().try_fold(first, |all, &it| Some(all.or(step(it)?, opaque)));
            }
            _ => return None,
        };
        let (from, added) = self.addition(write.instruction)?;
        let (from, added) = match (step(ssa.seen_by(from)), added) {
            (Some(from), added) => (from, added),
            (None, Some((other, 1))) => (step(ssa.seen_by(other))?, Some((from, 1))),
            (None, _) => return None,
        };
        let sum = added.map_or(from, |(it, sign)| from.plus(self.operand(it, depth).times(sign)));
        match write.instruction.guard() {
            Some(_) => Some(sum.or(step(ssa.seen_by(write.operand))?, opaque)),
            None => Some(sum),
        }
    }

    /// The first operand of a copy, sum or difference, and the second with its sign.
    fn addition(&self, it: Instruction<'a>) -> Option<(Operand<'a>, Option<(Operand<'a>, i64)>)> {
        let mut operands = it.operands();
        operands.next().filter(|it| it.is_plain_name())?;
        let first = operands.next().filter(|it| it.is_plain_name())?;
        match Arithmetic::of(it.op()?)?.operator {
            Operator::Copy => Some((first, None)),
            Operator::Add => Some((first, Some((operands.next()?, 1)))),
            Operator::Subtract => Some((first, Some((operands.next()?, -1)))),
            _ => None,
        }
    }
}

fn converted(address: Value, pointer: Pointer, opaque: Value) -> Value {
    Value { pointer, ..if address.constant().is_some() { opaque } else { address } }
}

fn compute(arithmetic: Arithmetic, [a, b, c]: [Value; 3], opaque: Value) -> Option<Value> {
    if let (Some(a), Some(b), Some(c)) = (a.constant(), b.constant(), c.constant()) {
        return arithmetic.apply([a, b, c]).map(Value::number);
    }
    let constant = |it: Value| it.constant().map(|it| arithmetic.input.read(it));
    let bounded = |zeros: u8, index_is_natural| Value {
        index_zeros: zeros.min(63),
        index_is_natural,
        ..opaque
    };
    let product = || match (constant(a), constant(b)) {
        (_, Some(factor)) => a.times(factor),
        (Some(factor), _) => b.times(factor),
        _ => {
            // Equal factors give equal products, as in a global index that is worked out twice.
            let name = |it: Value| it.without_base().index.wrapping_add(it.offset as u64);
            let index = Value::opaque(name(a).wrapping_mul(name(b))).index;
            Value { index, ..bounded(a.zeros() + b.zeros(), a.is_natural() && b.is_natural()) }
        }
    };
    let value = match arithmetic.operator {
        Operator::Copy => a,
        Operator::Add => a.plus(b),
        Operator::Subtract if b.pointer == Pointer::Unknown => a.plus(b.times(-1)),
        Operator::Multiply => product(),
        Operator::MultiplyAdd => product().plus(c),
        Operator::ShiftLeft => a.times(1i64.checked_shl(b.constant()?.try_into().ok()?)?),
        Operator::ShiftRight | Operator::Divide | Operator::Remainder | Operator::Extract => {
            bounded(0, a.is_natural() && b.is_natural())
        }
        // Rounding or swizzling an address keeps it in its space.
        Operator::And if b.constant().is_some_and(|mask| (-4096..0).contains(&mask)) => {
            Value { pointer: a.pointer, ..bounded(a.zeros().max(b.zeros()), a.is_natural()) }
        }
        Operator::And => bounded(a.zeros().max(b.zeros()), a.is_natural() || b.is_natural()),
        Operator::Or if b.constant().is_some_and(|bits| bits as u64 >> a.zeros().min(63) == 0) => {
            a.plus(b)
        }
        Operator::Or | Operator::Xor => {
            bounded(a.zeros().min(b.zeros()), a.is_natural() && b.is_natural())
        }
        Operator::Select => match c.constant() {
            Some(0) => b,
            Some(_) => a,
            None => a.or(b, opaque),
        },
        _ => return None,
    };
    Some(Value { offset: arithmetic.output.wrap(value.offset), ..value })
}
