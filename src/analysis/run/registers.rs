//! The register file of a block. Threads that took different paths hold different values, which are
//! merged only when one group reads them together.

use super::lanes::{Numbers, mix};
use super::machine::Machine;
use super::symbols::Kind;
use super::threads::{Threads, WARP};
use super::value::{Home, Known, Opaque, Origin, Value};
use crate::ir::{Operand, Operator, RegisterId, Source, Special, Usage};

/// With more paths than this, the values of the oldest are forgotten.
const MOST_PARTS: usize = 40;

type Part = (Threads, Value);

/// Later parts override earlier ones.
struct Parts {
    latest: Part,
    earlier: Vec<Part>,
}

pub struct Registers {
    /// For each register, one more than its place in `parts`, or 0 until it is written.
    slots: Vec<u32>,
    parts: Vec<Parts>,
    specials: Vec<(Special, Value)>,
    fresh: u64,
}

impl Registers {
    pub fn new(count: usize) -> Self {
        Self {
            slots: vec![0; count],
            parts: Vec::with_capacity(count / 4),
            specials: Vec::new(),
            fresh: 0,
        }
    }

    /// An identity that no other value has.
    pub fn fresh_identity(&mut self) -> u64 {
        self.fresh += 1;
        mix(self.fresh, 0)
    }

    /// The value, if all of `threads` have it from one write.
    #[inline]
    fn at_hand(&self, register: RegisterId, threads: &Threads) -> Option<&Value> {
        self.parts(register).map(|it| &it.latest).filter(|it| it.0.covers(threads)).map(|it| &it.1)
    }

    #[inline]
    fn parts(&self, register: RegisterId) -> Option<&Parts> {
        self.parts.get((self.slots[register as usize] as usize).wrapping_sub(1))
    }

    #[inline(always)]
    fn set(&mut self, register: RegisterId, threads: &Threads, value: Value) {
        let slot = &mut self.slots[register as usize];
        if *slot == 0 {
            self.parts.push(Parts { latest: (threads.clone(), value), earlier: Vec::new() });
            *slot = self.parts.len() as u32;
            return;
        }
        let parts = &mut self.parts[*slot as usize - 1];
        let replaced = std::mem::replace(&mut parts.latest, (threads.clone(), value));
        if !parts.earlier.is_empty() || !threads.covers(&replaced.0) {
            parts.keep(replaced);
        }
    }
}

impl Parts {
    /// Keeps what the latest write has not hidden.
    #[inline(never)]
    fn keep(&mut self, replaced: Part) {
        let (parts, threads) = (&mut self.earlier, &self.latest.0);
        parts.push(replaced);
        parts.retain(|it| !threads.covers(&it.0));
        if parts.len() == MOST_PARTS {
            let second = parts.remove(1);
            parts[0] = (
                parts[0].0.union(&second.0),
                Value::opaque(second.1.identity(), Origin::Unmodelled),
            );
        }
    }
}

impl Machine<'_> {
    pub fn unmodelled(&mut self) -> Value {
        Value::opaque(self.registers.fresh_identity(), Origin::Unmodelled)
    }

    #[inline(always)]
    pub fn write(&mut self, operand: &Operand, threads: &Threads, value: Value) {
        match operand.register() {
            Some(register) if operand.usage.contains(Usage::PARTIAL) => {
                let value = self.unmodelled();
                self.registers.set(register, threads, value);
            }
            Some(register) => self.registers.set(register, threads, value),
            None => {}
        }
    }

    /// The value of a plain register, if it takes no work.
    #[inline(always)]
    pub fn peek(&self, operand: &Operand, threads: &Threads) -> Option<&Value> {
        let is_plain =
            !operand.usage.intersects(Usage::PARTIAL | Usage::INVERTED) && operand.number == 0;
        self.registers.at_hand(operand.register().filter(|_| is_plain)?, threads)
    }

    #[inline(always)]
    pub fn read(&mut self, operand: &Operand, threads: &Threads) -> Value {
        match self.peek(operand, threads) {
            Some(value) => value.clone(),
            None => self.evaluate(operand, threads),
        }
    }

    #[inline(never)]
    fn evaluate(&mut self, operand: &Operand, threads: &Threads) -> Value {
        let value = match operand.source {
            Source::Constant => return Value::number(operand.number as u64),
            _ if operand.usage.contains(Usage::PARTIAL) => self.unmodelled(),
            Source::Register(register) => match self.registers.at_hand(register, threads) {
                Some(value) => value.clone(),
                None => self.gather(register, threads),
            },
            Source::Variable(id) => {
                let numbers = Numbers::uniform(self.layout.address(id));
                Value::Known(Known { home: Home::Variable(id), ..Known::exact(numbers) })
            }
            Source::Special(special) => self.special(special),
            _ => self.unmodelled(),
        };
        if operand.is_inverted() {
            self.negate(value, threads)
        } else {
            value.plus(operand.number as u64)
        }
    }

    #[inline(never)]
    fn gather(&mut self, register: RegisterId, threads: &Threads) -> Value {
        let (mut rest, mut parts) = (threads.clone(), Vec::new());
        let all = self.registers.parts(register).into_iter();
        for (written, value) in all.flat_map(|it| it.earlier.iter().chain([&it.latest]).rev()) {
            if written.meets(&rest) {
                parts.push((rest.masked(|warp| written.lanes(warp)), value.clone()));
                rest = rest.without(written);
            }
        }
        self.budget.spend(parts.len() * threads.len().div_ceil(WARP));
        match &parts[..] {
            [] => self.unmodelled(),
            [(_, only)] => only.clone(),
            _ => {
                let merged = self.blend(parts, threads);
                self.registers.set(register, threads, merged.clone());
                merged
            }
        }
    }

    /// One value for `threads`, from a value for each part of them.
    pub fn blend(&mut self, parts: Vec<(Threads, Value)>, threads: &Threads) -> Value {
        let combine = |numbers: &[Numbers]| {
            let mut values = vec![numbers[0].at(parts[0].0.first()); threads.range().len()];
            for ((owners, _), numbers) in parts.iter().zip(numbers) {
                numbers.copy_to(owners, &mut values[owners.first() - threads.first()..]);
            }
            Numbers::of(threads.first(), values)
        };
        let homes = parts.iter().map(|it| it.1.home());
        let home = homes
            .reduce(|one, other| if one == other { one } else { Home::Several })
            .unwrap_or_default();
        if parts.iter().any(|it| it.1.is_opaque()) {
            // What is known for some threads only cannot be taken to be the same in all.
            let origin = |it: &Value| {
                if it.is_opaque() { it.origin().max(Origin::Data) } else { Origin::Unmodelled }
            };
            let guesses: Option<Vec<_>> = parts.iter().map(|it| self.guess_of(&it.1)).collect();
            return Value::Opaque(Opaque {
                identity: self.registers.fresh_identity(),
                origin: parts.iter().map(|it| origin(&it.1)).max().unwrap_or(Origin::Unmodelled),
                guess: guesses.map(|it| combine(&it)),
                home,
            });
        }
        let mut known: Vec<Known> =
            parts.iter().filter_map(|(owners, value)| self.decided(value, owners)).collect();
        if known.iter().any(|it| it.term != known[0].term) {
            known = known.iter().map(|it| self.pinned(it)).collect();
        }
        let numbers = combine(&Vec::from_iter(known.iter().map(|it| it.numbers.clone())));
        Value::Known(Known {
            term: known[0].term,
            numbers,
            is_guess: known.iter().any(|it| it.is_guess),
            home,
        })
    }

    fn special(&mut self, special: Special) -> Value {
        if let Some((_, value)) = self.registers.specials.iter().find(|it| it.0 == special) {
            return value.clone();
        }
        let launch = self.attempt.launch;
        let exact = |numbers| Value::Known(Known::exact(numbers));
        let digit = |unit: u32, base: u32| {
            let whole = self.thread_numbers.apply(Operator::Div, unit.into(), launch.threads());
            exact(whole.apply(Operator::Rem, base.into(), launch.threads()))
        };
        let mut symbol = |kind, key: u16| {
            Value::Known(Known { term: self.symbols.symbol(kind, key.into()), ..Known::default() })
        };
        let value = match special {
            Special::Thread(axis @ 0..3) => {
                let axis = usize::from(axis);
                digit(launch.block[..axis].iter().product(), launch.block[axis])
            }
            Special::BlockSize(axis @ 0..3) => {
                Value::number(launch.block[usize::from(axis)].into())
            }
            Special::Thread(_) | Special::BlockSize(_) => Value::number(0),
            Special::Lane => digit(1, WARP as u32),
            Special::LaneMask(relation) => {
                let mask = |own| {
                    (0..WARP).fold(0, |mask, it| mask | u64::from(relation.holds(it, own)) << it)
                };
                let masks: [u64; WARP] = std::array::from_fn(mask);
                exact(Numbers::from_fn(0..launch.threads(), |thread| masks[thread % WARP]))
            }
            Special::DynamicSharedBytes => {
                launch.dynamic_shared.map_or_else(|| symbol(Kind::Parameter, 0), Value::number)
            }
            Special::Position(key) => symbol(Kind::Position, key),
            Special::GridSize(key) => symbol(Kind::GridSize, key),
            Special::Uniform(key) => symbol(Kind::Parameter, key),
            Special::Varying => return self.unmodelled(),
        };
        self.registers.specials.push((special, value.clone()));
        value
    }
}
