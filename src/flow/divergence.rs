//! Finds the meetings that a branch or a guard sends only some of their threads to.
//!
//! Threads that go another way and then only exit are not missed.

use super::lists::Lists;
use super::threads::{Choice, is_work};
use super::{BlockId, Flow, Meeting, ThreadSet, WARP};
use crate::ast::Instruction;
use crate::isa::Op;

/// The blocks that may be visited for each block of the function. Branches that meet again only
/// far away would otherwise take quadratic time.
const STEPS_PER_BLOCK: usize = 32;
const FEWEST_STEPS: usize = 1 << 20;
/// How many meetings of the other arm are compared with one of this.
const MOST_RIVALS: usize = 16;

/// A meeting that some of its threads miss. Places are indexes of statements.
pub struct Split {
    pub at: u32,
    pub meeting: Meeting,
    /// The branch at which the threads part, or the meeting itself if its guard does that.
    pub fork: u32,
    /// A meeting that the others go to instead, of the same instruction if there is one.
    pub rival: Option<u32>,
    /// Those that come and those that do not, if that is known.
    pub threads: Option<Box<(ThreadSet, ThreadSet)>>,
    pub is_within_warp: bool,
    /// Whether the others go on to some meeting, so that they cannot just exit in time.
    pub others_wait: bool,
}

struct Search<'f, 'a> {
    flow: &'f Flow<'a>,
    /// The statements, by block.
    meetings: Lists<u32>,
    /// For each block, the last fork whose first arm and whose second arm were seen to hold it.
    arms: Vec<[u32; 2]>,
    /// Likewise, for the arms in which it leads to work that the other arm does too.
    rejoins: Vec<[u32; 2]>,
    leads_to_meeting: Vec<bool>,
    is_split: Vec<bool>,
    steps: usize,
    splits: Vec<Split>,
}

impl<'a> Flow<'a> {
    /// In the order of the text, and one for each meeting at most.
    pub fn splits(&self) -> &'a [Split] {
        self.analyses.splits.get_or_init(|| {
            let cfg = self.cfg();
            let meetings = self.reachable_instructions().filter(|&it| self.meeting(it).is_some());
            let meetings: Vec<_> = meetings.map(|it| (cfg.block_of(it).0, it.index)).collect();
            if meetings.is_empty() {
                return Vec::new();
            }

            let mut search = Search {
                flow: self,
                meetings: Lists::grouped(cfg.block_count(), &meetings),
                arms: vec![[0; 2]; cfg.block_count()],
                rejoins: vec![[0; 2]; cfg.block_count()],
                leads_to_meeting: cfg.leading_to(meetings.iter().map(|it| BlockId(it.0)).collect()),
                is_split: vec![false; self.body.statements.len()],
                steps: FEWEST_STEPS + STEPS_PER_BLOCK * cfg.block_count(),
                splits: Vec::new(),
            };
            cfg.order().iter().for_each(|&block| _ = search.branch(block));
            meetings.iter().for_each(|it| _ = search.guard(it.1));
            search.splits.sort_by_key(|it| it.at);
            search.splits
        })
    }
}

/// Where the threads go that miss a meeting.
#[derive(Clone, Copy)]
struct Others<'m> {
    /// Those before the arms join.
    meetings: &'m [u32],
    wait: bool,
}

/// The threads at a fork, as it parts them.
#[derive(Clone, Copy)]
struct Fork {
    statement: u32,
    choice: Choice,
    threads: ThreadSet,
}

impl Fork {
    /// Those for which the condition holds, and the others.
    fn sides(&self) -> Option<[ThreadSet; 2]> {
        let Choice::Known(holds) = self.choice else { return None };
        Some([self.threads & holds, self.threads - holds])
    }

    fn parts_threads(&self) -> bool {
        match self.choice {
            Choice::Known(_) => self.sides().is_some_and(|it| !it.iter().any(ThreadSet::is_empty)),
            Choice::Unknown(spread) => spread.differs() && !self.threads.is_empty(),
        }
    }
}

impl<'a> Search<'_, 'a> {
    fn fork(&self, instruction: Instruction<'a>) -> Option<Fork> {
        let flow = self.flow;
        let choice = match instruction.op()? {
            Op::BrxIdx(_) => Choice::Unknown(flow.variation(instruction.operands().next()?).spread),
            // The author has promised that the warp stays together.
            Op::Bra(it) if it.uni => match flow.choice(instruction.guard()?) {
                Choice::Unknown(it) if it.differs_in_warp() => return None,
                choice => choice,
            },
            _ => flow.choice(instruction.guard()?),
        };
        let threads = flow.arrivals(flow.cfg().block_of(instruction)).threads;
        Some(Fork { statement: instruction.index, choice, threads }).filter(Fork::parts_threads)
    }

    fn guard(&mut self, statement: u32) -> Option<()> {
        let (flow, cfg) = (self.flow, self.flow.cfg());
        let fork = self.fork(flow.body.instruction(statement as usize)?)?;
        let block = cfg.block_at(statement);
        let rest = statement as usize + 1..cfg.statements(block).end;
        if rest.filter_map(|it| flow.body.instruction(it)).any(|it| is_work(&it))
            || cfg.successors(block).iter().any(|&it| !flow.is_idle(it))
        {
            let wait = self.meetings.get(block.index()).last() != Some(&statement)
                || self.any_meets(cfg.successors(block));
            self.add(statement, &fork, true, Others { meetings: &[], wait });
        }
        Some(())
    }

    fn branch(&mut self, block: BlockId) -> Option<()> {
        let (flow, postdominators) = (self.flow, self.flow.postdominators());
        let successors = flow.cfg().successors(block);
        let (&first, rest) = successors.split_first()?;
        if rest.is_empty()
            || !self.leads_to_meeting[block.index()]
            || successors.iter().any(|&it| flow.is_idle(it))
        {
            return None;
        }
        let fork = self.fork(flow.last_instruction(block)?)?;
        let join = successors
            .iter()
            .all(|&it| postdominators.contains(it))
            .then(|| postdominators.parent(block));
        let starts = [&[first], rest];
        let arms = [self.arm(block, 0, starts[0], join)?, self.arm(block, 1, starts[1], join)?];
        let all_rejoin = join.is_some_and(|it| !flow.is_idle(it));
        let meetings = [0, 1].map(|side| {
            let own = arms[side]
                .iter()
                .filter(|it| all_rejoin || self.arms[it.index()][1 - side] != block.0);
            own.flat_map(|it| self.meetings.get(it.index())).copied().collect::<Vec<u32>>()
        });
        self.steps = self.steps.saturating_sub(meetings[0].len() + meetings[1].len());
        if meetings.iter().all(Vec::is_empty) {
            return None;
        }
        let is_known = |it: &BlockId| {
            let guard = flow.last_instruction(*it).and_then(Instruction::guard);
            flow.cfg().successors(*it).len() < 2
                || guard.is_some_and(|it| flow.variation(it).is_known())
        };
        let is_exact = arms.iter().flatten().all(is_known);
        for side in [0, 1] {
            // The others may only be going round a loop, and take this arm later.
            if !all_rejoin && self.arms[block.index()][1 - side] == block.0 {
                continue;
            }
            let others =
                Others { meetings: &meetings[1 - side], wait: self.any_meets(starts[1 - side]) };
            let is_certain = all_rejoin || !others.meetings.is_empty();
            if !is_certain {
                self.mark_rejoining(block, side, &arms[1 - side]);
            }
            for &at in &meetings[side] {
                if is_certain || self.rejoins[flow.cfg().block_at(at).index()][side] == block.0 {
                    self.add(at, &fork, is_exact, others);
                }
            }
        }
        Some(())
    }

    fn any_meets(&self, blocks: &[BlockId]) -> bool {
        blocks.iter().any(|it| self.leads_to_meeting[it.index()])
    }

    /// The blocks on the way from `starts` to `join`, or round a loop to `fork`.
    fn arm(
        &mut self,
        fork: BlockId,
        side: usize,
        starts: &[BlockId],
        join: Option<BlockId>,
    ) -> Option<Vec<BlockId>> {
        let (mut blocks, mut pending) = (Vec::new(), starts.to_vec());
        while let Some(block) = pending.pop() {
            self.steps = self.steps.checked_sub(1)?;
            if Some(block) != join
                && std::mem::replace(&mut self.arms[block.index()][side], fork.0) != fork.0
            {
                blocks.push(block);
                if block != fork {
                    pending.extend(self.flow.cfg().successors(block).iter().rev());
                }
            }
        }
        Some(blocks)
    }

    fn mark_rejoining(&mut self, fork: BlockId, side: usize, other_arm: &[BlockId]) {
        let mut pending: Vec<BlockId> =
            other_arm.iter().copied().filter(|&it| !self.flow.is_idle(it)).collect();
        while let Some(block) = pending.pop() {
            for &from in self.flow.cfg().predecessors(block) {
                self.steps = self.steps.saturating_sub(1);
                if self.arms[from.index()][side] == fork.0
                    && std::mem::replace(&mut self.rejoins[from.index()][side], fork.0) != fork.0
                {
                    pending.push(from);
                }
            }
        }
    }

    /// `is_exact` says that every condition between the fork and the meeting is known.
    fn add(&mut self, at: u32, fork: &Fork, is_exact: bool, others: Others) -> Option<()> {
        let flow = self.flow;
        let instruction =
            flow.body.instruction(at as usize).filter(|_| !self.is_split[at as usize])?;
        let meeting = flow.meeting(instruction)?;
        let present =
            Some(flow.running(instruction).threads & fork.threads).filter(|it| !it.is_empty())?;
        let sides = fork.sides();
        let absent = sides.and_then(|sides| {
            let missing = sides.into_iter().find(|&it| (it & present).is_empty());
            missing.or(is_exact.then(|| fork.threads - present))
        });
        let parts = |group| match (absent.map(|it| [present, it]).or(sides), fork.choice) {
            (Some([one, other]), _) => one.shares_group(&other, group),
            (None, Choice::Unknown(it)) if it.differs_in_warp() => true,
            (None, _) => group == Meeting::Block.group(),
        };
        parts(meeting.group()).then_some(())?;
        let mut rivals = others.meetings.iter().copied().take(MOST_RIVALS).filter(|&it| it != at);
        let is_twin = |it: &u32| {
            flow.body.instruction(*it as usize).and_then(Instruction::op) == instruction.op()
        };
        self.is_split[at as usize] = true;
        self.splits.push(Split {
            at,
            meeting,
            fork: fork.statement,
            rival: rivals.clone().find(is_twin).or_else(|| rivals.next()),
            threads: absent.map(|absent| Box::new((present, absent))),
            is_within_warp: parts(WARP),
            others_wait: others.wait,
        });
        Some(())
    }
}
