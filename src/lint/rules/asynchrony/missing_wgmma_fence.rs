use super::fragments::{Fragments, copy_source};
use super::queue::Mark;
use super::race::{Bearing, Race, Work, distinct, mnemonic};
use super::timeline::{Direction, Step, is_call};
use crate::ast::Instruction;
use crate::isa::Op;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-wgmma-fence",
    group: Group::Correctness,
    summary: "A `wgmma.mma_async` with no `wgmma.fence` since its registers were written.",
    explanation: "\
`wgmma.fence` must come before a kernel's first `wgmma.mma_async`, and between any write to a \
register and the next `wgmma.mma_async` that takes it as an accumulator or as a part of A. \
Operations that go on with the same accumulators need no fence between them. Copies between \
registers are not reported, since compilers put them after the fence.",
    bad: "\
.version 8.0
.target sm_90a
.entry k()
{
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    wgmma.fence.sync.aligned;
    ld.global.v2.b32 {%r0, %r1}, [%rd2];
    wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %rd0, %rd1, 1, 1, 1, 0, 0;
}
",
    good: "\
.version 8.0
.target sm_90a
.entry k()
{
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    ld.global.v2.b32 {%r0, %r1}, [%rd2];
    wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %rd0, %rd1, 1, 1, 1, 0, 0;
}
",
    checks: &[Check::Function(check)],
};

const NO_OWNER: u32 = u32::MAX;

fn is_fence(event: Instruction) -> bool {
    matches!(event.op(), Some(Op::WgmmaFence(_))) || is_call(event)
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(fragments) = Fragments::of(context) else { return };
    let (timeline, flow) = (&fragments.timeline, fragments.timeline.flow);
    // For each register, the last operation that has it.
    let mut owners = vec![NO_OWNER; flow.names.entities.len()];
    let race = |it| after_write(&fragments, it, &mut owners).or_else(|| first(&fragments, it));
    for race in distinct(timeline, fragments.operations().filter_map(race).collect(), is_fence) {
        let message = match race.is_at_exit() {
            true => "no `wgmma.fence` comes before this `wgmma.mma_async`".into(),
            false => format!("no `wgmma.fence` follows the write to {}", context.code(race.span)),
        };
        let finding = report.warning(mnemonic(flow, race.early), message);
        race.label(flow, finding, "written here", "the fence");
        finding.help("put `wgmma.fence.sync.aligned` directly before it");
    }
}

fn first<'a>(fragments: &Fragments<'a>, operation: Instruction<'a>) -> Option<Race<'a>> {
    let timeline = &fragments.timeline;
    // An earlier operation has been checked itself.
    let settles = |it| is_fence(it) || Fragments::is_operation(it);
    let is_settled = timeline.meets(Direction::BeforeFirstRun, operation, settles)?;
    (timeline.is_kernel() && !is_settled).then(|| Race::at_exit(timeline.flow, operation))
}

fn after_write<'a>(
    fragments: &Fragments<'a>,
    operation: Instruction<'a>,
    owners: &mut [u32],
) -> Option<Race<'a>> {
    let (timeline, flow) = (&fragments.timeline, fragments.timeline.flow);
    fragments.registers(operation).for_each(|it| owners[it.entity.index()] = operation.index);
    let mut writes = Vec::new();
    timeline.search(Direction::Backward, operation, |event| {
        if is_fence(event) && event.guard().is_none() || event.index == operation.index {
            return Step::Stop;
        } else if Fragments::is_operation(event) {
            return Step::Go;
        } else if let Some(source) = copy_source(flow, event) {
            // LLVM fills accumulators here, by setting one and copying it, and `ptxas` sorts that out.
            owners[source.index()] = NO_OWNER;
            return Step::Go;
        }
        let mut mentions = flow.mentions_in(event);
        let write = mentions.find(|it| it.writes() && owners[it.entity.index()] == operation.index);
        writes.extend(write);
        if write.is_some() { Step::Stop } else { Step::Go }
    })?;
    writes.into_iter().find_map(|write| {
        let work =
            Work { timeline, start: write.instruction, mark: |it| Mark::drain_if(is_fence(it)) };
        work.race(|it, _| match it.index == operation.index {
            true => Bearing::Needs(write.operand.span()),
            false => Bearing::None,
        })
    })
}
