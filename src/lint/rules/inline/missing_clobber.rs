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
compiler may move the loads and stores around it across a barrier, a wait or an access in the \
template. Constant, read-only and tensor memory are not counted.",
    bad: "asm volatile(\"griddepcontrol.wait;\");\n",
    good: "asm volatile(\"griddepcontrol.wait;\" : : : \"memory\");\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    let statement = context.statement;
    // `asm-missing-volatile` asks for both.
    if statement.clobber.is_made || !statement.is_volatile() || !context.is_sound() {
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
    let message = format!("`{mnemonic}` {verb} memory, but this statement does not clobber it");
    let finding = report.warning(context.locate_mnemonic(instruction), message);
    finding.help(statement.dialect.for_clobber);
    if let Some((at, text)) = statement.clobber.insertion {
        finding.likely_fix(Span::at(at), text);
    }
}
