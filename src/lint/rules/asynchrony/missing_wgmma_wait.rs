use super::fragments::{Fragments, copy_source};
use super::queue::{Mark, Queue};
use super::race::{Bearing, Race, Work, distinct};
use crate::ast::Instruction;
use crate::flow::Mention;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-wgmma-wait",
    group: Group::Correctness,
    summary: "A register that is used while a `wgmma.mma_async` may still be working on it.",
    explanation: "\
Until `wgmma.commit_group` and `wgmma.wait_group` have covered a `wgmma.mma_async`, its \
accumulators may be neither read nor written, and the registers that hold A may not be written. \
`wgmma.wait_group N` leaves the latest N groups pending. Compilers copy accumulators with `mov` \
and leave it to `ptxas` to merge the registers, so a copy is followed rather than reported.",
    bad: "\
.version 8.0
.target sm_90a
.entry k()
{
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %rd0, %rd1, 0, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned;
    st.global.b32 [%rd2], %r0;
}
",
    good: "\
.version 8.0
.target sm_90a
.entry k()
{
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %rd0, %rd1, 0, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned;
    wgmma.wait_group.sync.aligned 0;
    st.global.b32 [%rd2], %r0;
}
",
    checks: &[Check::Function(check)],
};

/// What a register is to one `wgmma.mma_async`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Accumulator,
    /// A copy of an accumulator.
    Copy,
    Input,
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(fragments) = Fragments::of(context) else { return };
    let (timeline, flow) = (&fragments.timeline, fragments.timeline.flow);
    // For each register, the last operation that gave it a part.
    let mut parts = vec![None; flow.names.entities.len()];
    let races = fragments.operations().filter_map(|it| race(&fragments, it, &mut parts)).collect();
    let is_wait = |it| Queue::Wgmma.mark(it).is_some_and(|it| it != Mark::Commit);
    for race in distinct(timeline, races, is_wait) {
        let is_it = |it: &Mention| context.text(it.operand.span()) == context.text(race.span);
        let is_read = flow.mentions_in(race.early).filter(is_it).any(|it| it.reads());
        let verb = if is_read { "read" } else { "written" };
        let name = context.code(race.span);
        let message = format!("{name} is {verb} while a `wgmma.mma_async` on it may be pending");
        race.explain(flow, report.warning(race.span, message), Queue::Wgmma);
    }
}

fn race<'a>(
    fragments: &Fragments<'a>,
    start: Instruction<'a>,
    parts: &mut [Option<(u32, Part)>],
) -> Option<Race<'a>> {
    let (timeline, flow) = (&fragments.timeline, fragments.timeline.flow);
    let mut is_accumulating_only = true;
    for it in fragments.registers(start) {
        let part = if it.writes() { Part::Accumulator } else { Part::Input };
        is_accumulating_only &= part == Part::Accumulator;
        parts[it.entity.index()] = Some((start.index, part));
    }
    Work { timeline, start, mark: |it| Queue::Wgmma.mark(it) }.race(|event, looped| {
        let part_of = |index: usize| parts[index].filter(|it| it.0 == start.index).map(|it| it.1);
        let is_operation = Fragments::is_operation(event);
        if is_operation && fragments.continues(start, event) {
            return if is_accumulating_only { Bearing::Replaces } else { Bearing::None };
        }
        if let Some(source) = copy_source(flow, event) {
            let is_held = part_of(source.index()).is_some_and(|it| it != Part::Input);
            for result in flow.mentions_in(event).filter(|it| it.writes()) {
                let part = &mut parts[result.entity.index()];
                match part.filter(|it| it.0 == start.index) {
                    None if is_held => *part = Some((start.index, Part::Copy)),
                    Some((_, Part::Copy)) if !is_held => *part = None,
                    _ => {}
                }
            }
            return Bearing::None;
        }
        let conflict = flow.mentions_in(event).find(|it| match part_of(it.entity.index()) {
            // A later operation may go on accumulating, in these registers or in their copies.
            Some(Part::Accumulator | Part::Copy) if is_operation => !it.writes(),
            Some(Part::Accumulator) => true,
            Some(Part::Copy) => it.reads(),
            // `ptxas` gives the next pass of a loop other registers.
            Some(Part::Input) => it.writes() && !looped,
            None => false,
        });
        conflict.map_or(Bearing::None, |it| Bearing::Needs(it.operand.span()))
    })
}
