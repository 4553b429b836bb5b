//! The race checker against a reference that tries every schedule of small generated kernels.

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;

use crate::support::{line_of, select};

/// So many lanes of each warp access memory. These are the actors, numbered across the block.
const LANES: usize = 2;
const MOST_WARPS: usize = 3;
const VARIABLES: usize = 3;
const MOST_NAMED_BARRIERS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Load,
    Store,
    Atomic,
}

#[derive(Clone, Copy)]
enum Step {
    Access {
        actor: usize,
        kind: Kind,
        variable: usize,
    },
    WarpBarrier {
        warp: usize,
    },
    /// One warp's part in a barrier for two. It is `bar.sync` if it waits, and else `bar.arrive`.
    NamedBarrier {
        warp: usize,
        number: usize,
        waits: bool,
    },
    BlockBarrier,
}

impl Step {
    fn is_run_by(self, by: usize) -> bool {
        match self {
            Self::Access { actor, .. } => actor == by,
            Self::WarpBarrier { warp } | Self::NamedBarrier { warp, .. } => warp == by / LANES,
            Self::BlockBarrier => true,
        }
    }

    /// No two stores have the same `value`, since those that do are let pass.
    fn text(self, value: usize) -> String {
        match self {
            Self::Access { actor, kind, variable } => match kind {
                Kind::Load => format!(
                    "@%actor{actor} ld.shared.u32 %v, [v{variable}]; @%actor{actor} st.global.u32 [out], %v;"
                ),
                Kind::Store => format!("@%actor{actor} st.shared.u32 [v{variable}], {value};"),
                Kind::Atomic => format!("@%actor{actor} red.shared.add.u32 [v{variable}], 1;"),
            },
            Self::WarpBarrier { warp } => format!("@%warp{warp} bar.warp.sync -1;"),
            Self::NamedBarrier { warp, number, waits } => {
                format!("@%warp{warp} bar.{} {number}, 64;", if waits { "sync" } else { "arrive" })
            }
            Self::BlockBarrier => "bar.sync 0;".into(),
        }
    }
}

struct Kernel {
    warps: usize,
    steps: Vec<Step>,
}

/// Where each actor is, and the warps that have come to each barrier.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct State {
    next: [usize; MOST_WARPS * LANES],
    arrived: [u8; MOST_NAMED_BARRIERS + 1],
}

#[derive(Default)]
struct Truth {
    /// Pairs of conflicting steps that some schedule has ready at once, the earlier first.
    races: BTreeSet<(usize, usize)>,
    deadlocks: bool,
}

impl Kernel {
    fn generate(random: &mut Rng) -> Self {
        let (warps, mut steps) = (random.usize(2..=MOST_WARPS), Vec::new());
        for _ in 0..random.usize(2..8) {
            let kind = random.choice([Kind::Load, Kind::Store, Kind::Atomic]).unwrap();
            let (actor, variable) = (random.usize(..warps * LANES), random.usize(..VARIABLES));
            steps.push(Step::Access { actor, kind, variable });
        }
        for _ in 0..random.usize(..3) {
            steps.push(Step::WarpBarrier { warp: random.usize(..warps) });
        }
        steps.extend(random.bool().then_some(Step::BlockBarrier));
        random.shuffle(&mut steps);
        for number in 1..=random.usize(..=MOST_NAMED_BARRIERS) {
            let (one, place) = (random.usize(..warps), random.usize(..=steps.len()));
            let other = (one + random.usize(1..warps)) % warps;
            steps.insert(place, Step::NamedBarrier { warp: one, number, waits: random.bool() });
            // Parts that are far apart, or lack a partner, make deadlocks.
            let partner = Step::NamedBarrier { warp: other, number, waits: true };
            match random.u8(..10) {
                0 => {}
                1..4 => steps.insert(random.usize(..=steps.len()), partner),
                _ => steps.insert(place + usize::from(random.bool()), partner),
            }
        }
        // So no warp exits early, which would excuse it from a barrier.
        steps.push(Step::BlockBarrier);
        Self { warps, steps }
    }

    /// Step `n` is on line `n + 2`.
    fn text(&self) -> String {
        let mut text = ".version 8.0 .target sm_80 .address_size 64 .global .u32 out;".to_owned();
        text.extend((0..VARIABLES).map(|it| format!(" .shared .u32 v{it};")));
        text += &format!(" .entry k() .reqntid {} {{", self.warps * 32);
        text += " .reg .pred %actor<9>, %warp<9>; .reg .b32 %t, %w, %v;";
        text += " mov.u32 %t, %tid.x; shr.u32 %w, %t, 5;";
        text.extend((0..self.warps).map(|it| format!(" setp.eq.u32 %warp{it}, %w, {it};")));
        for actor in 0..self.warps * LANES {
            let thread = actor / LANES * 32 + actor % LANES;
            text += &format!(" setp.eq.u32 %actor{actor}, %t, {thread};");
        }
        text.extend(self.steps.iter().enumerate().map(|(n, it)| format!("\n{}", it.text(n))));
        text + "\n}\n"
    }

    /// The first step of `actor` from `start` on, or the number of steps.
    fn next_of(&self, actor: usize, start: usize) -> usize {
        let end = self.steps.len();
        (start..end).find(|&it| self.steps[it].is_run_by(actor)).unwrap_or(end)
    }

    /// The state after `actor` has made a move, along with any that it meets, if it can make one.
    fn advance(&self, mut state: State, actor: usize) -> Option<State> {
        let at = state.next[actor];
        let step = *self.steps.get(at)?;
        let party = (0..self.warps * LANES).filter(|&it| step.is_run_by(it));
        if party.clone().any(|it| state.next[it] != at) {
            return None;
        }
        if let Step::NamedBarrier { warp, number, waits } = step {
            let arrived = &mut state.arrived[number];
            if *arrived >> warp & 1 == 0 {
                *arrived |= 1 << warp;
                return Some(state);
            } else if waits && arrived.count_ones() < 2 {
                return None;
            }
        }
        party.for_each(|it| state.next[it] = self.next_of(it, at + 1));
        Some(state)
    }

    fn access(&self, step: usize) -> Option<(usize, Kind, usize)> {
        let Step::Access { actor, kind, variable } = *self.steps.get(step)? else { return None };
        Some((actor, kind, variable))
    }

    fn conflict(&self, one: usize, other: usize) -> bool {
        let both = self.access(one).zip(self.access(other));
        both.is_some_and(|(a, b)| a.2 == b.2 && (a.1 != b.1 || a.1 == Kind::Store))
    }

    fn try_every_schedule(&self) -> Truth {
        let start =
            State { next: std::array::from_fn(|it| self.next_of(it, 0)), ..State::default() };
        let (mut truth, mut seen, mut pending) = (Truth::default(), HashSet::new(), vec![start]);
        while let Some(state) = pending.pop() {
            let ready = &state.next[..self.warps * LANES];
            for &one in ready {
                let rivals = ready.iter().filter(|&&it| one < it && self.conflict(one, it));
                truth.races.extend(rivals.map(|&other| (one, other)));
            }
            let moves: Vec<_> = (0..ready.len()).filter_map(|it| self.advance(state, it)).collect();
            truth.deadlocks |= moves.is_empty() && ready.iter().any(|&it| it < self.steps.len());
            pending.extend(moves.into_iter().filter(|&it| seen.insert(it)));
        }
        truth
    }

    /// The checker keeps two readers and two atomics of a place, so more may hide a race.
    fn is_crowded(&self, variable: usize) -> bool {
        let accesses = (0..self.steps.len()).filter_map(|it| self.access(it));
        let count = |kind| accesses.clone().filter(|it| it.1 == kind && it.2 == variable).count();
        count(Kind::Load).max(count(Kind::Atomic)) > 2
    }
}

#[test]
fn findings_agree_with_the_schedules() {
    let count = std::env::var("PROPTEST_CASES").map_or(1500, |it| it.parse().unwrap());
    let (mut racy, mut stuck, mut clean) = (0, 0, 0);
    for seed in 0..count {
        let kernel = Kernel::generate(&mut Rng::with_seed(seed));
        let (text, truth) = (kernel.text(), kernel.try_every_schedule());
        let mut findings = ptxfmt::lint(text.as_bytes(), select("spec,correctness,latent-race"));
        findings.retain(|it| it.rule != "unwritten-shared");
        let step_at = |offset| line_of(text.as_bytes(), offset) - 2;
        let (mut racy_variables, mut finds_deadlock) = (BTreeSet::new(), false);
        for finding in &findings {
            if finding.rule.ends_with("-race") {
                let [a, b] = [finding.span, finding.labels[0].span].map(|it| step_at(it.start));
                assert!(truth.races.contains(&(a.min(b), a.max(b))), "{finding:?} in\n{text}");
                racy_variables.extend(
                    kernel.access(a).filter(|_| finding.rule == "shared-race").map(|it| it.2),
                );
            } else {
                assert!(truth.deadlocks, "{finding:?} in\n{text}");
                finds_deadlock = true;
            }
        }
        assert_eq!(finds_deadlock, truth.deadlocks, "{text}");
        // Races on one variable are told once between two barriers, so any of them will do.
        for &(one, other) in truth.races.iter().filter(|_| !truth.deadlocks) {
            let [a, b] = [one, other].map(|it| kernel.access(it).unwrap());
            let must_be_found = a.0 / LANES != b.0 / LANES && !kernel.is_crowded(a.2);
            assert!(
                !must_be_found || racy_variables.contains(&a.2),
                "steps {one}, {other} of\n{text}"
            );
        }
        racy += u64::from(!racy_variables.is_empty());
        stuck += u64::from(truth.deadlocks);
        clean += u64::from(findings.is_empty());
    }
    assert!([racy, stuck, clean].iter().all(|&it| it > count / 20), "{racy}, {stuck}, {clean}");
}
