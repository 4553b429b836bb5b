use crate::analysis::Analysis;
use crate::ir::{Inst, InstId, Operation};
use crate::isa::{Effects, StateSpace};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "unfenced-flag",
    group: Group::Suspicious,
    summary: "A `volatile` or relaxed store to global memory after a plain one, with no fence between.",
    explanation: "\
If the later store tells another block that the data is ready, that block may see the flag and \
still read the old data. A barrier does not help: it orders accesses only within its block. The \
rule cannot tell whether the store is such a flag.",
    bad: "\
st.global.u32 [%rd1], %r1;
st.volatile.global.u32 [%rd2], 1;
",
    good: "\
st.global.u32 [%rd1], %r1;
st.release.gpu.global.u32 [%rd2], 1;
",
    checks: &[Check::Function(check)],
};

fn stores_globally(analysis: &Analysis, inst: Inst) -> bool {
    matches!(inst.operation(), Operation::Store(_))
        && inst
            .accesses()
            .any(|it| analysis.fact(it.address).space_of(it) == Some(StateSpace::Global))
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(analysis) = context.analysis().filter(|it| it.ir.effects.contains(Effects::STRONG))
    else {
        return;
    };
    let ir = &analysis.ir;
    // The state is a plain store that no fence has followed. A barrier orders only within the block.
    let pass = |store: &mut Option<InstId>, inst: Inst| {
        let effects = inst.effects();
        if effects.intersects(Effects::RELEASE | Effects::CALL)
            || effects.contains(Effects::FENCE)
                && !effects.intersects(Effects::BARRIER | Effects::COLLECTIVE)
        {
            *store = None;
        } else if !effects.contains(Effects::STRONG) && stores_globally(analysis, inst) {
            *store = Some(inst.id);
        }
    };
    let join = |known: &mut Option<InstId>, other: &Option<InstId>| {
        known.is_none() && std::mem::replace(known, *other) != *other
    };
    let states = ir.cfg.forward(
        None,
        |block, store| ir.insts_in(block).for_each(|it| pass(store, it)),
        join,
    );
    for (block, mut store) in ir.cfg.blocks().zip(states.into_iter().flatten()) {
        for inst in ir.insts_in(block) {
            pass(&mut store, inst);
            let is_flag = || {
                inst.effects().contains(Effects::STRONG)
                    && stores_globally(analysis, inst)
                    && inst.stored_values().count() == 1
                    && inst.accesses().all(|it| it.size <= 4)
            };
            if let Some(store) = store.filter(|_| is_flag()) {
                let source = context.module.source;
                report
                    .warning(inst.mnemonic_span(source), "this flag may be seen before the data that was stored ahead of it")
                    .label(ir.inst(store).mnemonic_span(source), "no fence follows this store")
                    .help("publish with `st.release.gpu`, or put `fence.acq_rel.gpu` (`__threadfence()`) before it");
                return;
            }
        }
    }
}
