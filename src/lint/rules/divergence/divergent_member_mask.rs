use super::member_mask::{is_alone, missed, report_missed};
use super::splits::distinct;
use crate::ast::Instruction;
use crate::flow::{Doubts, Flow, Split};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "divergent-member-mask",
    group: Group::Suspicious,
    summary: "A member mask that names lanes which may go another way.",
    explanation: "\
An instruction with a member mask waits for every lane in the mask that has not exited. Here a \
condition sends some of those lanes elsewhere. Either it depends on something unknown, such as the \
size of the input, and the code works only if the warp happens to agree. Or the lanes go on to other \
work, and the instruction stalls until they exit and gets no values from them. Take the mask from \
`vote.sync.ballot` on the condition, before the branch.",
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
    let Some(flow) = context.flow_if(Doubts::DIVERGENCE) else { return };
    for found in distinct(flow, |split, instruction| is_doubtful(&flow, split, instruction)) {
        report_missed(context, &flow, found, report);
    }
}

fn is_doubtful<'a>(flow: &Flow<'a>, split: &Split, instruction: Instruction<'a>) -> bool {
    let mask = || flow.variation(instruction.operands().last()?).constant();
    match split.threads {
        Some(_) => !split.others_wait && missed(flow, split, instruction).is_some(),
        None => is_alone(flow, split) && mask().is_some_and(|it| it as u32 == u32::MAX),
    }
}
