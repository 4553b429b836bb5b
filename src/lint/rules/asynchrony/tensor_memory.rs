//! What the `tcgen05` instructions do with tensor memory.

use super::timeline::Timeline;
use crate::ast::{Instruction, Operand};
use crate::flow::Flow;
use crate::isa::Op;
use crate::isa::signature::{AddressSpace, Shape};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Allocate,
    Free,
    Relinquish,
    Load,
    Store,
    /// `mma`, `cp` and `shift`, which an mbarrier tracks.
    Compute,
}

impl Action {
    pub fn of(op: &Op) -> Option<Self> {
        Some(match op {
            Op::Tcgen05Alloc(_) => Self::Allocate,
            Op::Tcgen05Dealloc(_) => Self::Free,
            Op::Tcgen05RelinquishAllocPermit(_) => Self::Relinquish,
            Op::Tcgen05Ld(_)
            | Op::Tcgen05LdRed(_)
            | Op::Tcgen05LdSpcompress(_)
            | Op::Tcgen05LdRedSpcompress(_) => Self::Load,
            Op::Tcgen05St(_) => Self::Store,
            Op::Tcgen05Mma(_) | Op::Tcgen05MmaWs(_) | Op::Tcgen05Cp(_) | Op::Tcgen05Shift(_) => {
                Self::Compute
            }
            _ => return None,
        })
    }

    pub fn at(event: Instruction) -> Option<Self> {
        Self::of(event.op()?)
    }

    pub fn is_at(self, event: Instruction) -> bool {
        Self::at(event) == Some(self)
    }

    pub fn all<'a>(self, timeline: &Timeline<'a>) -> Vec<Instruction<'a>> {
        timeline.those(|op| Self::of(op) == Some(self)).collect()
    }

    pub fn is_access(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::Compute)
    }
}

/// The actions of a function that has any, with the instructions that are `also` wanted.
pub fn timeline<'a>(flow: Option<Flow<'a>>, also: fn(&Op) -> bool) -> Option<Timeline<'a>> {
    let flow = flow.filter(|it| it.body.has(|it| Action::of(&it.op).is_some()))?;
    Some(Timeline::of(flow, |it| Action::of(&it.op).is_some() || also(&it.op)))
}

fn addresses<'a>(flow: Flow<'a>, event: Instruction<'a>) -> impl Iterator<Item = Operand<'a>> {
    let operands = flow.typing.operands(event);
    let addresses =
        operands.filter(|it| matches!(it.1.shape, Shape::Address(AddressSpace::TensorMemory)));
    addresses.map(|it| it.0)
}

/// Whether `later` names the address that `earlier` loads from or writes to.
pub fn have_same_address<'a>(
    flow: Flow<'a>,
    earlier: Instruction<'a>,
    later: Instruction<'a>,
) -> bool {
    addresses(flow, earlier).next().map(|it| flow.value(it)).is_some_and(|first| {
        addresses(flow, later).any(|it| flow.value(it).distance_from(&first) == Some(0))
    })
}

/// How many columns an `alloc` or a `dealloc` is for.
pub fn columns<'a>(flow: Flow<'a>, event: Instruction<'a>) -> Option<i64> {
    Some((flow.value(event.operands().nth(1)?).constant()? as u32).into())
}
