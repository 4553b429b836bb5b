//! The static interpreter: it works out a [`Fact`] for each value that an address depends on.

use rustc_hash::FxHashMap;

use super::fact::{Base, Fact, Pointer, computed, mix, narrowed};
use super::{Analysis, Definitions, Reaching};
use crate::ir::{Inst, InstId, Ir, Operand, Operation, RegisterId, Source, Special, Usage};
use crate::isa::StateSpace;

#[derive(Default)]
pub struct Facts {
    /// For each instruction, its place in `results`. Only those that an address depends on have one.
    places: Vec<u32>,
    results: Vec<Fact>,
    /// The registers whose reads are not tied to one write.
    merged: FxHashMap<RegisterId, Merged>,
    /// What the reads that are not tied to one write saw, by operand.
    seen: FxHashMap<u32, Fact>,
    /// For each access.
    pub(super) addresses: Vec<Fact>,
}

#[derive(Default)]
struct Merged {
    /// What holds of its writes so far.
    fact: Option<Fact>,
    /// The last pass that has read it.
    read_in: u32,
}

const NO_PLACE: u32 = u32::MAX;
/// An instruction that is yet to be given its place.
const WANTED: u32 = u32::MAX - 1;
const INDIRECT: Usage = Usage::PARTIAL.union(Usage::INVERTED);

struct Solver<'a> {
    ir: &'a Ir,
    definitions: &'a Definitions,
    facts: Facts,
    pass: u32,
    /// For each result, the last pass that changed it.
    changed_in: Vec<u32>,
}

impl Facts {
    pub(super) fn of(analysis: &Analysis) -> Self {
        let (ir, definitions, budget) = (&analysis.ir, analysis.definitions(), analysis.budget());
        let facts = Self { places: vec![NO_PLACE; ir.len()], ..Self::default() };
        let mut solver = Solver { ir, definitions, facts, pass: 0, changed_in: Vec::new() };
        let count = solver.slice();
        solver.facts.results.reserve_exact(count);
        solver.changed_in.reserve_exact(count);
        let (mut block, mut has_given_up, mut insts) = (0, false, Vec::new());
        while ir.cfg.is_reachable(block) {
            let whole_loop = ir.cfg.loops_around(block).next();
            let blocks = whole_loop.clone().unwrap_or(block..block + 1);
            insts.clear();
            for block in blocks.clone() {
                let places = &solver.facts.places;
                insts
                    .extend(ir.cfg.instructions(block).filter(|&it| places[it as usize] == WANTED));
            }
            while solver.pass_over(&insts) && whole_loop.is_some() {
                if !budget.spend(insts.len()) && !std::mem::replace(&mut has_given_up, true) {
                    solver
                        .facts
                        .merged
                        .values_mut()
                        .for_each(|it| it.fact = Some(Fact::unknown(0)));
                }
            }
            block = blocks.end;
        }
        let mut facts = solver.facts;
        facts.addresses =
            ir.accesses.iter().map(|it| facts.of_operand(ir, definitions, it.address)).collect();
        facts
    }

    #[inline]
    pub(super) fn of_operand(&self, ir: &Ir, definitions: &Definitions, index: u32) -> Fact {
        let operand = ir.operand(index);
        self.direct(definitions, index, operand)
            .unwrap_or_else(|| self.indirect(ir, index, operand))
    }

    /// For a constant, and for a register that one instruction has written.
    #[inline(always)]
    fn direct(&self, definitions: &Definitions, index: u32, operand: &Operand) -> Option<Fact> {
        match (definitions.reaching(index), operand.source) {
            _ if operand.usage.intersects(INDIRECT) => None,
            (Reaching::One(inst), _) => {
                let result = self.results.get(self.places[inst as usize] as usize);
                let fact = result.map_or_else(|| Fact::unknown(inst), |it| *it);
                Some(Fact { offset: fact.offset.wrapping_add(operand.number), ..fact })
            }
            (_, Source::Constant) => Some(Fact::number(operand.number)),
            _ => None,
        }
    }

    #[inline(never)]
    fn indirect(&self, ir: &Ir, index: u32, operand: &Operand) -> Fact {
        let fact = match operand.source {
            _ if operand.usage.intersects(INDIRECT) => return Fact::unknown(mix(7, index)),
            Source::Register(register) => {
                let seen = self.seen.get(&index).copied();
                let fact = seen.or_else(|| self.merged.get(&register)?.fact);
                fact.unwrap_or_else(|| Fact::unknown(mix(7, index)))
            }
            Source::Variable(id) => {
                let variable = &ir.variables[id as usize];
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
}

impl Solver<'_> {
    /// Marks each instruction that an address, or a value in shared memory, depends on, and counts them.
    fn slice(&mut self) -> usize {
        let (ir, definitions) = (self.ir, self.definitions);
        let (places, merged) = (&mut self.facts.places, &mut self.facts.merged);
        let mut want_writers = |index: u32, operand: &Operand, pending: &mut Vec<InstId>| {
            if let Reaching::One(writer) = definitions.reaching(index) {
                pending.push(writer);
            } else if let Some(register) = operand.register() {
                merged.entry(register).or_insert_with(|| {
                    pending.extend(definitions.writers(register));
                    let is_input = ir.registers[register as usize].is_input;
                    Merged { fact: is_input.then(|| Fact::unknown(mix(6, register))), read_in: 0 }
                });
            }
        };
        let converts = |it| matches!(it, Operation::ToGeneric(_) | Operation::FromGeneric(_));
        let mut pending: Vec<InstId> =
            ir.landmarks().filter(|it| converts(it.operation())).map(|it| it.id).collect();
        for access in &ir.accesses {
            let (inst, address) = (ir.inst(access.instruction), ir.operand(access.address));
            want_writers(access.address, address, &mut pending);
            if access.writes && access.may_be_in(StateSpace::Shared) {
                inst.stored_values().for_each(|it| want_writers(it.0, it.1, &mut pending));
            }
            if address.register().is_some()
                && !matches!(definitions.reaching(access.address), Reaching::One(_))
            {
                pending.push(inst.id);
            }
        }
        let mut count = 0;
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut places[id as usize], WANTED) == WANTED {
                continue;
            }
            let inst = ir.inst(id);
            count += 1;
            if matches!(inst.operation(), Operation::Move(_) | Operation::Compute(_))
                || converts(inst.operation())
            {
                inst.inputs().for_each(|it| want_writers(it.0, it.1, &mut pending));
            }
        }
        count
    }

    /// Says whether a write has changed what an earlier read saw.
    fn pass_over(&mut self, insts: &[InstId]) -> bool {
        let mut is_stale = false;
        self.pass += 1;
        for inst in insts.iter().map(|&it| self.ir.inst(it)) {
            let place = self.facts.places[inst.id as usize];
            if place != WANTED && !self.has_new_input(inst) {
                continue;
            }
            let fact = self.evaluate(inst);
            if place == WANTED {
                self.facts.places[inst.id as usize] = self.facts.results.len() as u32;
                self.facts.results.push(fact);
                self.changed_in.push(self.pass);
            } else if std::mem::replace(&mut self.facts.results[place as usize], fact) != fact {
                self.changed_in[place as usize] = self.pass;
            }
            for register in inst.outputs().filter_map(|it| it.register()) {
                if self.definitions.is_merged(register)
                    && let Some(merged) = self.facts.merged.get_mut(&register)
                {
                    let joined = Some(merged.fact.map_or(fact, |it| it.join(fact, register)));
                    is_stale |= std::mem::replace(&mut merged.fact, joined) != joined
                        && merged.read_in == self.pass;
                }
            }
        }
        is_stale
    }

    /// Whether `inst` may give another result than in the pass before.
    #[inline]
    fn has_new_input(&self, inst: Inst) -> bool {
        inst.mentions().any(|(index, operand)| match self.definitions.reaching(index) {
            Reaching::One(writer) => {
                self.changed_in.get(self.facts.places[writer as usize] as usize) == Some(&self.pass)
            }
            _ => operand.is_read() && operand.register().is_some(),
        })
    }

    /// As [`Facts::of_operand`], while the facts are still being worked out.
    #[inline(always)]
    fn read(&mut self, index: u32) -> Fact {
        let operand = self.ir.operand(index);
        let direct = self.facts.direct(self.definitions, index, operand);
        direct.unwrap_or_else(|| self.read_indirect(index, operand))
    }

    #[inline(never)]
    fn read_indirect(&mut self, index: u32, operand: &Operand) -> Fact {
        if let Some(register) = operand.register().filter(|_| !operand.usage.intersects(INDIRECT)) {
            let merged = self.facts.merged.entry(register).or_default();
            merged.read_in = self.pass;
            let fact = *merged.fact.get_or_insert_with(|| Fact::unknown(mix(6, register)));
            self.facts.seen.insert(index, fact);
        }
        self.facts.indirect(self.ir, index, operand)
    }

    #[inline]
    fn evaluate(&mut self, inst: Inst) -> Fact {
        const ZERO: Fact = Fact::number(0);
        let (unknown, operation) = (Fact::unknown(inst.id), inst.operation());
        let (output, inputs) = match inst.operands() {
            [output, inputs @ ..] => (output.usage, inputs),
            [] => return unknown,
        };
        let first = inst.indices().end - inputs.len() as u32;
        let is_single = output == Usage::WRITE && inputs.first().is_some_and(|it| !it.is_written());
        match operation {
            Operation::Compute(arithmetic) if is_single && arithmetic.output.bits > 1 => {
                let a = self.read(first);
                let b = if inputs.len() > 1 { self.read(first + 1) } else { ZERO };
                let c = if inputs.len() > 2 { &self.read(first + 2) } else { &ZERO };
                let d = if inputs.len() > 3 { &self.read(first + 3) } else { &ZERO };
                computed(arithmetic, [&a, &b, c, d], inst.id)
            }
            Operation::Move(ty) if is_single && inputs.len() == 1 => narrowed(self.read(first), ty),
            Operation::ToGeneric(space) if is_single => {
                Fact { pointer: Pointer::Generic(space), ..self.read(first) }
            }
            Operation::FromGeneric(space) if is_single => {
                Fact { pointer: Pointer::In(space), ..self.read(first) }
            }
            Operation::MapToBlock if is_single => Fact { base: Base::OtherBlock, ..unknown },
            _ => {
                let address = inst.accesses().fold(unknown, |_, it| self.read(it.address));
                match (operation, address.base) {
                    (Operation::Load(ty), Base::Variable(id))
                        if self.ir.variables[id as usize].is_kernel_parameter
                            && address.is_exact()
                            && is_single =>
                    {
                        let argument =
                            Fact { base: Base::Argument(id, address.offset as u16), ..ZERO };
                        if ty.bits() == 64 { argument } else { argument.without_base() }
                    }
                    (Operation::Load(_), _) if output == Usage::WRITE => {
                        Fact { is_own_data: address.stride.is_some_and(|it| it != 0), ..unknown }
                    }
                    _ => unknown,
                }
            }
        }
    }
}
