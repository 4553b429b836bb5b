//! Runs the threads of one block. Threads that are at the same step run it together, as a group.

use rustc_hash::FxHashMap;

use super::super::{Analysis, Budget};
use super::barrier::Barriers;
use super::fault::{Fault, FaultKind};
use super::fragments::Fragments;
use super::guide::{Guide, Survey};
use super::lanes::Numbers;
use super::launch::Launch;
use super::layout::Layout;
use super::mbarrier::Mbarriers;
use super::order::{Order, Time};
use super::plan::{Need, Plan, Position, Role, Step};
use super::record::Precision;
use super::register_pool::RegisterPool;
use super::registers::Registers;
use super::shadow::Shadow;
use super::symbols::{Guesses, Symbols};
use super::tensor_memory::TensorMemoryState;
use super::threads::{Threads, WARP};
use super::value::Home;
use super::watch::Watch;
use super::work::Works;
use super::{Search, Subject};
use crate::ir::{BlockId, Inst, InstId, Ir, Operation, Queue, TensorMemory};
use crate::isa::Effects;

/// A run reports no more than this. One slip tends to cause the rest.
const MOST_FAULTS: usize = 32;
/// A longer run is caught in nested loops that it cannot cut short, and would use up any budget.
const LONGEST_RUN: usize = 1 << 13;
const LONGEST_RUN_PER_STEP: usize = 12;

/// What the run had to assume for a group to be where it is, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    None,
    /// A value that all threads share.
    Parameter,
    /// How the threads' numbers compare with such a value.
    Bound,
    Data,
    Unmodelled,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    No,
    /// Until that barrier completes.
    Barrier(usize),
    /// For other threads to come to the same step. It is tried again after the given event.
    Convergence(u32),
    Mbarrier(u32),
    Registers(u32),
}

#[derive(Clone)]
pub struct Group {
    pub position: Position,
    pub threads: Threads,
    pub wait: Wait,
    /// For each kind of doubt, the block at which it ends.
    pub doubts: [BlockId; 5],
    /// A branch on a bound, if the threads that it turns away have work left, and whether it may split a warp.
    pub bound_check: Option<(InstId, bool)>,
    /// The test of an mbarrier that last failed, and how many have failed in a row.
    pub failed_test: Option<(Position, u8)>,
    /// Until this block, the path is not the one that the made-up data would take.
    pub belies_data_until: BlockId,
    /// Whether the lanes that it waits for have come to another instruction of the same kind.
    pub is_paired: bool,
}

impl Group {
    pub fn doubt(&self) -> Doubt {
        let all = [Doubt::Unmodelled, Doubt::Data, Doubt::Bound, Doubt::Parameter];
        all.into_iter().find(|&it| self.doubts[it as usize] != 0).unwrap_or(Doubt::None)
    }

    /// Takes `threads` out, as a group of their own.
    pub fn split_off(&mut self, threads: Threads) -> Self {
        self.threads = self.threads.without(&threads);
        Self { threads, ..self.clone() }
    }

    fn merge(&mut self, other: Self) {
        self.threads = self.threads.union(&other.threads);
        self.doubts = std::array::from_fn(|it| self.doubts[it].max(other.doubts[it]));
        self.bound_check = self.bound_check.or(other.bound_check);
        self.failed_test = self.failed_test.max(other.failed_test);
    }

    fn joins_at(&self, position: Position) -> bool {
        self.position == position && matches!(self.wait, Wait::No | Wait::Convergence(_))
    }
}

/// What a group does after a step.
pub enum Flow {
    Next,
    /// It has been put at another step.
    Moved,
    Waits(Wait),
    /// It has exited, or is in the hands of a barrier.
    Gone,
}

/// A branch or a guard that parted threads.
pub struct Fork {
    pub inst: InstId,
    pub sides: [Threads; 2],
}

/// How one run is made.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub launch: Launch,
    pub guesses: Guesses,
    pub guide: &'a Guide,
}

#[derive(Default)]
pub struct Outcome {
    pub faults: Vec<Fault>,
    /// For each step that does more than compute, whether some thread ran it.
    pub seen: Vec<bool>,
    pub steps: usize,
    pub is_partial: bool,
    /// The bytes of static shared memory that were written.
    pub bytes_used: usize,
    /// The branches and guards that parted threads by their numbers.
    pub forks: usize,
    /// Signs that the kernel is not meant for the launch.
    pub overruns: bool,
    pub reads_unwritten: bool,
    pub repeats_stores: bool,
    pub traps: bool,
    /// The variables that the guesses took some thread outside of.
    pub strayed_from: Vec<(Home, Precision)>,
    /// Who made each access, in a run that is to confirm a fault.
    pub accessors: Vec<(InstId, Threads)>,
}

pub struct Machine<'a> {
    pub analysis: &'a Analysis,
    pub ir: &'a Ir,
    pub subject: &'a Subject,
    pub plan: &'a Plan,
    pub survey: &'a Survey,
    pub layout: &'a Layout,
    pub budget: &'a Budget<'a>,
    pub attempt: Attempt<'a>,
    /// All groups but the one that is running.
    pub groups: Vec<Group>,
    pub block: Threads,
    /// The threads that have not exited.
    pub live: Threads,
    /// The doubt on the instruction that is running.
    pub doubt: Doubt,
    pub belies_data: bool,
    /// Counts whatever a waiting group may have been waiting for.
    pub events: u32,
    pub steps_run: usize,
    pub forks: Vec<Fork>,
    /// Whether the groups are where they are by the numbers of their threads alone.
    pub are_paths_exact: bool,
    /// Whether the last bound that was guessed could have fallen within a warp.
    pub bound_splits_warp: bool,
    pub has_guessed_exits: bool,
    /// Whether a loop was cut short, so that counts need not add up.
    pub is_cut_short: bool,
    /// Whether threads may have synchronised in a way that is not modelled, since the block last met.
    pub is_blind: bool,
    is_stopped: bool,
    /// For each loop's header: the passes since it was entered, and how often it has been entered.
    pub passes: Vec<(u32, u32)>,
    /// When a loop whose step is the size of the grid last went round.
    pub grid_pass_started: Time,
    /// The way that each opaque condition was taken to go.
    pub decisions: FxHashMap<u64, bool>,
    pub thread_numbers: Numbers,
    pub registers: Registers,
    pub symbols: Symbols,
    pub order: Order,
    pub works: Works,
    pub shadow: Shadow,
    pub watch: Watch,
    pub barriers: Barriers,
    pub mbarriers: Mbarriers,
    pub fragments: Fragments,
    pub tensor_memory: TensorMemoryState,
    pub register_pool: RegisterPool,
    pub outcome: Outcome,
}

impl<'a> Machine<'a> {
    pub fn run(search: &'a Search<'a>, attempt: Attempt<'a>) -> Outcome {
        let Search { analysis, subject, plan, survey, layout, budget, .. } = search;
        let (ir, size) = (&analysis.ir, attempt.launch.threads());
        let block = Threads::first_n(size);
        let mut machine = Self {
            analysis,
            ir,
            subject,
            plan,
            survey,
            layout,
            budget,
            attempt,
            groups: Vec::new(),
            live: block.clone(),
            doubt: Doubt::None,
            belies_data: false,
            events: 0,
            steps_run: 0,
            forks: Vec::new(),
            are_paths_exact: true,
            bound_splits_warp: false,
            has_guessed_exits: false,
            is_cut_short: false,
            is_blind: false,
            is_stopped: false,
            passes: vec![(0, 0); ir.cfg.len()],
            grid_pass_started: 0,
            decisions: FxHashMap::default(),
            thread_numbers: Numbers::from_fn(0..size, |it| it as u64),
            registers: Registers::new(ir.registers.len()),
            symbols: Symbols::new(attempt.guesses, size),
            order: Order::default(),
            works: Works::default(),
            shadow: Shadow::new(ir, plan.granularity, survey.stops.len()),
            watch: Watch::default(),
            barriers: Barriers::default(),
            mbarriers: Mbarriers::new(ir),
            fragments: Fragments::default(),
            tensor_memory: TensorMemoryState::default(),
            register_pool: RegisterPool::default(),
            outcome: Outcome { seen: vec![false; plan.steps.len()], ..Outcome::default() },
            block: block.clone(),
        };
        let everyone = Group {
            position: 0,
            threads: block,
            wait: Wait::No,
            doubts: [0; 5],
            bound_check: None,
            failed_test: None,
            belies_data_until: 0,
            is_paired: false,
        };
        machine.advance(everyone);
        while !machine.is_stopped && !machine.groups.is_empty() {
            match machine.next_group() {
                Some(group) => machine.advance(group),
                None => machine.unblock(),
            }
        }
        machine.finish()
    }

    pub fn report(&mut self, fault: Fault) {
        let faults = &mut self.outcome.faults;
        if faults.len() < MOST_FAULTS && !faults.iter().any(|it| it.repeats(&fault)) {
            faults.push(fault);
        }
    }

    /// Ends the run, because of a fault or of something that is not modelled.
    pub fn stop(&mut self, is_partial: bool) {
        self.is_stopped = true;
        self.outcome.is_partial |= is_partial;
    }

    /// Threads may be synchronising in a way that is not modelled.
    pub fn lose_sight(&mut self, may_complete: fn(Option<Queue>) -> bool) {
        (self.is_blind, self.is_cut_short, self.outcome.is_partial) = (true, true, true);
        self.works.forget_pending(may_complete);
        self.shadow.doubt_writes();
    }

    /// Whether a count that does not add up, or a thread that does not come, is a fault.
    pub fn is_count_sure(&self) -> bool {
        self.are_paths_exact && !self.is_cut_short && self.doubt < Doubt::Data
    }

    fn next_group(&mut self) -> Option<Group> {
        let ready = self.groups.iter().enumerate().filter(|it| it.1.wait == Wait::No);
        let mut group = self.groups.swap_remove(ready.min_by_key(|it| it.1.position)?.0);
        self.budget.spend(self.groups.len() / 4);
        while let Some(other) = self.groups.iter().position(|it| it.joins_at(group.position)) {
            group.merge(self.groups.swap_remove(other));
        }
        if group.threads.len() == self.live.len() {
            group.threads = self.live.clone();
            self.are_paths_exact = true;
        }
        Some(group)
    }

    /// Runs a group until it waits, or until another one should run first.
    fn advance(&mut self, mut group: Group) {
        while !self.is_stopped {
            let (start, step) = (group.position, self.plan.steps[group.position]);
            (self.doubt, self.belies_data) = (group.doubt(), step.block < group.belies_data_until);
            let flow = match step.role {
                Role::Computes => self.compute_stretch(&mut group),
                Role::Leaves => self.leave_block(&mut group, step),
                _ => self.step(&mut group, step),
            };
            let steps = if step.role == Role::Computes { group.position - start } else { 1 };
            self.steps_run += steps;
            let is_endless =
                self.steps_run > LONGEST_RUN + LONGEST_RUN_PER_STEP * self.plan.steps.len();
            if !self.budget.spend(if is_endless {
                usize::MAX
            } else {
                steps + self.groups.len() / 8
            }) {
                return self.stop(true);
            }
            match flow {
                Flow::Next => group.position += 1,
                Flow::Moved => {}
                Flow::Waits(wait) => return self.groups.push(Group { wait, ..group }),
                Flow::Gone => return,
            }
            let is_behind = |it: &Group| it.wait == Wait::No && it.position < group.position;
            if self.groups.iter().any(|it| is_behind(it) || it.joins_at(group.position)) {
                return self.groups.push(group);
            }
        }
    }

    /// Runs the steps that only compute, up to one that does more or where another group stands.
    fn compute_stretch(&mut self, group: &mut Group) -> Flow {
        let others = self.groups.iter().map(|it| it.position).filter(|&it| it > group.position);
        let steps = &self.plan.steps[group.position..others.min().unwrap_or(self.plan.steps.len())];
        for &step in steps.iter().take_while(|it| it.role == Role::Computes) {
            match self.ir.inst(step.inst) {
                inst if inst.is_guarded() => self.compute_guarded(group, inst, step),
                inst => self.compute(inst, step.need, &group.threads),
            }
            group.position += 1;
        }
        Flow::Moved
    }

    fn compute_guarded(&mut self, group: &Group, inst: Inst<'a>, step: Step) {
        if inst.guard().is_some_and(|it| self.read(it, &group.threads).is_opaque()) {
            return self.compute_under_opaque_guard(inst, step.need, &group.threads);
        }
        let threads = self.guarded_threads(group, inst, step);
        if !threads.is_empty() {
            self.compute(inst, step.need, &threads);
        }
        self.doubt = group.doubt();
    }

    #[inline(never)]
    fn step(&mut self, group: &mut Group, step: Step) -> Flow {
        let (inst, position) = (self.ir.inst(step.inst), group.position);
        let mut threads = self.guarded_threads(group, inst, step);
        if threads.is_empty() {
            return Flow::Next;
        }
        self.outcome.seen[position] = true;
        let needs_others = inst.effects().intersects(Effects::ALIGNED | Effects::COLLECTIVE);
        if needs_others || step.role == Role::Synchronizes {
            // Those that skip it do not wait for it.
            if threads.len() < group.threads.len() {
                let others = group.split_off(group.threads.without(&threads));
                self.groups.push(Group { position: position + 1, ..others });
            }
            if needs_others && !self.converge(group, inst) {
                return Flow::Waits(Wait::Convergence(self.events));
            }
            threads = group.threads.clone();
        }
        self.touch_fragments(inst, &threads);
        match inst.operation() {
            Operation::Barrier(kind) => return self.barrier(group, inst, kind),
            Operation::Mbarrier(kind) if step.role == Role::Synchronizes => {
                return self.mbarrier(group, inst, kind);
            }
            Operation::SetRegisterCount => return self.set_register_count(inst, &threads),
            _ => self.act(inst, step, &threads),
        }
        Flow::Next
    }

    /// Runs an instruction that cannot wait.
    fn act(&mut self, inst: Inst<'a>, step: Step, threads: &Threads) {
        let is_collective = inst.effects().intersects(Effects::ALIGNED | Effects::COLLECTIVE);
        if is_collective {
            self.order.meet_in_warps(threads.warps());
        }
        match inst.operation() {
            Operation::Mbarrier(_) => self.initialize_mbarriers(inst, threads),
            Operation::Commit(queue) => {
                self.works.note_stray(inst.id, queue, threads, true);
                self.works.commit(queue, threads);
            }
            Operation::Wait { queue, only_reads } => {
                let left =
                    inst.operands().first().map(|it| it.constant().map_or(0, |it| it as u64));
                self.works.note_stray(inst.id, queue, threads, false);
                self.works.wait(inst.id, queue, threads, left, only_reads, self.order.tick());
            }
            Operation::AsyncProxyFence(space) => {
                self.shadow.fence_proxy(space, threads, self.order.tick())
            }
            Operation::WarpgroupFence => self.fragments.fence(threads, self.order.tick()),
            Operation::WarpgroupProduct(_) => self.start_product(inst, threads),
            Operation::TensorMemory(kind) => self.use_tensor_memory(inst, kind, threads),
            Operation::Call => {
                self.mbarriers.may_lack_init = true;
                self.fragments.fence(threads, self.order.tick());
                self.lose_sight(|_| true);
            }
            _ if matches!(step.role, Role::Reads | Role::Writes) => {
                self.access(inst, step.need, threads)
            }
            _ => {}
        }
        if matches!(inst.operation(), Operation::Commit(_) | Operation::Wait { .. }) {
            self.budget.spend(self.works.pending_count());
        }
        if is_collective {
            self.order.meet_in_warps(threads.warps());
        }
        if step.need != Need::None {
            self.compute(inst, step.need, threads);
        }
    }

    pub fn exit(&mut self, threads: &Threads) {
        self.has_guessed_exits |= !self.are_paths_exact;
        self.live = self.live.without(threads);
        self.events += 1;
        self.release_barriers();
    }

    /// Every group waits. Some may be able to go on all the same, or else this is a deadlock.
    fn unblock(&mut self) {
        self.settle_mbarriers();
        let mut is_woken = false;
        for group in &mut self.groups {
            if let Wait::Convergence(event) | Wait::Mbarrier(event) | Wait::Registers(event) =
                group.wait
                && event != self.events
            {
                (group.wait, is_woken) = (Wait::No, true);
            }
        }
        if is_woken || self.pair_collectives() {
            return;
        }
        self.doubt = self.groups.iter().map(Group::doubt).max().unwrap_or(Doubt::None);
        let causes = [
            Self::stuck_on_registers,
            Self::stuck_on_mbarrier,
            Self::stuck_apart,
            Self::stuck_on_barrier,
        ];
        let fault = causes.into_iter().find_map(|cause| cause(self));
        // Lanes that have parted for good are at fault whatever was cut short before.
        let is_apart = |it: &Fault| {
            matches!(it.kind, FaultKind::Diverged { .. }) && self.are_paths_exact && !self.is_blind
        };
        let fault = fault.filter(|it| self.is_count_sure() || is_apart(it));
        fault.into_iter().for_each(|it| self.report(it));
        self.stop(fault.is_none());
    }

    fn finish(mut self) -> Outcome {
        self.doubt = Doubt::None;
        if !self.is_stopped && !self.has_guessed_exits {
            if !self.is_cut_short {
                self.check_last_phases();
                self.check_tensor_leak();
            }
            let matters =
                |it: Option<Queue>| matches!(it, Some(Queue::Bulk | Queue::TensorLoad) | None);
            let left = self.works.pending().filter(|it| matters(it.queue));
            let left = left.filter(|work| work.queue.is_some() || self.mbarriers.is_never_tested);
            // Persistent kernels that ship wait for each bulk store but their last.
            let is_last_of_loop = self.is_cut_short && self.works.has_waited_for_bulk;
            let left = left.filter(|work| !is_last_of_loop || work.missed_by.is_some());
            let left = left.filter_map(|work| {
                let mut starters = work.threads.iter();
                let thread = starters.find(|&it| {
                    !work.is_awaited(it, &self.order) && !work.is_over(it / WARP, &self.order)
                })?;
                Some(Fault::new(FaultKind::LeftPending(work.progress()), work.inst, thread))
            });
            if let Some(fault) = left.last() {
                self.report(fault);
            }
        }
        self.finish_shadow();
        self.outcome.steps = self.steps_run;
        self.outcome.forks = {
            let mut insts: Vec<InstId> = self.forks.iter().map(|it| it.inst).collect();
            insts.sort_unstable();
            insts.dedup();
            insts.len()
        };
        self.outcome
    }
}

/// Whether the first run should pass it by where its guard allows, to see whether it is needed.
pub fn is_worth_skipping(operation: Operation) -> bool {
    matches!(
        operation,
        Operation::Barrier(_)
            | Operation::Wait { .. }
            | Operation::WarpgroupFence
            | Operation::TensorMemory(TensorMemory::Free)
    )
}
