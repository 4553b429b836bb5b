use super::memory::{Memory, Place};
use super::queue::{Mark, bulk_completion};
use super::race::{Bearing, Work, distinct, mnemonic};
use super::timeline::{Timeline, is_call};
use super::touch::{is_on_mbarrier, may_signal};
use crate::ast::Instruction;
use crate::isa::{Decoded, Op};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "uninitialized-mbarrier",
    group: Group::Correctness,
    summary: "An mbarrier that is used without `mbarrier.init`, before it, or after `mbarrier.inval`.",
    explanation: "\
Shared memory starts with whatever was left in it, so an mbarrier that no `mbarrier.init` has set \
up counts from an unknown state: a wait on it may hang, or return at once. Each element of an \
array of mbarriers needs its own `mbarrier.init`.",
    bad: "\
.shared .align 8 .b64 ready[2];
mbarrier.init.shared.b64 [ready], 1;
mbarrier.arrive.shared.b64 _, [ready+8];
",
    good: "\
.shared .align 8 .b64 ready[2];
mbarrier.init.shared.b64 [ready+8], 1;
mbarrier.arrive.shared.b64 _, [ready+8];
",
    checks: &[Check::Function(check)],
};

fn is_init(event: Instruction) -> bool {
    matches!(event.op(), Some(Op::MbarrierInit(_)))
}

fn check(context: &FunctionContext, report: &mut Report) {
    let has_mbarrier = |it: &Decoded| is_on_mbarrier(&it.op) || bulk_completion(&it.op).is_some();
    let Some(flow) = context.flow().filter(|it| it.body.has(has_mbarrier)) else { return };
    let timeline = Timeline::of(flow, may_signal);
    let memory = Memory::of(&timeline);
    if timeline.is_whole() {
        before_init(&timeline, &memory, report);
    }
    after_inval(&timeline, &memory, report);
}

fn before_init<'a>(timeline: &Timeline<'a>, memory: &Memory<'a>, report: &mut Report) {
    let flow = timeline.flow;
    let (inits, uses): (Vec<&Place>, Vec<&Place>) =
        memory.places.iter().filter(|it| it.is_mbarrier).partition(|it| is_init(it.instruction));
    let mut reported: Vec<&Place> = Vec::new();
    for used in uses {
        if timeline.spend(inits.len() + reported.len()).is_none() {
            return;
        }
        let mut own = inits.iter().filter(|it| it.may_meet(used));
        // One that another warp may run comes in time, for all that is known.
        let is_late = |init: &&Place| flow.dominates(used.instruction, init.instruction);
        let late = own.clone().next();
        // Where a whole variable has been forgotten, that is one fault.
        let is_known = |it: &&Place| {
            it.may_meet(used)
                || it.shares_home(used) && !inits.iter().any(|it| it.shares_home(used))
        };
        if !own.all(is_late) || reported.iter().any(is_known) {
            continue;
        }
        if late.is_some() && used.instruction.guard().is_some() {
            continue;
        }
        reported.push(used);
        let span = used.operand.span();
        match late {
            Some(init) => report
                .warning(span, "this mbarrier is used before it is initialized")
                .label(mnemonic(flow, init.instruction), "initialized here"),
            None => report.warning(span, "no `mbarrier.init` sets up this mbarrier"),
        }
        .help("have one thread run `mbarrier.init` on it first, and then synchronize the block");
    }
}

fn after_inval<'a>(timeline: &Timeline<'a>, memory: &Memory<'a>, report: &mut Report) {
    let races = timeline.those(|op| matches!(op, Op::MbarrierInval(_))).filter_map(|start| {
        let dead = memory.mbarrier(start)?;
        let revives = |it| is_init(it) && memory.mbarrier(it).is_some_and(|it| it.may_meet(dead));
        let work = Work { timeline, start, mark: |it| Mark::drain_if(is_call(it) || revives(it)) };
        let race = work.race(|event, looped| {
            let is_use = !matches!(event.op(), Some(Op::MbarrierInit(_) | Op::MbarrierInval(_)));
            let used = memory.mbarrier(event).filter(|it| is_use && memory.meets(dead, it, looped));
            used.map_or(Bearing::None, |it| Bearing::Needs(it.operand.span()))
        })?;
        // One thread commonly sets it up again for all.
        (race.skip.is_none() && !timeline.beside(start)?.into_iter().any(revives)).then_some(race)
    });
    for race in distinct(timeline, races.collect(), is_init) {
        report
            .warning(race.span, "this mbarrier is used after it was invalidated")
            .label(mnemonic(timeline.flow, race.work), "invalidated here");
    }
}
