use crate::analysis::run::{Delivered, FaultKind};
use crate::lint::rules::prelude::*;
use crate::wording::counted;

pub const RULE: Rule = Rule {
    name: "mbarrier-byte-count",
    group: Group::Correctness,
    summary: "An mbarrier that expects another number of bytes than its copies deliver.",
    explanation: "\
A phase of an mbarrier ends when the bytes that `expect_tx` announced have been delivered, no more \
and no fewer. Otherwise the wait hangs, or ends before the data is there. The size of a tensor copy \
is not in the PTX, but it must fit its variable, and the same tensor maps must deliver the same \
bytes in every phase.",
    bad: "\
// ptxfmt: block(1)
.shared .align 16 .b8 tile[16];
.shared .align 8 .b64 full;
mbarrier.init.shared.b64 [full], 1;
mbarrier.arrive.expect_tx.shared.b64 _, [full], 32;
cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%rd1], 16, [full];
",
    good: "\
// ptxfmt: block(1)
.shared .align 16 .b8 tile[16];
.shared .align 8 .b64 full;
mbarrier.init.shared.b64 [full], 1;
mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%rd1], 16, [full];
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence() {
        let FaultKind::ByteCount { expected, delivered } = it.kind else { continue };
        let but = match delivered {
            Delivered::Exactly(0) => "nothing delivers any".into(),
            Delivered::Exactly(bytes) => format!("it gets {bytes}"),
            Delivered::AtMost(i64::MAX) => "a tensor copy delivers more".into(),
            Delivered::AtMost(room) => format!("its copies have room for only {room}"),
            Delivered::Elsewhere(bytes) => format!("{bytes} for the same tensor maps elsewhere"),
        };
        let message = match expected {
            0 => "no `expect_tx` announces the bytes that this copy gives its mbarrier".into(),
            _ => format!("the mbarrier expects {}, but {but}", counted(expected, "byte")),
        };
        let finding = it.warn(report, it.mnemonic(it.fault.at.inst), message);
        finding.help("announce the sum of the copies' sizes with `mbarrier.arrive.expect_tx`");
        if let Some(other) = it.fault.other {
            finding.label(it.mnemonic(other.inst), "the other count");
        }
    }
}
