//! Applies the IR's arithmetic to the values of a run.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::lanes::{Numbers, mix};
use super::layout::{BLOCK_STRIDE, window};
use super::machine::Machine;
use super::plan::Need;
use super::predicates::test;
use super::symbols::{Kind, Sum, TermId};
use super::threads::{Threads, WARP};
use super::value::{Condition, Home, Known, Opaque, Origin, Value};
use crate::ir::{Arithmetic, Comparison, Inst, Operand, Operation, Operator, Scalar};
use crate::isa::Effects;

type Inputs = SmallVec<[Value; 4]>;

const WORD: Scalar = Scalar::unsigned(64);

impl<'a> Machine<'a> {
    /// Gives values to the results of `inst`.
    pub fn compute(&mut self, inst: Inst<'a>, need: Need, threads: &Threads) {
        match inst.operation() {
            Operation::Compute(arithmetic) if need > Need::Identity && is_numeric(arithmetic) => {
                if let [output, inputs @ ..] = inst.operands()
                    && let Some(value) = self.apply_in_place(arithmetic, inputs, threads, need)
                {
                    return self.write(output, threads, value);
                }
            }
            Operation::Collective(kind) if need > Need::Identity => {
                return self.exchange(inst, kind, threads);
            }
            _ if inst.effects().contains(Effects::LOAD)
                && !inst.effects().contains(Effects::ASYNC) =>
            {
                return self.load(inst, need, threads);
            }
            _ => {}
        }
        let mut inputs = Inputs::new();
        for operand in inst.operands().iter().filter(|it| it.is_read()) {
            inputs.push(self.read(operand, threads));
        }
        let (mut outputs, operation) = (inst.outputs(), inst.operation());
        let value = match (operation, &inputs[..]) {
            (Operation::Move(_), [only]) if outputs.clone().count() == 1 => only.clone(),
            _ if need == Need::Identity => {
                return self.compute_opaque(inst, need, threads, &inputs);
            }
            (Operation::Move(ty), [whole]) => {
                let bits = ty.bits / outputs.clone().count().max(1) as u8;
                let part = Arithmetic {
                    operator: Operator::Shr,
                    input: ty,
                    output: Scalar::unsigned(bits),
                };
                for (index, output) in (0..).zip(outputs) {
                    let value = self.apply(
                        part,
                        &[whole.clone(), Value::number(index * u64::from(bits))],
                        threads,
                        need,
                    );
                    self.write(output, threads, value);
                }
                return;
            }
            (Operation::Move(ty), parts) => {
                let (insert, bits) = (
                    Arithmetic::new(Operator::InsertBits, ty),
                    u64::from(ty.bits) / parts.len().max(1) as u64,
                );
                (0..).zip(parts).fold(Value::number(0), |whole, (index, part)| {
                    self.apply(
                        insert,
                        &[part.clone(), whole, Value::number(index * bits), Value::number(bits)],
                        threads,
                        need,
                    )
                })
            }
            (Operation::Compute(arithmetic), _) => self.apply(arithmetic, &inputs, threads, need),
            (Operation::Test(comparison, combiner), [a, b, rest @ ..]) => {
                let mut outcome = self.compare(comparison, a, b, threads);
                for (index, output) in outputs.enumerate() {
                    if index == 1 {
                        outcome = self.negate(outcome, threads);
                    }
                    let value = match combiner.zip(rest.first()) {
                        Some((operator, other)) => {
                            self.logic(operator, outcome.clone(), other.clone(), threads)
                        }
                        None => outcome.clone(),
                    };
                    self.write(output, threads, value);
                }
                return;
            }
            (Operation::ToGeneric(space), [address]) => address.clone().plus(window(space)),
            (Operation::FromGeneric(space), [address]) => {
                address.clone().plus(window(space).wrapping_neg())
            }
            (
                Operation::IsInSpace(space),
                [Value::Known(Known { home: Home::Variable(id), .. })],
            ) => Value::number((self.ir.variables[*id as usize].space == space).into()),
            (Operation::MapToBlock, [address, rank]) => {
                let inputs = [rank.clone(), Value::number(BLOCK_STRIDE), address.clone()];
                self.apply(Arithmetic::new(Operator::Mul, WORD), &inputs, threads, need)
            }
            _ => return self.compute_opaque(inst, need, threads, &inputs),
        };
        if let Some(output) = outputs.next() {
            self.write(output, threads, value);
        }
    }

    /// As [`Self::apply`], on constants and plain registers. Copies of them would take longer than it.
    #[inline(always)]
    fn apply_in_place(
        &mut self,
        arithmetic: Arithmetic,
        operands: &[Operand],
        threads: &Threads,
        need: Need,
    ) -> Option<Value> {
        let number = |at: usize| Value::number(operands.get(at).map_or(0, |it| it.number as u64));
        let constants = [number(0), number(1), number(2), number(3)];
        let mut inputs = constants.each_ref();
        for (input, operand) in
            inputs.iter_mut().zip(operands).filter(|it| it.1.constant().is_none())
        {
            *input = self.peek(operand, threads)?;
        }
        let [Value::Known(a), Value::Known(b), Value::Known(c), Value::Known(d)] = inputs else {
            let inputs = inputs.into_iter().take(operands.len());
            return Some(self.apply_to_opaque(arithmetic, inputs, threads, need));
        };
        Some(self.apply_to_known(
            arithmetic,
            [&a.clone(), &b.clone(), &c.clone(), &d.clone()],
            threads,
        ))
    }

    /// For what is not modelled. A pure function of uniform values is one more unknown, uniform value.
    fn compute_opaque(&mut self, inst: Inst, need: Need, threads: &Threads, inputs: &[Value]) {
        let identity =
            inputs.iter().fold(inst.mnemonic().into(), |all, it| mix(all, it.identity()));
        let origin = match inputs.iter().map(Value::origin).max().unwrap_or(Origin::Unmodelled) {
            Origin::Data | Origin::IndexedData if inst.effects().contains(Effects::ALIGNED) => {
                Origin::Data
            }
            origin if inst.effects().difference(Effects::CARRY_OUT).is_empty() => origin,
            _ if inst.effects().contains(Effects::COLLECTIVE)
                && inputs.iter().all(|it| it.origin() <= Origin::Data) =>
            {
                Origin::Data
            }
            origin => origin.max(Origin::Unmodelled),
        };
        for (index, output) in (0..).zip(inst.outputs()) {
            let value = self.opaque_or_symbol(mix(identity, index), origin, need);
            let is_predicate =
                output.register().is_some_and(|it| self.ir.registers[it as usize].bits == 1);
            let value = match is_predicate && need > Need::Identity {
                true => self.compare(test(Comparison::Ne), &value, &Value::number(0), threads),
                false => value,
            };
            self.write(output, threads, value);
        }
    }

    pub fn opaque_or_symbol(&mut self, identity: u64, origin: Origin, need: Need) -> Value {
        match origin == Origin::Uniform && need > Need::Identity {
            true => Value::Known(Known {
                term: self.symbols.symbol(Kind::Loaded, identity),
                ..Known::default()
            }),
            false => Value::opaque(identity, origin),
        }
    }

    /// Any thread may or may not have run it.
    pub fn compute_under_opaque_guard(&mut self, inst: Inst<'a>, need: Need, threads: &Threads) {
        let origin = inst.guard().map_or(Origin::Data, |it| self.read(it, threads).origin());
        self.compute(inst, need, threads);
        for output in inst.outputs() {
            let value = self.read(&Operand { number: 0, ..*output }, threads);
            let origin = if value.is_opaque() { origin.max(value.origin()) } else { origin };
            let (identity, guess) = (self.registers.fresh_identity(), self.guess_of(&value));
            self.write(
                output,
                threads,
                Value::Opaque(Opaque {
                    identity,
                    origin: origin.max(Origin::Data),
                    guess,
                    home: value.home(),
                }),
            );
        }
    }

    /// What a value is for the present guesses and made-up data.
    pub fn guess_of(&self, value: &Value) -> Option<Numbers> {
        match value {
            Value::Known(it) => Some(it.numbers.plus(self.symbols.value(it.term))),
            Value::Opaque(it) => it.guess.clone(),
            Value::Undecided(_) => None,
        }
    }

    /// The same value as plain numbers. The guesses that it depends on can no longer change it.
    pub fn pinned(&mut self, known: &Known) -> Known {
        if known.term == TermId::ZERO {
            return known.clone();
        }
        let is_guess = known.is_guess || !self.symbols.is_certain(known.term);
        Known {
            term: TermId::ZERO,
            numbers: known.numbers.plus(self.symbols.pin(known.term)),
            is_guess,
            home: known.home,
        }
    }

    pub fn apply(
        &mut self,
        arithmetic: Arithmetic,
        inputs: &[Value],
        threads: &Threads,
        need: Need,
    ) -> Value {
        match (arithmetic.operator, inputs) {
            (Operator::Not, [only]) if arithmetic.input.bits == 1 => {
                return self.negate(only.clone(), threads);
            }
            (operator, [a, b]) if arithmetic.input.bits == 1 => {
                return self.logic(operator, a.clone(), b.clone(), threads);
            }
            (Operator::Select, [a, b, condition]) => {
                return self.select(arithmetic, [a, b], condition, threads, need);
            }
            _ => {}
        }
        let zero = Known::default();
        let mut known = [&zero; 4];
        for (slot, input) in known.iter_mut().zip(inputs) {
            let Value::Known(input) = input else {
                return self.apply_to_opaque(arithmetic, inputs.iter(), threads, need);
            };
            *slot = input;
        }
        self.apply_to_known(arithmetic, known, threads)
    }

    #[inline]
    fn apply_to_known(
        &mut self,
        arithmetic: Arithmetic,
        known: [&Known; 4],
        threads: &Threads,
    ) -> Value {
        let home = known.iter().fold(Home::None, |all, it| all.and(it.home));
        let is_negated = |at: usize| known[at].home != Home::None;
        let is_difference = arithmetic.operator == Operator::Neg && is_negated(0)
            || arithmetic.operator == Operator::Sub && is_negated(1);
        let (term, numbers, is_guess) = match self.apply_linear(arithmetic, known, threads) {
            Some((term, numbers)) => (term, numbers, false),
            None if known.iter().all(|it| it.is_uniform()) => {
                (self.symbols.apply(arithmetic, known.map(sum)), Numbers::default(), false)
            }
            // No guess at the magic number of a division makes sense.
            None if arithmetic.operator == Operator::MulHi
                && known[..2].iter().any(|it| it.is_uniform() && it.term != TermId::ZERO) =>
            {
                return self.unmodelled();
            }
            None => {
                let pinned = known.map(|it| self.pinned(it));
                let numbers =
                    self.map(arithmetic, pinned.each_ref().map(|it| &it.numbers), threads);
                (TermId::ZERO, numbers, pinned.iter().any(|it| it.is_guess))
            }
        };
        let is_guess = is_guess || known.iter().any(|it| it.is_guess);
        Value::Known(Known {
            term,
            numbers,
            is_guess,
            home: if is_difference { Home::Several } else { home },
        })
    }

    #[inline]
    pub fn map(&self, arithmetic: Arithmetic, inputs: [&Numbers; 4], threads: &Threads) -> Numbers {
        match (arithmetic.operator, inputs) {
            (Operator::Add, [own, common, ..] | [common, own, ..]) if common.lanes.is_none() => {
                own.plus(common.common)
            }
            (Operator::Sub, [own, common, ..]) if common.lanes.is_none() => {
                own.plus(common.common.wrapping_neg())
            }
            _ => {
                if inputs.iter().any(|it| it.lanes.is_some()) {
                    self.budget.spend(threads.range().len() / WARP);
                }
                Numbers::map(arithmetic, inputs, threads.range())
            }
        }
    }

    /// Keeps the term and the threads' numbers apart, so that the term's guess stays free. It takes
    /// for granted that an index does not overflow when it is widened.
    #[inline]
    fn apply_linear(
        &mut self,
        arithmetic: Arithmetic,
        inputs: [&Known; 4],
        threads: &Threads,
    ) -> Option<(TermId, Numbers)> {
        let [a, b, c, _] = inputs;
        let numbers = inputs.map(|it| &it.numbers);
        if inputs.iter().all(|it| it.term == TermId::ZERO) {
            return Some((TermId::ZERO, self.map(arithmetic, numbers, threads)));
        }
        let only_term = |it: &Known| (it.term, 0);
        let is_zero = |it: &Known| it.term == TermId::ZERO;
        let is_uniform = inputs.iter().all(|it| it.is_uniform());
        let signed = Arithmetic {
            input: Scalar::signed(arithmetic.input.bits),
            output: Scalar::signed(arithmetic.output.bits),
            ..arithmetic
        };
        let none = (TermId::ZERO, 0);
        let terms = match arithmetic.operator {
            Operator::Add if is_zero(a) => {
                return Some((b.term, self.map(signed, numbers, threads)));
            }
            Operator::Add | Operator::Sub if is_zero(b) => {
                return Some((a.term, self.map(signed, numbers, threads)));
            }
            Operator::Sub if a.term == b.term => {
                return Some((TermId::ZERO, self.map(signed, numbers, threads)));
            }
            _ if is_uniform => return None,
            Operator::Add | Operator::Sub | Operator::Neg => inputs.map(only_term),
            Operator::Convert if arithmetic.output.bits >= 32 => inputs.map(only_term),
            Operator::Shl if b.constant().is_some() => [only_term(a), sum(b), none, none],
            Operator::Mul if b.constant().is_some() => [only_term(a), sum(b), only_term(c), none],
            Operator::Mul if a.constant().is_some() => [sum(a), only_term(b), only_term(c), none],
            Operator::Mul if is_zero(a) && is_zero(b) => {
                return Some((c.term, self.map(signed, numbers, threads)));
            }
            Operator::Mul if a.is_uniform() && b.is_uniform() => {
                return Some((
                    self.symbols.apply(arithmetic, [sum(a), sum(b), only_term(c), none]),
                    c.numbers.clone(),
                ));
            }
            _ => return None,
        };
        Some((self.symbols.apply(arithmetic, terms), self.map(signed, numbers, threads)))
    }

    fn apply_to_opaque<'v>(
        &self,
        arithmetic: Arithmetic,
        inputs: impl Iterator<Item = &'v Value> + Clone,
        threads: &Threads,
        need: Need,
    ) -> Value {
        let kind = mix(FxBuildHasher.hash_one(arithmetic), 0);
        let is_linear = matches!(
            arithmetic.operator,
            Operator::Add | Operator::Sub | Operator::Mul | Operator::Min | Operator::Max
        );
        let origin = |it: &Value| match it {
            Value::Known(known) if !known.is_uniform() && is_linear => Origin::IndexedData,
            it => it.origin(),
        };
        let guess = (need == Need::Address).then(|| {
            let mut guesses: [Numbers; 4] = Default::default();
            for (guess, input) in guesses.iter_mut().zip(inputs.clone()) {
                *guess = self.guess_of(input)?;
            }
            Some(self.map(arithmetic, guesses.each_ref(), threads))
        });
        let origin = inputs.clone().map(origin).max().unwrap_or(Origin::Unmodelled);
        let hides_index = origin == Origin::IndexedData
            && !is_linear
            && !matches!(
                arithmetic.operator,
                Operator::Convert | Operator::Shl | Operator::Shr | Operator::Div
            );
        Value::Opaque(Opaque {
            identity: inputs.clone().fold(kind, |all, it| mix(all, it.identity())),
            origin: if hides_index { Origin::Unmodelled } else { origin.max(Origin::Data) },
            guess: guess.flatten(),
            home: inputs.clone().fold(Home::None, |all, it| all.and(it.home())),
        })
    }

    fn select(
        &mut self,
        arithmetic: Arithmetic,
        [a, b]: [&Value; 2],
        condition: &Value,
        threads: &Threads,
        need: Need,
    ) -> Value {
        if condition.is_opaque() {
            let origin = |it: &Value| {
                if it.origin() == Origin::Unmodelled && !it.is_opaque() {
                    Origin::IndexedData
                } else {
                    it.origin()
                }
            };
            let guess =
                (need == Need::Address).then(|| self.guess_of(a).or_else(|| self.guess_of(b)));
            return Value::Opaque(Opaque {
                identity: mix(mix(a.identity(), b.identity()), condition.identity()),
                origin: condition.origin().max(origin(a)).max(origin(b)).max(Origin::Data),
                guess: guess.flatten(),
                home: if a.home() == b.home() { a.home() } else { Home::Several },
            });
        }
        if let (Value::Known(a), Value::Known(b), Value::Undecided(condition)) = (a, b, condition)
            && let Condition::Compare(comparison, x, y) = &**condition
            && [a, b, x, y].iter().all(|it| it.is_uniform() && it.home == Home::None)
        {
            let none = (TermId::ZERO, 0);
            let outcome = self.symbols.apply(*comparison, [sum(x), sum(y), none, none]);
            let term = self.symbols.apply(arithmetic, [sum(a), sum(b), (outcome, 0), none]);
            return Value::Known(Known {
                term,
                is_guess: [a, b, x, y].iter().any(|it| it.is_guess),
                ..Known::default()
            });
        }
        let Some(outcome) = self.decided(condition, threads) else { return self.unmodelled() };
        let chosen = outcome.numbers.true_in(threads);
        let value = match chosen.len() {
            0 => b.clone(),
            count if count == threads.len() => a.clone(),
            _ => self
                .blend(vec![(threads.without(&chosen), b.clone()), (chosen, a.clone())], threads),
        };
        match value {
            Value::Known(it) => {
                Value::Known(Known { is_guess: it.is_guess || outcome.is_guess, ..it })
            }
            other => other,
        }
    }
}

/// Whether no input is a predicate.
fn is_numeric(arithmetic: Arithmetic) -> bool {
    arithmetic.input.bits > 1 && arithmetic.operator != Operator::Select
}

pub fn sum(known: &Known) -> Sum {
    (known.term, known.numbers.common)
}
