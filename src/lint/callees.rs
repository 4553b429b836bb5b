//! Lets the analyses of a kernel follow its calls within the module.

use std::cell::Cell;

use super::context::FunctionContext;
use crate::ast::Function;
use crate::ir::{Callees, Unit};
use crate::isa::signature::{AddressSpace, Shape};
use crate::isa::{Decoded, Effects, StateSpace};

/// The text that may be inlined into a kernel, besides as much again as its own.
const MOST_INLINED_BYTES: usize = 256 << 10;
const DEEPEST_CALL: usize = 32;

pub struct ModuleCallees<'c> {
    caller: &'c FunctionContext<'c>,
    /// Whether a generic address that the caller passes on may be one of shared memory.
    has_shared: bool,
    room: Cell<usize>,
    depth: Cell<usize>,
}

impl<'c> ModuleCallees<'c> {
    pub fn of(caller: &'c FunctionContext<'c>) -> Self {
        let has_shared = caller.body.has(|it| it.effects.contains(Effects::CALL)) && {
            let mut variables =
                caller.names.entities.iter().filter_map(|it| it.declaration.variable());
            variables.any(|it| it.specifiers.space == StateSpace::Shared)
        };
        let room = Cell::new(MOST_INLINED_BYTES + caller.body.span.range().len());
        Self { caller, has_shared, room, depth: Cell::new(0) }
    }
}

impl Callees for ModuleCallees<'_> {
    fn is_silent(&self, function: &Function) -> bool {
        const LOUD: Effects = Effects::CALL
            .union(Effects::BARRIER)
            .union(Effects::ALIGNED)
            .union(Effects::COLLECTIVE)
            .union(Effects::ASYNC)
            .union(Effects::EXIT);
        let may_share = |decoded: &Decoded| {
            decoded.signatures.iter().flat_map(|it| &it.operands).any(|it| match it.shape {
                Shape::Address(AddressSpace::Generic) => self.has_shared || self.depth.get() > 0,
                Shape::Address(space) => space == AddressSpace::In(StateSpace::Shared),
                _ => false,
            })
        };
        function.body.as_ref().is_some_and(|body| {
            let mut all = body.mnemonics.iter().filter_map(|it| it.decoded.as_ref());
            !all.any(|it| it.effects.intersects(LOUD) || may_share(it))
        })
    }

    fn inline(&self, function: &Function, lower: &mut dyn FnMut(Unit)) {
        let Some(body) = function.body.as_ref().filter(|_| self.depth.get() < DEEPEST_CALL) else {
            return;
        };
        let Some(room) = self.room.get().checked_sub(body.span.range().len()) else { return };
        self.room.set(room);
        let body = body.unpacked_once();
        if let Some(unit) = FunctionContext::with_body(self.caller, function, &body).unit() {
            self.depth.set(self.depth.get() + 1);
            lower(unit);
            self.depth.set(self.depth.get() - 1);
        }
    }
}
