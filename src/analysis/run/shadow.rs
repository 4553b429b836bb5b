//! Shadow memory: the accesses to shared memory, kept so as to find races.

use std::cell::OnceCell;
use std::ops::Range;

use super::super::Budget;
use super::cells::{Cells, MOST_RECORDS, split, tag_of};
use super::coverage::{Occupancy, Placed};
use super::fault::{AccessKind, Fault, FaultKind};
use super::footprint::Footprint;
use super::machine::{Doubt, Machine};
use super::order::Time;
use super::plan::Role;
use super::race::{Gravity, gravity};
use super::symbols::Guesses;
use super::threads::{MOST_THREADS, MOST_WARPS, Threads, WARP, bits};
use super::value::Home;
use super::work::WorkId;
use crate::ir::{Arithmetic, Inst, InstId, Ir, Operation, Operator};
use crate::isa::{Effects, StateSpace};

/// How far back an access looks for one by the same threads at the same places.
const MOST_TWINS: usize = 64;
const MOST_DEFERRED: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Exact,
    /// The addresses follow from a guess at a value that all threads share.
    Guessed,
    /// They follow from made-up data.
    MadeUp,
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
    pub footprint: Footprint,
    pub cells: OnceCell<Placed>,
    /// Whether it has more threads than its variable has places for them.
    pub is_crowded: bool,
    /// Whether it is in dynamic shared memory, where the ends of the arrays are not known.
    pub is_dynamic: bool,
}

impl Record {
    #[inline]
    fn cells(&self, shadow: &Shadow) -> &Placed {
        self.cells.get_or_init(|| self.footprint.cells(shadow.cells.granularity))
    }
}

#[derive(Default)]
pub struct Shadow {
    cells: Cells,
    records: Vec<Record>,
    occupancy: Occupancy,
    /// Of the accesses in it: the writes, and those whose addresses are not made up, or are crowded.
    written: Hull,
    real: Hull,
    /// The reads outside `written`, which are not in `occupancy` yet.
    distant_reads: Vec<usize>,
    /// The first record since the block last met.
    first_current: usize,
    /// Indices of records: all but the reads, and the asynchronous ones that are not yet over.
    writes: Vec<usize>,
    in_flight: Vec<usize>,
    /// Those that have met no other thread's. They go into the cells only if one that may comes near.
    deferred: Vec<usize>,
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

/// From the lowest to the highest of some bytes.
#[derive(Default)]
struct Hull(Option<Range<i64>>);

impl Hull {
    fn add(&mut self, range: &Range<i64>) {
        let hull = self.0.get_or_insert(range.clone());
        *hull = hull.start.min(range.start)..hull.end.max(range.end);
    }

    fn meets(&self, range: &Range<i64>) -> bool {
        self.0.as_ref().is_some_and(|it| overlap(it, range))
    }
}

impl Shadow {
    pub fn new(ir: &Ir, granularity: u32, accesses: usize) -> Self {
        let may_lack_writes = ir.semantics.iter().any(|it| it.reaches_other_blocks);
        let records = Vec::with_capacity(accesses);
        Self { cells: Cells::new(granularity), records, may_lack_writes, ..Self::default() }
    }

    /// Takes the cells of a record, and says whether it may conflict with an earlier one.
    fn occupy(&mut self, index: usize, budget: &Budget) -> bool {
        let record = &self.records[index];
        let cells = record.cells.get_or_init(|| record.footprint.cells(self.cells.granularity));
        if record.kind != AccessKind::Read {
            self.written.add(&record.footprint.range);
        }
        if record.precision != Precision::MadeUp || record.is_crowded {
            self.real.add(&record.footprint.range);
        }
        // Asynchronous work can race with its own thread.
        let has_twin = || {
            let earlier = self.records.get(self.first_current..index).unwrap_or_default();
            let mut earlier = earlier.iter().rev().take(MOST_TWINS);
            self.in_flight.is_empty()
                && earlier.any(|it| {
                    record.footprint.repeats(&it.footprint) && it.doubt != Doubt::Unmodelled
                })
        };
        budget.spend(cells.word_count() / 8);
        self.occupancy.add(cells, record.kind, has_twin)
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
        shadow.occupancy.was_written(cell).then_some(())?;
        let (writes, mut passed) = (shadow.writes.iter().rev().map(|&it| &shadow.records[it]), 0);
        let found = writes
            .take_while(|it| it.time > after)
            .inspect(|_| passed += 1)
            .find(|it| it.cells(shadow).contains(cell));
        self.budget.spend(passed / 16);
        found
    }

    pub fn record(
        &mut self,
        inst: Inst,
        kind: AccessKind,
        precision: Precision,
        footprint: Footprint,
    ) -> Record {
        let mut values = inst.stored_values();
        let stored = match inst.operation() {
            Operation::Store(ty) => {
                values.next().filter(|_| values.next().is_none()).and_then(|it| {
                    self.analysis.fact(it.0).constant().map(|it| (it as u64, ty.bits() / 8))
                })
            }
            _ => None,
        };
        let is_crowded = precision == Precision::MadeUp && {
            let room = self.layout.extent(footprint.home, self.attempt.launch).0;
            footprint.threads.len() as i64 * i64::from(footprint.size) > room.end - room.start
        };
        Record {
            inst: inst.id,
            kind,
            precision,
            doubt: if self.is_blind { Doubt::Unmodelled } else { self.doubt },
            time: self.order.tick(),
            is_signal: false,
            work: None,
            stored,
            is_crowded,
            is_dynamic: matches!(footprint.home, Home::Variable(id) if self.ir.variables[id as usize].size.is_none()),
            cells: OnceCell::new(),
            footprint,
        }
    }

    pub fn touch(&mut self, record: Record) {
        let (index, kind) = (self.shadow.records.len(), record.kind);
        if index == MOST_RECORDS {
            return self.stop(true);
        } else if record.precision != Precision::MadeUp && kind != AccessKind::Write {
            self.check_last_writes(&record);
        }
        // One store races with itself only if neighbours give it different values.
        let repeats = kind == AccessKind::Write && record.cells(&self.shadow).cells.has_repeats;
        let is_plain = record.precision == Precision::Exact;
        let meets_itself = repeats && is_plain && self.stores_own_values(self.ir.inst(record.inst));
        self.outcome.repeats_stores |= repeats
            && is_plain
            && record.doubt < Doubt::Data
            && record.footprint.addresses.lanes.is_some();
        let (shadow, range) = (&mut self.shadow, record.footprint.range.clone());
        shadow.writes.extend((kind != AccessKind::Read).then_some(index));
        shadow
            .in_flight
            .extend(record.work.filter(|_| record.doubt != Doubt::Unmodelled).map(|_| index));
        shadow.records.push(record);
        let Record { doubt, precision, is_crowded, .. } = shadow.records[index];
        if doubt == Doubt::Unmodelled {
            // It is no evidence of a race, whatever it meets.
            let written =
                (kind != AccessKind::Read).then(|| shadow.records[index].cells(shadow).clone());
            return written.iter().for_each(|it| shadow.occupancy.add_written(it));
        } else if !self.analysis.takes_shortcuts {
            shadow.occupy(index, self.budget);
            return self.find_race(index);
        } else if kind != AccessKind::Read {
            self.budget.spend(shadow.distant_reads.len() / 8);
            let is_near = |it: &mut usize| overlap(&shadow.records[*it].footprint.range, &range);
            let near: Vec<_> = shadow.distant_reads.extract_if(.., is_near).collect();
            for read in near {
                shadow.occupy(read, self.budget);
                shadow.deferred.push(read);
            }
        } else if !shadow.written.meets(&range) && shadow.distant_reads.len() < MOST_DEFERRED {
            return shadow.distant_reads.push(index);
        }
        // With room enough, made-up addresses show a race only with others that are not made up.
        let is_idle = precision == Precision::MadeUp && !is_crowded && !shadow.real.meets(&range);
        let meets_earlier = shadow.occupy(index, self.budget) && !is_idle;
        let is_full = shadow.deferred.len() >= MOST_DEFERRED;
        if !meets_earlier && !meets_itself && !is_full {
            return shadow.deferred.push(index);
        } else if meets_earlier || is_full {
            self.budget.spend(shadow.deferred.len() / 8);
            let is_near =
                |it: &mut usize| is_full || overlap(&shadow.records[*it].footprint.range, &range);
            for index in shadow.deferred.extract_if(.., is_near) {
                let Record { footprint, kind, .. } = &shadow.records[index];
                self.budget.spend(shadow.cells.cost(footprint));
                shadow.cells.enter(tag_of(index), footprint, *kind, true, &mut |_, _| true);
            }
        }
        self.find_race(index);
    }

    fn find_race(&mut self, index: usize) {
        let (mut cells, shadow) = (std::mem::take(&mut self.shadow.cells), &self.shadow);
        let Record { footprint, kind, .. } = &shadow.records[index];
        self.budget.spend(cells.cost(footprint));
        let reported = shadow
            .reported
            .iter()
            .filter(|it| overlap(&it.0, &footprint.range))
            .map(|it| it.1)
            .max();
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
            !shadow.occupancy.was_written(footprint.at(it) as usize >> shadow.cells.granularity)
        };
        let is_open = !shadow.may_lack_writes && shadow.unwritten.is_none();
        let is_mbarrier = matches!(inst.operation(), Operation::Mbarrier(_));
        if is_open
            && record.precision == Precision::Exact
            && record.doubt < Doubt::Bound
            && footprint.home != Home::None
            && !is_mbarrier
            && !shadow.occupancy.were_all_written(record.cells(shadow))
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
        shadow.in_flight.retain(|it| !is_over(&shadow.records[*it]));
        self.works.drop_finished(warp, &self.order);
        self.budget.spend(shadow.in_flight.len());
        shadow.first_current = shadow.records.len();
        shadow.cells.first_live =
            tag_of(*shadow.in_flight.first().unwrap_or(&shadow.first_current));
        shadow.occupancy.clear();
        (shadow.written, shadow.real) = Default::default();
        let is_in_flight = |it: &usize| shadow.in_flight.binary_search(it).is_ok();
        shadow.deferred.retain(is_in_flight);
        shadow.distant_reads.retain(is_in_flight);
        for at in 0..shadow.in_flight.len() {
            shadow.occupy(shadow.in_flight[at], self.budget);
        }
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
        self.outcome.bytes_used = self.shadow.occupancy.count_written(end >> shift) << shift;
        if self.attempt.guesses != Guesses::BlockSize {
            self.outcome.accessors =
                self.shadow.records.drain(..).map(|it| (it.inst, it.footprint.threads)).collect();
        }
    }
}
