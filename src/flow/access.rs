//! The places in memory that instructions read and write.

use super::Flow;
use crate::ast::{Instruction, Operand};
use crate::isa::schema::Role;
use crate::isa::signature::{AddressSpace, Expected, Shape};
use crate::isa::{Op, StateSpace};

/// One address operand, other than one in tensor memory.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub instruction: Instruction<'a>,
    pub address: Operand<'a>,
    pub role: Role,
    pub demand: Demand,
}

impl Access<'_> {
    pub fn may_change_global(&self) -> bool {
        matches!(self.role, Role::Write | Role::ReadWrite) && self.demand.may_be_global()
    }

    /// Whether an instruction loads through a cache that stores do not update.
    pub fn is_noncoherent(op: &Op) -> bool {
        matches!(op, Op::Ldu(_)) || matches!(op, Op::Ld(it) if it.nc || it.proxy_readonly)
    }
}

/// What an instruction asks of an address.
#[derive(Clone, Copy)]
pub struct Demand {
    /// There is none for a generic address.
    pub space: Option<StateSpace>,
    /// A power of two.
    pub alignment: u32,
    /// The bytes that it touches for certain.
    pub size: u32,
}

impl Demand {
    #[inline]
    pub(super) fn may_be_global(self) -> bool {
        matches!(self.space, None | Some(StateSpace::Global))
    }

    /// What the ISA description states, if `expected` is an address.
    #[inline]
    pub(super) fn of(expected: &Expected) -> Option<Self> {
        let space = match expected.shape {
            Shape::Address(AddressSpace::Generic) => None,
            Shape::Address(AddressSpace::In(space)) => Some(space),
            _ => return None,
        };
        let size = expected.bytes.unwrap_or(u32::from(expected.role != Role::Refer));
        Some(Self { space, alignment: 1 << size.max(1).trailing_zeros(), size })
    }

    /// Adds what depends on another operand, or on the kind of instruction.
    fn completed(self, instruction: Instruction, role: Role) -> Self {
        let stated = || {
            let size = instruction.operands().nth(2).and_then(Operand::int);
            size.and_then(|it| u32::try_from(it).ok())
        };
        let (alignment, size) = match instruction.op() {
            // The source may be read in part, or not at all.
            Some(Op::CpAsync(_)) => (stated(), if role == Role::Read { None } else { stated() }),
            Some(Op::CpAsyncBulk(_) | Op::CpReduceAsyncBulk(_)) => (Some(16), stated()),
            Some(Op::CpAsyncBulkTensor(_) | Op::CpReduceAsyncBulkTensor(_)) => (Some(128), Some(1)),
            // Not every thread's address is used.
            Some(Op::Ldmatrix(_) | Op::Stmatrix(_)) => (Some(16), Some(1)),
            _ => return self,
        };
        Self { alignment: alignment.unwrap_or(1).max(1), size: size.unwrap_or(0), ..self }
    }
}

impl<'a> Flow<'a> {
    pub fn accesses_in(
        &self,
        instruction: Instruction<'a>,
    ) -> impl Iterator<Item = Access<'a>> + use<'a> {
        self.typing.operands(instruction).filter_map(move |(address, expected)| {
            let (mut demand, role) = (Demand::of(expected)?, expected.role);
            if expected.bytes.is_none() {
                demand = demand.completed(instruction, role);
            }
            Some(Access { instruction, address, role, demand })
        })
    }

    /// Those of the reachable instructions, in the order of the text.
    pub fn accesses(&self) -> impl Iterator<Item = Access<'a>> + use<'a> {
        let flow = *self;
        self.reachable_instructions().flat_map(move |it| flow.accesses_in(it))
    }
}
