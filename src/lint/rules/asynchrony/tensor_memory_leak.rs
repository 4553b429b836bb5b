use super::race::mnemonic;
use super::tensor_memory::{Action, columns, timeline};
use super::timeline::{Direction, Timeline};
use crate::ast::Instruction;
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
    if !is_reported && let Some((allocated, freed)) = shortfall(&timeline, &allocations, &frees) {
        let message = format!("{allocated} columns are allocated, but only {freed} are freed");
        let finding = report.warning(mnemonic(flow, frees[frees.len() - 1]), message);
        for &allocation in allocations.iter().take(4) {
            finding.label(mnemonic(flow, allocation), "allocated here");
        }
    }
}

/// Whether this warp or another may free it.
fn is_freed(timeline: &Timeline, allocation: Instruction) -> Option<bool> {
    let frees = |it| Action::Free.is_at(it);
    Some(
        timeline.meets(Direction::Forward, allocation, frees)?
            || timeline.beside(allocation)?.into_iter().any(frees),
    )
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
    let runs_once = |&free: &Instruction| {
        timeline.meets(Direction::Forward, free, |it| it.index == free.index) == Some(false)
    };
    ((1..allocated).contains(&freed) && run_together && frees.iter().all(runs_once))
        .then_some((allocated, freed))
}
