use super::race::mnemonic;
use super::tensor_memory::{Action, columns, timeline};
use super::timeline::{Direction, Timeline};
use crate::ast::Instruction;
use crate::flow::{BlockId, Choice, Spread};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "tensor-memory-leak",
    group: Group::Correctness,
    summary: "Tensor memory that a kernel allocates and does not free.",
    explanation: "\
A kernel must free every column that it has allocated with `tcgen05.dealloc` before it ends, or \
the launch fails. `tcgen05.relinquish_alloc_permit` frees nothing.",
    bad: "\
.shared .align 4 .b32 handle;
tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [handle], 64;
ld.shared.b32 %r1, [handle];
tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 32;
",
    good: "\
.shared .align 4 .b32 handle;
tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [handle], 64;
ld.shared.b32 %r1, [handle];
tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 64;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(timeline) = timeline(context.flow(), |_| false).filter(Timeline::is_whole) else {
        return;
    };
    let flow = timeline.flow;
    let (allocations, frees) = (Action::Allocate.all(&timeline), Action::Free.all(&timeline));
    let mut is_reported = false;
    for &allocation in allocations.iter().filter(|&&it| is_freed(&timeline, it) == Some(false)) {
        report
            .warning(mnemonic(flow, allocation), "this tensor memory is never freed")
            .help("free it with `tcgen05.dealloc` before the kernel ends");
        is_reported = true;
    }
    if is_reported {
        return;
    }
    if let Some((allocation, decision)) = bypass(&timeline, &allocations, &frees) {
        report
            .warning(mnemonic(flow, allocation), "this tensor memory is not freed on every path")
            .label(decision.span(), "this can take the whole block past `tcgen05.dealloc`")
            .help("decide before allocating, or free it on both paths");
    } else if let Some((allocated, freed)) = shortfall(&timeline, &allocations, &frees) {
        let message = format!("{allocated} columns are allocated, but only {freed} are freed");
        let finding = report.warning(mnemonic(flow, frees[frees.len() - 1]), message);
        for &allocation in allocations.iter().take(4) {
            finding.label(mnemonic(flow, allocation), "allocated here");
        }
    }
}

/// Whether this warp or another may free it.
fn is_freed(timeline: &Timeline, allocation: Instruction) -> Option<bool> {
    timeline.meets_in_any_warp(Direction::Forward, allocation, |it| Action::Free.is_at(it))
}

/// An allocation, and a later decision by which all the warps together leave it behind.
fn bypass<'a>(
    timeline: &Timeline<'a>,
    allocations: &[Instruction<'a>],
    frees: &[Instruction<'a>],
) -> Option<(Instruction<'a>, Instruction<'a>)> {
    let (flow, cfg) = (timeline.flow, timeline.flow.cfg());
    let allocation = *allocations.first()?;
    let is_by_position = |it: Instruction<'a>| {
        it.guard().is_some_and(|it| {
            matches!(flow.choice(it), Choice::Known(_)) && flow.variation(it).spread.differs()
        })
    };
    // It must be certain but for the choice of a warp, or the decision may only repeat its condition.
    if allocation.guard().is_some() && !is_by_position(allocation) {
        return None;
    }
    let block = cfg.block_of(allocation);
    let above = flow.dominators().parent(block);
    let is_chosen = cfg.predecessors(block) == [above]
        && flow.last_instruction(above).is_some_and(is_by_position);
    let fork = flow.last_instruction(above).filter(|_| is_chosen).unwrap_or(allocation);

    let may_free = cfg.leading_to(frees.iter().map(|&it| cfg.block_of(it)).collect());
    let may_end = cfg.leading_to(vec![cfg.exit()]);
    let parts_ways = |&block: &BlockId| match cfg.successors(block) {
        &[a, b] => {
            may_free[a.index()] != may_free[b.index()] && may_end[a.index()] && may_end[b.index()]
        }
        _ => false,
    };
    let branches =
        cfg.order().iter().copied().filter(parts_ways).filter_map(|it| flow.last_instruction(it));
    let only_free = frees.first().copied().filter(|_| frees.len() == 1);
    let is_uniform = |it| {
        let variation = flow.variation(it);
        variation.spread == Spread::UNIFORM && variation.constant().is_none()
    };
    let is_free = |it| Action::Free.is_at(it);
    let decision = branches.chain(only_free).find(|&it| {
        flow.dominates(fork, it)
            && it.guard().is_some_and(is_uniform)
            && timeline.meets(Direction::Backward, it, |it| it.index == allocation.index)
                == Some(true)
            && timeline.meets(Direction::Backward, it, is_free) == Some(false)
            && timeline.beside(it).is_some_and(|it| !it.into_iter().any(is_free))
    })?;
    Some((allocation, decision))
}

/// The columns that are allocated for certain and the most that can be freed, if those are fewer.
fn shortfall<'a>(
    timeline: &Timeline<'a>,
    allocations: &[Instruction<'a>],
    frees: &[Instruction<'a>],
) -> Option<(i64, i64)> {
    let flow = timeline.flow;
    let total =
        |all: &[Instruction<'a>]| all.iter().map(|&it| columns(flow, it)).sum::<Option<i64>>();
    let (allocated, freed) = (total(allocations)?, total(frees)?);
    let guard = |it: Instruction| it.guard().map(|it| (flow.names.id(it), it.is_inverted()));
    let run_together = allocations
        .windows(2)
        .all(|it| flow.dominates(it[0], it[1]) && guard(it[0]) == guard(it[1]));

    ((1..allocated).contains(&freed)
        && run_together
        && frees.iter().all(|&it| timeline.runs_once(it)))
    .then_some((allocated, freed))
}
