//! The instructions that the lanes of a warp have to run together, and the values that they exchange.

use super::fault::{Fault, FaultKind, Party};
use super::lanes::Numbers;
use super::machine::{Doubt, Group, Machine, Wait};
use super::plan::{Role, Step};
use super::threads::{Threads, WARP, WARPS_IN_WARPGROUP, bits};
use super::value::{Known, Opaque, Origin, Value};
use crate::ir::{Barrier, Collective, Inst, InstId, Operation};
use crate::isa::modifier::Mode;
use crate::isa::{Effects, OperandName};

const MOST_STEPS_AHEAD: usize = 256;

impl<'a> Machine<'a> {
    /// Who has to come to `inst` together. Before sm_70 every barrier is aligned.
    pub fn party(&self, inst: Inst) -> Option<Party> {
        let effects = inst.effects();
        match inst.operation() {
            Operation::Barrier(_)
                if !effects.contains(Effects::ALIGNED) && !self.subject.runs_in_lockstep =>
            {
                None
            }
            Operation::Barrier(Barrier::Sync)
                if inst
                    .named(OperandName::Threads)
                    .is_none_or(|it| it.constant() == Some(self.block.len() as i64)) =>
            {
                Some(Party::Block)
            }
            Operation::Barrier(_) => Some(Party::Warp),
            _ if effects.contains(Effects::WARPGROUP) => Some(Party::Warpgroup),
            _ if effects.contains(Effects::ALIGNED) => Some(Party::Warp),
            _ if effects.contains(Effects::COLLECTIVE) => {
                inst.named(OperandName::Membermask).map(|_| Party::Members)
            }
            _ => None,
        }
    }

    /// The threads of the block that `present` have to be joined by, unless that is not known.
    fn missing(&mut self, inst: Inst, party: Party, present: &Threads) -> Option<Threads> {
        let wanted = match party {
            Party::Members => {
                let Value::Known(masks @ Known { is_guess: false, .. }) =
                    self.read(inst.named(OperandName::Membermask)?, present)
                else {
                    return None;
                };
                let masks = Some(self.pinned(&masks)).filter(|it| !it.is_guess)?.numbers;
                if masks.lanes.is_none()
                    && masks.common as u32 == u32::MAX
                    && present.len() == self.block.len()
                {
                    return None;
                }
                self.check_own_lanes(inst, &masks, present);
                let named = |warp| {
                    bits(present.lanes(warp))
                        .take(if masks.lanes.is_some() { WARP } else { 1 })
                        .fold(0, |all, lane| all | masks.at(warp * WARP + lane) as u32)
                };
                self.block.masked(named)
            }
            _ if present.len() == self.block.len() => return None,
            Party::Warpgroup => {
                let of_group =
                    |warp: usize| present.warps() >> (warp - warp % WARPS_IN_WARPGROUP) & 0xf != 0;
                self.block.masked(|warp| u32::from(of_group(warp)).wrapping_neg())
            }
            Party::Block | Party::Warp => {
                self.block.masked(|warp| u32::from(present.lanes(warp) != 0).wrapping_neg())
            }
        };
        Some(wanted.without(present)).filter(|it| !it.is_empty())
    }

    fn check_own_lanes(&mut self, inst: Inst, masks: &Numbers, present: &Threads) {
        let is_inside = masks.lanes.is_none()
            && bits(present.warps()).all(|it| present.lanes(it) & !masks.common as u32 == 0);
        if is_inside || !self.are_paths_exact || self.doubt >= Doubt::Bound {
            return;
        }
        let outside = present.filter(|it| masks.at(it) >> (it % WARP) & 1 == 0);
        if !outside.is_empty() {
            let warp = outside.first() / WARP;
            let kind = FaultKind::OutsideMask {
                outside: outside.lanes(warp),
                present: present.lanes(warp),
            };
            self.report(Fault::new(kind, inst.id, outside.first()));
        }
    }

    /// Whether some of the group can run `inst` now. The warps that cannot are left waiting.
    pub fn converge(&mut self, group: &mut Group, inst: Inst) -> bool {
        let Some(party) = self.party(inst) else { return true };
        self.check_bound(group, inst, party);
        if std::mem::take(&mut group.is_paired) {
            return true;
        }
        let Some(missing) = self.missing(inst, party, &group.threads) else { return true };
        let late = missing.masked(|warp| self.live.lanes(warp));
        if late.is_empty() {
            self.check_exited(inst, party, &group.threads, &missing);
            return true;
        }
        self.check_gone_round(inst, party, &group.threads, &late);
        let span = if party == Party::Warpgroup { WARPS_IN_WARPGROUP } else { 1 };
        let is_held = |warp: usize| late.warps() >> (warp - warp % span) & ((1 << span) - 1) != 0;
        let held = group.threads.masked(|warp| u32::from(is_held(warp)).wrapping_neg());
        if held.len() == group.threads.len() {
            return false;
        }
        let held = group.split_off(held);
        self.groups.push(Group { wait: Wait::Convergence(self.events), ..held });
        true
    }

    /// Reports `inst` if a test of the threads' numbers against an unknown bound may keep some from it.
    fn check_bound(&mut self, group: &Group, inst: Inst, party: Party) {
        let is_guarded = self.doubt == Doubt::Bound && group.doubt() < Doubt::Bound;
        let (bound, splits_warp, after) = match group.bound_check {
            _ if is_guarded => (inst.id, self.bound_splits_warp, group.position + 1),
            Some((jump, splits_warp)) => (
                jump,
                splits_warp,
                self.plan.start(self.plan.joins[self.ir.inst(jump).block() as usize]),
            ),
            None => return,
        };
        let mask = inst.named(OperandName::Membermask).and_then(|it| it.constant());
        let matters = match party {
            // Whole warps that go round a barrier and come to no other are excused when they exit.
            Party::Block => splits_warp || self.survey.last_wait >= Some(after),
            Party::Members => splits_warp && mask.is_some_and(|it| it as u32 == u32::MAX),
            _ => splits_warp,
        };
        let (kind, thread) = (FaultKind::MayDiverge(party), group.threads.first());
        if matters
            && group.position < after
            && !self.outcome.faults.iter().any(|it| it.kind == kind)
        {
            self.report(Fault::new(kind, inst.id, thread).with(bound, thread));
        }
    }

    /// Lanes that have gone round `inst` by their numbers alone never come to it, whichever paths
    /// they take from there.
    fn check_gone_round(&mut self, inst: Inst, party: Party, present: &Threads, late: &Threads) {
        let fault = self.divergence(inst, party, present, late);
        let Some(other) = fault.other.filter(|_| self.doubt < Doubt::Bound && !self.is_blind)
        else {
            return;
        };
        let Some(ahead) = self.groups.iter().find(|it| it.threads.contains(other.thread)) else {
            return;
        };
        let follows = |step: &Step| {
            (step.block, step.inst) > (inst.block(), inst.id)
                && self.analysis.postdominators().dominates(step.block, inst.block())
        };
        let steps = &self.plan.steps[ahead.position..];
        let is_parted_here = self.forks.last().is_some_and(|it| it.inst == other.inst);
        if !is_parted_here || ahead.wait != Wait::No || !steps.first().is_some_and(follows) {
            return;
        }
        // A member mask lets its lanes exit, or come to another instruction of the kind.
        let mut waits = steps.iter().take(MOST_STEPS_AHEAD).map(|it| (it, self.ir.inst(it.inst)));
        let next = waits.find(|it| it.0.role != Role::Leaves && self.party(it.1).is_some());
        if party != Party::Members || next.is_some_and(|it| follows(it.0) && it.1.guard().is_none())
        {
            self.report(fault);
            self.stop(false);
        }
    }

    /// A barrier or a member mask excuses threads that have exited, unless they went round it first.
    pub fn check_exited(&mut self, inst: Inst, party: Party, present: &Threads, exited: &Threads) {
        if self.has_guessed_exits || !self.are_paths_exact {
            return;
        }
        let fault = self.divergence(inst, party, present, exited);
        let Some(fork) = fault.other.map(|it| self.ir.inst(it.inst)) else { return };
        let has_work_left = match fork.operation() {
            Operation::Jump => {
                self.plan.joins[fork.block() as usize] > inst.block()
                    && !self.plan.is_idle_from(self.plan.joins[fork.block() as usize])
            }
            Operation::Return | Operation::Exit => false,
            _ => fork.id == inst.id && (inst.block(), inst.id) < self.plan.last_work,
        };
        let is_barrier = matches!(inst.operation(), Operation::Barrier(_));
        match fault.kind {
            FaultKind::Diverged { party: Party::Members, present, absent, .. } if has_work_left => {
                self.report(Fault {
                    kind: FaultKind::Diverged { party, present, absent, is_fatal: false },
                    ..fault
                });
            }
            _ if party != Party::Members && (has_work_left || !is_barrier) => self.report(fault),
            _ => {}
        }
    }

    /// The fault that `absent` do not come to `inst`, with the condition that parted them.
    pub fn divergence(
        &self,
        inst: Inst,
        party: Party,
        present: &Threads,
        absent: &Threads,
    ) -> Fault {
        // Lanes of one warp are the better example.
        let warp = bits(present.warps() & absent.warps()).next();
        let first = |it: &Threads| {
            warp.map_or(it.first(), |warp| warp * WARP + it.lanes(warp).trailing_zeros() as usize)
        };
        let (thread, other) = (first(present), first(absent));
        let parts = |sides: &[Threads; 2]| {
            [0, 1].iter().any(|&it| sides[it].contains(thread) && sides[1 - it].contains(other))
        };
        let fork: Option<InstId> = self.forks.iter().rfind(|it| parts(&it.sides)).map(|it| it.inst);
        let kind = FaultKind::Diverged {
            party,
            present: present.lanes(thread / WARP),
            absent: absent.lanes(thread / WARP),
            is_fatal: true,
        };
        let fault = Fault::new(kind, inst.id, thread);
        fork.map_or(fault, |it| fault.with(it, other))
    }

    fn parked(&self) -> impl Iterator<Item = (usize, Inst<'a>)> + Clone {
        let parked =
            self.groups.iter().enumerate().filter(|it| matches!(it.1.wait, Wait::Convergence(_)));
        parked.map(|(index, group)| (index, self.ir.inst(self.plan.steps[group.position].inst)))
    }

    /// From sm_70 on, the lanes of a member mask may run different instructions of the same kind.
    pub fn pair_collectives(&mut self) -> bool {
        let parked: Vec<_> = self
            .parked()
            .filter(|it| !self.subject.runs_in_lockstep && self.party(it.1) == Some(Party::Members))
            .collect();
        for &(_, inst) in parked.iter().take(WARP) {
            let is_like = |it: &&(usize, Inst)| {
                it.1.operation() == inst.operation()
                    && it.1.semantics().name == inst.semantics().name
            };
            let alike = parked.iter().filter(is_like).map(|it| it.0);
            let together =
                alike.clone().fold(Threads::none(), |all, it| all.union(&self.groups[it].threads));
            let is_met = |machine: &mut Self, &(index, inst): &(usize, Inst)| {
                let missing =
                    machine.missing(inst, Party::Members, &machine.groups[index].threads.clone());
                missing.is_none_or(|it| !it.without(&together).meets(&machine.live))
            };
            // Lanes that have gone round it do not come to it by running the next one.
            let follows = |later: Inst, earlier: Inst| {
                (later.block(), later.id) > (earlier.block(), earlier.id)
                    && later.guard().is_none()
                    && self.analysis.postdominators().dominates(later.block(), earlier.block())
            };
            let is_skipped =
                parked.iter().filter(is_like).any(|it| follows(it.1, inst) || follows(inst, it.1));
            if !is_skipped && parked.iter().filter(is_like).all(|it| is_met(self, it)) {
                alike.for_each(|it| {
                    (self.groups[it].wait, self.groups[it].is_paired) = (Wait::No, true)
                });
                self.order.meet_in_warps(together.warps());
                return true;
            }
        }
        false
    }

    pub fn stuck_apart(&mut self) -> Option<Fault> {
        let (index, inst) = self.parked().min_by_key(|it| self.groups[it.0].position)?;
        let (party, present) = (self.party(inst)?, self.groups[index].threads.clone());
        let absent = self.missing(inst, party, &present)?.masked(|warp| self.live.lanes(warp));
        Some(self.divergence(inst, party, &present, &absent))
    }

    /// Gives values to the results of a collective.
    pub fn exchange(&mut self, inst: Inst, kind: Collective, threads: &Threads) {
        let by_thread = |value: &dyn Fn(usize) -> u64, is_guess| {
            Value::Known(Known {
                is_guess,
                ..Known::exact(Numbers::from_fn(threads.range(), value))
            })
        };
        let masks = match inst.named(OperandName::Membermask).map(|it| self.read(it, threads)) {
            Some(Value::Known(masks)) => self.pinned(&masks).numbers,
            _ => Numbers::uniform(u64::MAX),
        };
        let members = |thread: usize| threads.lanes(thread / WARP) & masks.at(thread) as u32;
        let source = inst.named(OperandName::A);
        let results = match (kind, source) {
            (Collective::ActiveMask, _) => {
                [by_thread(&|it| members(it).into(), self.doubt >= Doubt::Bound), Value::number(0)]
            }
            (Collective::Elect, _) => {
                let leader = |thread: usize| members(thread).trailing_zeros() as usize;
                [
                    by_thread(&|it| leader(it) as u64, false),
                    by_thread(&|it| (leader(it) == it % WARP).into(), false),
                ]
            }
            (Collective::Vote(mode), Some(source)) => {
                let value = self.read(source, threads);
                let outcome = if value.is_opaque() {
                    Value::opaque(self.registers.fresh_identity(), value.origin().max(Origin::Data))
                } else {
                    let (holding, doubt) = self.decide(&value, threads, Some(true));
                    let vote = |thread: usize| match (
                        mode,
                        holding.lanes(thread / WARP) & members(thread),
                    ) {
                        (Mode::All, ayes) => (ayes == members(thread)).into(),
                        (Mode::Any, ayes) => (ayes != 0).into(),
                        (Mode::Uni, ayes) => (ayes == 0 || ayes == members(thread)).into(),
                        (_, ayes) => ayes.into(),
                    };
                    by_thread(&vote, doubt != Doubt::None)
                };
                [outcome, Value::number(0)]
            }
            (Collective::Shuffle(mode), Some(source)) => self.shuffle(inst, mode, source, threads),
            _ => [self.unmodelled(), self.unmodelled()],
        };
        inst.outputs().zip(results).for_each(|(output, value)| self.write(output, threads, value));
    }

    /// The value, and whether its lane was in range.
    fn shuffle(
        &mut self,
        inst: Inst,
        mode: Mode,
        source: &crate::ir::Operand,
        threads: &Threads,
    ) -> [Value; 2] {
        let mut control = |name| match self.read(inst.named(name)?, threads) {
            Value::Known(known) => Some(self.pinned(&known)),
            _ => None,
        };
        let Some((lanes, clamps)) = control(OperandName::Lane).zip(control(OperandName::Clamp))
        else {
            let origin = Some(self.read(source, threads))
                .filter(Value::is_opaque)
                .map_or(Origin::Unmodelled, |it| it.origin());
            return [
                Value::opaque(self.registers.fresh_identity(), origin.max(Origin::Data)),
                self.unmodelled(),
            ];
        };
        let sender = |thread: usize| {
            let (lane, by, clamp) = (
                (thread % WARP) as i32,
                lanes.numbers.at(thread) as i32 & 31,
                clamps.numbers.at(thread) as i32,
            );
            let segment = clamp >> 8 & 31;
            let limit = lane & segment | clamp & 31 & !segment;
            let from = match mode {
                Mode::Up => Some(lane - by).filter(|&it| it >= limit),
                Mode::Down => Some(lane + by).filter(|&it| it <= limit),
                Mode::Bfly => Some(lane ^ by).filter(|&it| it <= limit),
                _ => Some(lane & segment | by & !segment).filter(|&it| it <= limit),
            };
            from.map(|it| thread - thread % WARP + it as usize)
        };
        self.budget.spend(threads.len() / 8);
        let is_guess = lanes.is_guess || clamps.is_guess;
        let in_range = match inst.outputs().nth(1) {
            Some(_) => Numbers::from_fn(threads.range(), |it| sender(it).is_some().into()),
            None => Numbers::default(),
        };
        let from = |thread| sender(thread).unwrap_or(thread);
        // A broadcast needs the value of its senders only, which may be known where the others' is not.
        let senders = match mode {
            Mode::Idx => Threads::from_warps(threads.warps(), |warp| {
                bits(threads.lanes(warp))
                    .fold(0, |all, lane| all | 1 << (from(warp * WARP + lane) % WARP))
            }),
            _ => threads.clone(),
        };
        let moved = |it: Numbers| {
            if it.lanes.is_some() {
                Numbers::from_fn(threads.range(), |thread| it.at(from(thread)))
            } else {
                it
            }
        };
        let value = match self.read(source, &senders) {
            Value::Known(it) if threads.covers(&senders) => Value::Known(Known {
                numbers: moved(it.numbers),
                is_guess: it.is_guess || is_guess,
                ..it
            }),
            Value::Opaque(it) => Value::Opaque(Opaque {
                identity: self.registers.fresh_identity(),
                guess: it.guess.map(moved),
                ..it
            }),
            _ => self.unmodelled(),
        };
        [value, Value::Known(Known { is_guess, ..Known::exact(in_range) })]
    }
}
