//! What the survey does at an instruction of any shape.

use super::memory::Need;
use super::plan::{Conversion, Loading, Plan, Shortcut};
use super::sketch::Sketch;
use super::{Doubts, Survey};
use crate::ast::{Instruction, Operand, StatementKind};
use crate::flow::arithmetic::Arithmetic;
use crate::flow::spread::Mixing;
use crate::flow::{Meeting, Spread};
use crate::isa::schema::Role;
use crate::sema::Declaration;

/// How many labels may stand between a branch's target and the `ret` that it leads to.
const MOST_LABELS: usize = 8;

/// The instruction at hand.
#[derive(Clone, Copy)]
pub struct Step {
    pub index: u32,
    /// In the order of the walk.
    pub place: u32,
    /// The nodes of its operands.
    pub first: u32,
    pub end: u32,
    pub guard: Option<Spread>,
}

impl<'a> Survey<'a> {
    /// Says whether control can pass on to the next statement.
    #[inline(always)]
    pub(super) fn take(&mut self, plan: &Plan, step: &Step) -> bool {
        match *plan {
            Plan::Arithmetic(Shortcut::Copy, _) => self.copy(step),
            Plan::Arithmetic(_, ref arithmetic) => self.arithmetic(step, arithmetic),
            Plan::Conversion(conversion) => self.convert(step, conversion),
            Plan::Load(ref need, mixing, loading) => self.load(step, need, mixing, loading),
            Plan::Store(ref need) => self.store(step, need),
            Plan::Branch => self.branch(step),
            Plan::Switch => self.switch(step),
            Plan::Leave => {}
            Plan::Other { mixing, meeting, has_address } => {
                if has_address {
                    self.accesses(step);
                }
                if let Some(meeting) = meeting {
                    self.meet(step, meeting);
                }
                self.other(step, mixing);
            }
        }
        step.guard.is_some() || !matches!(plan, Plan::Branch | Plan::Switch | Plan::Leave)
    }

    fn instruction(&self, step: &Step) -> Option<Instruction<'a>> {
        self.flow.body.instruction(step.index as usize)
    }

    fn writes_scalar(&self, step: &Step) -> bool {
        self.flow.body.nodes[step.first as usize].is_plain_name()
    }

    #[inline(always)]
    fn write(&mut self, step: &Step, node: u32, sketch: Sketch) {
        self.registers.write(
            self.registers.entity(node),
            sketch,
            step.place,
            step.guard,
            &mut self.walk,
        );
    }

    #[inline(always)]
    fn read_from(&mut self, node: u32, step: &Step) {
        (node..step.end).for_each(|node| _ = self.registers.name(node));
    }

    #[inline(never)]
    fn copy(&mut self, step: &Step) {
        let is_unwritten = |node| self.registers.is_unwritten(self.registers.entity(node));
        if !self.writes_scalar(step) {
            self.other(step, Mixing::Separate);
        // Compilers copy what is unwritten, which is as good as no write.
        } else if !is_unwritten(step.first + 1) || !is_unwritten(step.first) {
            let value = self.registers.operand(&mut (step.first + 1));
            self.write(step, step.first, value);
        }
    }

    #[inline(never)]
    fn arithmetic(&mut self, step: &Step, arithmetic: &Arithmetic) {
        if !self.writes_scalar(step) {
            return self.other(step, Mixing::Separate);
        }
        let mut node = step.first + 1;
        let mut next =
            || if node < step.end { self.registers.operand(&mut node) } else { Sketch::number(0) };
        let result = Sketch::after(arithmetic.operator, arithmetic, [next(), next(), next()]);
        self.write(step, step.first, result);
    }

    #[inline(never)]
    fn other(&mut self, step: &Step, mixing: Mixing) {
        let nodes = step.first as usize..step.end as usize;
        let names = &self.flow.names.bindings()[nodes.clone()];
        let names = names.iter().zip(&self.flow.typing.roles()[nodes]);
        let (mut inputs, mut results) = (Spread::UNIFORM, 0);
        for (&entity, &role) in names.clone() {
            if role == Role::Write {
                results += 1;
            } else {
                inputs =
                    inputs.max(self.registers.read(entity).map_or(Spread::UNIFORM, |it| it.spread));
            }
        }
        // What is read as well has had a write already.
        let result = Sketch::vague(mixing.apply(inputs));
        for (&entity, _) in names.filter(|it| *it.1 == Role::Write).take(results) {
            self.registers.write(entity, result, step.place, step.guard, &mut self.walk);
        }
    }

    #[inline(never)]
    fn convert(&mut self, step: &Step, conversion: Option<Conversion>) {
        let mut node = step.first + 1;
        let mut address = self.registers.operand(&mut node);
        self.read_from(node, step);
        if let Some(conversion) = conversion {
            let root = self.memory.convert(address.root, conversion);
            address = Sketch { root, ..address.plus(Sketch::address(root)) };
        }
        self.write(step, step.first, address);
    }

    /// Reads the operands from the address at `node` on.
    #[inline(always)]
    fn access(&mut self, step: &Step, mut node: u32, need: &Need) -> Sketch {
        let address = self.registers.address(&mut node);
        self.read_from(node, step);
        self.memory.access(address, need, || self.walk.control.is_conditional());
        address
    }

    #[inline(always)]
    fn load(&mut self, step: &Step, need: &Need, mixing: Mixing, loading: Loading) {
        let results = step.first..step.first + 1 + self.flow.body.nodes[step.first as usize].data;
        let address = self.access(step, results.end, need);
        let mut result = Sketch::vague(mixing.apply(address.spread));
        match loading {
            Loading::Argument => result.root = address.root.argument(address.offset),
            Loading::NonCoherent => self.memory.cache(address),
            Loading::Plain => {}
        }
        results.for_each(|node| self.write(step, node, result));
    }

    #[inline(always)]
    fn store(&mut self, step: &Step, need: &Need) {
        self.access(step, step.first, need);
    }

    #[inline(never)]
    fn accesses(&mut self, step: &Step) -> Option<()> {
        for access in self.flow.accesses_in(self.instruction(step)?) {
            let address = self.registers.address(&mut { access.address.index });
            let need = Need::new(access.demand, access.may_change_global());
            self.memory.access(address, &need, || self.walk.control.is_conditional());
        }
        Some(())
    }

    #[inline(always)]
    fn meet(&mut self, step: &Step, most: Meeting) -> Option<()> {
        let meeting = match most {
            Meeting::Block | Meeting::Unaligned => self.flow.meeting(self.instruction(step)?)?,
            Meeting::Members => {
                let mask = self.registers.operand(&mut (step.end - 1));
                if mask.spread == Spread::UNKNOWN {
                    return None;
                } else if mask.constant() != Some(-1) {
                    self.doubts |= Doubts::MASK;
                }
                most
            }
            Meeting::Warp | Meeting::Warpgroup => most,
        };
        self.walk.control.meet(step.place, meeting, step.guard);
        Some(())
    }

    #[inline(always)]
    fn branch(&mut self, step: &Step) {
        let target = Operand { body: self.flow.body, index: step.first };
        if let Some(Declaration::Label(to)) = self.flow.names.declaration(target) {
            let only_exits = self.only_exits(to);
            self.walk.jump(step, to as usize, only_exits, &mut self.registers.reach);
        }
    }

    #[inline(never)]
    fn switch(&mut self, step: &Step) {
        let choice = self.registers.operand(&mut { step.first }).spread;
        let step = Step { guard: step.guard.max(Some(choice)), ..*step };
        for to in self.flow.targets(Operand { body: self.flow.body, index: step.end - 1 }) {
            self.walk.jump(&step, to as usize, false, &mut self.registers.reach);
        }
    }

    /// Whether a thread that jumps to this label ends at once.
    #[inline(always)]
    fn only_exits(&self, label: u32) -> bool {
        let after = self.flow.body.statements[label as usize + 1..].iter().take(MOST_LABELS);
        match after.map(|it| &it.kind).find(|it| !matches!(it, StatementKind::Label)) {
            Some(&StatementKind::Instruction { mnemonic, guarded: false, .. }) => {
                matches!(self.plans[mnemonic as usize], Plan::Leave)
                    && self.flow.function.is_kernel()
            }
            _ => false,
        }
    }
}
