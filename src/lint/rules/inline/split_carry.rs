use crate::isa::Effects;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "asm-split-carry",
    group: Group::Suspicious,
    summary: "A carry flag that is passed between `asm` statements that are not both volatile.",
    explanation: "\
The compiler does not know of the carry flag. It may reorder the statements, merge equal ones, or \
delete the first if its sum is unused. Put the whole chain in one statement, or make each part \
`volatile`.",
    bad: "\
asm(\"add.cc.u32 %0, %1, %2;\" : \"=r\"(sum) : \"r\"(a), \"r\"(b));
asm(\"addc.u32 %0, 0, 0;\" : \"=r\"(carry));
",
    good: "\
asm(\"add.cc.u32 %0, %2, %3; addc.u32 %1, 0, 0;\" : \"=r\"(sum), \"=r\"(carry) : \"r\"(a), \"r\"(b));
",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    let carry = Effects::CARRY_IN | Effects::CARRY_OUT;
    let first = context.body.instructions().find(|it| it.effects().intersects(carry));
    let Some(reader) = first.filter(|it| it.effects().contains(Effects::CARRY_IN)) else { return };
    let (setter, is_volatile) = (context.neighbours.carry_setter, context.statement.is_volatile());
    if !context.is_sound() || (is_volatile && setter.is_none_or(|it| it.is_volatile())) {
        return;
    }
    let message = format!(
        "`{}` reads the carry of another statement, and {} is not volatile",
        reader.mnemonic().text,
        if is_volatile { "that one" } else { "this one" }
    );
    let finding = report.warning(context.locate_mnemonic(reader), message);
    finding.help("put the whole chain in one statement, or make each part volatile");
    if let Some(setter) = setter {
        finding.label(setter.span, "the carry is last set here");
    }
}
