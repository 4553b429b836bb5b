use super::removal::{Confidence, remove_statement};
use crate::ast::Instruction;
use crate::flow::{Flow, Mention};
use crate::isa::modifier::Sem;
use crate::isa::{Decoded, Effects, Op};
use crate::lint::rules::prelude::*;
use crate::sema::{Declaration, Entity};

pub const RULE: Rule = Rule {
    name: "dead-result",
    group: Group::Style,
    summary: "An instruction that only writes registers, and whose result nothing reads.",
    explanation: "\
`ptxas` drops it, so it costs nothing, but a later instruction may be reading the wrong register. \
Instructions that also do something else, such as `atom`, `shfl` and volatile loads, are not \
reported, nor are registers that debug information names. Of a chain that leads nowhere, the last \
instruction is reported.",
    bad: "add.u32 %r2, %r1, 1;\nst.global.u32 [%rd1], %r1;\n",
    good: "add.u32 %r2, %r1, 1;\nst.global.u32 [%rd1], %r2;\n",
    checks: &[Check::Function(check)],
};

/// How many statements are searched for the one that overwrites a result.
const NEARBY_STATEMENTS: usize = 64;

fn only_writes_registers(decoded: &Decoded) -> bool {
    let acquires = match decoded.op {
        Op::Ld(it) => it.sem == Some(Sem::Acquire),
        Op::MultimemLdReduce(it) => it.sem == Some(Sem::Acquire),
        _ => false,
    };
    !acquires && (Effects::LOAD | Effects::CARRY_IN).contains(decoded.effects)
}

/// Whether the caller, another function or a debugger may read a register.
fn is_seen_outside(context: &FunctionContext, register: &Entity) -> bool {
    let is_private = match register.declaration {
        Declaration::Variable(it) => context.body.span.touches(it.name.start),
        Declaration::Parameter(_) => !context.module.template,
        _ => false,
    };
    !is_private || context.is_in_debug_info(context.text(register.first_use))
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.local_flow() else { return };
    let liveness = flow.liveness();
    let pure = context.body.select(|it| it.decoded.as_ref().filter(|it| only_writes_registers(it)));
    for (instruction, _) in pure {
        let mut written = flow.ssa().written_by(instruction).peekable();
        let is_dead = written.peek().is_some()
            && written.all(|(version, register)| {
                !liveness.is_read(version, register)
                    && !is_seen_outside(context, &context.names.entities[register.index()])
            });
        if is_dead {
            describe(context, &flow, instruction, report);
        }
    }
}

fn describe(context: &FunctionContext, flow: &Flow, instruction: Instruction, report: &mut Report) {
    let results = flow.mentions_in(instruction).filter(Mention::writes);
    let results: Vec<Mention> = results.collect();
    let (Some(first), Some(last)) = (results.first(), results.last()) else { return };
    let span = first.operand.span().to(last.operand.full_span());
    let finding = match results.len() {
        1 => report.warning(span, format!("this value of {} is never read", context.code(span))),
        _ => report.warning(span, "none of these results is ever read"),
    };
    let end = flow.cfg().statements(flow.cfg().block_of(instruction)).end;
    let later = (instruction.index as usize + 1..end).take(NEARBY_STATEMENTS);
    let mut later = later.filter_map(|it| context.body.instruction(it));
    let overwrites = |it: &Mention| it.entity == first.entity && it.writes();
    if let Some(next) = later.find_map(|it| flow.mentions_in(it).find(overwrites)) {
        finding.label(next.operand.span(), "overwritten here");
    }
    finding.help("use the result, or remove the instruction");
    remove_statement(finding, context.module.source, instruction.span(), Confidence::Likely);
}
