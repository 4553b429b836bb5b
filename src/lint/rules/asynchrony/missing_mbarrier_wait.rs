use super::pending::{label_start, pending, verb};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-mbarrier-wait",
    group: Group::Correctness,
    summary: "Shared memory that is read before the mbarrier of its bulk copy has been waited for.",
    explanation: "\
A bulk copy into shared memory tells only its mbarrier that it is complete: neither a barrier nor \
`cp.async.bulk.wait_group` waits for it. Run `mbarrier.try_wait` on that mbarrier in a loop, until \
it gives true. A `try_wait` may give up early, so it counts only on the path where it succeeded.",
    bad: "\
// ptxfmt: block(1)
.shared .align 16 .b8 tile[16];
.shared .align 8 .b64 full;
mbarrier.init.shared.b64 [full], 1;
mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%rd1], 16, [full];
bar.sync 0;
ld.shared.u32 %r1, [tile];
st.global.u32 [%rd1], %r1;
",
    good: "\
// ptxfmt: block(1)
.shared .align 16 .b8 tile[16];
.shared .align 8 .b64 full;
mbarrier.init.shared.b64 [full], 1;
mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%rd1], 16, [full];
WAIT:
mbarrier.try_wait.parity.shared.b64 %p1, [full], 0;
@!%p1 bra WAIT;
ld.shared.u32 %r1, [tile];
st.global.u32 [%rd1], %r1;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for (it, _, writes) in pending(context, None) {
        let message = match writes {
            Some(writes) => format!(
                "{} {} {} while a bulk copy into it may be pending",
                it.own_thread(),
                verb(writes),
                it.place()
            ),
            None => "nothing waits for the mbarrier of this copy".into(),
        };
        let finding = it.warn(report, it.address(it.fault.at.inst), message);
        label_start(
            it,
            finding.help("run `mbarrier.try_wait` on the copy's mbarrier until it gives true"),
        );
    }
}
