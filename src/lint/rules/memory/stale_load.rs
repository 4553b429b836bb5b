use crate::analysis::run::FaultKind;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "stale-load",
    group: Group::Correctness,
    summary: "A non-coherent load of memory that the kernel has stored to.",
    explanation: "\
`ld.global.nc` and `ldu` go through a cache that stores do not update, so they are only for data \
that stays the same while the kernel runs. After a store, by the same thread or by another, they \
may give the old value, and no barrier or fence changes that. In CUDA C++ the cause is `__ldg`, or \
`const __restrict__` on a pointer that has an alias.",
    bad: "\
.entry k(.param .u64 p)
{
.reg .b32 %r;
.reg .b64 %rd;
ld.param.u64 %rd, [p];
st.global.u32 [%rd], 1;
ld.global.nc.u32 %r, [%rd];
}
",
    good: "\
.entry k(.param .u64 p)
{
.reg .b32 %r;
.reg .b64 %rd;
ld.param.u64 %rd, [p];
st.global.u32 [%rd], 1;
ld.global.u32 %r, [%rd];
}
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence().filter(|it| it.kind == FaultKind::StaleLoad) {
        let Some(store) = it.fault.other else { continue };
        let message = format!(
            "in {}, {} may miss what this kernel has stored there",
            it.own_thread(),
            it.name()
        );
        it.warn(report, it.mnemonic(it.fault.at.inst), message)
            .label(it.address(store.inst), format!("{} stores to it here", it.thread(store)))
            .help("use a plain `ld.global` for memory that the kernel changes");
    }
}
