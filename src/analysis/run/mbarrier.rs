//! mbarriers: their phases, their counts of arrivals and of bytes, and the order that they give.

use rustc_hash::FxHashMap;

use super::fault::{AccessKind, Delivered, Event, Fault, FaultKind};
use super::footprint::Footprint;
use super::lanes::mix;
use super::machine::{Doubt, Flow, Group, Machine, Wait};
use super::order::Clock;
use super::record::Precision;
use super::threads::{MOST_WARPS, Threads, WARP};
use super::value::{Home, Value};
use super::work::WorkId;
use crate::ir::{Inst, InstId, Ir, Mbarrier, Operation, Queue};
use crate::isa::OperandName;

const MOST_MBARRIERS: usize = 256;
/// A test that has not succeeded fails this often in a row at most, and then waits.
const MOST_FAILURES: u8 = 3;

/// The bytes of one phase.
#[derive(Clone, Copy, Default)]
struct Bytes {
    expected: i64,
    delivered: i64,
    /// For tensor copies, whose sizes are not in the PTX: the room for them, and which maps they use.
    tensors: Option<(i64, u64)>,
    /// The last `expect_tx` or, without one, the first copy.
    blamed: Option<Event>,
}

struct State {
    address: i64,
    init: Event,
    invalidated: Option<Event>,
    expected: i64,
    pending: i64,
    bytes: Bytes,
    phase: u32,
    /// How many phases have completed since a test last succeeded.
    unobserved: u32,
    clock: Clock,
    completed: Clock,
}

#[derive(Default)]
pub struct Mbarriers {
    states: Vec<State>,
    /// Whether arrivals may come that the run does not see, such as another block's.
    is_untracked: bool,
    pub may_lack_init: bool,
    pub is_never_tested: bool,
    /// The bytes that a set of tensor maps was last expected to deliver.
    tensor_bytes: FxHashMap<u64, (i64, Event)>,
}

impl Mbarriers {
    pub fn new(ir: &Ir) -> Self {
        let is_never_tested = !ir.has(|it| it == Operation::Mbarrier(Mbarrier::Test));
        Self {
            is_untracked: ir.semantics.iter().any(|it| it.reaches_other_blocks),
            is_never_tested,
            ..Self::default()
        }
    }

    pub fn stop_tracking(&mut self) {
        self.is_untracked = true;
    }
}

impl Bytes {
    fn is_balanced(&self) -> bool {
        if self.tensors.is_some() {
            self.expected > self.delivered
        } else {
            self.expected == self.delivered
        }
    }
}

fn agent(index: usize) -> usize {
    MOST_WARPS + index
}

impl<'a> Machine<'a> {
    pub fn initialize_mbarriers(&mut self, inst: Inst, threads: &Threads) {
        let counts = self.numbers_in(inst, OperandName::Count, threads);
        let found = inst.accesses().next().and_then(|it| self.locate(it, it.size, threads));
        let Some(((footprint, Precision::Exact), counts)) = found.zip(counts) else {
            self.mbarriers.may_lack_init = true;
            return self.mbarriers.stop_tracking();
        };
        for thread in footprint.threads.iter() {
            let (address, expected) = (footprint.at(thread), counts.at(thread) as u32 as i64);
            let (clock, completed, bytes) = Default::default();
            let init = Event { inst: inst.id, thread };
            let state = State {
                address,
                init,
                invalidated: None,
                expected,
                pending: expected,
                bytes,
                phase: 0,
                unobserved: 0,
                clock,
                completed,
            };
            let states = &mut self.mbarriers.states;
            match states.iter().position(|it| it.address == address) {
                Some(known) => states[known] = state,
                None if states.len() < MOST_MBARRIERS => states.push(state),
                None => (self.mbarriers.may_lack_init, self.mbarriers.is_untracked) = (true, true),
            }
        }
        let record = self.record(inst, AccessKind::Write, Precision::Exact, footprint);
        self.touch(record);
    }

    /// The mbarrier that the first of `threads` names, and all of them that name it.
    fn find_mbarrier(&mut self, inst: Inst, threads: &Threads) -> Option<(usize, Threads)> {
        let access = inst.accesses().find(|it| it.is_mbarrier)?;
        let (mut footprint, precision) =
            self.locate(access, 8, threads).filter(|it| it.0.threads.len() == threads.len())?;
        let (thread, address) = (threads.first(), footprint.at(threads.first()));
        if footprint.addresses.lanes.is_some() {
            let same = threads.filter(|it| footprint.at(it) == address);
            footprint = Footprint::new(footprint.addresses, same, footprint.size, footprint.home);
        }
        let index = self.mbarriers.states.iter().position(|it| it.address == address);
        let invalidated = index.and_then(|it| self.mbarriers.states[it].invalidated);
        if index.is_none() || invalidated.is_some() {
            // Another warp may have its turn only later.
            let is_init = |it: &&super::plan::Step| {
                it.role != super::plan::Role::Leaves
                    && self.ir.inst(it.inst).operation() == Operation::Mbarrier(Mbarrier::Init)
            };
            let is_skipped = self.plan.steps.iter().zip(&self.outcome.seen).any(|(step, &seen)| {
                !seen && is_init(&step) && (step.block, step.inst) < (inst.block(), inst.id)
            });
            if precision == Precision::Exact
                && footprint.home != Home::None
                && self.doubt < Doubt::Data
                && !self.is_blind
                && !self.mbarriers.may_lack_init
                && !is_skipped
            {
                self.mbarriers.may_lack_init = true;
                let fault = Fault::new(
                    FaultKind::MbarrierUnset { is_invalidated: invalidated.is_some() },
                    inst.id,
                    thread,
                );
                self.report(Fault {
                    other: invalidated,
                    location: self.layout.locate(footprint.home, address),
                    ..fault
                });
            }
            return None;
        }
        let same = footprint.threads.clone();
        let record = self.record(inst, AccessKind::Atomic, precision, footprint);
        self.touch(record);
        index.filter(|_| !self.mbarriers.is_untracked).map(|it| (it, same))
    }

    pub fn mbarrier(&mut self, group: &mut Group, inst: Inst<'a>, kind: Mbarrier) -> Flow {
        let Some((index, threads)) = self.find_mbarrier(inst, &group.threads) else {
            self.use_untracked(inst, kind, &group.threads);
            return Flow::Next;
        };
        if threads.len() < group.threads.len() {
            self.groups.push(group.split_off(group.threads.without(&threads)));
        }
        let event = Event { inst: inst.id, thread: threads.first() };
        let mut total = |name| match inst.named(name) {
            Some(_) => self
                .numbers_in(inst, name, &threads)
                .map(|all| Some(threads.iter().map(|it| all.at(it) as u32 as i64).sum::<i64>())),
            None => Some(None),
        };
        let (Some(bytes), Some(count)) = (total(OperandName::TxCount), total(OperandName::Count))
        else {
            self.use_untracked(inst, kind, &threads);
            return Flow::Next;
        };
        if kind == Mbarrier::Test {
            return self.test_mbarrier(group, inst, index);
        } else if kind != Mbarrier::Complete {
            self.settle(index);
        }
        let state = &mut self.mbarriers.states[index];
        match (kind, bytes) {
            (Mbarrier::Complete, Some(bytes)) => state.bytes.delivered += bytes,
            (_, Some(bytes)) => {
                (state.bytes.expected, state.bytes.blamed) =
                    (state.bytes.expected + bytes, Some(event))
            }
            (Mbarrier::Invalidate, _) => state.invalidated = Some(event),
            _ => {}
        }
        let (phase, count) = (state.phase, count.unwrap_or(threads.len() as i64));
        match kind {
            Mbarrier::Arrive { drops } => {
                state.expected -= if drops { count } else { 0 };
                self.arrive(index, event, count, &threads);
                inst.outputs().for_each(|it| self.write(it, &threads, Value::number(phase.into())));
            }
            Mbarrier::ArriveAfter { queue, counts } => {
                self.works.hand_over(queue, &threads, Some(agent(index)), self.order.tick());
                self.arrive(index, event, if counts { count } else { 0 }, &threads);
            }
            _ => {}
        }
        Flow::Next
    }

    /// Nothing is known of this mbarrier, and so of any: a test passes, and may order anything.
    fn use_untracked(&mut self, inst: Inst, kind: Mbarrier, threads: &Threads) {
        self.mbarriers.stop_tracking();
        self.events += 1;
        match kind {
            Mbarrier::Test => self.lose_sight(|it| matches!(it, None | Some(Queue::TensorCore))),
            Mbarrier::ArriveAfter { queue, .. } => self.works.hand_over(queue, threads, None, 0),
            _ => {}
        }
        inst.outputs().for_each(|it| self.write(it, threads, Value::number(1)));
    }

    fn arrive(&mut self, index: usize, event: Event, count: i64, threads: &Threads) {
        let state = &mut self.mbarriers.states[index];
        self.order.release(threads.warps(), &mut state.clock);
        let is_overfull = count > state.pending
            || count > 0 && state.unobserved > 1 && !self.mbarriers.is_never_tested;
        let arrived =
            state.expected * i64::from(state.unobserved) + state.expected - state.pending + count;
        let fault = Fault {
            other: Some(state.init),
            ..Fault::new(
                FaultKind::MbarrierOverfull { expected: state.expected, arrived },
                event.inst,
                event.thread,
            )
        };
        state.pending -= count;
        if is_overfull {
            if self.is_count_sure() {
                self.report(fault);
            }
            self.mbarriers.stop_tracking();
            self.events += 1;
        } else if state.bytes.blamed.is_none() {
            self.settle(index);
        }
    }

    /// Completes the phase if it can. Copies take time, so one with bytes is left until it is needed.
    fn settle(&mut self, index: usize) {
        let state = &mut self.mbarriers.states[index];
        if state.pending != 0 || !state.bytes.is_balanced() {
            return;
        }
        let bytes = std::mem::take(&mut state.bytes);
        state.clock.set(agent(index), self.order.tick());
        state.completed.join(&state.clock);
        (state.phase, state.pending, state.unobserved) =
            (state.phase + 1, state.expected, state.unobserved + 1);
        self.events += 1;
        let (Some((room, maps)), Some(event)) = (bytes.tensors, bytes.blamed) else { return };
        let expected = bytes.expected;
        let before = self.mbarriers.tensor_bytes.insert(maps, (expected - bytes.delivered, event));
        let (delivered, other) = match before {
            _ if expected > room.saturating_add(bytes.delivered) => {
                (Delivered::AtMost(room + bytes.delivered), None)
            }
            Some((earlier, other)) if earlier != expected - bytes.delivered => {
                (Delivered::Elsewhere(earlier), Some(other))
            }
            _ => return,
        };
        if self.is_count_sure() {
            self.report(Fault {
                other,
                ..Fault::new(FaultKind::ByteCount { expected, delivered }, event.inst, event.thread)
            });
        }
    }

    pub fn settle_mbarriers(&mut self) {
        (0..self.mbarriers.states.len()).for_each(|it| self.settle(it));
    }

    /// A test may fail although the phase is about to complete, so it first does.
    fn test_mbarrier(&mut self, group: &mut Group, inst: Inst, index: usize) -> Flow {
        let threads = &group.threads;
        let by_parity = inst.named(OperandName::PhaseParity).is_some();
        let name = if by_parity { OperandName::PhaseParity } else { OperandName::State };
        let Some(asked) = self.numbers_in(inst, name, threads) else {
            self.use_untracked(inst, Mbarrier::Test, threads);
            return Flow::Next;
        };
        let state = &mut self.mbarriers.states[index];
        let is_over = |thread: usize| {
            if by_parity {
                (asked.at(thread) as u32 ^ state.phase) & 1 == 1
            } else {
                (asked.at(thread) as u32) < state.phase
            }
        };
        let is_complete = is_over(threads.first());
        if asked.lanes.is_some() && threads.iter().any(|it| is_over(it) != is_complete) {
            self.groups.push(group.split_off(threads.filter(|it| is_over(it) != is_complete)));
            return Flow::Moved;
        }
        let is_known = state.phase == 0
            || self.order.knows(
                threads.first() / WARP,
                agent(index),
                state.completed.get(agent(index)) - 1,
            );
        let failures = group.failed_test.map_or(0, |it| it.1);
        let insists =
            group.failed_test.is_some_and(|it| it.0 == group.position) || failures >= MOST_FAILURES;
        let succeeds = is_complete && (is_known || insists);
        if succeeds {
            self.order.acquire(threads.warps(), &state.completed);
            state.unobserved = 0;
        } else if insists {
            return Flow::Waits(Wait::Mbarrier(self.events));
        }
        group.failed_test = (!succeeds).then_some((group.position, failures + 1));
        for (index, output) in inst.outputs().enumerate() {
            let value = if index == 0 { Value::number(succeeds.into()) } else { self.unmodelled() };
            self.write(output, &group.threads, value);
        }
        Flow::Next
    }

    /// A bulk copy tells its mbarrier of its bytes.
    pub fn deliver(&mut self, inst: Inst, work: WorkId, bytes: Option<u64>, threads: &Threads) {
        let is_tensor = matches!(inst.operation(), Operation::Copy { is_tensor: true, .. });
        let found = self
            .find_mbarrier(inst, threads)
            .filter(|it| it.1.len() == threads.len() && (is_tensor || bytes.is_some()));
        self.works.all[work].signal(found.as_ref().map(|it| agent(it.0)), self.order.tick());
        let Some((index, _)) = found else {
            return self.mbarriers.stop_tracking();
        };
        let mut tensors = self.mbarriers.states[index].bytes.tensors;
        if is_tensor {
            let target = inst.accesses().next().and_then(|it| self.addresses(it, threads));
            let room = target.map(|(addresses, home, _)| {
                (self.layout.extent(home, self.attempt.launch).0.end
                    - addresses.at(threads.first()) as i32 as i64)
                    .max(0)
            });
            let map =
                inst.named(OperandName::Src).map_or(0, |it| self.read(it, threads).identity());
            let (known_room, maps) = tensors.unwrap_or_default();
            let count = threads.len() as i64;
            tensors = Some((
                known_room + room.unwrap_or(i32::MAX.into()) * count,
                maps.wrapping_add(mix(map, 0).wrapping_mul(count as u64)),
            ));
        }
        let state = &mut self.mbarriers.states[index].bytes;
        state.tensors = tensors;
        state.delivered += bytes.unwrap_or(0) as i64 * threads.len() as i64;
        state.blamed = state.blamed.or(Some(Event { inst: inst.id, thread: threads.first() }));
    }

    fn byte_fault(state: &State) -> Option<Fault> {
        let (bytes, event) =
            (state.bytes, state.bytes.blamed.filter(|_| !state.bytes.is_balanced())?);
        let delivered = if bytes.tensors.is_some() {
            Delivered::AtMost(i64::MAX)
        } else {
            Delivered::Exactly(bytes.delivered)
        };
        Some(Fault::new(
            FaultKind::ByteCount { expected: bytes.expected, delivered },
            event.inst,
            event.thread,
        ))
    }

    /// At the end of the kernel, a phase that has all its arrivals should have all its bytes.
    pub fn check_last_phases(&mut self) {
        self.settle_mbarriers();
        let states = self
            .mbarriers
            .states
            .iter()
            .filter(|it| it.pending == 0 && !self.mbarriers.is_untracked);
        Vec::from_iter(states.filter_map(Self::byte_fault))
            .into_iter()
            .for_each(|it| self.report(it));
    }

    pub fn stuck_on_mbarrier(&mut self) -> Option<Fault> {
        let waiting = self.groups.iter().filter(|it| matches!(it.wait, Wait::Mbarrier(_)));
        let waiting: Vec<(InstId, Threads)> =
            waiting.map(|it| (self.plan.steps[it.position].inst, it.threads.clone())).collect();
        let found = waiting.iter().filter_map(|(inst, threads)| {
            Some((*inst, threads.first(), self.find_mbarrier(self.ir.inst(*inst), threads)?.0))
        });
        let found: Vec<_> = found.collect();
        let states = &self.mbarriers.states;
        // The one that has come furthest is the likeliest cause of the rest.
        let (inst, thread, index) = found.into_iter().min_by_key(|it| {
            (states[it.2].pending != 0, states[it.2].pending == states[it.2].expected, it.0)
        })?;
        let state = &states[index];
        let kind = FaultKind::MbarrierStuck {
            phase: state.phase,
            expected: state.expected,
            arrived: state.expected - state.pending,
        };
        let fault = Fault {
            other: Some(state.init),
            location: self.layout.locate(Home::None, state.address),
            ..Fault::new(kind, inst, thread)
        };
        Self::byte_fault(state).filter(|_| state.pending == 0).or(Some(fault))
    }
}
