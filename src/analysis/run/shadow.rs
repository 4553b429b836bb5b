//! Shadow memory: the last write and two readers of each cell of shared memory, to find races.

use std::ops::Range;

use super::cells::{Cells, Tag, split};
use super::fault::{AccessKind, Fault, FaultKind};
use super::machine::{Doubt, Machine};
use super::order::Time;
use super::plan::Role;
use super::race::{Gravity, gravity};
use super::symbols::Guesses;
use super::threads::{MOST_THREADS, MOST_WARPS, Threads, WARP, bits};
use super::value::{Home, Numbers};
use super::work::WorkId;
use crate::ir::{Arithmetic, Inst, InstId, Ir, Operation, Operator};
use crate::isa::{Effects, StateSpace};

/// More ranges of live writes than this are merged into one.
const MOST_RANGES: usize = 16;
const MOST_DEFERRED: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Exact,
    /// The addresses follow from a guess at a value that all threads share.
    Guessed,
    /// They follow from made-up data.
    MadeUp,
}

/// The bytes that some threads access.
#[derive(Clone)]
pub struct Footprint {
    pub addresses: Numbers,
    pub threads: Threads,
    pub size: u32,
    pub home: Home,
    pub range: Range<i64>,
    pub varying_bits: u32,
}

impl Footprint {
    pub fn new(addresses: Numbers, threads: Threads, size: u32, home: Home) -> Self {
        let bounds = addresses.bounds(&threads);
        // Bounds that have wrapped round say nothing.
        let (least, greatest) = if bounds.least <= bounds.greatest {
            (bounds.least, bounds.greatest)
        } else {
            (i32::MIN, i32::MAX)
        };
        let range = least.into()..i64::from(greatest) + i64::from(size);
        Self { addresses, threads, size, home, range, varying_bits: bounds.varying_bits }
    }

    #[inline]
    pub fn at(&self, thread: usize) -> i64 {
        (self.addresses.at(thread) as i32).into()
    }
}

/// One instruction's access, by all the threads that ran it together.
#[derive(Clone)]
pub struct Record {
    pub inst: InstId,
    pub kind: AccessKind,
    pub precision: Precision,
    pub doubt: Doubt,
    pub time: Time,
    /// Whether it is meant to meet accesses by other threads.
    pub is_signal: bool,
    pub work: Option<WorkId>,
    /// The number that it stores and its bytes, if that is a constant.
    pub stored: Option<(u64, u32)>,
    pub threads: Threads,
    pub addresses: Numbers,
    /// Whether it has more threads than its variable has places for them.
    pub is_crowded: bool,
    /// Whether it is in dynamic shared memory, where the ends of the arrays are not known.
    pub is_dynamic: bool,
}

#[derive(Default)]
pub struct Shadow {
    cells: Cells,
    records: Vec<Record>,
    /// What has been written since the block last met, and the asynchronous accesses not yet over.
    live_writes: Vec<Range<i64>>,
    in_flight: Vec<(Tag, Range<i64>)>,
    /// Reads that no live write is near. They go into the cells only if one comes near.
    deferred: Vec<(Tag, Footprint)>,
    /// Where a race has been found since the block last met. More there would be the same slip.
    reported: Vec<(Range<i64>, Gravity)>,
    fenced_at: [Time; MOST_WARPS],
    /// Whether a real launch may write what this run does not.
    may_lack_writes: bool,
    unwritten: Option<Fault>,
}

fn overlap(one: &Range<i64>, other: &Range<i64>) -> bool {
    one.start < other.end && other.start < one.end
}

impl Shadow {
    pub fn new(ir: &Ir, granularity: u32) -> Self {
        let may_lack_writes = ir.semantics.iter().any(|it| it.reaches_other_blocks);
        Self { cells: Cells::new(granularity), may_lack_writes, ..Self::default() }
    }

    pub fn is_untouched(&self) -> bool {
        self.records.is_empty()
    }

    pub fn doubt_writes(&mut self) {
        self.may_lack_writes = true;
    }

    pub fn fence_proxy(&mut self, space: Option<StateSpace>, threads: &Threads, now: Time) {
        if space.is_none_or(|it| it == StateSpace::Shared) {
            bits(threads.warps()).for_each(|warp| self.fenced_at[warp] = now);
        }
    }

    /// A number that changes whenever the memory at an address may have, and the constant there.
    pub fn contents(&self, address: Option<u32>) -> (u64, Option<(u64, u32)>) {
        let Some(address) = address else { return (self.records.len() as u64, None) };
        let write = self.cells.last_write(address.into());
        let record = self.records.get((write as usize / MOST_THREADS).wrapping_sub(1));
        // Under a guess, another store may have been passed by.
        let is_sure = |it: &&Record| it.doubt == Doubt::None && it.precision == Precision::Exact;
        (write.into(), record.filter(is_sure).and_then(|it| it.stored))
    }
}

impl Machine<'_> {
    pub fn record(&mut self, inst: Inst, kind: AccessKind, precision: Precision) -> Record {
        let stored = match (
            inst.operation(),
            inst.stored_values().map(|it| it.0).collect::<smallvec::SmallVec<[_; 4]>>().as_slice(),
        ) {
            (Operation::Store(ty), &[only]) => {
                self.analysis.fact(only).constant().map(|it| (it as u64, ty.bits() / 8))
            }
            _ => None,
        };
        let (doubt, time) =
            (if self.is_blind { Doubt::Unmodelled } else { self.doubt }, self.order.tick());
        Record {
            inst: inst.id,
            kind,
            precision,
            doubt,
            time,
            is_signal: false,
            work: None,
            stored,
            threads: self.block.clone(),
            addresses: Numbers::default(),
            is_crowded: false,
            is_dynamic: false,
        }
    }

    pub fn touch(&mut self, mut record: Record, footprint: Footprint) {
        let (kind, is_async) = (record.kind, record.work.is_some());
        let writes = kind != AccessKind::Read;
        let Some(tag) = Tag::try_from((self.shadow.records.len() + 2) * MOST_THREADS)
            .ok()
            .map(|it| it - MOST_THREADS as Tag)
        else {
            return self.stop(true);
        };
        (record.threads, record.addresses) =
            (footprint.threads.clone(), footprint.addresses.clone());
        record.is_dynamic = matches!(footprint.home, Home::Variable(id) if self.ir.variables[id as usize].size.is_none());
        if record.precision == Precision::MadeUp {
            let room = self.layout.extent(footprint.home, self.attempt.launch).0;
            record.is_crowded =
                footprint.threads.len() as i64 * i64::from(footprint.size) > room.end - room.start;
        } else if record.kind != AccessKind::Write {
            self.check_last_writes(&record, &footprint);
        }
        let shadow = &mut self.shadow;
        shadow.records.push(record);
        if !writes
            && !is_async
            && self.analysis.takes_shortcuts
            && !shadow.live_writes.iter().any(|it| overlap(it, &footprint.range))
        {
            if shadow.deferred.len() < MOST_DEFERRED {
                return shadow.deferred.push((tag, footprint));
            }
        } else if writes {
            self.budget.spend(shadow.deferred.len() / 8);
            let near: Vec<_> = shadow
                .deferred
                .extract_if(.., |it| overlap(&it.1.range, &footprint.range))
                .collect();
            for (tag, footprint) in near {
                self.budget.spend(footprint.threads.len() / 8);
                shadow.cells.enter(tag, &footprint, AccessKind::Read, true, &mut |_, _| true);
            }
            let (range, is_full) = (&footprint.range, shadow.live_writes.len() == MOST_RANGES);
            match shadow.live_writes.iter_mut().rfind(|it| is_full || overlap(it, range)) {
                Some(known) => *known = known.start.min(range.start)..known.end.max(range.end),
                None => shadow.live_writes.push(range.clone()),
            }
        }
        if is_async {
            shadow.in_flight.push((tag, footprint.range.clone()));
        }
        self.budget.spend(
            (footprint.threads.len()
                * (footprint.size as usize >> shadow.cells.granularity).max(1))
            .div_ceil(16),
        );
        self.find_race(tag, &footprint, kind);
    }

    fn find_race(&mut self, tag: Tag, footprint: &Footprint, kind: AccessKind) {
        let (mut cells, shadow) = (std::mem::take(&mut self.shadow.cells), &self.shadow);
        let reported = shadow
            .reported
            .iter()
            .filter(|it| overlap(&it.0, &footprint.range))
            .map(|it| it.1)
            .max();
        let (records, mut found) = (&shadow.records, None::<Fault>);
        let repeats = cells.enter(
            tag,
            footprint,
            kind,
            shadow.in_flight.is_empty(),
            &mut |earlier, thread| {
                let (index, other) = split(earlier);
                let (before, now) = (&records[index], &records[records.len() - 1]);
                let known = found.as_ref().map(gravity).max(reported);
                let most = if other / WARP == thread / WARP {
                    Gravity::InWarp
                } else {
                    Gravity::BetweenWarps
                };
                if other == thread && before.work.is_none() || known >= Some(most) {
                    return other != thread;
                }
                let fault = self.conflict([(before, other), (now, thread)]).map(|kind| Fault {
                    location: self.layout.locate(footprint.home, footprint.at(thread)),
                    precision: before.precision.max(now.precision),
                    ..Fault::new(kind, now.inst, thread).with(before.inst, other)
                });
                found = fault.filter(|it| Some(gravity(it)) > known).or(found);
                other != thread
            },
        );
        let is_plain = |it: &Record| {
            it.kind == AccessKind::Write
                && it.precision == Precision::Exact
                && it.doubt < Doubt::Data
        };
        self.outcome.repeats_stores |=
            repeats && footprint.addresses.lanes.is_some() && records.last().is_some_and(is_plain);
        self.shadow.cells = cells;
        if let Some(fault) = found {
            let home = fault.location.map_or(Home::None, |it| Home::Variable(it.0));
            self.shadow
                .reported
                .push((self.layout.extent(home, self.attempt.launch).0, gravity(&fault)));
            self.report(fault);
        }
    }

    /// Checks that what a read meets has been written, and fenced if it goes through another proxy.
    fn check_last_writes(&mut self, record: &Record, footprint: &Footprint) {
        let (inst, shadow) = (self.ir.inst(record.inst), &self.shadow);
        let last_write = |thread| shadow.cells.last_write(footprint.at(thread));
        if inst.effects().contains(Effects::ASYNC_PROXY) {
            let bytes = footprint.range.start
                ..footprint.range.start + i64::from(footprint.size).min(MOST_THREADS as i64);
            let mut stores = bytes
                .step_by(4)
                .map(|it| shadow.cells.last_write(it))
                .filter(|&it| it != 0)
                .map(split);
            let is_unfenced = |&(index, _): &(usize, usize)| {
                let store = &shadow.records[index];
                // Arrivals at an mbarrier need no fence, as its set-up does.
                let is_arrival =
                    store.kind == AccessKind::Atomic && record.kind == AccessKind::Atomic;
                store.work.is_none()
                    && !is_arrival
                    && shadow.fenced_at.iter().all(|&it| it < store.time)
            };
            if let Some((index, thread)) = stores.find(is_unfenced) {
                let fault = Fault::new(FaultKind::Unfenced, inst.id, footprint.threads.first())
                    .with(shadow.records[index].inst, thread);
                return self.report(Fault {
                    location: self.layout.locate(footprint.home, footprint.range.start),
                    ..fault
                });
            }
        }
        let is_open = !shadow.may_lack_writes && shadow.unwritten.is_none();
        let is_mbarrier = matches!(inst.operation(), Operation::Mbarrier(_));
        if is_open
            && record.precision == Precision::Exact
            && record.doubt < Doubt::Bound
            && footprint.home != Home::None
            && !is_mbarrier
            && !self.may_discard(inst)
            && let Some(thread) = footprint.threads.iter().find(|&it| last_write(it) == 0)
        {
            self.outcome.reads_unwritten = true;
            let location = self.layout.locate(footprint.home, footprint.at(thread));
            let fault = Fault { location, ..Fault::new(FaultKind::Unwritten, inst.id, thread) };
            self.shadow.unwritten =
                self.shadow.unwritten.or(Some(fault).filter(|_| record.doubt == Doubt::None));
        }
    }

    /// Whether what it loads goes straight to an instruction that may pick another value.
    fn may_discard(&self, load: Inst) -> bool {
        const NEARBY: usize = 64;
        let picks = |it: Inst| {
            matches!(
                it.operation(),
                Operation::Collective(_)
                    | Operation::Compute(Arithmetic { operator: Operator::Select, .. })
            ) || it.guard().is_some()
        };
        let reads = |it: Inst| {
            it.inputs().any(|input| load.outputs().any(|it| it.source == input.1.source))
        };
        let mut later = (load.id + 1..self.ir.len() as u32).take(NEARBY).map(|it| self.ir.inst(it));
        later.any(|it| picks(it) && reads(it))
    }

    /// The whole block has met, so only asynchronous accesses can still race.
    pub fn retire_accesses(&mut self) {
        let (shadow, warp) = (&mut self.shadow, self.live.first() / WARP);
        let is_over =
            |it: &Record| it.work.is_some_and(|it| self.works.all[it].is_over(warp, &self.order));
        shadow.in_flight.retain(|it| !is_over(&shadow.records[split(it.0).0]));
        self.works.drop_finished(warp, &self.order);
        self.budget.spend(shadow.in_flight.len());
        shadow.cells.first_live = shadow
            .in_flight
            .first()
            .map_or((shadow.records.len() + 1) as Tag * MOST_THREADS as Tag, |it| it.0);
        let written = shadow
            .in_flight
            .iter()
            .filter(|it| shadow.records[split(it.0).0].kind != AccessKind::Read);
        let hull = written
            .map(|it| it.1.clone())
            .reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
        shadow.live_writes.clear();
        shadow.live_writes.extend(hull);
        shadow.deferred.clear();
        shadow.reported.clear();
    }

    pub fn finish_shadow(&mut self) {
        let steps = self.plan.steps.iter().zip(&self.outcome.seen);
        let is_every_write_seen = steps.filter(|it| it.0.role == Role::Writes).all(|it| *it.1);
        // A race explains a read that comes too early.
        let is_explained = self.outcome.faults.iter().any(|it| {
            matches!(
                it.kind,
                FaultKind::Race { .. } | FaultKind::Pending { .. } | FaultKind::Diverged { .. }
            )
        });
        self.outcome.reads_unwritten &= !is_explained && !self.shadow.may_lack_writes;
        if let Some(fault) =
            self.shadow.unwritten.filter(|_| is_every_write_seen && self.outcome.reads_unwritten)
        {
            self.report(fault);
        }
        self.outcome.bytes_used = self.shadow.cells.bytes_written(self.layout.static_end as usize);
        if self.attempt.guesses != Guesses::BlockSize {
            self.outcome.accessors =
                self.shadow.records.drain(..).map(|it| (it.inst, it.threads)).collect();
        }
    }
}
