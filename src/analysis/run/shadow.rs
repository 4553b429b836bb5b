//! Shadow memory: the last write and two readers of each cell of shared memory, to find races.

use std::ops::Range;

use super::fault::{AccessKind, Fault, FaultKind};
use super::machine::{Doubt, Machine};
use super::order::Time;
use super::plan::Role;
use super::race::{Gravity, gravity};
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
}

/// A record's number from 1, times `MOST_THREADS`, plus a thread. 0 is no access.
type Tag = u32;

#[derive(Clone, Copy, Default)]
struct Cell {
    write: Tag,
    /// Atomics do not race with each other, so the last cannot stand for the writes before it.
    /// These are the last plain one, and an atomic of another thread.
    before_atomic: [Tag; 2],
    reads: [Tag; 2],
}

#[derive(Default)]
pub struct Shadow {
    cells: Vec<Cell>,
    /// The bytes in a cell, as a power of two.
    granularity: u32,
    records: Vec<Record>,
    /// Lower tags are of accesses that every thread knows of.
    first_live: Tag,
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

fn split(tag: Tag) -> (usize, usize) {
    (tag as usize / MOST_THREADS - 1, tag as usize % MOST_THREADS)
}

impl Shadow {
    pub fn new(ir: &Ir, granularity: u32) -> Self {
        let may_lack_writes = ir.semantics.iter().any(|it| it.reaches_other_blocks);
        Self { granularity, first_live: 1, may_lack_writes, ..Self::default() }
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
        let write = self.cells.get((address >> self.granularity) as usize).map_or(0, |it| it.write);
        let record = self.records.get((write as usize / MOST_THREADS).wrapping_sub(1));
        // Under a guess, another store may have been passed by.
        let is_sure = |it: &&Record| it.doubt == Doubt::None && it.precision == Precision::Exact;
        (write.into(), record.filter(is_sure).and_then(|it| it.stored))
    }

    /// Enters an access, and hands each live access that it meets to `meets`, with its thread and address.
    #[inline]
    fn enter(
        &mut self,
        tag: Tag,
        footprint: &Footprint,
        writes: bool,
        mut meets: impl FnMut(&[Record], Tag, usize),
    ) {
        let (shift, first_live) = (self.granularity, self.first_live);
        let (length, end) = (
            (footprint.size as usize >> shift).max(1),
            (footprint.range.end as usize >> shift) + 2,
        );
        if self.cells.len() < end {
            self.cells.resize(end, Cell::default());
        }
        let writer = self
            .cells
            .get(footprint.range.start as usize >> shift)
            .filter(|it| it.write != 0)
            .map(|it| split(it.write).1);
        let (cells, records) = (&mut self.cells[..], &self.records[..]);
        let is_atomic = |it: Tag| records[split(it).0].kind == AccessKind::Atomic;
        let mut visit = |thread: usize, address: usize| {
            let own = tag + thread as Tag;
            let apart = |it: Tag| {
                if it < first_live {
                    0
                } else {
                    1 + (((it ^ own) as usize % MOST_THREADS).min(WARP).div_ceil(WARP - 1))
                }
            };
            for cell in cells.iter_mut().skip(address >> shift).take(length) {
                if cell.write >= first_live {
                    meets(records, cell.write, thread);
                    for it in cell.before_atomic.into_iter().filter(|&it| it >= first_live) {
                        meets(records, it, thread);
                    }
                }
                if writes {
                    cell.reads
                        .iter()
                        .filter(|&&it| it >= first_live)
                        .for_each(|&it| meets(records, it, thread));
                    if cell.write >= first_live && is_atomic(own) {
                        let [plain, atomic] = &mut cell.before_atomic;
                        if !is_atomic(cell.write) {
                            *plain = cell.write;
                        } else if apart(cell.write) >= apart(*atomic) {
                            *atomic = cell.write;
                        }
                    }
                    cell.write = own;
                } else {
                    // The second reader is of another warp if there is one, or else another thread.
                    let kept = if apart(cell.reads[0]) >= apart(cell.reads[1]) {
                        cell.reads[0]
                    } else {
                        cell.reads[1]
                    };
                    cell.reads = [own, kept];
                }
            }
        };
        let threads = &footprint.threads;
        if footprint.addresses.lanes.is_none() {
            // At one address, two neighbours and the last thread stand for all.
            let last = Some(threads.range().end - 1).filter(|_| threads.len() > 2);
            let mut some: smallvec::SmallVec<[usize; 3]> =
                threads.iter().take(2).chain(last).collect();
            // The last writer comes last, or the others would see only its new write.
            some.sort_by_key(|&it| Some(it) == writer);
            some.into_iter().for_each(|it| visit(it, footprint.range.start as usize));
        } else {
            threads.iter().for_each(|it| visit(it, footprint.at(it) as usize));
        }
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
        }
    }

    pub fn touch(&mut self, mut record: Record, footprint: Footprint) {
        let (writes, is_async) = (record.kind != AccessKind::Read, record.work.is_some());
        let Some(tag) = Tag::try_from((self.shadow.records.len() + 2) * MOST_THREADS)
            .ok()
            .map(|it| it - MOST_THREADS as Tag)
        else {
            return self.stop(true);
        };
        (record.threads, record.addresses) =
            (footprint.threads.clone(), footprint.addresses.clone());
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
                shadow.enter(tag, &footprint, false, |_, _, _| {});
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
            (footprint.threads.len() * (footprint.size as usize >> shadow.granularity).max(1))
                .div_ceil(16),
        );
        self.find_race(tag, &footprint, writes);
    }

    fn find_race(&mut self, tag: Tag, footprint: &Footprint, writes: bool) {
        let mut shadow = std::mem::take(&mut self.shadow);
        let reported = shadow
            .reported
            .iter()
            .filter(|it| overlap(&it.0, &footprint.range))
            .map(|it| it.1)
            .max();
        // The gravest conflict so far, and the last record and pair of warps that gave no graver one.
        let (mut found, mut cleared) = (None::<Fault>, (usize::MAX, 0, 0));
        shadow.enter(tag, footprint, writes, |records, earlier, thread| {
            let (index, other) = split(earlier);
            let (before, now) = (&records[index], &records[records.len() - 1]);
            let key = (index, other / WARP, thread / WARP);
            let (known, most) = (
                found.as_ref().map(gravity).max(reported),
                if key.1 == key.2 { Gravity::InWarp } else { Gravity::BetweenWarps },
            );
            if other == thread && before.work.is_none() || key == cleared || known >= Some(most) {
                return;
            }
            let fault = self.conflict([(before, other), (now, thread)]).map(|kind| Fault {
                location: self.layout.locate(footprint.home, footprint.at(thread)),
                precision: before.precision.max(now.precision),
                ..Fault::new(kind, now.inst, thread).with(before.inst, other)
            });
            match fault.filter(|it| Some(gravity(it)) > known) {
                None if other != thread => cleared = key,
                graver => found = graver.or(found),
            }
        });
        self.shadow = shadow;
        if self.attempt.is_measured
            && writes
            && footprint.addresses.lanes.is_some()
            && self.shadow.records.last().is_some_and(|it| {
                it.kind == AccessKind::Write
                    && it.precision == Precision::Exact
                    && it.doubt < Doubt::Data
            })
        {
            let is_last = |it: usize| {
                self.shadow.cells[footprint.at(it) as usize >> self.shadow.granularity].write
                    == tag + it as Tag
            };
            self.outcome.repeats_stores |= !footprint.threads.iter().all(is_last);
        }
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
        let last_write = |thread| {
            shadow
                .cells
                .get(footprint.at(thread) as usize >> shadow.granularity)
                .map_or(0, |it| it.write)
        };
        if inst.effects().contains(Effects::ASYNC_PROXY) {
            let cells =
                shadow.cells.iter().skip(footprint.range.start as usize >> shadow.granularity);
            let cells =
                cells.take((footprint.size as usize >> shadow.granularity).min(MOST_THREADS));
            let mut stores = cells.filter(|it| it.write != 0).map(|it| split(it.write));
            let is_unfenced = |&(index, _): &(usize, usize)| {
                let store = &shadow.records[index];
                store.work.is_none() && shadow.fenced_at.iter().all(|&it| it < store.time)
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
        let is_open = !shadow.may_lack_writes && shadow.unwritten.is_none()
            || self.attempt.is_measured && !self.outcome.reads_unwritten;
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
        shadow.first_live = shadow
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
        if self.attempt.is_measured {
            let cells = self
                .shadow
                .cells
                .iter()
                .take(self.layout.static_end as usize >> self.shadow.granularity);
            self.outcome.bytes_used =
                cells.filter(|it| it.write != 0).count() << self.shadow.granularity;
        }
    }
}
