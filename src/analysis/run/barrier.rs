//! The barriers of a block, which pair by number, and the barrier of its cluster.

use super::fault::{Fault, FaultKind, Party};
use super::lanes::mix;
use super::machine::{Doubt, Flow, Group, Machine, Wait};
use super::order::Clock;
use super::plan::Need;
use super::predicates::test;
use super::threads::{Threads, WARP, bits};
use super::value::{Origin, Value};
use crate::ir::{Barrier, Comparison, Inst, InstId};
use crate::isa::OperandName;

const NUMBERED: usize = 16;
const OF_CLUSTER: usize = NUMBERED;

#[derive(Default)]
struct State {
    /// Who has come since it last completed, and at which instruction.
    arrivals: Vec<(InstId, Threads)>,
    /// The threads that it waits for, unless that is the whole block.
    count: Option<usize>,
    clock: Clock,
    /// What its last completion made known.
    completed: Clock,
    completions: u64,
}

#[derive(Default)]
pub struct Barriers([State; NUMBERED + 1]);

impl State {
    fn arrived(&self) -> Threads {
        let all = self.arrivals.iter().map(|it| it.1.clone());
        all.reduce(|all, it| all.union(&it)).unwrap_or_else(Threads::none)
    }
}

impl<'a> Machine<'a> {
    pub fn barrier(&mut self, group: &mut Group, inst: Inst<'a>, kind: Barrier) -> Flow {
        if self.subject.runs_in_lockstep && !self.converge(group, inst) {
            return Flow::Waits(Wait::Convergence(self.events));
        }
        let (number, count) = match kind {
            Barrier::ClusterWait if self.barriers.0[OF_CLUSTER].arrived().meets(&group.threads) => {
                return Flow::Waits(Wait::Barrier(OF_CLUSTER));
            }
            Barrier::ClusterWait => {
                self.order.acquire(group.threads.warps(), &self.barriers.0[OF_CLUSTER].completed);
                return Flow::Next;
            }
            Barrier::ClusterArrive => (OF_CLUSTER, None),
            Barrier::Sync | Barrier::Arrive => match self.number_and_count(group, inst) {
                Some(both) => both,
                None => {
                    self.lose_sight(|_| false);
                    self.compute(inst, Need::Identity, &group.threads);
                    return Flow::Next;
                }
            },
        };
        let threads = &group.threads;
        for output in inst.outputs() {
            let value = self.opaque_or_symbol(
                mix(number as u64, self.barriers.0[number].completions),
                Origin::Uniform,
                Need::Value,
            );
            let is_predicate =
                output.register().is_some_and(|it| self.ir.registers[it as usize].bits == 1);
            let value = if is_predicate {
                self.compare(test(Comparison::Ne), &value, &Value::number(0), threads)
            } else {
                value
            };
            self.write(output, threads, value);
        }
        self.check_arrival(inst, number, count, threads);
        let state = &mut self.barriers.0[number];
        self.order.release(threads.warps(), &mut state.clock);
        state.arrivals.push((inst.id, threads.clone()));
        state.count = count;
        if kind == Barrier::Sync {
            self.groups.push(Group { wait: Wait::Barrier(number), ..group.clone() });
        }
        self.try_completing(number);
        if kind == Barrier::Sync { Flow::Gone } else { Flow::Next }
    }

    /// Keeps the threads that name the same barrier as the first, and leaves the rest to run after.
    fn number_and_count(
        &mut self,
        group: &mut Group,
        inst: Inst,
    ) -> Option<(usize, Option<usize>)> {
        let numbers = self.numbers_in(inst, OperandName::Barrier, &group.threads)?;
        let count = match inst.named(OperandName::Threads) {
            Some(_) => Some(self.number_in(inst, OperandName::Threads, &group.threads)? as usize),
            None => None,
        };
        let number_of = |thread| numbers.at(thread) as usize % NUMBERED;
        let number = number_of(group.threads.first());
        if numbers.lanes.is_some() {
            let others = group.threads.filter(|it| number_of(it) != number);
            if !others.is_empty() {
                self.groups.push(group.split_off(others));
            }
        }
        let whole = self.block.len().next_multiple_of(WARP);
        Some((number, count.filter(|&it| it != whole && it != 0)))
    }

    fn check_arrival(
        &mut self,
        inst: Inst,
        number: usize,
        count: Option<usize>,
        threads: &Threads,
    ) {
        let (state, barrier) = (&self.barriers.0[number], number as u32);
        let Some((first, others)) =
            state.arrivals.first().filter(|_| self.is_count_sure() && number != OF_CLUSTER)
        else {
            return;
        };
        let whole = self.block.len().next_multiple_of(WARP);
        if let Some((earlier, again)) = state.arrivals.iter().find(|it| it.1.meets(threads)) {
            let thread = threads.masked(|warp| again.lanes(warp)).first();
            self.report(
                Fault::new(FaultKind::ArrivesTwice { barrier }, inst.id, thread)
                    .with(*earlier, thread),
            );
            self.stop(false);
        } else if state.count != count {
            let kind = FaultKind::BarrierCountsDiffer {
                barrier,
                counts: [count, state.count].map(|it| it.unwrap_or(whole)),
            };
            self.report(Fault::new(kind, inst.id, threads.first()).with(*first, others.first()));
            self.stop(false);
        }
    }

    /// Threads have exited, which may be all that a barrier was waiting for.
    pub fn release_barriers(&mut self) {
        for number in 0..=NUMBERED {
            if !self.barriers.0[number].arrivals.is_empty() && !self.live.is_empty() {
                self.try_completing(number);
            }
        }
    }

    /// The warps whose live lanes have all arrived. A warp counts in full.
    fn warps_at(&self, arrived: &Threads) -> u32 {
        let warps =
            bits(arrived.warps()).filter(|&it| self.live.lanes(it) & !arrived.lanes(it) == 0);
        warps.fold(0, |all, it| all | 1 << it)
    }

    fn try_completing(&mut self, number: usize) {
        let state = &self.barriers.0[number];
        let (arrived, count) = (state.arrived(), state.count);
        let warps = self.warps_at(&arrived);
        let (come, is_everyone) =
            (warps.count_ones() as usize * WARP, self.live.warps() & !warps == 0);
        if count.is_none_or(|it| come < it)
            && !(is_everyone && count.is_none_or(|it| it <= self.block.len()))
        {
            return;
        }
        let state = &mut self.barriers.0[number];
        let arrivals = std::mem::take(&mut state.arrivals);
        (state.completed, state.completions) =
            (std::mem::take(&mut state.clock), state.completions + 1);
        match count {
            Some(expected) if come > expected && self.is_count_sure() => {
                let (inst, threads) = &arrivals[arrivals.len() - 1];
                let kind =
                    FaultKind::BarrierOverfull { barrier: number as u32, expected, arrived: come };
                self.report(Fault::new(kind, *inst, threads.first()));
            }
            None if number != OF_CLUSTER => self.check_skipped(&arrivals, &arrived),
            _ => {}
        }
        let mut waiting = 0;
        for group in self.groups.iter_mut().filter(|it| it.wait == Wait::Barrier(number)) {
            self.order.acquire(group.threads.warps(), &self.barriers.0[number].completed);
            (group.wait, group.position, waiting) =
                (Wait::No, group.position + 1, waiting + group.threads.len());
        }
        // One that has only arrived may have done more before it exited.
        if waiting == self.live.len() && waiting == arrived.len() {
            // A barrier shows that the conditions around it are uniform.
            for doubts in self.groups.iter_mut().map(|it| &mut it.doubts) {
                let end = doubts[Doubt::Data as usize..]
                    .iter_mut()
                    .map(std::mem::take)
                    .max()
                    .unwrap_or(0);
                doubts[Doubt::Parameter as usize] = doubts[Doubt::Parameter as usize].max(end);
            }
            self.is_blind = false;
            self.order.meet_in_block();
            self.retire_accesses();
        }
    }

    /// Warps may run a barrier each in their own arm, but must not go round one.
    fn check_skipped(&mut self, arrivals: &[(InstId, Threads)], arrived: &Threads) {
        let first = arrivals
            .iter()
            .map(|it| (self.ir.inst(it.0), &it.1))
            .min_by_key(|it| (it.0.block(), it.0.id));
        let Some((inst, present)) = first.filter(|it| self.party(it.0) == Some(Party::Block))
        else {
            return;
        };
        if arrived.len() < self.block.len() {
            self.check_exited(inst, Party::Block, present, &self.block.without(arrived));
        }
        let follows = |it: &&(InstId, Threads)| {
            let later = self.ir.inst(it.0);
            later.id != inst.id
                && later.guard().is_none()
                && self.analysis.postdominators().dominates(later.block(), inst.block())
        };
        if let Some((_, ahead)) = arrivals.iter().find(follows).filter(|_| self.are_paths_exact) {
            self.report(self.divergence(inst, Party::Block, present, ahead));
            self.stop(false);
        }
    }

    pub fn stuck_on_barrier(&mut self) -> Option<Fault> {
        let waiting = self.groups.iter().filter_map(|it| {
            if let Wait::Barrier(number) = it.wait { Some((it, number)) } else { None }
        });
        let is_hopeless =
            |number: usize| self.barriers.0[number].count.is_some_and(|it| it > self.block.len());
        let (group, number) = waiting
            .min_by_key(|it| (!is_hopeless(it.1), it.0.position))
            .filter(|it| it.1 != OF_CLUSTER)?;
        let state = &self.barriers.0[number];
        let arrived = state.arrived();
        let kind = FaultKind::BarrierStuck {
            barrier: number as u32,
            expected: state.count.unwrap_or(self.live.len()),
            arrived: arrived.len(),
        };
        let fault = Fault::new(kind, self.plan.steps[group.position].inst, group.threads.first());
        let other = self.groups.iter().find(|it| it.wait != group.wait);
        Some(
            other.map_or(fault, |it| {
                fault.with(self.plan.steps[it.position].inst, it.threads.first())
            }),
        )
    }
}
