use crate::ast::{Instruction, Operand};
use crate::inline_asm::Constraint;
use crate::isa::signature::{AddressSpace, Shape};
use crate::isa::{Op, StateSpace};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "asm-address-width",
    group: Group::Spec,
    summary: "A global or generic address in an `asm` operand of fewer than 64 bits.",
    explanation: "\
A pointer needs the constraint `l`. Only an offset into shared, local, constant or parameter space \
fits `r`, and then the instruction has to name that space. For most instructions `ptxas` refuses \
the narrow address from `sm_90` on. For some, such as `ldmatrix`, it assembles an access to the \
wrong place.",
    bad: "asm volatile(\"st.global.u32 [%0], 1;\" : : \"r\"(pointer) : \"memory\");\n",
    good: "asm volatile(\"st.global.u32 [%0], 1;\" : : \"l\"(pointer) : \"memory\");\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    for instruction in context.body.instructions() {
        let mut check = |base: Option<Operand>, space| {
            base.into_iter().for_each(|base| address(context, report, instruction, base, space));
        };
        for (operand, expected) in context.typing.operands(instruction) {
            match &expected.shape {
                Shape::Address(AddressSpace::In(StateSpace::Global)) => {
                    check(operand.parts().next(), "global");
                }
                Shape::Address(AddressSpace::Generic) => check(operand.parts().next(), "generic"),
                // A tensor map.
                Shape::Tuple(parts) if parts[0].ty.is_some_and(|ty| ty.definition().bits == 64) => {
                    check(operand.parts().next(), "tensor map's");
                }
                _ => {}
            }
        }
        if let Some(Op::Isspacep(_)) = instruction.op() {
            check(instruction.operands().nth(1), "generic");
        }
    }
}

fn address(
    context: &AsmContext,
    report: &mut Report,
    instruction: Instruction,
    base: Operand,
    space: &str,
) {
    let Some(operand) = context.operand_at(base.span()) else { return };
    let Constraint::Register(ty) = operand.constraint else { return };
    if ty.bits() < 64 {
        let (span, mnemonic) = (context.locate(base.span()), &instruction.mnemonic().text);
        let (name, bits) = (context.cpp(span), ty.bits());
        report
            .error(
                span,
                format!("{name} has {bits} bits, but `{mnemonic}` takes a {space} address of 64"),
            )
            .label(operand.constraint_span, "its constraint is here")
            .help("use the constraint `l` for a pointer; an offset into shared memory needs `.shared`");
    }
}
