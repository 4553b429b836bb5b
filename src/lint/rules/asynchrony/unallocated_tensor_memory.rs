use super::queue::Mark;
use super::race::{Bearing, Race, Work, distinct, mnemonic};
use super::tensor_memory::{Action, columns, timeline};
use super::timeline::{Direction, Timeline, is_call};
use crate::ast::Instruction;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "unallocated-tensor-memory",
    group: Group::Correctness,
    summary: "Tensor memory that is used or freed while none is allocated.",
    explanation: "\
A kernel owns only the columns that `tcgen05.alloc` has given it, and only until `tcgen05.dealloc`. \
It cannot allocate after `tcgen05.relinquish_alloc_permit`.",
    bad: "\
mov.b32 %r1, 0;
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r2}, [%r1];
",
    good: "\
.shared .align 4 .b32 handle;
tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [handle], 32;
ld.shared.b32 %r1, [handle];
tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r2}, [%r1];
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(timeline) = timeline(context.flow(), |_| false) else { return };
    let flow = timeline.flow;
    let is_allocation = |it| Action::Allocate.is_at(it);
    for race in follows(&timeline, Action::Relinquish, is_allocation, |_| false) {
        report
            .warning(race.span, "tensor memory is allocated after the permit was given up")
            .label(mnemonic(flow, race.work), "given up here");
    }
    if !timeline.is_whole() {
        return;
    }
    let allocations = Action::Allocate.all(&timeline);
    let is_unallocated = |&it: &Instruction| is_allocated(&timeline, it) == Some(false);
    if let Some(first) =
        timeline.events.iter().copied().filter(|&it| needs_memory(it)).find(is_unallocated)
    {
        let verb = if Action::Free.is_at(first) { "freed" } else { "used" };
        let message = format!("tensor memory is {verb}, but none has been allocated");
        let finding = report.warning(mnemonic(flow, first), message);
        finding.help("allocate it first with `tcgen05.alloc`");
        if let Some(&later) = allocations.first() {
            finding.label(mnemonic(flow, later), "this comes too late");
        }
    } else if let [only] = allocations[..]
        && let Some(allocated) = columns(flow, only)
        && timeline.runs_once(only)
    {
        after_free(&timeline, only, allocated, report);
    }
}

fn needs_memory(event: Instruction) -> bool {
    Action::at(event).is_some_and(|it| it.is_access() || it == Action::Free)
}

/// Whether this warp or another may have allocated before `event`.
fn is_allocated(timeline: &Timeline, event: Instruction) -> Option<bool> {
    timeline.meets_in_any_warp(Direction::BeforeFirstRun, event, |it| Action::Allocate.is_at(it))
}

/// For a kernel with one allocation.
fn after_free<'a>(
    timeline: &Timeline<'a>,
    allocation: Instruction,
    allocated: i64,
    report: &mut Report,
) {
    let flow = timeline.flow;
    for free in Action::Free.all(timeline) {
        if let Some(freed) = columns(flow, free).filter(|&it| it > allocated) {
            let message = format!("{freed} columns are freed, but only {allocated} are allocated");
            report
                .warning(mnemonic(flow, free), message)
                .label(mnemonic(flow, allocation), "allocated here");
        }
    }
    let is_partial =
        |it| Action::Free.is_at(it) && columns(flow, it).is_none_or(|it| it < allocated);
    for race in follows(timeline, Action::Free, needs_memory, is_partial) {
        let verb = if Action::Free.is_at(race.early) { "freed again" } else { "used" };
        report
            .warning(race.span, format!("tensor memory is {verb} after it was freed"))
            .label(mnemonic(flow, race.work), "freed here");
    }
}

/// The `forbidden` events that a thread runs after an `action` that is not `exempt`.
fn follows<'a>(
    timeline: &Timeline<'a>,
    action: Action,
    forbidden: impl Fn(Instruction<'a>) -> bool,
    exempt: impl Fn(Instruction<'a>) -> bool,
) -> Vec<Race<'a>> {
    let flow = timeline.flow;
    let guard = |it: Instruction| it.guard().map(|it| flow.names.id(it));
    let race = |start| {
        Work { timeline, start, mark: |it| Mark::drain_if(is_call(it)) }.race(|event, _| {
            // Under other conditions, it may be for a warp or a case that did not take the action.
            let is_as_sure =
                guard(start).is_none() || guard(event).is_none() || guard(start) == guard(event);
            let block = flow.cfg().block_of(start);
            let is_led_to = flow.dominates(start, event)
                || flow.cfg().successors(block) == [flow.cfg().block_of(event)];
            match forbidden(event) && is_as_sure && is_led_to {
                true => Bearing::Needs(mnemonic(flow, event)),
                false => Bearing::None,
            }
        })
    };
    let starts = action.all(timeline).into_iter().filter(|&it| !exempt(it));
    distinct(timeline, starts.filter_map(race).collect(), |_| false)
}
