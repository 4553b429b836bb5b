use std::ops::Range;

use crate::analysis::Analysis;
use crate::ir::{BlockId, Inst, Operation, Source, Special};
use crate::isa::{Effects, StateSpace};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "weak-spin",
    group: Group::Correctness,
    summary: "A loop that waits for a flag with a plain load.",
    explanation: "\
A plain load may be served from a cache that other multiprocessors do not update, and `ptxas` may \
move it out of the loop. Then the loop never ends. The rule reports a loop that has no fence and no \
barrier, and in which nothing changes from one pass to the next but what it loads.",
    bad: "\
POLL:
ld.global.u32 %r1, [%rd1];
setp.eq.u32 %p1, %r1, 0;
@%p1 bra POLL;
",
    good: "\
POLL:
ld.acquire.gpu.global.u32 %r1, [%rd1];
setp.eq.u32 %p1, %r1, 0;
@%p1 bra POLL;
",
    checks: &[Check::Function(check)],
};

/// A loop that only waits is short.
const MOST_INSTRUCTIONS: usize = 32;

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(analysis) = context.local_analysis() else { return };
    let cfg = &analysis.ir.cfg;
    for blocks in
        cfg.blocks().filter_map(|it| cfg.loops_around(it).next().filter(|all| all.start == it))
    {
        let Some(load) = polled(analysis, blocks) else { continue };
        let span = load.mnemonic_span(context.module.source);
        report
            .warning(span, format!("this loop waits for memory to change, but {} need never see another thread's store", context.code(span)))
            .help("poll with `ld.relaxed` or `ld.acquire` and a scope, or with `ld.volatile`");
    }
}

/// A plain load, if every pass of the loop does the same but for what it loads.
fn polled(analysis: &Analysis, blocks: Range<BlockId>) -> Option<Inst<'_>> {
    let ir = &analysis.ir;
    let body: Vec<Inst> = blocks
        .clone()
        .take(MOST_INSTRUCTIONS + 1)
        .flat_map(|it| ir.insts_in(it))
        .take(MOST_INSTRUCTIONS + 1)
        .collect();
    let is_plain = |it: &Inst| {
        (Effects::LOAD | Effects::NONCOHERENT | Effects::BRANCH).contains(it.effects())
            || it.effects() == Effects::VOLATILE && it.outputs().next().is_none()
    };
    if body.len().max(blocks.len()) > MOST_INSTRUCTIONS || !body.iter().all(is_plain) {
        return None;
    }
    let writes = |inst: &Inst, register| inst.outputs().any(|it| it.register() == Some(register));
    // A register that a pass reads before it writes it, is carried from the pass before.
    let carries = body.iter().enumerate().any(|(at, inst)| {
        inst.mentions().filter(|it| it.1.is_read()).any(|(index, operand)| match operand.source {
            Source::Register(it) => {
                body.iter().any(|inst| writes(inst, it))
                    && analysis
                        .writer(index)
                        .is_none_or(|writer| !body[..at].iter().any(|it| it.id == writer.id))
            }
            source => source == Source::Special(Special::Varying),
        })
    });
    let is_open = |it: &Inst| {
        it.accesses().any(|it| {
            matches!(
                analysis.fact(it.address).space_of(it),
                None | Some(StateSpace::Global | StateSpace::Shared)
            )
        })
    };
    let leaves =
        blocks.clone().any(|it| ir.cfg.successors(it).iter().any(|it| !blocks.contains(it)));
    body.into_iter().find(|it| {
        leaves && !carries && matches!(it.operation(), Operation::Load(_)) && is_open(it)
    })
}
