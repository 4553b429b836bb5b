use crate::analysis::run::FaultKind;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "register-budget",
    group: Group::Correctness,
    summary: "A `setmaxnreg.inc` that asks for more registers than other warps give up.",
    explanation: "\
A block keeps the registers that it was launched with, which `.maxnreg` or the launch bounds fix. \
`setmaxnreg.inc` waits until other warps have released enough of them with `setmaxnreg.dec`.",
    bad: "\
.version 8.0
.target sm_90a
.entry k()
.reqntid 256
.maxnreg 128
{
.reg .pred %p;
.reg .b32 %r;
mov.u32 %r, %tid.x;
setp.lt.u32 %p, %r, 128;
@%p setmaxnreg.dec.sync.aligned.u32 64;
@!%p setmaxnreg.inc.sync.aligned.u32 216;
bar.sync 0;
}
",
    good: "\
.version 8.0
.target sm_90a
.entry k()
.reqntid 256
.maxnreg 128
{
.reg .pred %p;
.reg .b32 %r;
mov.u32 %r, %tid.x;
setp.lt.u32 %p, %r, 128;
@%p setmaxnreg.dec.sync.aligned.u32 40;
@!%p setmaxnreg.inc.sync.aligned.u32 216;
bar.sync 0;
}
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for it in context.evidence() {
        let FaultKind::RegistersShort { asked, available } = it.kind else { continue };
        let message = format!(
            "{} waits here for ever: this asks for {asked} more registers, and only {available} have been given up",
            it.own_thread()
        );
        it.warn(report, it.mnemonic(it.fault.at.inst), message)
            .help("ask for fewer, or give up more with `setmaxnreg.dec` in the other warpgroups");
    }
}
