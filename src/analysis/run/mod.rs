//! The second interpreter: it runs one block of a kernel, with real thread numbers and unknown
//! parameters, and so finds faults together with the threads that show them.
//!
//! This file decides which runs to make, and which of their faults hold for every plausible launch.

mod access;
mod barrier;
mod branch;
mod cells;
mod compute;
mod convergence;
mod coverage;
mod fault;
mod footprint;
mod fragments;
mod guide;
mod lanes;
mod launch;
mod layout;
mod machine;
mod mbarrier;
mod numbers;
mod order;
mod plan;
mod predicates;
mod race;
mod record;
mod register_pool;
mod registers;
mod shadow;
mod sieve;
mod slice;
mod symbols;
mod tensor_memory;
mod threads;
mod value;
mod watch;
mod work;

pub use self::fault::{
    AccessKind, Delivered, Event, Fault, FaultKind, Latency, Party, Progress, Unallocated,
};
use self::guide::{Guide, Survey};
pub use self::launch::{BlockSize, Launch};
use self::layout::Layout;
use self::machine::{Attempt, Machine, Outcome};
use self::plan::{Plan, Role};
use self::record::Precision;
use self::symbols::Guesses;
pub use self::threads::WARP;
use self::value::Home;
use super::{Analysis, Budget};
use crate::ir::Operation;
use crate::isa::Effects;

/// Each further run heads for the accesses and barriers that the earlier ones passed by.
const MOST_PATHS: usize = 4;
/// No further run starts once the runs have taken this many steps, and twice as many as there are.
const FEWEST_STEPS_FOR_PATHS: usize = 500;

/// What a run has to know of a function besides its code.
pub struct Subject {
    pub is_kernel: bool,
    pub block_size: BlockSize,
    pub dynamic_shared: Option<u64>,
    /// Before sm_70 the lanes of a warp are not scheduled apart.
    pub runs_in_lockstep: bool,
    /// The registers that each thread starts with, if the kernel's directives fix that.
    pub registers_at_launch: Option<u64>,
}

/// The faults of a function, each with a launch that shows it.
pub fn faults(analysis: &Analysis, subject: &Subject) -> Vec<(Fault, Launch)> {
    // Only a kernel shows which threads there are, and what they have done before.
    let has_local_faults =
        analysis.ir.effects.intersects(Effects::ASYNC | Effects::ALIGNED | Effects::NONCOHERENT);
    let Some(plan) = (subject.is_kernel || has_local_faults).then(|| Plan::of(analysis)).flatten()
    else {
        return Vec::new();
    };
    let is_per_warp = plan
        .steps
        .iter()
        .all(|it| !matches!(it.role, Role::Reads | Role::Writes | Role::Synchronizes))
        && !analysis.ir.effects.contains(Effects::WARPGROUP);
    let shapes = launch::shapes(&analysis.ir, subject.block_size, is_per_warp);
    if shapes.is_empty() {
        return Vec::new();
    }
    let mut search = Search {
        analysis,
        subject,
        layout: Layout::of(&analysis.ir),
        budget: analysis.budget(),
        survey: Survey::of(&analysis.ir, &plan),
        plan,
        shapes,
    };
    let (mut seen, mut found) =
        (vec![false; search.plan.steps.len()], Vec::<(Fault, Launch)>::new());
    let is_worth_seeing = |it: &plan::Step| match it.role {
        Role::Synchronizes => !matches!(analysis.ir.inst(it.inst).operation(), Operation::Call),
        role => matches!(role, Role::Reads | Role::Writes),
    };
    let mut unseen = search.survey.stops.clone();
    unseen.retain(|&it| is_worth_seeing(&search.plan.steps[it]));
    let mut steps_run = 0;
    for path in 0..MOST_PATHS {
        let guide = Guide::new(&analysis.ir.cfg, &search.plan, &search.survey, &seen, path == 0);
        let mut outcome = search.run(search.shapes[0], Guesses::BlockSize, &guide);
        seen.iter_mut().zip(&outcome.seen).for_each(|(all, own)| *all |= own);
        steps_run += outcome.steps;
        if outcome.is_partial {
            analysis.is_partial.set(true);
        }
        outcome.faults.retain(|it| !found.iter().any(|known| known.0.resembles(it)));
        found.extend(search.confirmed(outcome, &guide));
        let newly_seen = unseen.extract_if(.., |it| seen[*it]).count();
        let is_fruitless = unseen.is_empty() || newly_seen == 0 && path > 0;
        let is_enough = steps_run > FEWEST_STEPS_FOR_PATHS + 2 * search.plan.steps.len()
            || search.budget.is_spent();
        if is_fruitless || is_enough || found.iter().any(|it| !it.0.is_only_suspicious()) {
            break;
        }
    }
    found
}

struct Search<'a> {
    analysis: &'a Analysis,
    subject: &'a Subject,
    plan: Plan,
    survey: Survey,
    layout: Layout,
    budget: Budget<'a>,
    shapes: Vec<[u32; 3]>,
}

impl Search<'_> {
    fn launch(&self, block: [u32; 3]) -> Launch {
        Launch { block, dynamic_shared: self.subject.dynamic_shared }
    }

    fn run(&self, shape: [u32; 3], guesses: Guesses, guide: &Guide) -> Outcome {
        let attempt = Attempt { launch: self.launch(shape), guesses, guide };
        let mut outcome = Machine::run(self, attempt);
        outcome.faults.retain(|it| self.subject.is_kernel || it.holds_for_any_caller());
        outcome
    }

    /// The faults that hold for every plausible launch, given those of a run with the first shape.
    fn confirmed(&mut self, first: Outcome, guide: &Guide) -> Vec<(Fault, Launch)> {
        let launch = self.launch(self.shapes[0]);
        let (doubtful, sure): (Vec<Fault>, Vec<Fault>) =
            first.faults.iter().partition(|it| it.is_only_suspicious());
        // An overrun by a later thread may only mean that the block is not of this shape.
        let is_shape_sure = match self.subject.block_size {
            BlockSize::AtMost(_) => self.shapes.iter().all(|it| it[1] * it[2] == 1),
            size => size != BlockSize::Unknown,
        };
        let holds = |it: &Fault| {
            is_shape_sure || it.at.thread == 0 || !matches!(it.kind, FaultKind::Overrun { .. })
        };
        let mut found: Vec<_> = doubtful.into_iter().filter(holds).map(|it| (it, launch)).collect();
        if sure.is_empty() {
            return found;
        }
        let witness = match self.subject.block_size {
            BlockSize::Exactly(_) => {
                Some((launch, sure.into_iter().filter(|it| first.supports(it, true)).collect()))
            }
            _ => self.for_every_shape(first, guide),
        };
        let Some((launch, mut faults)) = witness else { return found };
        if launch.block != self.shapes[0] {
            // The first shape does not suit, so what it suggested is idle, and later runs do better.
            let again = self.run(launch.block, Guesses::BlockSize, guide).faults;
            found = again
                .into_iter()
                .filter(|it| it.is_only_suspicious() && holds(it))
                .map(|it| (it, launch))
                .collect();
            self.shapes.sort_by_key(|&it| it != launch.block);
        }
        for guesses in [Guesses::Ones, Guesses::Large, Guesses::Small] {
            let needs_it = |it: &Fault| {
                it.precision == Precision::MadeUp
                    || it.precision == Precision::Guessed && guesses != Guesses::Ones
            };
            if faults.iter().any(needs_it) {
                let outcome = self.run(launch.block, guesses, guide);
                // Small sizes may leave the threads with nothing to do.
                let is_idle = |it: &Fault| {
                    guesses == Guesses::Small && it.location.is_some() && !outcome.reaches(it)
                };
                faults.retain(|it| !needs_it(it) || outcome.shows(it) || is_idle(it));
            }
        }
        if !self.budget.is_spent() {
            found.retain(|it| !faults.iter().any(|fault| fault.resembles(&it.0)));
            found.extend(faults.into_iter().map(|it| (it, launch)));
        }
        found
    }

    /// The likeliest shape that suits the kernel, and those of its faults that no other is free of.
    fn for_every_shape(&self, first: Outcome, guide: &Guide) -> Option<(Launch, Vec<Fault>)> {
        let is_bounded = self.subject.block_size != BlockSize::Unknown;
        let is_flat = |it: &[u32; 3]| it[1] * it[2] == 1;
        let mut outcomes: Vec<(Launch, Outcome)> = Vec::new();
        let mut witness: Option<(Launch, Vec<Fault>)> = None;
        let (mut most_used, mut forks) = (0, 0);
        let (first_size, is_first_whole) =
            (self.launch(self.shapes[0]).threads(), !first.is_partial);
        let mut first = Some(first);
        for &shape in &self.shapes {
            // A bound that suits the kernel is most likely the size that it is meant for.
            let least = |it: &Launch| {
                if is_bounded && it.threads() == first_size { first_size } else { WARP }
            };
            if witness.as_ref().is_some_and(|it| self.launch(shape).threads() < least(&it.0)) {
                break;
            }
            let (launch, outcome) = (
                self.launch(shape),
                first.take().unwrap_or_else(|| self.run(shape, Guesses::BlockSize, guide)),
            );
            if outcomes.is_empty() {
                (most_used, forks) = (outcome.bytes_used, outcome.forks.min(1));
            }
            // A launch that leaves much of the memory or every other arm unused is not the kernel's own.
            let least_used =
                if is_bounded { most_used * 9 / 10 } else { most_used / 2 + most_used.min(1) };
            let suits = outcome.bytes_used >= least_used
                && (outcome.forks >= forks || most_used > 0)
                && !outcome.traps;
            // Where only a row's number can part two threads, one row shows nothing.
            let is_degenerate = is_flat(&shape) && !is_flat(&self.shapes[0]) && most_used == 0;
            // Nor does a shape that makes the run lose track of an address.
            let is_obscure = outcome.is_partial && is_first_whole;
            // A shape of as many threads that keeps a race within warps is the one that was meant.
            let is_as_large = witness.as_ref().is_some_and(|it| it.0.threads() == launch.threads());
            let clears = |fault: &Fault, outcome: &Outcome| match fault.kind {
                FaultKind::Race { .. } if is_degenerate || is_obscure => false,
                FaultKind::Overrun { .. } | FaultKind::Unwritten if !is_bounded => {
                    !outcome.shows(fault)
                }
                _ => {
                    suits
                        && (is_as_large || !outcome.shows(fault))
                        && !outcome
                            .faults
                            .iter()
                            .any(|it| it.is_of_same_kind(fault) && !it.is_only_suspicious())
                }
            };
            match &mut witness {
                Some((_, faults)) => faults.retain(|it| !clears(it, &outcome)),
                None if suits
                    && outcome.is_sound()
                    && (is_flat(&shape) || !outcome.repeats_stores) =>
                {
                    let mut faults = outcome.faults.clone();
                    let is_cleared = |fault: &Fault| {
                        outcomes
                            .iter()
                            .any(|it| !it.1.faults.iter().any(|it| it.is_of_same_kind(fault)))
                    };
                    faults.retain(|it| {
                        !it.is_only_suspicious() && outcome.supports(it, false) && !is_cleared(it)
                    });
                    witness = Some((launch, faults));
                }
                None if suits && outcome.faults.iter().all(Fault::is_only_suspicious) => {
                    return Some((launch, Vec::new()));
                }
                None => {}
            }
            let is_own_bound = is_bounded && outcomes.is_empty() && self.shapes.iter().all(is_flat);
            if witness.as_ref().is_some_and(|it| it.1.is_empty() || is_own_bound)
                || self.budget.is_spent()
            {
                return witness;
            } else if suits
                || !is_bounded
                    && outcome.is_sound()
                    && witness.is_none()
                    && outcome.faults.is_empty()
            {
                outcomes.push((launch, outcome));
            }
        }
        // If no shape stays within what is declared and written, that is the fault.
        witness.or_else(|| {
            let (launch, first) = outcomes.first()?;
            let holds = |fault: &&Fault| {
                !matches!(fault.kind, FaultKind::Race { .. })
                    && outcomes.iter().all(|it| it.1.shows(fault))
            };
            Some((
                *launch,
                first
                    .faults
                    .iter()
                    .filter(|it| !it.is_only_suspicious())
                    .filter(holds)
                    .copied()
                    .collect(),
            ))
        })
    }
}

impl Outcome {
    fn shows(&self, fault: &Fault) -> bool {
        self.faults.iter().any(|it| it.resembles(fault))
    }

    /// Whether the kernel stays within what it has declared and written.
    fn is_sound(&self) -> bool {
        !self.overruns && !self.reads_unwritten && !self.traps
    }

    /// Parameters that take some thread outside an array are not ones that the host passes, and what
    /// else goes wrong with them proves nothing, unless it would with any.
    fn supports(&self, fault: &Fault, is_launch_known: bool) -> bool {
        let is_own = |home| fault.location.is_some_and(|it| Home::Variable(it.0) == home);
        let strays = self.strayed_from.iter().any(|&(home, precision)| {
            is_own(home)
                || precision == Precision::Exact
                    && matches!(fault.kind, FaultKind::Race { .. })
                    && !fault.needs_no_guess
        });
        !strays || fault.is_about_size() && is_launch_known
    }

    /// Whether both threads of a fault made their accesses.
    fn reaches(&self, fault: &Fault) -> bool {
        let mut events = fault.other.iter().chain([&fault.at]);
        events.all(|event| {
            self.accessors.iter().any(|it| it.0 == event.inst && it.1.contains(event.thread))
        })
    }
}
