//! Judges two accesses that meet in shared memory.

use super::super::Fact;
use super::fault::{AccessKind, Fault, FaultKind, Latency};
use super::machine::{Doubt, Machine};
use super::record::{Precision, Record};
use super::threads::WARP;
use crate::ir::{Inst, Operation, Operator};
use crate::isa::Effects;

const NEIGHBOURING_BYTES: u32 = 16;

/// An access, and the one of its threads that is in question.
type Side<'r> = (&'r Record, usize);

/// Of the races on one variable between two barriers, only the gravest is worth telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gravity {
    Latent,
    InWarp,
    BetweenWarps,
}

pub fn gravity(fault: &Fault) -> Gravity {
    match fault.other {
        _ if fault.is_only_suspicious() => Gravity::Latent,
        Some(other) if other.thread / WARP == fault.at.thread / WARP => Gravity::InWarp,
        _ => Gravity::BetweenWarps,
    }
}

impl Machine<'_> {
    /// What is wrong if the two meet. One of them writes.
    pub fn conflict(&self, sides: [Side; 2]) -> Option<FaultKind> {
        let [(before, other), (now, thread)] = sides;
        let work = before.work.map(|it| &self.works.all[it]);
        let is_ordered = match work {
            Some(work) => work.is_complete(other, thread, &self.order),
            None => self.order.precedes(other / WARP, before.time, thread / WARP),
        };
        if is_ordered
            || !is_evidence(before, now)
            || self.is_allowed(sides)
            || self.keeps_value(sides)
            || self.is_hoisted(sides)
        {
            return None;
        }
        Some(match work {
            Some(work) if !work.is_awaited(other, &self.order) => FaultKind::Pending {
                progress: work.progress(),
                writes: now.kind != AccessKind::Read,
            },
            _ => FaultKind::Race {
                earlier: before.kind,
                later: now.kind,
                is_after_wait: work.is_some(),
                latency: self.latency(sides),
            },
        })
    }

    /// Why shipped code gets away with a race, if it does.
    fn latency(&self, [(before, other), (now, thread)]: [Side; 2]) -> Option<Latency> {
        let are_together =
            before.footprint.threads.contains(thread) && now.footprint.threads.contains(other);
        // A compiler keeps a sum that is updated in place in a register, so it misses the other lanes' stores.
        let is_in_place = self.outcome.faults.iter().any(|it| {
            it.at.inst == before.inst
                && matches!(it.kind, FaultKind::Race { earlier: AccessKind::Read, .. })
        });
        let takes_store = before.kind != AccessKind::Read
            && now.kind != AccessKind::Write
            && before.work.is_none();
        // A kernel with no aligned instruction orders its lanes by hand, and has forgotten a place.
        let counts_on_step = self.ir.effects.intersects(Effects::ALIGNED | Effects::BARRIER)
            || before.work.is_some()
            || before.doubt.max(now.doubt) == Doubt::Data;
        let is_in_step = counts_on_step && (!takes_store || are_together && !is_in_place);
        match () {
            () if other / WARP == thread / WARP && is_in_step && before.inst != now.inst => {
                Some(Latency::InStep)
            }
            () if before.time < self.grid_pass_started => Some(Latency::SmallGrid),
            () => None,
        }
    }

    /// What the memory model allows, and what custom does within a warp.
    fn is_allowed(&self, [(before, other), (now, thread)]: [Side; 2]) -> bool {
        let has = |it: &Record, effects| self.ir.inst(it.inst).effects().contains(effects);
        let is_strong = |it: &Record| has(it, Effects::STRONG) || it.kind == AccessKind::Atomic;
        let is_meant = |it: &Record| it.is_signal || it.kind == AccessKind::Atomic;
        let is_in_step = has(before, Effects::VOLATILE)
            || has(now, Effects::VOLATILE)
            || self.subject.runs_in_lockstep;
        is_strong(before) && is_strong(now) && (is_meant(before) || is_meant(now))
            || other / WARP == thread / WARP && before.work.is_none() && is_in_step
    }

    /// Whether neighbouring threads are sure to store different values.
    pub fn stores_own_values(&self, store: Inst) -> bool {
        let differs = |it: Fact| it.is_own_data || it.stride.is_some_and(|it| it != 0);
        store.stored_values().any(|it| differs(self.analysis.fact(it.0)))
    }

    /// Whether the memory may hold the same value whichever comes first.
    fn keeps_value(&self, [(before, other), (now, thread)]: [Side; 2]) -> bool {
        let insts = [before, now].map(|it| self.ir.inst(it.inst));
        let values = insts.map(|it| it.stored_values().map(|it| self.analysis.fact(it.0)));
        let is_copy = before.work.is_some() || now.work.is_some();
        // The thread has stored there itself, along with the other.
        let is_replica = before.kind == AccessKind::Write
            && !is_copy
            && before.precision == Precision::Exact
            && before.footprint.threads.contains(thread)
            && before.footprint.addresses.at(thread) == before.footprint.addresses.at(other);
        match (before.kind, now.kind) {
            (AccessKind::Write, AccessKind::Write)
                if before.inst == now.inst || other == thread && now.work.is_some() =>
            {
                let are_neighbours =
                    other + 1 == thread && self.attempt.launch.position(thread)[0] != 0;
                let is_plain =
                    before.time == now.time && !is_copy && now.precision == Precision::Exact;
                !(are_neighbours && is_plain && self.stores_own_values(insts[0]))
            }
            (AccessKind::Write, AccessKind::Write) => {
                let [mut one, other] = values;
                !is_copy && one.any(|it| other.clone().any(|other| other == it))
            }
            (AccessKind::Write, AccessKind::Read) => is_replica || self.may_store_back(insts[0]),
            (AccessKind::Read, AccessKind::Write) => self.may_store_back(insts[1]),
            _ => false,
        }
    }

    /// Whether the reader makes no use of its load: for `if (tid == 0 && x > 0) x = ...`, a compiler has
    /// all threads load `x`.
    fn is_hoisted(&self, [(before, reader), (now, _)]: [Side; 2]) -> bool {
        let (load, store) = (self.ir.inst(before.inst), self.ir.inst(now.inst));
        if before.kind != AccessKind::Read
            || now.footprint.threads.contains(reader)
            || self.ir.cfg.predecessors(store.block()) != [load.block()]
        {
            return false;
        }
        let insts = || self.ir.cfg.instructions(load.block()).map(|it| self.ir.inst(it));
        let combines = |it: Inst| matches!(it.operation(), Operation::Compute(it) if matches!(it.operator, Operator::And | Operator::Or) && it.output.bits == 1);
        let tests =
            |it: Inst| it.block() == load.block() && matches!(it.operation(), Operation::Test(..));
        let reads = |it: &Inst| {
            it.inputs().any(|it| {
                it.1.register().is_some()
                    && load.outputs().any(|out| out.register() == it.1.register())
            })
        };
        insts().any(combines)
            && self.budget.spend(self.ir.len() / 4)
            && self.ir.reachable().filter(reads).all(|it| tests(it) || it.block() == store.block())
    }

    /// Whether on some path a store only puts back what the thread has loaded from there.
    fn may_store_back(&self, store: Inst) -> bool {
        const MOST_WRITERS: usize = 4;
        let address = |it: Inst| it.accesses().next().map(|it| self.analysis.fact(it.address));
        let register = store.stored_values().next().and_then(|it| it.1.register());
        let mut writers = register
            .into_iter()
            .flat_map(|it| self.analysis.definitions().writers(it).take(MOST_WRITERS))
            .map(|it| self.ir.inst(it));
        let is_merged =
            store.stored_values().next().is_some_and(|it| self.analysis.writer(it.0).is_none());
        is_merged
            && writers.clone().all(|it| matches!(it.operation(), Operation::Load(_)))
            && writers.any(|it| address(it) == address(store))
    }
}

/// Whether `bounded` starts below the part of dynamic memory that `other` uses, and only gets there by
/// a guess at how many threads take part.
fn runs_into(bounded: &Record, other: &Record) -> bool {
    let ends = |it: &Record| {
        [it.footprint.threads.first(), it.footprint.threads.range().end - 1]
            .map(|thread| it.footprint.addresses.at(thread) as u32)
    };
    let ([start, end], [one, another]) = (ends(bounded), ends(other));
    bounded.is_dynamic
        && bounded.doubt >= Doubt::Bound
        && bounded.work.is_none()
        && other.work.is_none()
        && start < end
        && start.saturating_add(NEIGHBOURING_BYTES) < one.min(another)
}

/// Whether a real launch has both accesses, at addresses that meet.
fn is_evidence(one: &Record, other: &Record) -> bool {
    // A condition on data may pick just one thread, unless the two are in its rival arms.
    let are_picked = one.doubt == Doubt::Data
        && other.doubt == Doubt::Data
        && (one.kind == other.kind || one.footprint.threads.meets(&other.footprint.threads));
    match (one.precision, other.precision) {
        _ if runs_into(one, other) || runs_into(other, one) => false,
        _ if are_picked => false,
        // With fewer places than threads, some two collide whatever the data is.
        (Precision::MadeUp, Precision::MadeUp) => {
            one.footprint.addresses.identity() == other.footprint.addresses.identity()
                && one.is_crowded
                && one.kind != other.kind
        }
        // The bound on the threads may be the very size that keeps two guessed regions apart.
        (Precision::Guessed, Precision::Guessed)
            if one.doubt.min(other.doubt) >= Doubt::Bound && one.work.is_none() =>
        {
            false
        }
        // Guessed indices may be clamped to one place, with one value.
        (Precision::Guessed, _) | (_, Precision::Guessed) => one.kind != other.kind,
        _ => true,
    }
}
