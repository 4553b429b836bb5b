use rustc_hash::FxHashSet;

use crate::inline_asm::Direction;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "asm-written-input",
    group: Group::Correctness,
    summary: "An `asm` template that writes one of its inputs.",
    explanation: "\
The compiler assumes that an input's register keeps its value. It may use the register again for \
that value, or for an equal one, and it does not copy the new value to the variable. Make the \
operand an output, or work in a register that the template declares.",
    bad: "asm volatile(\"ld.shared.u32 %1, [%0];\" : : \"r\"(address), \"r\"(value) : \"memory\");\n",
    good: "asm volatile(\"ld.shared.u32 %0, [%1];\" : \"=r\"(value) : \"r\"(address) : \"memory\");\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    // The elements of one vector are one fault, and so are all writes to one operand.
    let (mut reported, mut last_instruction) = (FxHashSet::default(), None);
    for write in context.uses.iter().filter(|it| it.writes()) {
        let (operand, index) =
            (&context.statement.operands[write.operand], write.instruction.index);
        if operand.direction != Direction::In
            || operand.is_misplaced()
            || !reported.insert(write.operand)
            || last_instruction.replace(index) == Some(index)
        {
            continue;
        }
        let (span, mnemonic) =
            (context.locate(write.name.span()), &write.instruction.mnemonic().text);
        report
            .warning(
                span,
                format!("`{mnemonic}` writes {}, which is an input", context.written(span)),
            )
            .label(operand.span, "the compiler assumes that this does not change")
            .help(context.statement.dialect.for_output);
    }
}
