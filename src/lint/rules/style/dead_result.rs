use super::removal::{Confidence, remove_statement};
use crate::ir::{Inst, Ir, Operand};
use crate::isa::Effects;
use crate::lint::rules::prelude::*;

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

/// How many instructions are searched for the one that overwrites a result.
const NEARBY_INSTRUCTIONS: usize = 64;

fn check(context: &FunctionContext, report: &mut Report) {
    const HARMLESS: Effects =
        Effects::LOAD.union(Effects::NONCOHERENT).union(Effects::STRONG).union(Effects::CARRY_IN);
    let Some(analysis) = context.local_analysis() else { return };
    let (ir, Some(liveness)) = (&analysis.ir, analysis.liveness()) else { return };
    liveness.visit(ir, &[], |inst, is_live, _| {
        // The caller, another function or a debugger may read a register too.
        let is_dead = |it: &Operand| {
            it.register().is_none_or(|id| {
                !is_live[id as usize]
                    && !ir.registers[id as usize].is_output
                    && !context.is_in_debug_info(context.text(it.span))
            })
        };
        if HARMLESS.contains(inst.effects()) && inst.outputs().all(is_dead) {
            describe(context, ir, inst, report);
        }
    });
}

fn describe(context: &FunctionContext, ir: &Ir, inst: Inst, report: &mut Report) {
    let results: Vec<&Operand> = inst.outputs().filter(|it| it.register().is_some()).collect();
    let (Some(first), Some(last)) = (results.first(), results.last()) else { return };
    let span = first.span.to(last.span);
    let finding = match results.len() {
        1 => report.warning(span, format!("this value of {} is never read", context.code(span))),
        _ => report.warning(span, "none of these results is ever read"),
    };
    let later = (inst.id + 1..ir.cfg.instructions(inst.block()).end).take(NEARBY_INSTRUCTIONS);
    if let Some(next) =
        later.flat_map(|it| ir.inst(it).outputs()).find(|it| it.source == first.source)
    {
        finding.label(next.span, "overwritten here");
    }
    finding.help("use the result, or remove the instruction");
    remove_statement(finding, context.module.source, inst.span(), Confidence::Likely);
}
