//! One quick pass down the text that clears most functions of the faults that rules look for, so
//! that they need no graph and no SSA.
//!
//! The rules on registers and addresses report only what is wrong on every path. So one path on
//! which all is well clears a read or an access, and the survey follows the path of the latest
//! write. Whatever it cannot clear is a doubt, which the full analyses then settle.

mod control;
mod memory;
mod plan;
mod reach;
mod registers;
mod root;
mod sketch;
mod steps;
mod walk;

use super::Flow;
use super::arithmetic::Operator;
use crate::ast::StatementKind;
use memory::Memory;
use plan::{Plan, Shortcut};
use registers::Registers;
use sketch::Sketch;
use steps::Step;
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

struct Survey<'a> {
    flow: Flow<'a>,
    plans: &'a [Plan],
    registers: Registers<'a>,
    memory: Memory,
    walk: Walk,
    doubts: Doubts,
}

impl Flow<'_> {
    #[inline]
    pub fn doubts(&self) -> Doubts {
        *self.analyses.doubts.get_or_init(|| Survey::of(*self))
    }
}

impl Survey<'_> {
    fn of(flow: Flow) -> Doubts {
        let mnemonics = flow.body.mnemonics.iter();
        let plans: Vec<Plan> =
            mnemonics.map(|it| it.decoded.as_ref().map_or(Plan::Leave, Plan::of)).collect();
        let mut memory = Memory::new(flow.function);
        let (registers, walk) =
            (Registers::new(flow, &mut memory), Walk::new(flow.body.statements.len()));
        let mut survey =
            Survey { flow, plans: &plans, registers, memory, walk, doubts: Doubts::empty() };
        let (mut start, mut taken) = (Some(0), 0);
        while let Some(index) = start {
            let end = survey.take_run(index, taken);
            taken += (end - index) as u32;
            survey.registers.reach.stop(taken);
            start = survey.walk.resume(end);
        }
        survey.doubts.set(Doubts::DIVERGENCE, survey.walk.control.may_split);
        if survey.registers.is_lost {
            Doubts::all()
        } else {
            survey.doubts | survey.memory.doubts()
        }
    }

    /// Takes statements until control stops or comes to one that was taken, and gives the next.
    fn take_run(&mut self, start: usize, taken: u32) -> usize {
        let (plans, statements) = (self.plans, &self.flow.body.statements);
        let index_at = |place: u32| start + (place - taken - 1) as usize;
        for (place, statement) in (taken + 1..).zip(&statements[start..]) {
            let StatementKind::Instruction { mnemonic, first_node, end_node: end, guarded } =
                statement.kind
            else {
                let is_label = matches!(statement.kind, StatementKind::Label);
                if is_label && !self.walk.arrive(index_at(place), place, &mut self.registers.reach)
                {
                    return index_at(place);
                }
                continue;
            };
            let plan = &plans[mnemonic as usize];
            if !guarded
                && self.take_simple(plan, first_node as usize, end as usize, place).is_some()
            {
                continue;
            }
            let guard = guarded.then(|| self.registers.name(first_node).spread);
            let (index, first) = (index_at(place) as u32, first_node + u32::from(guarded));
            if !self.take(plan, &Step { index, place, first, end, guard }) {
                return index_at(place) + 1;
            }
        }
        statements.len()
    }

    /// Most instructions are arithmetic on plain names and numbers, with no guard.
    #[inline(always)]
    fn take_simple(&mut self, plan: &Plan, first: usize, end: usize, place: u32) -> Option<()> {
        let Plan::Arithmetic(shortcut, arithmetic) = plan else { return None };
        let (registers, zero) = (&mut self.registers, Sketch::number(0));
        let (entity, result) = match *registers.bindings.get(first..end)? {
            [entity, a, b] => {
                let inputs =
                    [registers.simple(a, first + 1)?, registers.simple(b, first + 2)?, zero];
                let result = match shortcut {
                    Shortcut::Add => Sketch::after(Operator::Add, arithmetic, inputs),
                    Shortcut::And => Sketch::after(Operator::And, arithmetic, inputs),
                    Shortcut::ShiftLeft => Sketch::after(Operator::ShiftLeft, arithmetic, inputs),
                    Shortcut::ShiftRight => Sketch::after(Operator::ShiftRight, arithmetic, inputs),
                    Shortcut::Compare(cmp) => {
                        Sketch::after(Operator::Compare(*cmp), arithmetic, inputs)
                    }
                    Shortcut::Binary => Sketch::after(arithmetic.operator, arithmetic, inputs),
                    Shortcut::Copy | Shortcut::Not => return None,
                };
                (entity, result)
            }
            [entity, a] => match (shortcut, registers.simple(a, first + 1)?) {
                (Shortcut::Copy, a) => (entity, a),
                (_, a) => (entity, Sketch::after(Operator::Not, arithmetic, [a, zero, zero])),
            },
            _ => return None,
        };
        registers.write(entity, result, place, None, &mut self.walk);
        Some(())
    }
}
