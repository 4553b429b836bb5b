use rustc_hash::FxHashSet;

use super::splits::{distinct, report_split};
use crate::ast::Instruction;
use crate::flow::{BlockShape, Certainty, Doubts, Flow, Meeting, Split, WARP};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "member-mask",
    group: Group::Correctness,
    summary: "A member mask that leaves out a lane that runs, or names one that cannot arrive.",
    explanation: "\
The last operand of `shfl.sync`, `vote.sync`, `match`, `redux`, `elect` and `bar.warp.sync` says \
which lanes of the warp take part. A lane that runs the instruction has to be in it. Each lane in \
it has to run the same kind of instruction, or exit; if it waits somewhere else, the warp hangs.

The mask and the conditions are worked out for each thread. Unless `.reqntid` or `.maxntid` says \
otherwise, a block is taken to have whole warps along `x`.",
    bad: "mov.u32 %r1, %tid.x;\nshfl.sync.idx.b32 %r2, %r1, 0, 31, 0x0000ffff;\n",
    good: "mov.u32 %r1, %tid.x;\nshfl.sync.idx.b32 %r2, %r1, 0, 31, 0xffffffff;\n",
    checks: &[Check::Function(check)],
};

/// How many splits on either side may hold the instruction that the other lanes run.
const FARTHEST_PARTNER: usize = 16;

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.flow_if(Doubts::DIVERGENCE | Doubts::MASK) else { return };
    // The caller of a device function may have picked its lanes.
    if context.function.is_kernel() {
        check_left_out(context, &flow, report);
    }
    for found in distinct(flow, |split, it| split.others_wait && missed(&flow, split, it).is_some())
    {
        report_missed(context, &flow, found, report);
    }
}

/// Those of the lanes in the mask that do not come, and the lanes that do, in the first such warp.
pub(super) fn missed<'a>(
    flow: &Flow<'a>,
    split: &Split,
    instruction: Instruction<'a>,
) -> Option<(u32, u32)> {
    let (present, absent) = split.threads.as_deref().filter(|_| is_alone(flow, split))?;
    let mask = flow.variation(instruction.operands().last()?);
    let lanes = |thread| Some(mask.value_in(thread)? as u32 & absent.0[thread / WARP]);
    let thread = present.iter().find(|&it| lanes(it).is_some_and(|it| it != 0))?;
    Some((lanes(thread)?, present.0[thread / WARP]))
}

pub(super) fn report_missed<'a>(
    context: &FunctionContext,
    flow: &Flow<'a>,
    found: (&Split, Instruction<'a>),
    report: &mut Report,
) {
    let (predicate, help) = match missed(flow, found.0, found.1) {
        Some((absent, present)) => (
            format!("waits for {}, which cannot come to it", lanes(absent)),
            format!("use the mask `{present:#010x}`, or move it to where every lane passes"),
        ),
        None => (
            "waits for the whole warp, but some lanes may go another way".into(),
            "take the mask from `vote.sync.ballot` on the condition, before the lanes part".into(),
        ),
    };
    report_split(context, found, &predicate, report).help(help);
}

fn check_left_out(context: &FunctionContext, flow: &Flow, report: &mut Report) {
    let (shape, mut reported) = (BlockShape::of(flow.function), FxHashSet::default());
    for instruction in flow.reachable_instructions() {
        let is_masked = flow.meeting(instruction) == Some(Meeting::Members);
        let Some(operand) = instruction.operands().last().filter(|_| is_masked) else { continue };
        let (mask, running) = (flow.variation(operand), flow.running(instruction));
        if running.certainty < Certainty::Likely
            || mask.constant().is_some_and(|it| it as u32 == u32::MAX)
        {
            continue;
        }
        let is_out =
            |thread: usize| mask.value_in(thread).is_some_and(|it| it >> (thread % WARP) & 1 == 0);
        // Only the first warp is sure to be there, unless the kernel says more.
        let exists =
            |thread: &usize| shape.sides.is_some() || *thread < WARP || mask.constant().is_some();
        let Some(first) = running.threads.iter().filter(exists).find(|&it| is_out(it)) else {
            continue;
        };
        let (warp, present) = (first - first % WARP, running.threads.0[first / WARP]);
        let out =
            (0..WARP).filter(|it| is_out(warp + it)).fold(0, |all, lane| all | 1 << lane) & present;
        if reported.insert((out, flow.cfg().block_of(instruction))) {
            let name = context.code(instruction.mnemonic_span(context.module.source));
            let verb = if out.is_power_of_two() { "runs" } else { "run" };
            report
                .warning(
                    operand.span(),
                    format!("this mask leaves out {}, which also {verb} {name}", lanes(out)),
                )
                .help(format!(
                    "use the mask `{present:#010x}`, or keep the other lanes away with a branch"
                ));
        }
    }
}

/// Whether it has a member mask, and the other lanes run no like instruction that it may pair with.
pub(super) fn is_alone(flow: &Flow, split: &Split) -> bool {
    let instruction = |at: u32| flow.body.instruction(at as usize);
    let is_like = |at| {
        instruction(at).and_then(Instruction::op) == instruction(split.at).and_then(Instruction::op)
    };
    let sense = |it: &Split| {
        instruction(it.fork)?.guard().map(|it| (flow.ssa().seen_by(it), it.is_inverted()))
    };
    let takes_others = |other: &Split| match (&split.threads, &other.threads) {
        (Some(own), Some(other)) => (own.0 & other.0).is_empty(),
        _ => sense(split).zip(sense(other)).is_some_and(|(own, other)| own == (other.0, !other.1)),
    };
    let place = flow.splits().partition_point(|it| it.at < split.at);
    let near = flow.splits().iter().skip(place.saturating_sub(FARTHEST_PARTNER));
    split.meeting == Meeting::Members
        && !split.rival.is_some_and(is_like)
        && !near.take(2 * FARTHEST_PARTNER).any(|it| is_like(it.at) && takes_others(it))
}

/// "lane 3", "lanes 16 to 31", "the lanes `0xaaaaaaaa`".
fn lanes(mask: u32) -> String {
    let (first, count) = (mask.trailing_zeros(), mask.count_ones());
    match count {
        1 => format!("lane {first}"),
        _ if first + count + mask.leading_zeros() == u32::BITS => {
            format!("lanes {first} to {}", first + count - 1)
        }
        _ => format!("the lanes `{mask:#010x}`"),
    }
}
