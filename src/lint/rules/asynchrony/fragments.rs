//! The registers that `wgmma.mma_async` works on, and the instructions that name them.

use super::queue::Queue;
use super::timeline::{Timeline, is_call};
use crate::ast::{Instruction, OperandKind};
use crate::flow::{Flow, Mention};
use crate::isa::Op;
use crate::lint::rules::prelude::*;
use crate::sema::EntityId;

pub struct Fragments<'a> {
    /// The `wgmma` instructions, and all others that name a fragment's register or a copy of one.
    pub timeline: Timeline<'a>,
}

impl<'a> Fragments<'a> {
    pub fn of(context: &'a FunctionContext) -> Option<Self> {
        let flow = context.flow().filter(|it| it.body.has(|it| is_mma(&it.op)))?;
        let mut is_watched = vec![false; flow.names.entities.len()];
        for (operation, _) in flow.body.select(|it| it.decoded.as_ref().filter(|it| is_mma(&it.op)))
        {
            registers(flow, operation).for_each(|it| is_watched[it.entity.index()] = true);
        }
        let movs =
            flow.body.select(|it| it.decoded.as_ref().filter(|it| matches!(it.op, Op::Mov(_))));
        let mut copies: Vec<_> =
            movs.filter_map(|(it, _)| Some((it, copy_source(flow, it)?))).collect();
        copies.sort_by_key(|it| flow.cfg().rank(flow.cfg().block_of(it.0)));
        for (copy, source) in copies {
            if is_watched[source.index()] {
                flow.mentions_in(copy).for_each(|it| is_watched[it.entity.index()] |= it.writes());
            }
        }
        let events = flow.body.instructions().filter(|&it| {
            let is_own = |op: &Op| {
                is_mma(op)
                    || matches!(op, Op::WgmmaFence(_))
                    || Queue::marked_by(op) == Some(Queue::Wgmma)
            };
            if it.op().is_some_and(is_own) || is_call(it) {
                return true;
            }
            flow.mentions_in(it).any(|it| is_watched[it.entity.index()])
        });
        Some(Self { timeline: Timeline::with(flow, events) })
    }

    pub fn is_operation(instruction: Instruction) -> bool {
        instruction.op().is_some_and(is_mma)
    }

    pub fn operations(&self) -> impl Iterator<Item = Instruction<'a>> {
        self.timeline.those(is_mma)
    }

    /// The accumulators, which it writes, and then the registers of A, if there are any.
    pub fn registers(&self, operation: Instruction<'a>) -> impl Iterator<Item = Mention<'a>> {
        registers(self.timeline.flow, operation)
    }

    /// Whether two operations have the same accumulators, and so run in order.
    pub fn continues(&self, first: Instruction<'a>, second: Instruction<'a>) -> bool {
        let names = self.timeline.flow.names;
        let accumulators = |it: Instruction<'a>| {
            it.operands().next().into_iter().flat_map(|it| it.parts()).map(|it| names.id(it))
        };
        accumulators(first).eq(accumulators(second))
    }
}

fn is_mma(op: &Op) -> bool {
    matches!(op, Op::WgmmaMmaAsync(_))
}

fn registers<'a>(flow: Flow<'a>, operation: Instruction<'a>) -> impl Iterator<Item = Mention<'a>> {
    let mut operands = operation.operands();
    let start = operands.next().map_or(0, |it| it.index);
    let end = operands.find(|it| it.kind() != OperandKind::Vector).map_or(0, |it| it.index);
    flow.mentions_in(operation).filter(move |it| (start..end).contains(&it.operand.index))
}

/// The register that a `mov` copies from: the first, if it packs several.
pub fn copy_source(flow: Flow, instruction: Instruction) -> Option<EntityId> {
    let Op::Mov(_) = instruction.op()? else { return None };
    let source = instruction.operands().nth(1)?.descendants().find_map(|it| flow.names.id(it))?;
    flow.names.entities[source.index()].declaration.register().map(|_| source)
}
