use crate::analysis::Base;
use crate::ir::{Barrier, Inst, Operation};
use crate::isa::Effects;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "early-block-exit",
    group: Group::Correctness,
    summary: "An access to another block's shared memory, with nothing to keep that block from exiting.",
    explanation: "\
The shared memory of a block is gone when the block exits. All blocks of a cluster run the same \
code, so if nothing follows a remote access but the end of the kernel, the owner may get there first.",
    bad: "\
.shared .align 4 .b32 cell;
barrier.cluster.arrive;
barrier.cluster.wait;
mapa.shared::cluster.u32 %r1, cell, 0;
ld.shared::cluster.u32 %r2, [%r1];
",
    good: "\
.shared .align 4 .b32 cell;
barrier.cluster.arrive;
barrier.cluster.wait;
mapa.shared::cluster.u32 %r1, cell, 0;
ld.shared::cluster.u32 %r2, [%r1];
barrier.cluster.arrive;
barrier.cluster.wait;
",
    checks: &[Check::Function(check)],
};

/// Whether it can tell another block that this one is done.
fn may_signal(inst: Inst) -> bool {
    matches!(
        inst.operation(),
        Operation::Barrier(Barrier::ClusterArrive) | Operation::Mbarrier(_) | Operation::Call
    ) || inst.effects().intersects(Effects::RELEASE | Effects::ASYNC)
}

fn check(context: &FunctionContext, report: &mut Report) {
    let maps = |it: &&crate::analysis::Analysis| {
        context.function.is_kernel() && it.ir.has(|it| it == Operation::MapToBlock)
    };
    let Some(analysis) = context.analysis().filter(maps) else { return };
    let (ir, is_followed) = (&analysis.ir, analysis.leads_to(may_signal));
    let last_signals: rustc_hash::FxHashMap<_, _> =
        ir.reachable().filter(|&it| may_signal(it)).map(|it| (it.block(), it.id)).collect();
    let remote = analysis
        .addresses()
        .filter(|(access, fact)| fact.base == Base::OtherBlock && !access.is_mbarrier);
    let last = remote.map(|it| (it.0, ir.inst(it.0.instruction))).find(|(_, inst)| {
        !inst.effects().contains(Effects::STRONG)
            && !is_followed[inst.block() as usize]
            && last_signals.get(&inst.block()).is_none_or(|&it| it < inst.id)
    });
    if let Some((access, _)) = last {
        let verb = if access.writes { "writes" } else { "reads" };
        report
            .warning(access.span, format!("this {verb} the shared memory of another block, which may have exited"))
            .help("end the kernel with `barrier.cluster.arrive` and `barrier.cluster.wait` (`cluster.sync()`)");
    }
}
