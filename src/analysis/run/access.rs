//! Works out where the threads of an instruction load and store.

use super::super::Base;
use super::fault::{AccessKind, Fault, FaultKind};
use super::footprint::Footprint;
use super::lanes::{Numbers, mix};
use super::layout::{BLOCK_STRIDE, is_in_window};
use super::machine::{Doubt, Machine};
use super::plan::Need;
use super::record::Precision;
use super::symbols::{Guesses, Kind};
use super::threads::{Threads, WARP, bits};
use super::value::{Home, Known, Opaque, Origin, Value};
use super::work::WorkId;
use crate::ir::{Access, Inst, Memory, Operation, Operator, Queue, integer};
use crate::isa::{Effects, OperandName, StateSpace};

/// Odd, so that each gives the threads of most blocks distinct numbers.
const MADE_UP_FACTORS: [u64; 3] = [37, 101, 59];

impl<'a> Machine<'a> {
    /// The number in a control operand of the first thread, if it is known.
    pub fn number_in(&mut self, inst: Inst, name: OperandName, threads: &Threads) -> Option<u64> {
        Some(self.numbers_in(inst, name, threads)?.at(threads.first()) & u64::from(u32::MAX))
    }

    /// There are none if they would only be a guess.
    pub fn numbers_in(
        &mut self,
        inst: Inst,
        name: OperandName,
        threads: &Threads,
    ) -> Option<Numbers> {
        let Value::Known(known) = self.read(inst.named(name)?, threads) else { return None };
        let is_sure = !known.is_guess && self.symbols.is_certain(known.term);
        is_sure.then(|| self.pinned(&known).numbers)
    }

    pub fn access(&mut self, inst: Inst<'a>, need: Need, threads: &Threads) {
        let (operation, effects) = (inst.operation(), inst.effects());
        let threads = &match operation {
            Operation::MatrixRows(lanes) => {
                threads.masked(|_| u32::MAX >> (WARP - usize::from(lanes)))
            }
            _ => threads.clone(),
        };
        let (mut work, mut bytes) = (None, None);
        if let Operation::Copy { queue, is_tensor } = operation {
            let id = self.works.start(inst.id, queue, threads, false);
            bytes = self.number_in(inst, OperandName::Size, threads).filter(|_| !is_tensor);
            work = Some(id);
        } else if effects.contains(Effects::ASYNC) {
            self.mbarriers.stop_tracking();
            return self.shadow.doubt_writes();
        }
        for access in inst.accesses().filter(|it| !it.is_mbarrier && (it.reads || it.writes)) {
            let size = bytes
                .filter(|_| access.size == 0 && access.alignment == 16)
                .map_or(access.size, |it| it as u32);
            if self.plan.may_be_shared(self.analysis, access) {
                let kind = match (effects.contains(Effects::ATOMIC) && access.writes, access.writes)
                {
                    (true, _) => AccessKind::Atomic,
                    (_, writes) => {
                        if writes {
                            AccessKind::Write
                        } else {
                            AccessKind::Read
                        }
                    }
                };
                let is_signal = effects.contains(Effects::STRONG)
                    && (need > Need::Identity || !effects.contains(Effects::VOLATILE));
                if let Some((footprint, precision)) = self.locate(access, size, threads) {
                    let mut record = self.record(inst, kind, precision, footprint);
                    (record.is_signal, record.work) = (is_signal, work);
                    self.touch(record);
                }
                // Only a part of what these write is known.
                if access.writes
                    && (access.alignment == 128
                        || operation == Operation::MatrixRows(1)
                        || matches!(operation, Operation::Other) && kind != AccessKind::Atomic)
                {
                    self.shadow.doubt_writes();
                }
            } else if let Some(base) = self.plan.watched_base(self.analysis, access) {
                self.watch_access(base, access, size, threads);
            }
        }
        if let Some(work) = work.filter(|&it| self.works.all[it].queue.is_none()) {
            self.deliver(inst, work, bytes, threads);
        }
    }

    /// A matrix descriptor gives the address of the first row.
    pub fn read_descriptors(&mut self, inst: Inst, work: WorkId, threads: &Threads) {
        let leaders =
            threads.masked(|warp| threads.lanes(warp) & threads.lanes(warp).wrapping_neg());
        for name in [OperandName::ADescriptor, OperandName::BDescriptor] {
            let Some(Value::Known(descriptor)) = inst.named(name).map(|it| self.read(it, threads))
            else {
                continue;
            };
            let descriptor = self.pinned(&descriptor);
            let addresses =
                Numbers::from_fn(leaders.range(), |it| (descriptor.numbers.at(it) & 0x3fff) << 4);
            if descriptor.home != Home::None && !descriptor.is_guess {
                let footprint = Footprint::new(addresses, leaders.clone(), 16, Home::None);
                let mut record = self.record(inst, AccessKind::Read, Precision::Exact, footprint);
                record.work = Some(work);
                self.touch(record);
            }
        }
    }

    /// The addresses of an access, with the guesses that they depend on fixed.
    pub fn addresses(
        &mut self,
        access: &Access,
        threads: &Threads,
    ) -> Option<(Numbers, Home, Precision)> {
        match self.read(self.ir.operand(access.address), threads) {
            Value::Known(known) => {
                let known = self.pinned(&known);
                Some((
                    known.numbers,
                    known.home,
                    if known.is_guess { Precision::Guessed } else { Precision::Exact },
                ))
            }
            Value::Opaque(Opaque {
                guess: Some(guess), home: home @ Home::Variable(_), ..
            }) if !self.belies_data => Some((guess, home, Precision::MadeUp)),
            _ => None,
        }
    }

    /// The part of an access that is within this block's shared memory, and within its variable.
    pub fn locate(
        &mut self,
        access: &Access,
        size: u32,
        threads: &Threads,
    ) -> Option<(Footprint, Precision)> {
        let found = self.addresses(access, threads).filter(|_| !threads.is_empty());
        if access.writes
            && !access.is_mbarrier
            && found.as_ref().is_none_or(|it| it.2 != Precision::Exact)
        {
            self.shadow.doubt_writes();
        }
        let Some((addresses, home, precision)) = found else {
            self.outcome.is_partial |= access.memory != Memory::Generic;
            return None;
        };
        let is_elsewhere = matches!(home, Home::Variable(id) if self.ir.variables[id as usize].space != StateSpace::Shared);
        if is_elsewhere
            || size == 0
            || access.memory == Memory::Generic
                && !is_in_window(addresses.at(threads.first()), StateSpace::Shared)
        {
            return None;
        }
        let footprint = Footprint::new(addresses, threads.clone(), size, home);
        let (extent, is_whole) = self.layout.extent(home, self.attempt.launch);
        let is_sure = precision == Precision::Exact && self.doubt < Doubt::Data;
        if is_sure && home != Home::None {
            self.check_alignment(access, &footprint);
        }
        if extent.start <= footprint.range.start && footprint.range.end <= extent.end {
            return Some((footprint, precision));
        }
        let fits = |thread| {
            extent.contains(&footprint.at(thread))
                && footprint.at(thread) + i64::from(size) <= extent.end
        };
        let is_own = |thread: &usize| footprint.at(*thread) < BLOCK_STRIDE as i64 / 2;
        if let Some(thread) =
            threads.iter().filter(is_own).find(|&it| !fits(it)).filter(|_| is_sure && is_whole)
        {
            self.overrun(access, &footprint, thread);
        }
        if is_whole
            && precision != Precision::MadeUp
            && self.doubt != Doubt::None
            && footprint.range.end < BLOCK_STRIDE as i64 / 2
        {
            self.outcome.strayed_from.push((home, precision));
        }
        let inside = threads.filter(fits);
        (!inside.is_empty())
            .then(|| (Footprint::new(footprint.addresses, inside, size, home), precision))
    }

    pub fn check_alignment(&mut self, access: &Access, footprint: &Footprint) {
        let (mask, threads) = (access.alignment - 1, &footprint.threads);
        if (footprint.varying_bits | footprint.at(threads.first()) as u32) & mask != 0
            && let Some(thread) = threads.iter().find(|&it| footprint.at(it) as u32 & mask != 0)
        {
            let fault = Fault::new(
                FaultKind::Misaligned { alignment: access.alignment },
                access.instruction,
                thread,
            );
            let location = self
                .layout
                .locate(footprint.home, footprint.at(thread))
                .filter(|_| footprint.home != Home::None);
            self.report(Fault { location, ..fault });
        }
    }

    pub fn overrun(&mut self, access: &Access, footprint: &Footprint, thread: usize) {
        let kind =
            FaultKind::Overrun { size: footprint.size, is_conditional: self.doubt != Doubt::None };
        self.outcome.overruns = true;
        let location = self.layout.locate(footprint.home, footprint.at(thread));
        self.report(Fault { location, ..Fault::new(kind, access.instruction, thread) });
    }

    /// Gives values to the results of a load or an atomic.
    pub fn load(&mut self, inst: Inst<'a>, need: Need, threads: &Threads) {
        let (effects, access) = (inst.effects(), inst.accesses().next());
        let address = access.map(|it| self.read(self.ir.operand(it.address), threads));
        let fact = access.map(|it| self.analysis.fact(it.address));
        let space = access.zip(fact).and_then(|(access, fact)| fact.space_of(access));
        let is_parameter = fact.is_some_and(|it| matches!(it.base, Base::Variable(id) if self.ir.variables[id as usize].is_kernel_parameter));
        let is_shared = access.is_some_and(|it| self.plan.may_be_shared(self.analysis, it));
        let is_uniform = address.as_ref().is_some_and(|it| it.origin() == Origin::Uniform);
        let mut identity = address.as_ref().map_or(0, Value::identity);
        let origin = match space {
            _ if is_shared && effects.contains(Effects::STRONG) => Origin::Signal,
            _ if effects.contains(Effects::ATOMIC) && threads.len() > 1 => Origin::Unmodelled,
            Some(StateSpace::Local | StateSpace::Param) if !is_parameter => Origin::Unmodelled,
            None if access.is_some()
                && !is_shared
                && self.ir.variables.iter().any(|it| it.space == StateSpace::Local) =>
            {
                Origin::Unmodelled
            }
            _ if is_uniform && !effects.contains(Effects::COLLECTIVE) => Origin::Uniform,
            _ => Origin::Data,
        };
        if effects.contains(Effects::STRONG) || origin >= Origin::Unmodelled || access.is_none() {
            identity = self.registers.fresh_identity();
        } else if is_shared {
            let cell = address.as_ref().filter(|_| is_uniform).and_then(|it| self.guess_of(it));
            let (version, stored) = self.contents(cell.map(|it| it.common as u32));
            if let (Some(stored), Operation::Load(ty), 1) =
                (stored, inst.operation(), inst.outputs().count())
                && let Some(ty) = integer(ty).filter(|it| u32::from(it.bits) == stored.1 * 8)
            {
                return inst
                    .outputs()
                    .for_each(|it| self.write(it, threads, Value::number(ty.extend(stored.0))));
            }
            identity = mix(identity, version);
        }
        for (index, output) in (0..).zip(inst.outputs()) {
            let identity = mix(identity, index);
            let value = match origin {
                Origin::Uniform if is_parameter && need > Need::Identity => Value::Known(Known {
                    term: self.symbols.symbol(Kind::Parameter, identity),
                    ..Known::default()
                }),
                Origin::Data if need == Need::Address => Value::Opaque(Opaque {
                    identity,
                    origin,
                    guess: Some(self.make_up(identity)),
                    home: Home::None,
                }),
                _ => self.opaque_or_symbol(identity, origin, need),
            };
            self.write(output, threads, value);
        }
    }

    fn make_up(&mut self, identity: u64) -> Numbers {
        if self.attempt.guesses == Guesses::Ones {
            return Numbers::uniform(1);
        }
        let choice = (identity as usize).wrapping_add(self.attempt.guesses as usize);
        let (factor, count) = (MADE_UP_FACTORS[choice % MADE_UP_FACTORS.len()], self.block.len());
        let spread = self.thread_numbers.apply(Operator::Mul, factor, count).plus(factor / 2);
        spread.apply(Operator::Rem, count as u64, count)
    }

    /// Starts a `wgmma.mma_async`.
    pub fn start_product(&mut self, inst: Inst, threads: &Threads) {
        let work = self.works.start(inst.id, Some(Queue::Wgmma), threads, false);
        self.hold_fragments(inst, work, threads);
        self.read_descriptors(inst, work, threads);
        self.budget.spend(bits(threads.warps()).count());
    }
}
