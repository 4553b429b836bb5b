use crate::analysis::run::FaultKind;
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
// ptxfmt: block(1)
.shared .align 8 .b64 ready[2];
mbarrier.init.shared.b64 [ready], 1;
mbarrier.arrive.shared.b64 _, [ready+8];
",
    good: "\
// ptxfmt: block(1)
.shared .align 8 .b64 ready[2];
mbarrier.init.shared.b64 [ready+8], 1;
mbarrier.arrive.shared.b64 _, [ready+8];
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence() {
        let FaultKind::MbarrierUnset { is_invalidated } = it.kind else { continue };
        let when = if is_invalidated {
            "after it was invalidated"
        } else {
            "before any `mbarrier.init` has set it up"
        };
        let span =
            it.inst().accesses().find(|it| it.is_mbarrier).map_or(it.inst().span(), |it| it.span);
        let finding = it.warn(
            report,
            span,
            format!("{} uses the mbarrier at {} {when}", it.own_thread(), it.place()),
        );
        match it.fault.other {
            Some(other) => finding.label(it.mnemonic(other.inst), "invalidated here"),
            None => finding.help(
                "have one thread run `mbarrier.init` on it first, and then synchronize the block",
            ),
        };
    }
}
