//! Shadow memory: the accesses to shared memory, kept so as to find races.

use std::ops::Range;

use super::cells::{Cells, MOST_RECORDS, split, tag_of};
use super::fault::{AccessKind, Fault, FaultKind};
use super::footprint::Footprint;
use super::machine::{Doubt, Machine};
use super::order::Time;
use super::plan::Role;
use super::race::{Gravity, gravity};
use super::record::{Precision, Record};
use super::sieve::{Past, Sieve};
use super::symbols::Guesses;
use super::threads::{MOST_THREADS, MOST_WARPS, Threads, WARP, bits};
use super::value::Home;
use crate::ir::{Arithmetic, Inst, Ir, Operation, Operator};
use crate::isa::{Effects, StateSpace};

#[derive(Default)]
pub struct Shadow {
    cells: Cells,
    records: Vec<Record>,
    sieve: Sieve,
    /// Indices of records: all but the reads, and the asynchronous ones that are not yet over.
    writes: Vec<usize>,
    in_flight: Vec<usize>,
    /// Where a race has been found since the block last met. More there would be the same slip.
    reported: Vec<(Range<i64>, Gravity)>,
    fenced_at: [Time; MOST_WARPS],
    /// Whether a real launch may write what this run does not.
    may_lack_writes: bool,
    unwritten: Option<Fault>,
}

impl Shadow {
    pub fn new(ir: &Ir, granularity: u32, accesses: usize) -> Self {
        let may_lack_writes = ir.semantics.iter().any(|it| it.reaches_other_blocks);
        let records = Vec::with_capacity(accesses);
        Self { cells: Cells::new(granularity), records, may_lack_writes, ..Self::default() }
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
}

impl Machine<'_> {
    /// A number that changes whenever the memory at an address may have, and the constant there.
    pub fn contents(&self, address: Option<u32>) -> (u64, Option<(u64, u32)>) {
        let Some(address) = address else { return (self.shadow.records.len() as u64, None) };
        let Some(record) = self.last_write(address.into(), 0) else { return (0, None) };
        // Under a guess, another store may have been passed by.
        let is_sure = record.doubt == Doubt::None && record.precision == Precision::Exact;
        (record.time.into(), record.stored.filter(|_| is_sure))
    }

    fn last_write(&self, address: i64, after: Time) -> Option<&Record> {
        let (shadow, cell) = (&self.shadow, address as usize >> self.shadow.cells.granularity);
        shadow.sieve.occupancy.was_written(cell).then_some(())?;
        let (writes, mut passed) = (shadow.writes.iter().rev().map(|&it| &shadow.records[it]), 0);
        let found = writes
            .take_while(|it| it.time > after)
            .inspect(|_| passed += 1)
            .find(|it| it.cells().contains(cell));
        self.budget.spend(passed / 16);
        found
    }

    pub fn touch(&mut self, record: Record) {
        let (index, kind) = (self.shadow.records.len(), record.kind);
        if index == MOST_RECORDS {
            return self.stop(true);
        } else if record.precision != Precision::MadeUp && kind != AccessKind::Write {
            self.check_last_writes(&record);
        }
        self.budget.spend(record.footprint.cost(self.plan.granularity));
        let is_exact = record.precision == Precision::Exact;
        let repeats = is_exact && kind == AccessKind::Write && record.cells().cells.has_repeats;
        self.outcome.repeats_stores |=
            repeats && record.doubt < Doubt::Data && record.footprint.addresses.lanes.is_some();
        // One store races with itself only if neighbours give it different values.
        let meets_itself = repeats && self.stores_own_values(self.ir.inst(record.inst));
        let Shadow { records, writes, in_flight, sieve, cells, .. } = &mut self.shadow;
        let is_evidence = record.is_evidence();
        writes.extend((kind != AccessKind::Read).then_some(index));
        in_flight.extend((is_evidence && record.work.is_some()).then_some(index));
        records.push(record);
        if is_evidence && self.analysis.takes_shortcuts {
            let past = Past { records, in_flight, budget: self.budget };
            let Some(deferred) = sieve.sift(past, meets_itself) else { return };
            for index in deferred {
                let Record { footprint, kind, .. } = &records[index];
                self.budget.spend(cells.cost(footprint));
                cells.enter(tag_of(index), footprint, *kind, true, &mut |_, _| true);
            }
        } else if kind != AccessKind::Read {
            sieve.occupancy.add_written(records[index].cells());
        }
        if is_evidence {
            self.find_race(index);
        }
    }

    fn find_race(&mut self, index: usize) {
        let (mut cells, shadow) = (std::mem::take(&mut self.shadow.cells), &self.shadow);
        let Record { footprint, kind, .. } = &shadow.records[index];
        self.budget.spend(cells.cost(footprint));
        let reported =
            shadow.reported.iter().filter(|it| footprint.overlaps(&it.0)).map(|it| it.1).max();
        let (records, mut found) = (&shadow.records, None::<Fault>);
        cells.enter(
            tag_of(index),
            footprint,
            *kind,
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
                    needs_no_guess: [before, now]
                        .iter()
                        .all(|it| (it.doubt, it.precision) == (Doubt::None, Precision::Exact)),
                    ..Fault::new(kind, now.inst, thread).with(before.inst, other)
                });
                found = fault.filter(|it| Some(gravity(it)) > known).or(found);
                other != thread
            },
        );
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
    fn check_last_writes(&mut self, record: &Record) {
        let (inst, shadow, footprint) =
            (self.ir.inst(record.inst), &self.shadow, &record.footprint);
        if inst.effects().contains(Effects::ASYNC_PROXY) {
            let bytes = footprint.range.start
                ..footprint.range.start + i64::from(footprint.size).min(MOST_THREADS as i64);
            let fenced_at = shadow.fenced_at.into_iter().max().unwrap_or(0);
            let mut stores =
                bytes.step_by(4).filter_map(|it| Some((it, self.last_write(it, fenced_at)?)));
            // Arrivals at an mbarrier need no fence, as its set-up does.
            let is_arrival = |it: &Record| it.kind == AccessKind::Atomic && record.kind == it.kind;
            if let Some((address, store)) =
                stores.find(|it| it.1.work.is_none() && !is_arrival(it.1))
            {
                let Footprint { threads, size, .. } = &store.footprint;
                let covers = |&it: &usize| {
                    (0..i64::from(*size)).contains(&(address - store.footprint.at(it)))
                };
                let fault = Fault::new(FaultKind::Unfenced, inst.id, footprint.threads.first())
                    .with(store.inst, threads.iter().find(covers).unwrap_or(threads.first()));
                return self.report(Fault {
                    location: self.layout.locate(footprint.home, footprint.range.start),
                    ..fault
                });
            }
        }
        let is_unwritten = |&it: &usize| {
            !shadow
                .sieve
                .occupancy
                .was_written(footprint.at(it) as usize >> shadow.cells.granularity)
        };
        let is_open = !shadow.may_lack_writes && shadow.unwritten.is_none();
        let is_mbarrier = matches!(inst.operation(), Operation::Mbarrier(_));
        if is_open
            && record.precision == Precision::Exact
            && record.doubt < Doubt::Bound
            && footprint.home != Home::None
            && !is_mbarrier
            && !shadow.sieve.occupancy.were_all_written(record.cells())
            && !self.may_discard(inst)
            && let Some(thread) = footprint.threads.iter().find(is_unwritten)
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
            ) || it.is_guarded()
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
        shadow.in_flight.retain(|it| !is_over(&shadow.records[*it]));
        self.works.drop_finished(warp, &self.order);
        self.budget.spend(shadow.in_flight.len());
        let (records, in_flight) = (&shadow.records, &shadow.in_flight);
        shadow.cells.first_live = tag_of(in_flight.first().copied().unwrap_or(records.len()));
        shadow.sieve.restart(Past { records, in_flight, budget: self.budget });
        shadow.reported.clear();
    }

    pub fn finish_shadow(&mut self) {
        let mut writes =
            self.survey.stops.iter().filter(|&&it| self.plan.steps[it].role == Role::Writes);
        // A race explains a read that comes too early.
        let is_explained = self.outcome.faults.iter().any(|it| {
            matches!(
                it.kind,
                FaultKind::Race { .. } | FaultKind::Pending { .. } | FaultKind::Diverged { .. }
            )
        });
        self.outcome.reads_unwritten &= !is_explained && !self.shadow.may_lack_writes;
        if let Some(fault) = self
            .shadow
            .unwritten
            .filter(|_| self.outcome.reads_unwritten && writes.all(|&it| self.outcome.seen[it]))
        {
            self.report(fault);
        }
        let (shift, end) = (self.shadow.cells.granularity, self.layout.static_end as usize);
        self.outcome.bytes_used = self.shadow.sieve.occupancy.count_written(end >> shift) << shift;
        if self.attempt.guesses != Guesses::BlockSize {
            self.outcome.accessors =
                self.shadow.records.drain(..).map(|it| (it.inst, it.footprint.threads)).collect();
        }
    }
}
