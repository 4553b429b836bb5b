use crate::inline_asm::{Constraint, Direction};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "asm-early-clobber",
    group: Group::Suspicious,
    summary: "An `asm` output that is written before the last read of an input.",
    explanation: "\
The compiler assumes that all inputs are read before any output is written, so it may give both \
one register. With nvcc that happens when a `+` operand and an input hold the same value. Write the \
output last, or mark it with `&`.",
    bad: "asm(\"shl.b32 %0, %0, 1; add.u32 %0, %0, %1;\" : \"+r\"(total) : \"r\"(x));\n",
    good: "asm(\"shl.b32 %0, %0, 1; add.u32 %0, %0, %1;\" : \"+&r\"(total) : \"r\"(x));\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    if !context.is_sound() {
        return;
    }
    let operands = &context.statement.operands;
    // Only operands of one constraint can share a register, and there are few constraints.
    let mut last_reads = Vec::new();
    for read in context.uses.iter().rev().filter(|it| it.reads()) {
        let input = &operands[read.operand];
        if input.direction == Direction::In
            && matches!(input.constraint, Constraint::Register(_))
            && last_reads.iter().all(|&(it, _)| it != input.constraint)
        {
            last_reads.push((input.constraint, read));
        }
    }
    let mut writes = context.uses.iter().filter(|it| it.writes());
    let early = writes.find_map(|write| {
        let output = &operands[write.operand];
        let &(_, read) = last_reads.iter().find(|it| it.0 == output.constraint)?;
        let is_exposed = output.direction != Direction::In && !output.is_early_clobber;
        (is_exposed && write.instruction.index < read.instruction.index).then_some((write, read))
    });
    let Some((write, read)) = early else { return };
    let output = &operands[write.operand];
    let (written, read) = (context.locate(write.name.span()), context.locate(read.name.span()));
    let help = match context.respelled(output, output.direction, true) {
        Some(marked) => format!("write the output last, or make it `{marked}`"),
        None => "write the output last".to_owned(),
    };
    let message = format!(
        "{} is written before {} is read, and the two may share a register",
        context.written(written),
        context.written(read)
    );
    report.warning(written, message).label(read, "the input is read here").help(help);
}
