//! Decides branches and guards, and how long loops go on.

use std::ops::Range;

use super::lanes::Numbers;
use super::machine::{Doubt, Flow, Fork, Group, Machine, is_worth_skipping};
use super::plan::{Role, Step};
use super::predicates::test;
use super::symbols::TermId;
use super::threads::{Threads, WARP};
use super::value::{Condition, Known, Opaque, Origin, Value};
use crate::ir::{Arithmetic, BlockId, Comparison, Inst, InstId, Operator};
use crate::isa::{Effects, OperandName};

/// Two passes show a race across a loop's back edge. A pipeline needs one for each of its stages.
const PASSES: u32 = 2;
const PASSES_OF_PIPELINE: u32 = 5;
/// A loop with a known count is followed to its end while the run is short. Short is more for a
/// kernel that is little more than that loop.
const SHORT_RUN: usize = 300;
const SHORT_RUN_OF_SMALL_KERNEL: usize = 2000;
const SMALL_KERNEL: usize = 50;
/// After that it gets a few passes, or as many as a tree of 1,024 threads has levels.
const PASSES_OF_LONG_RUN: u32 = 3;
const PASSES_WITH_BARRIER: u32 = 11;
/// Groups that wait for each other cannot leave a loop early, so the run ends instead.
const MOST_PASSES: u32 = 64;
const MOST_FORKS: usize = 4096;

/// The threads in which a predicate holds, and what had to be assumed.
type Decision = (Threads, Doubt);

impl<'a> Machine<'a> {
    /// The value, with a condition decided by the present guesses. There is none if it is opaque.
    pub fn decided(&mut self, value: &Value, threads: &Threads) -> Option<Known> {
        match value {
            Value::Known(it) => Some(it.clone()),
            _ if value.is_opaque() => None,
            _ => {
                let (holding, doubt) = self.decide(value, threads, None);
                let numbers = match holding.len() {
                    count if count == 0 || count == threads.len() => {
                        Numbers::uniform((count > 0).into())
                    }
                    _ => Numbers::from_fn(threads.range(), |it| holding.contains(it).into()),
                };
                Some(Known { is_guess: doubt != Doubt::None, ..Known::exact(numbers) })
            }
        }
    }

    /// An opaque condition goes the same way in all threads, so it never makes them diverge.
    pub fn decide(&mut self, value: &Value, threads: &Threads, wanted: Option<bool>) -> Decision {
        if threads.is_empty() {
            return (threads.clone(), Doubt::None);
        }
        match value {
            Value::Known(known) => {
                let known = self.pinned(known);
                let holding = known.numbers.true_in(threads);
                let doubt = if known.is_uniform() { Doubt::Parameter } else { Doubt::Bound };
                (holding, if known.is_guess { doubt } else { Doubt::None })
            }
            Value::Opaque(opaque) => {
                let is_negated = opaque.identity & 1 == 1;
                let choice = wanted.unwrap_or(true) != is_negated;
                let holds =
                    *self.decisions.entry(opaque.identity >> 1).or_insert(choice) != is_negated;
                let doubt = if opaque.origin <= Origin::IndexedData {
                    Doubt::Data
                } else {
                    Doubt::Unmodelled
                };
                (if holds { threads.clone() } else { Threads::none() }, doubt)
            }
            Value::Undecided(condition) => match &**condition {
                Condition::Compare(comparison, a, b) => {
                    self.decide_comparison(*comparison, a, b, threads, wanted)
                }
                Condition::Logic(operator, a, b, _) => {
                    // What is known comes first, so that nothing is assumed where it settles the matter.
                    let (a, b) = if matches!(b, Value::Known(_)) { (b, a) } else { (a, b) };
                    let (first, doubt) = self.decide(a, threads, wanted);
                    let rest = threads.without(&first);
                    let (holding, more) = match operator {
                        Operator::And => self.decide(b, &first, wanted),
                        Operator::Or => {
                            let (second, more) = self.decide(b, &rest, wanted);
                            (first.union(&second), more)
                        }
                        _ => {
                            let (second, more) =
                                self.decide(b, threads, wanted.map(|it| it == first.is_empty()));
                            (first.without(&second).union(&second.without(&first)), more)
                        }
                    };
                    (holding, doubt.max(more))
                }
            },
        }
    }

    fn decide_comparison(
        &mut self,
        comparison: Arithmetic,
        a: &Known,
        b: &Known,
        threads: &Threads,
        wanted: Option<bool>,
    ) -> Decision {
        let is_uniform = a.is_uniform() && b.is_uniform();
        let mut extremes = [threads.first(); 2];
        if !is_uniform {
            self.budget.spend(2 * threads.len().div_ceil(WARP));
            let gap =
                |thread: usize| a.numbers.at(thread).wrapping_sub(b.numbers.at(thread)) as i32;
            let ends = [threads.first(), threads.range().end - 1];
            self.bound_splits_warp = gap(ends[0]) != gap(ends[1].min(ends[0] | (WARP - 1)));
            extremes = if gap(ends[0]) <= gap(ends[1]) { ends } else { [ends[1], ends[0]] };
        }
        let (none, mut is_certain, mut holds) =
            ((TermId::ZERO, 0), !a.is_guess && !b.is_guess, false);
        for &thread in &extremes[usize::from(is_uniform)..] {
            let inputs =
                [(a.term, a.numbers.at(thread)), (b.term, b.numbers.at(thread)), none, none];
            let outcome = self.symbols.apply(comparison, inputs);
            wanted.inspect(|&wanted| self.symbols.prefer(outcome, wanted, self.budget));
            holds = self.symbols.pin(outcome) == 1;
            is_certain &= self.symbols.is_certain(outcome);
        }
        if is_uniform {
            return (
                if holds { threads.clone() } else { Threads::none() },
                if is_certain { Doubt::None } else { Doubt::Parameter },
            );
        }
        let [x, y] = [a, b].map(|it| it.numbers.plus(self.symbols.value(it.term)));
        let outcome = Numbers::map(
            comparison,
            [&x, &y, &Numbers::default(), &Numbers::default()],
            threads.range(),
        );
        if outcome.lanes.is_some() {
            self.symbols.pin(a.term);
            self.symbols.pin(b.term);
        }
        (outcome.true_in(threads), if is_certain { Doubt::None } else { Doubt::Bound })
    }

    /// Notes that `inst` has sent `holding` one way, and the rest of the group the other.
    fn note_decision(&mut self, group: &Group, inst: InstId, (holding, doubt): &Decision) {
        let parts = !holding.is_empty() && holding.len() < group.threads.len();
        // Another group may meet the same opaque condition, and take it the other way.
        if parts && *doubt != Doubt::None
            || *doubt >= Doubt::Data && group.threads.len() < self.live.len()
        {
            self.are_paths_exact = false;
        } else if parts && self.forks.len() < MOST_FORKS {
            self.forks
                .push(Fork { inst, sides: [holding.clone(), group.threads.without(holding)] });
        }
    }

    pub fn guarded_threads(&mut self, group: &Group, inst: Inst, step: Step) -> Threads {
        let Some(guard) = inst.guard() else { return group.threads.clone() };
        let value = self.read(guard, &group.threads);
        let wanted = match step.role {
            Role::Computes => inst.effects().contains(Effects::LOAD).then_some(true),
            _ => Some(
                value.is_opaque()
                    || !self.attempt.guide.is_first
                    || !is_worth_skipping(inst.operation()),
            ),
        };
        let decision = self.decide(&value, &group.threads, wanted);
        if step.role == Role::Synchronizes
            || inst.effects().intersects(Effects::ALIGNED | Effects::COLLECTIVE)
        {
            self.note_decision(group, inst.id, &decision);
        }
        if step.role == Role::Writes && decision.1 != Doubt::None {
            self.shadow.doubt_writes();
        }
        self.doubt = self.doubt.max(decision.1);
        decision.0
    }

    pub fn leave_block(&mut self, group: &mut Group, step: Step) -> Flow {
        let (cfg, block) = (&self.ir.cfg, step.block);
        let next = match *cfg.successors(block) {
            [] => {
                self.outcome.traps |= self.doubt == Doubt::None;
                self.stop(false);
                return Flow::Gone;
            }
            [only] => only,
            _ if !self.plan.decides[block as usize] => self.plan.joins[block as usize],
            _ if cfg.instructions(block).is_empty() => return self.jump_by_table(group, block),
            [taken, otherwise, ..] => {
                return self.branch(group, self.ir.inst(step.inst), [otherwise, taken]);
            }
        };
        self.enter(group, block, next)
    }

    fn enter(&mut self, group: &mut Group, from: BlockId, to: BlockId) -> Flow {
        if to == self.ir.cfg.exit() {
            self.exit(&group.threads);
            return Flow::Gone;
        }
        let (passes, entries) = &mut self.passes[to as usize];
        (*passes, *entries) = if to <= from { (*passes + 1, *entries) } else { (0, *entries + 1) };
        // A loop with no way out has no branch at which to cut it short.
        if *passes > MOST_PASSES && !self.analysis.postdominators().contains(to) {
            self.stop(true);
            return Flow::Gone;
        }
        group.doubts.iter_mut().filter(|it| **it <= to).for_each(|it| *it = 0);
        group.belies_data_until *= u32::from(group.belies_data_until > to);
        if group.doubts[Doubt::Bound as usize] == 0 {
            group.bound_check = None;
        }
        group.position = self.plan.start(to);
        Flow::Moved
    }

    /// `targets` are for a guard that fails and for one that holds.
    fn branch(&mut self, group: &mut Group, jump: Inst, targets: [BlockId; 2]) -> Flow {
        let (block, guide) = (jump.block(), self.attempt.guide);
        let Some(guard) = jump.guard() else { return self.enter(group, block, targets[1]) };
        let value = self.read(guard, &group.threads);
        let is_opaque = value.is_opaque();
        let tests_flag = is_opaque && value.origin() == Origin::Signal;
        let [stay, go] = targets.map(|it| guide.worth(block, it, is_opaque));
        let exit = self.loop_exit(block, targets);
        let mut wanted = go > stay;
        if let Some((blocks, leaves)) = &exit {
            let (passes, enough) =
                (self.passes[blocks.start as usize].0, self.passes_wanted(blocks, block));
            let is_best =
                [stay, go][usize::from(*leaves)] >= guide.best_exit(blocks.start, is_opaque);
            wanted =
                *leaves == (passes >= enough + u32::from(!is_best) && group.failed_test.is_none());
            if let Value::Undecided(condition) = &value
                && let Condition::Compare(_, a, b) = &**condition
                && wanted != *leaves
                && [a, b].iter().any(|it| self.symbols.depends_on_grid_size(it.term))
            {
                self.grid_pass_started = self.order.tick();
            }
            if tests_flag {
                self.lose_sight(|_| false);
            }
        }
        if tests_flag {
            // What a flag orders is not modelled, so the accesses behind it go unjudged.
            let region = self.plan.region(self.analysis, block);
            self.outcome.is_partial |= self.survey.contents(region).accesses;
        }
        let mut decision = self.decide(&value, &group.threads, Some(wanted));
        if exit.is_none()
            && !guide.is_first
            && matches!(&value, Value::Opaque(it) if it.origin == Origin::Data)
            && self.may_part(block, targets)
        {
            decision.0 = group
                .threads
                .masked(|warp| (warp as u32 & 1).wrapping_neg() & 0xffff_0000 | 0xff00);
        }
        if let Some((blocks, leaves)) = exit
            && decision.0.len() != if leaves { group.threads.len() } else { 0 }
            && self.cuts_short(group, &blocks, block, decision.1)
        {
            decision = (
                if leaves { group.threads.clone() } else { Threads::none() },
                decision.1.max(Doubt::Parameter),
            );
        }
        if let Value::Opaque(Opaque { guess: Some(guess), identity, .. }) = &value
            && guess.plus(identity & 1).true_in(&group.threads).len() != decision.0.len()
        {
            group.belies_data_until =
                group.belies_data_until.max(self.plan.region(self.analysis, block).end);
        }
        self.note_decision(group, jump.id, &decision);
        self.assume(group, jump.id, block, decision.1);
        match decision.0 {
            holding if holding.is_empty() => self.enter(group, block, targets[0]),
            holding if holding.len() == group.threads.len() => self.enter(group, block, targets[1]),
            holding => {
                self.send(group.split_off(holding), block, targets[1]);
                self.enter(group, block, targets[0])
            }
        }
    }

    /// Whether both arms start with an access and neither waits, so that threads may take either.
    fn may_part(&self, block: BlockId, targets: [BlockId; 2]) -> bool {
        let region = self.plan.region(self.analysis, block);
        let accesses = |mut arm: BlockId| {
            // An arm may start with a jump.
            if let (&[next], true) =
                (self.ir.cfg.successors(arm), self.plan.steps_in(arm..arm + 1).len() == 1)
            {
                arm = next;
            }
            region.contains(&arm) && self.survey.contents(arm..arm + 1).accesses
        };
        let steps = self.plan.steps_in(region.clone());
        targets.into_iter().all(|it| region.contains(&it) && accesses(it))
            && steps.len() < 64
            && self.plan.steps[steps]
                .iter()
                .all(|it| !matches!(it.role, Role::Converges | Role::Synchronizes))
    }

    fn send(&mut self, mut group: Group, from: BlockId, to: BlockId) {
        if let Flow::Moved = self.enter(&mut group, from, to) {
            self.groups.push(group);
        }
    }

    /// What follows a guessed branch is in doubt until its arms reconverge.
    fn assume(&mut self, group: &mut Group, jump: InstId, block: BlockId, doubt: Doubt) {
        if doubt == Doubt::None {
            return;
        }
        let (region, join) =
            (self.plan.region(self.analysis, block), self.plan.joins[block as usize]);
        let is_early_exit = self.plan.is_idle_from(join);
        if doubt == Doubt::Parameter
            && is_early_exit
            && region.start > block
            && self.shadow.is_untouched()
        {
            return;
        }
        if self.survey.contents(region.clone()).writes {
            self.shadow.doubt_writes();
        }
        let end = &mut group.doubts[doubt as usize];
        *end = region.end.max(*end);
        if doubt == Doubt::Bound && !is_early_exit {
            group.bound_check = Some((jump, self.bound_splits_warp));
        }
    }

    /// The loop that one of the targets leaves, and whether that is for a guard that holds.
    fn loop_exit(&self, block: BlockId, targets: [BlockId; 2]) -> Option<(Range<BlockId>, bool)> {
        let blocks = self.ir.cfg.loops_around(block).next()?;
        let [stays, goes] = targets.map(|it| blocks.contains(&it));
        let is_exit =
            stays != goes && !self.attempt.guide.is_dead_end(block, targets[usize::from(stays)]);
        is_exit.then_some((blocks, stays))
    }

    /// How often to go round before leaving at the end of `block`.
    fn passes_wanted(&self, blocks: &Range<BlockId>, block: BlockId) -> u32 {
        let contents = self.survey.contents(blocks.clone());
        let is_pipeline =
            contents.has_mbarrier || contents.waits && self.ir.effects.contains(Effects::ASYNC);
        let passes = match self.passes[blocks.start as usize].1 {
            2.. => 1,
            _ if is_pipeline => PASSES_OF_PIPELINE,
            _ => PASSES,
        };
        let rest = self.survey.contents(block + 1..blocks.end);
        passes - u32::from(!rest.accesses && !rest.waits)
    }

    /// Whether a loop has gone on long enough, so that the group should leave it against its condition.
    fn cuts_short(
        &mut self,
        group: &mut Group,
        blocks: &Range<BlockId>,
        block: BlockId,
        doubt: Doubt,
    ) -> bool {
        let (passes, entries) = self.passes[blocks.start as usize];
        let contents = self.survey.contents(blocks.clone());
        let short_run = if self.plan.steps.len() < SMALL_KERNEL {
            SHORT_RUN_OF_SMALL_KERNEL
        } else {
            SHORT_RUN
        };
        let limit = match doubt {
            Doubt::None if self.steps_run < short_run => return false,
            Doubt::None if contents.waits && entries == 1 => PASSES_WITH_BARRIER,
            Doubt::None => PASSES_OF_LONG_RUN,
            _ => self.passes_wanted(blocks, block) + 1,
        };
        if passes < limit {
            return false;
        } else if contents.has_mbarrier || contents.waits && group.threads.len() < self.live.len() {
            if passes >= MOST_PASSES {
                self.stop(true);
            }
            return false;
        }
        if contents.writes {
            self.shadow.doubt_writes();
            self.mbarriers.may_lack_init = true;
        }
        if contents.waits || contents.starts_work {
            // The code after the loop counts on the last pass, which has not been run.
            self.works.forget_pending(|_| true);
            self.is_cut_short = true;
        }
        if contents.waits && doubt == Doubt::None {
            self.order.meet_in_block();
        }
        group.doubts[Doubt::Parameter as usize] = BlockId::MAX;
        true
    }

    fn jump_by_table(&mut self, group: &mut Group, table: BlockId) -> Flow {
        let (cfg, guide) = (&self.ir.cfg, self.attempt.guide);
        let targets = cfg.successors(table);
        // Only the jump says what the index is, so a table that several share ends the run.
        let jump = if let [only] = *cfg.predecessors(table) {
            self.ir.insts_in(only).next_back()
        } else {
            None
        };
        let Some((jump, index)) = jump.and_then(|it| Some((it, it.named(OperandName::Index)?)))
        else {
            self.stop(true);
            return Flow::Gone;
        };
        self.budget.spend(targets.len());
        let index = self.read(index, &group.threads);
        let best = (0..targets.len())
            .max_by_key(|&it| guide.worth(table, targets[it], index.is_opaque()))
            .unwrap_or(0);
        let is_best =
            self.compare(test(Comparison::Eq), &index, &Value::number(best as u64), &group.threads);
        let (_, doubt) = self.decide(&is_best, &group.threads, Some(true));
        self.assume(group, jump.id, table, doubt);
        let indices = match &index {
            Value::Known(known) => self.pinned(known).numbers,
            _ => Numbers::uniform(best as u64),
        };
        while !group.threads.is_empty() {
            let chosen = indices.at(group.threads.first()) as u32;
            let decision = (group.threads.filter(|it| indices.at(it) as u32 == chosen), doubt);
            self.note_decision(group, jump.id, &decision);
            let Some(&target) = targets.get(chosen as usize) else {
                self.stop(true);
                break;
            };
            self.send(group.split_off(decision.0), table, target);
        }
        Flow::Gone
    }
}
