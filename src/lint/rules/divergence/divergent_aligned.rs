use super::splits::{distinct, report_split};
use crate::flow::{Doubts, Meeting};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "divergent-aligned",
    group: Group::Correctness,
    summary: "An `.aligned` instruction under a condition that differs within a warp.",
    explanation: "\
Every thread of a warp has to run the same `mma`, `wmma`, `ldmatrix`, `tcgen05.ld` or other \
`.aligned` instruction, and `wgmma` and `setmaxnreg` need all four warps of a warpgroup. Otherwise \
the result is undefined, or the kernel hangs. A condition on the number of the warp is fine, and \
so are threads that only exit.",
    bad: "\
mov.u32 %r1, %laneid;
setp.lt.u32 %p1, %r1, 8;
@%p1 ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [%r1];
st.shared.u32 [%r1], %r2;
",
    good: "\
mov.u32 %r1, %laneid;
ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [%r1];
st.shared.u32 [%r1], %r2;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.flow_if(Doubts::DIVERGENCE) else { return };
    for found in distinct(flow, |it, _| matches!(it.meeting, Meeting::Warp | Meeting::Warpgroup)) {
        let group = if found.0.meeting == Meeting::Warp { "warp" } else { "warpgroup" };
        let predicate = format!("needs the whole {group}, but only some of its threads come to it");
        report_split(context, found, &predicate, report).help(format!(
            "run it in every thread, or under a condition that the {group} agrees on"
        ));
    }
}
