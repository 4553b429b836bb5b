//! What a template does to memory that the code around it can see.

use crate::ast::Instruction;
use crate::isa::op::Ld;
use crate::isa::signature::{AddressSpace, Expected, Shape};
use crate::isa::{Effects, Op, StateSpace};
use crate::lint::rules::prelude::*;

/// Which of `LOAD` and `STORE` it does to memory that the program can also write.
pub fn accesses(context: &AsmContext, instruction: Instruction) -> Effects {
    let is_read_only = matches!(instruction.op(), Some(Op::Ld(Ld { nc: true, .. })));
    let mut operands = context.typing.operands(instruction);
    if is_read_only || !operands.any(|(_, expected)| is_shared_with_host(expected)) {
        return Effects::empty();
    }
    instruction.effects() & (Effects::LOAD | Effects::STORE)
}

fn is_shared_with_host(expected: &Expected) -> bool {
    match &expected.shape {
        Shape::Address(AddressSpace::Generic) => true,
        Shape::Address(AddressSpace::In(space)) => {
            matches!(space, StateSpace::Global | StateSpace::Shared | StateSpace::Local)
        }
        Shape::Tuple(parts) => parts.iter().any(is_shared_with_host),
        _ => false,
    }
}
