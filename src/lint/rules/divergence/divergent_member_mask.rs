use super::member_mask::is_alone;
use super::splits::{distinct, report_split};
use crate::ast::Instruction;
use crate::flow::Split;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "divergent-member-mask",
    group: Group::Suspicious,
    summary: "A full member mask under a condition that may differ within a warp.",
    explanation: "\
A mask of `0xffffffff` makes the instruction wait for every lane of the warp that has not exited. \
This one is under a condition that depends on the lane and on something unknown, such as the size \
of the input, so it works only for the inputs on which the warp happens to agree. Take the mask \
from `vote.sync.ballot` on the condition, before the branch.",
    bad: "\
mov.u32 %r1, %tid.x;
ld.shared.u32 %r2, [%r1];
setp.ne.u32 %p1, %r2, 0;
@%p1 redux.sync.add.u32 %r2, %r2, 0xffffffff;
st.shared.u32 [%r1], %r2;
",
    good: "\
mov.u32 %r1, %tid.x;
ld.shared.u32 %r2, [%r1];
setp.ne.u32 %p1, %r2, 0;
vote.sync.ballot.b32 %r3, %p1, 0xffffffff;
@%p1 redux.sync.add.u32 %r2, %r2, %r3;
st.shared.u32 [%r1], %r2;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.flow() else { return };
    let is_wrong = |split: &Split, instruction| {
        let mask = || flow.variation(Instruction::operands(instruction).last()?).constant();
        split.threads.is_none()
            && is_alone(&flow, split)
            && mask().is_some_and(|it| it as u32 == u32::MAX)
    };
    for found in distinct(flow, is_wrong) {
        report_split(
            context,
            found,
            "waits for the whole warp, but some lanes may go another way",
            report,
        )
        .help("take the mask from `vote.sync.ballot` on the condition, before the lanes part");
    }
}
