use super::memory_use::accesses;
use crate::isa::Effects;
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "asm-missing-volatile",
    group: Group::Suspicious,
    summary: "An `asm` statement that reads or changes outside state, but is not `volatile`.",
    explanation: "\
Without `volatile`, the compiler takes a statement for a function of its inputs. It may merge two \
reads of a clock or of memory into one, hoist one out of a loop, and delete an atomic whose result \
is unused. A statement without outputs is always volatile. A plain load with a `\"memory\"` clobber \
is not reported, nor a load from constant or read-only memory.",
    bad: "asm(\"mov.u32 %0, %%clock;\" : \"=r\"(now));\n",
    good: "asm volatile(\"mov.u32 %0, %%clock;\" : \"=r\"(now));\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    let statement = context.statement;
    if statement.is_volatile() || !context.is_sound() {
        return;
    }
    let register = context.names.entities.iter().find_map(|entity| {
        let is_volatile = matches!(entity.declaration, Declaration::Special(it) if it.volatile);
        is_volatile.then(|| {
            let fault = format!("{} changes over time", context.code(entity.first_use));
            (context.locate(entity.first_use), fault, false)
        })
    });
    let instruction = || {
        context.body.instructions().find_map(|instruction| {
            let (effects, accesses) = (instruction.effects(), accesses(context, instruction));
            let what = if accesses.contains(Effects::STORE) {
                "writes memory"
            } else if accesses.contains(Effects::LOAD) && !statement.clobber.is_made {
                "reads memory that may change"
            } else if effects.intersects(Effects::VOLATILE | Effects::BARRIER | Effects::FENCE) {
                "depends on more than its operands"
            } else {
                return None;
            };
            let fault = format!("`{}` {what}", instruction.mnemonic().text);
            Some((context.locate_mnemonic(instruction), fault, !accesses.is_empty()))
        })
    };
    let Some((span, fault, uses_memory)) = register.or_else(instruction) else { return };
    let dialect = statement.dialect;
    let finding = report.warning(span, format!("{fault}, but this statement is not volatile"));
    finding.help(match uses_memory && !statement.clobber.is_made {
        true => format!("{}, and {}", dialect.for_volatile, dialect.for_clobber),
        false => dialect.for_volatile.to_owned(),
    });
    if let Some((at, text)) = statement.volatile.insertion {
        finding.likely_fix(Span::at(at), text);
    }
}
