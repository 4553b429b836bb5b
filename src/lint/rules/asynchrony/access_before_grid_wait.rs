use super::memory::Memory;
use super::race::mnemonic;
use super::timeline::{Direction, Timeline, is_call};
use super::touch::touches_memory;
use crate::ast::Instruction;
use crate::flow::Base;
use crate::isa::modifier::Action;
use crate::isa::signature::Shape;
use crate::isa::{Op, StateSpace};
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "access-before-grid-wait",
    group: Group::Suspicious,
    summary: "Global memory that is read or written before `griddepcontrol.wait`.",
    explanation: "\
A kernel with `griddepcontrol.wait` may start while the kernel before it is still running, and \
until the wait it may see old data or overwrite what that kernel needs. Compilers move \
`ld.global.nc` above the wait when a pointer is `const __restrict__`. An early load is right for \
data that the other kernel leaves alone, such as weights.",
    bad: "\
ld.global.u32 %r1, [%rd1];
griddepcontrol.wait;
",
    good: "\
griddepcontrol.wait;
ld.global.u32 %r1, [%rd1];
",
    checks: &[Check::Function(check)],
};

fn is_wait(op: &Op) -> bool {
    matches!(op, Op::Griddepcontrol(it) if it.action == Action::Wait)
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.flow().filter(|it| it.body.has(|it| is_wait(&it.op))) else { return };
    let timeline = Timeline::of(flow, |it| touches_memory(it) || is_wait(&it.op));
    let memory = Memory::of(&timeline);
    // One finding for each pointer, and one for all that cannot be traced.
    let mut reported = rustc_hash::FxHashSet::default();
    for &event in &timeline.events {
        let Some((span, base, writes)) = global_access(&timeline, &memory, event) else { continue };
        if reported.contains(&base) {
            continue;
        }
        let Some(wait) = later_wait(&timeline, event) else { continue };
        reported.insert(base);
        let verb = if writes { "written" } else { "read" };
        report
            .warning(span, format!("global memory is {verb} before `griddepcontrol.wait`"))
            .label(mnemonic(flow, wait), "the previous kernel may run until here")
            .help("move the access after the wait, unless that kernel leaves this memory alone");
    }
}

/// The operand, the pointer that it comes from, and whether the memory is written.
fn global_access<'a>(
    timeline: &Timeline<'a>,
    memory: &Memory<'a>,
    event: Instruction<'a>,
) -> Option<(Span, Base, bool)> {
    let flow = timeline.flow;
    if let Op::CpAsync(_) | Op::CpAsyncBulkTensor(_) | Op::CpReduceAsyncBulkTensor(_) =
        event.op()?
    {
        // These have no place for their side in global memory.
        let is_placed = |index| memory.at(event).iter().any(|it| it.operand.index == index);
        let (operand, expected) = flow.typing.operands(event).find(|(operand, expected)| {
            matches!(expected.shape, Shape::Address(_) | Shape::Tuple(_))
                && !is_placed(operand.index)
        })?;
        return Some((operand.span(), flow.value(operand).base, expected.is_written()));
    }
    let place = memory.at(event).iter().find(|it| it.space == Some(StateSpace::Global))?;
    Some((place.operand.span(), place.address?.base, place.writes()))
}

/// A wait that follows `event`, if none can come before its first run.
fn later_wait<'a>(timeline: &Timeline<'a>, event: Instruction<'a>) -> Option<Instruction<'a>> {
    let waits = |it: Instruction| it.op().is_some_and(is_wait);
    let may_have_waited =
        timeline.meets(Direction::BeforeFirstRun, event, |it| waits(it) || is_call(it))?;
    let mut later = None;
    if !may_have_waited {
        timeline.meets(Direction::Forward, event, |it| {
            later = Some(it).filter(|&it| waits(it));
            later.is_some()
        })?;
    }
    later
}
