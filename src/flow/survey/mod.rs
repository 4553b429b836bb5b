//! One quick pass down the text that clears most functions of the faults that rules look for, so
//! that they need no graph and no SSA.
//!
//! The rules on registers and addresses report only what is wrong on every path. So one path on
//! which all is well clears a read or an access, and the survey follows the path of the latest
//! write. Whatever it cannot clear is a doubt, which the full analyses then settle.

mod control;
mod plan;
mod reach;
mod registers;
mod sketch;
mod walk;

use super::access::Demand;
use super::spread::Mixing;
use super::{BlockShape, Flow, Meeting, Pointer, Spread};
use crate::ast::operand::Node;
use crate::ast::{FunctionKind, Instruction, Operand, StatementKind};
use crate::isa::StateSpace;
use crate::isa::schema::Role;
use crate::sema::Declaration;

use plan::{Loading, Plan};
use registers::Registers;
use sketch::{Root, Sketch};
use walk::Walk;

bitflags::bitflags! {
    /// The kinds of fault that a function may have.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Doubts: u8 {
        const UNWRITTEN = 1;
        const BOUNDS = 1 << 1;
        const ALIGNMENT = 1 << 2;
        const SPACE = 1 << 3;
        const COHERENCE = 1 << 4;
        const DIVERGENCE = 1 << 5;
        const MASK = 1 << 6;
        /// Of an indexed access that may never run.
        const CONDITIONAL_BOUNDS = 1 << 7;
    }
}

/// How many labels may stand between a branch's target and the `ret` that it leads to.
const MOST_LABELS: usize = 8;

struct Survey<'a> {
    flow: Flow<'a>,
    plans: &'a [Plan],
    registers: Registers<'a>,
    walk: Walk,
    /// 0 unless the size of a block is known.
    last_thread: i64,
    /// The roots of global stores, and of non-coherent loads.
    stored: u64,
    cached: u64,
    doubts: Doubts,
}

/// The instruction at hand.
#[derive(Clone, Copy)]
struct Step {
    index: usize,
    /// In the order of the walk.
    place: u32,
    guard: Option<Spread>,
    first: u32,
    end: u32,
}

impl Flow<'_> {
    pub fn doubts(&self) -> Doubts {
        *self.analyses.doubts.get_or_init(|| {
            let mnemonics = self.body.mnemonics.iter().filter_map(|it| it.decoded.as_ref());
            let plans: Vec<Plan> = mnemonics.map(Plan::of).collect();
            let shape = BlockShape::of(self.function);
            let mut survey = Survey {
                flow: *self,
                plans: &plans,
                registers: Registers::new(*self),
                walk: Walk::new(self.body.statements.len()),
                last_thread: shape.sides.map_or(0, |_| shape.count as i64 - 1),
                stored: 0,
                cached: 0,
                doubts: Doubts::empty(),
            };
            let (mut start, mut taken) = (Some(0), 0);
            while let Some(index) = start {
                let end = survey.take_run(index, taken);
                taken += (end - index) as u32;
                survey.registers.reach.stop(taken);
                start = survey.walk.resume(end);
            }
            let mut doubts = survey.doubts;
            doubts.set(Doubts::COHERENCE, survey.stored & survey.cached != 0);
            doubts.set(Doubts::DIVERGENCE, survey.walk.control.may_split);
            if survey.registers.is_lost { Doubts::all() } else { doubts }
        })
    }
}

impl<'a> Survey<'a> {
    /// Takes statements until control stops or comes to one that was taken, and gives the next.
    fn take_run(&mut self, start: usize, taken: u32) -> usize {
        let (plans, nodes, statements) =
            (self.plans, &self.flow.body.nodes[..], &self.flow.body.statements);
        let shift = (taken + 1).wrapping_sub(start as u32);
        for (index, statement) in (start..).zip(&statements[start..]) {
            let place = (index as u32).wrapping_add(shift);
            let StatementKind::Instruction { mnemonic, first_node, end_node, guarded } =
                statement.kind
            else {
                let is_label = matches!(statement.kind, StatementKind::Label);
                if is_label && !self.walk.arrive(index, place, &mut self.registers.reach) {
                    return index;
                }
                continue;
            };
            let guard = guarded.then(|| self.registers.name(first_node).spread);
            let step =
                Step { index, place, guard, first: first_node + u32::from(guarded), end: end_node };
            let is_scalar = || nodes[step.first as usize].is_plain_name();
            match plans[mnemonic as usize] {
                Plan::Arithmetic(arithmetic) if is_scalar() => {
                    let mut node = step.first + 1;
                    let a = self.registers.operand(&mut node);
                    let b = if node < step.end {
                        self.registers.operand(&mut node)
                    } else {
                        Sketch::number(0)
                    };
                    let c = if node < step.end {
                        self.registers.operand(&mut node)
                    } else {
                        Sketch::number(0)
                    };
                    self.write(step, step.first, Sketch::after(arithmetic, [a, b, c]));
                }
                // Compilers copy what is unwritten, which is as good as no write.
                Plan::Copy
                    if is_scalar()
                        && self.registers.is_unwritten(step.first + 1)
                        && self.registers.is_unwritten(step.first) => {}
                Plan::Copy if is_scalar() => {
                    let value = self.registers.operand(&mut (step.first + 1));
                    self.write(step, step.first, value);
                }
                Plan::Copy | Plan::Arithmetic(_) => self.other(step, Mixing::Separate),
                Plan::Conversion(conversion) => self.convert(step, conversion),
                Plan::Load(demand, mixing, loading) => {
                    self.load(step, &nodes[step.first as usize], demand, mixing, loading)
                }
                Plan::Store(demand) => {
                    let mut node = step.first;
                    let address = self.registers.address(&mut node);
                    self.access(address, demand, true);
                    self.read_from(node, step);
                }
                plan @ (Plan::Branch | Plan::Switch | Plan::Leave) => {
                    match plan {
                        Plan::Branch => self.branch(step),
                        Plan::Switch => self.switch(step),
                        _ => {}
                    }
                    if !guarded {
                        return index + 1;
                    }
                }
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
        }
        statements.len()
    }

    fn instruction(&self, step: Step) -> Option<Instruction<'a>> {
        self.flow.body.instruction(step.index)
    }

    #[inline(always)]
    fn write(&mut self, step: Step, node: u32, mut sketch: Sketch) {
        let mut run = self.walk.run;
        if let Some(guard) = step.guard {
            (sketch.spread, run) = (sketch.spread.max(guard.scattered()), step.place);
        }
        if self.registers.write(node, sketch, step.place, run, || self.walk.control.spread()) {
            self.walk.control.widen(step.place);
        }
    }

    #[inline(always)]
    fn read_from(&mut self, mut node: u32, step: Step) {
        while node < step.end {
            self.registers.operand(&mut node);
        }
    }

    #[inline(never)]
    fn other(&mut self, step: Step, mixing: Mixing) {
        let roles = &self.flow.typing.roles()[step.first as usize..step.end as usize];
        let (mut inputs, mut written) = (Spread::UNIFORM, 0);
        for (node, &role) in (step.first..).zip(roles) {
            if role != Role::Write {
                inputs = inputs.max(self.registers.name(node).spread);
            }
            if role != Role::Read {
                written = node + 1;
            }
        }
        let result = Sketch::vague(mixing.apply(inputs));
        for (node, _) in (step.first..written).zip(roles).filter(|it| *it.1 != Role::Read) {
            self.write(step, node, result);
        }
    }

    fn convert(&mut self, step: Step, conversion: Option<(Option<StateSpace>, Pointer)>) {
        let mut node = step.first + 1;
        let mut address = self.registers.operand(&mut node);
        self.read_from(node, step);
        if let Some((wanted, result)) = conversion {
            if !address.pointer.converts(wanted, result) {
                self.doubts |= Doubts::SPACE;
            }
            address.pointer = result;
        }
        self.write(step, step.first, address);
    }

    #[inline(always)]
    fn load(
        &mut self,
        step: Step,
        results: &Node,
        demand: Demand,
        mixing: Mixing,
        loading: Loading,
    ) {
        let results = step.first..step.first + 1 + results.data;
        let mut node = results.end;
        let address = self.registers.address(&mut node);
        self.read_from(node, step);
        self.access(address, demand, loading == Loading::Atomic);
        let mut result = Sketch::vague(mixing.apply(address.spread));
        match loading {
            Loading::Argument => result.root = Root::argument(address),
            Loading::NonCoherent => self.cached |= address.root.bit(),
            Loading::Plain | Loading::Atomic => {}
        }
        results.for_each(|node| self.write(step, node, result));
    }

    #[inline(never)]
    fn accesses(&mut self, step: Step) -> Option<()> {
        for access in self.flow.accesses_in(self.instruction(step)?) {
            let address = self.registers.address(&mut { access.address.index });
            self.access(address, access.demand, access.may_change_global());
        }
        Some(())
    }

    #[inline(always)]
    fn access(&mut self, address: Sketch, demand: Demand, writes: bool) {
        if !address.pointer.suits(demand.space) {
            self.doubts |= Doubts::SPACE;
        }
        if (address.offset as u32 | address.lane_step()) & (demand.alignment - 1) != 0
            && address.root != Root::NONE
        {
            self.doubts |= Doubts::ALIGNMENT;
        }
        if let Some(number) = address.root.variable_number() {
            let limits = self.registers.variables[number];
            let last =
                i64::from(address.offset) + i64::from(address.lane_step()) * self.last_thread;
            let end = last + i64::from(demand.size);
            if end > limits.size.into() || (address.offset < 0 && address.is_exact()) {
                let may_not_run = !address.is_exact() && self.walk.control.is_conditional();
                self.doubts |=
                    if may_not_run { Doubts::CONDITIONAL_BOUNDS } else { Doubts::BOUNDS };
            }
            if limits.alignment < demand.alignment {
                self.doubts |= Doubts::ALIGNMENT;
            }
        }
        if writes && demand.may_be_global() {
            self.stored |= address.root.bit();
        }
    }

    #[inline(never)]
    fn meet(&mut self, step: Step, most: Meeting) -> Option<()> {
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
    fn branch(&mut self, step: Step) {
        let target = Operand { body: self.flow.body, index: step.first };
        if let Some(Declaration::Label(to)) = self.flow.names.declaration(target) {
            let (ends, only_exit) = ((step.index, to as usize), self.only_exits(to));
            self.walk.jump(ends, step.place, step.guard, only_exit, &mut self.registers.reach);
        }
    }

    #[inline(never)]
    fn switch(&mut self, step: Step) {
        let choice =
            self.registers.operand(&mut { step.first }).spread.max(step.guard.unwrap_or_default());
        let list = Operand { body: self.flow.body, index: step.end - 1 };
        for to in self.flow.targets(list) {
            self.walk.jump(
                (step.index, to as usize),
                step.place,
                Some(choice),
                false,
                &mut self.registers.reach,
            );
        }
    }

    /// Whether a thread that jumps to this label ends at once.
    #[inline(always)]
    fn only_exits(&self, label: u32) -> bool {
        let after = self.flow.body.statements[label as usize + 1..].iter().take(MOST_LABELS);
        let next = after.map(|it| it.kind).find(|it| !matches!(it, StatementKind::Label));
        matches!(next, Some(StatementKind::Instruction { mnemonic, guarded: false, .. })
            if matches!(self.plans[mnemonic as usize], Plan::Leave) && self.flow.function.kind == FunctionKind::Kernel)
    }
}
