use super::memory::{Home, Memory, Place};
use super::queue::{Mark, bulk_completion};
use super::race::{Bearing, Race, Work, distinct};
use super::timeline::{Timeline, is_call};
use super::touch::{takes_descriptors, touches_memory};
use crate::ast::Instruction;
use crate::flow::state_space;
use crate::isa::modifier::Proxy;
use crate::isa::{Effects, Op, StateSpace};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-proxy-fence",
    group: Group::Suspicious,
    summary: "A store that a bulk copy or a tensor core reads with no `fence.proxy.async` between.",
    explanation: "\
Bulk copies, `wgmma` and `tcgen05` reach memory through the async proxy, and may miss what \
ordinary stores have written, even after a barrier. Each thread that stores should run \
`fence.proxy.async` before the barrier. A fence that names a state space covers only that one.",
    bad: "\
.shared .align 16 .b8 tile[16];
st.shared.v4.u32 [tile], {1, 2, 3, 4};
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
",
    good: "\
.shared .align 16 .b8 tile[16];
st.shared.v4.u32 [tile], {1, 2, 3, 4};
fence.proxy.async.shared::cta;
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
",
    checks: &[Check::Function(check)],
};

fn uses_async_proxy(op: &Op) -> bool {
    bulk_completion(op).is_some() || takes_descriptors(op)
}

fn check(context: &FunctionContext, report: &mut Report) {
    let flow = context.flow().filter(|it| it.body.has(|it| uses_async_proxy(&it.op)));
    let Some(flow) = flow else { return };
    let timeline = Timeline::of(flow, |it| {
        touches_memory(it) && it.effects.intersects(Effects::STORE | Effects::ASYNC)
            || matches!(it.op, Op::FenceProxy(_) | Op::MembarProxy(_))
    });
    let memory = Memory::of(&timeline);
    let is_plain =
        |it: &&Place| !it.instruction.effects().intersects(Effects::ASYNC | Effects::VOLATILE);
    let stores = memory.places.iter().filter(|it| it.writes()).filter(is_plain);
    let races = stores.filter_map(|it| race(&timeline, &memory, it)).collect();
    for race in distinct(&timeline, races, |it| orders(it, StateSpace::Shared)) {
        let Some(store) = memory.at(race.work).iter().find(|it| it.writes()) else { continue };
        let name = memory.name(store);
        let message = format!("{name} is read through the async proxy with no fence after a store");
        let finding = report.warning(race.span, message);
        race.label(flow, finding, "stored here", "the fence");
        let space = if store.is_shared() { "shared::cta" } else { "global" };
        finding
            .help(format!("put `fence.proxy.async.{space}` after the store, before any barrier"));
    }
}

fn race<'a>(timeline: &Timeline<'a>, memory: &Memory<'a>, store: &Place<'a>) -> Option<Race<'a>> {
    let space = store.space.filter(|it| matches!(it, StateSpace::Shared | StateSpace::Global))?;
    let work =
        Work { timeline, start: store.instruction, mark: |it| Mark::drain_if(orders(it, space)) };
    work.race(|event, looped| {
        let places = if event.op().is_some_and(uses_async_proxy) { memory.at(event) } else { &[] };
        let meets = |it: &&Place<'a>| {
            // A variable may hold other things too, but hardly where an address cannot be worked out.
            let is_tile = matches!(store.home, Some(Home::Static(_)))
                && it.shares_home(store)
                && store.fixed_offset().is_none()
                && memory.sample(store).number.zip(memory.sample(it).number).is_none();
            memory.meets(store, it, looped) || is_tile && it.may_meet(store)
        };
        match places.iter().filter(|it| !it.is_mbarrier).find(meets) {
            Some(place) if place.reads() => Bearing::Needs(place.operand.span()),
            Some(_) => Bearing::Replaces,
            None => Bearing::None,
        }
    })
}

/// Whether it orders the generic and the async proxy in `space`.
fn orders(event: Instruction, space: StateSpace) -> bool {
    match event.op() {
        Some(Op::FenceProxy(it)) if it.r#async => {
            it.space.is_none_or(|it| state_space(it) == space)
        }
        Some(Op::FenceProxy(it)) => it.proxy == Some(Proxy::AsyncGeneric),
        Some(Op::MembarProxy(it)) => it.proxy == Proxy::Async,
        _ => is_call(event),
    }
}
