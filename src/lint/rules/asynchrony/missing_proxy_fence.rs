use crate::analysis::run::FaultKind;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-proxy-fence",
    group: Group::Suspicious,
    summary: "Shared memory that a bulk copy or a tensor core reads with no `fence.proxy.async` after a store.",
    explanation: "\
Bulk copies, `wgmma` and `tcgen05` reach memory through the async proxy, and may miss what \
ordinary stores have written, even after a barrier. Each thread that stores should run \
`fence.proxy.async` before the barrier. A fence that names a state space covers only that one.",
    bad: "\
// ptxfmt: block(1)
.shared .align 16 .b8 tile[16];
st.shared.v4.u32 [tile], {1, 2, 3, 4};
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
",
    good: "\
// ptxfmt: block(1)
.shared .align 16 .b8 tile[16];
st.shared.v4.u32 [tile], {1, 2, 3, 4};
fence.proxy.async.shared::cta;
cp.async.bulk.global.shared::cta.bulk_group [%rd1], [tile], 16;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(it) = context.evidence().find(|it| it.kind == FaultKind::Unfenced) else { return };
    let message =
        format!("{} is read through the async proxy with no fence after a store", it.variable());
    let finding = report.warning(it.address(it.fault.at.inst), message);
    finding.help("put `fence.proxy.async.shared::cta` after the store, before any barrier");
    if let Some(store) = it.fault.other {
        finding.label(it.mnemonic(store.inst), "stored here");
    }
}
