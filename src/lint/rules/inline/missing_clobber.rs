use super::memory_use::accesses;
use crate::isa::Effects;
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "asm-missing-clobber",
    group: Group::Suspicious,
    summary: "A volatile `asm` statement that uses or orders memory, without a `\"memory\"` clobber.",
    explanation: "\
`volatile` keeps a statement in order only with other volatile code. Without the clobber, the \
compiler may move the loads and stores of the C++ across a barrier, a wait or an access in the \
template. Constant, read-only and tensor memory are not counted.",
    bad: "asm volatile(\"griddepcontrol.wait;\");\n",
    good: "asm volatile(\"griddepcontrol.wait;\" : : : \"memory\");\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    let statement = context.statement;
    // `asm-missing-volatile` asks for both.
    if statement.clobbers_memory || !statement.is_volatile() || !context.is_sound() {
        return;
    }
    let found = context.body.instructions().find_map(|instruction| {
        let accesses = accesses(context, instruction);
        let verb = match () {
            () if instruction.effects().intersects(Effects::BARRIER | Effects::FENCE) => "orders",
            () if accesses.contains(Effects::STORE) => "writes",
            () if accesses.contains(Effects::LOAD) => "reads",
            () => return None,
        };
        Some((instruction, verb))
    });
    let Some((instruction, verb)) = found else { return };
    let mnemonic = &instruction.mnemonic().text;
    let message =
        format!("`{mnemonic}` {verb} memory, but this statement has no `\"memory\"` clobber");
    let separator = if statement.clobbers_others { "," } else { "" };
    let clobber = format!("{}{separator} \"memory\"", " :".repeat(3 - statement.colons));
    report
        .warning(context.locate_mnemonic(instruction), message)
        .help(format!("add `{}` before the `)`", clobber.trim_start()))
        .likely_fix(Span::at(statement.last_part_end), clobber);
}
