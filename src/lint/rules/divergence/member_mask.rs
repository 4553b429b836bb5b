use super::fork::report_fork;
use crate::analysis::run::{FaultKind, Party};
use crate::isa::OperandName;
use crate::lint::evidence::{Evidence, lanes};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "member-mask",
    group: Group::Correctness,
    summary: "A member mask that leaves out a lane that runs, or names one that cannot arrive.",
    explanation: "\
The last operand of `shfl.sync`, `vote.sync`, `match`, `redux`, `elect` and `bar.warp.sync` says \
which lanes of the warp take part. A lane that runs the instruction has to be in it. Each lane in \
it has to run the same kind of instruction, or exit; if it waits somewhere else, the warp hangs. \
Before sm_70 the lanes have to run the very same instruction.",
    bad: "mov.u32 %r1, %tid.x;\nshfl.sync.idx.b32 %r2, %r1, 0, 31, 0x0000ffff;\n",
    good: "mov.u32 %r1, %tid.x;\nshfl.sync.idx.b32 %r2, %r1, 0, 31, 0xffffffff;\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence() {
        match it.kind {
            FaultKind::Diverged { party: Party::Members, is_fatal: true, present, absent } => {
                report_absent(it, present, absent, report)
            }
            FaultKind::OutsideMask { outside, present } => {
                let span =
                    it.inst().named(OperandName::Membermask).map_or(it.inst().span(), |it| it.span);
                let verb = if outside.is_power_of_two() { "runs" } else { "run" };
                it.warn(
                    report,
                    span,
                    format!(
                        "this mask leaves out {}, which also {verb} {}",
                        lanes(outside),
                        it.name()
                    ),
                )
                .help(format!(
                    "use the mask `{present:#010x}`, or keep the other lanes away with a branch"
                ));
            }
            _ => {}
        }
    }
}

pub(super) fn report_absent(it: Evidence, present: u32, absent: u32, report: &mut Report) {
    report_fork(it, &format!("waits for {}, which cannot come to it", lanes(absent)), report)
        .help(format!("use the mask `{present:#010x}`, or move it to where every lane passes"));
}
