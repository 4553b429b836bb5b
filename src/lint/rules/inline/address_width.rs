use crate::ast::{Instruction, Operand};
use crate::diagnostic::Severity;
use crate::inline_asm::{Constraint, exists_on};
use crate::isa::signature::{AddressSpace, Shape};
use crate::isa::{Op, StateSpace, Suffix, Target};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "asm-address-width",
    group: Group::Spec,
    summary: "A global or generic address in an `asm` operand of fewer than 64 bits.",
    explanation: "\
A pointer needs a register of 64 bits. Only an offset into shared, local, constant or parameter \
space fits 32, and then the instruction has to name that space. It is an error where `ptxas` refuses \
the narrow address, as in `ld`, `st`, `atom` and `mbarrier`. It is a warning where `ptxas` assembles \
an access to the wrong place: `ldmatrix` and `cp.async.mbarrier.arrive` without `.shared` go wrong \
on `sm_80`. `asm-narrow-address` has the generic addresses that work from `sm_90` on.",
    bad: "asm volatile(\"st.global.u32 [%0], 1;\" : : \"r\"(pointer) : \"memory\");\n",
    good: "asm volatile(\"st.global.u32 [%0], 1;\" : : \"l\"(pointer) : \"memory\");\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    narrow_addresses(context, report, false);
}

/// Reports either the narrow addresses that work in practice, or the others.
pub(super) fn narrow_addresses(context: &AsmContext, report: &mut Report, that_work: bool) {
    for instruction in context.body.instructions() {
        let mut check = |base: Option<Operand>, space| {
            if let Some(base) = base
                && let Some(bits) = narrow_bits(context, base)
                && works(context, instruction, space) == that_work
            {
                address(context, report, instruction, base, bits, space);
            }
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

fn narrow_bits(context: &AsmContext, base: Operand) -> Option<u32> {
    let Constraint::Register(ty) = context.operand_at(base.span())?.constraint else { return None };
    Some(ty.bits()).filter(|&bits| bits < 64)
}

/// Whether `ptxas` takes a narrow address for a sign of 32-bit code, which it no longer compiles.
fn is_refused(instruction: Instruction) -> bool {
    let name = instruction.decoded().map_or("", |decoded| decoded.definition.name);
    let opcodes = [
        "ld",
        "ldu",
        "st",
        "atom",
        "red",
        "prefetch",
        "prefetchu",
        "applypriority",
        "discard",
        "mbarrier",
        "multimem",
    ];
    !name.contains(".async")
        && !name.contains(".bulk")
        && name.split('.').next().is_some_and(|opcode| opcodes.contains(&opcode))
}

/// From `sm_90` on, the low half of a generic address in shared memory is the offset.
fn works(context: &AsmContext, instruction: Instruction, space: &str) -> bool {
    const LAST_BEFORE: Target = Target(89, Suffix::Portable);
    let is_late = context.header.platform.target.is_some_and(|target| target.0 > LAST_BEFORE.0)
        || context.body.has(|decoded| !exists_on(decoded, LAST_BEFORE));
    space == "generic" && is_late && !is_refused(instruction)
}

fn address(
    context: &AsmContext,
    report: &mut Report,
    instruction: Instruction,
    base: Operand,
    bits: u32,
    space: &str,
) {
    let Some(operand) = context.operand_at(base.span()) else { return };
    let (span, mnemonic) = (context.locate(base.span()), &instruction.mnemonic().text);
    let name = context.written(span);
    let severity = if is_refused(instruction) { Severity::Error } else { Severity::Warning };
    let message = format!("{name} has {bits} bits, but `{mnemonic}` takes a {space} address of 64");
    report
        .add(severity, span, message)
        .label(operand.constraint_span, "its register is chosen here")
        .help("a pointer needs 64 bits; an offset into shared memory needs `.shared`");
}
