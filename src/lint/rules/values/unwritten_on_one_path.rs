use super::unwritten_register;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "unwritten-on-one-path",
    group: Group::Suspicious,
    summary: "What is worked out from an unwritten register reaches a result on some paths only.",
    explanation: "\
As for `unwritten-register`, an instruction computes with a register that no path has written. But \
its result then meets a proper value from another path, so the fault shows only if the instruction \
runs. Compilers leave such code for a variable that the source does not initialize, often on a \
path that is never taken.",
    bad: "\
mov.u32 %r1, %tid.x;
setp.eq.u32 %p1, %r1, 0;
@%p1 add.u32 %r1, %r1, %r2;
st.shared.u32 [%r1], 0;
",
    good: "\
mov.u32 %r1, %tid.x;
setp.eq.u32 %p1, %r1, 0;
@%p1 add.u32 %r1, %r1, 4;
st.shared.u32 [%r1], 0;
",
    checks: &[Check::Function(|context, report| unwritten_register::check(context, false, report))],
};
