//! The registers that `wgmma.mma_async` and `tcgen05.ld` go on using after they have been issued.

use rustc_hash::FxHashMap;

use super::fault::{Fault, FaultKind};
use super::machine::{Doubt, Machine};
use super::order::Time;
use super::threads::{MOST_WARPS, Threads, WARP, WARPS_IN_WARPGROUP, bits};
use super::work::WorkId;
use crate::ir::{Inst, InstId, Operation, Queue, RegisterId};
use crate::isa::OperandName;

/// What a register is to the work that holds it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Result,
    /// Compilers copy accumulators with `mov`, and leave it to `ptxas` to merge the registers.
    Copy,
    Input,
}

#[derive(Clone, Copy, Default)]
struct State {
    held: Option<(WorkId, Part)>,
    /// What last wrote it, and when.
    written: Option<(InstId, Time)>,
}

#[derive(Default)]
pub struct Fragments {
    /// By register and warpgroup.
    states: FxHashMap<(RegisterId, usize), State>,
    fenced_at: [Time; MOST_WARPS],
}

/// The destination and the source of a plain copy between registers.
pub fn copied(inst: Inst) -> Option<(RegisterId, RegisterId)> {
    match (inst.operation(), inst.operands()) {
        (Operation::Move(_), [to, from]) if !from.is_written() => {
            to.register().zip(from.register())
        }
        _ => None,
    }
}

fn warpgroup(threads: &Threads) -> usize {
    threads.first() / WARP / WARPS_IN_WARPGROUP
}

impl Fragments {
    pub fn fence(&mut self, threads: &Threads, now: Time) {
        bits(threads.warps()).for_each(|warp| self.fenced_at[warp] = now);
    }
}

impl Machine<'_> {
    pub fn hold_fragments(&mut self, inst: Inst, work: WorkId, threads: &Threads) {
        let now = self.order.tick();
        for operand in
            inst.operands().iter().filter(|it| it.is_written() || it.name == OperandName::A)
        {
            let Some(register) = operand.register() else { continue };
            let state = self.fragments.states.entry((register, warpgroup(threads))).or_default();
            state.held =
                Some((work, if operand.is_written() { Part::Result } else { Part::Input }));
            if operand.is_written() {
                state.written = Some((inst.id, now));
            }
        }
    }

    /// Checks the registers of an instruction that is about to run.
    pub fn touch_fragments(&mut self, inst: Inst, threads: &Threads) {
        if self.plan.is_fragment.is_empty() {
            return;
        }
        let (group, thread, now) = (warpgroup(threads), threads.first(), self.order.tick());
        if let Some((to, from)) = copied(inst).filter(|it| self.plan.is_fragment[it.0 as usize]) {
            // LLVM fills accumulators after the fence, by setting one and copying it.
            let source = self.fragments.states.entry((from, group)).or_default();
            let held = source.held.filter(|it| it.1 != Part::Input).map(|it| (it.0, Part::Copy));
            source.written = None;
            let target = self.fragments.states.entry((to, group)).or_default();
            *target = State {
                held: target.held.filter(|it| it.1 != Part::Copy && held.is_none()).or(held),
                written: None,
            };
            return;
        }
        let is_product = matches!(inst.operation(), Operation::WarpgroupProduct(_));
        let fenced_at = self.fragments.fenced_at[thread / WARP];
        let mut fault = (is_product && fenced_at == 0)
            .then(|| Fault::new(FaultKind::MissingWarpgroupFence, inst.id, thread));
        fault = fault.filter(|_| {
            !self.outcome.faults.iter().any(|it| it.kind == FaultKind::MissingWarpgroupFence)
        });
        self.budget.spend(inst.operands().len() / 4);
        for (_, operand) in inst.mentions() {
            let Some(register) =
                operand.register().filter(|&it| self.plan.is_fragment[it as usize])
            else {
                continue;
            };
            let state = self.fragments.states.entry((register, group)).or_default();
            if let Some((id, part)) = state.held {
                let work = &mut self.works.all[id];
                let conflicts = match part {
                    _ if work.is_awaited(thread, &self.order) => false,
                    // A later operation may go on accumulating.
                    Part::Result | Part::Copy if is_product => !operand.is_written(),
                    Part::Result => true,
                    Part::Copy => operand.is_read(),
                    // `ptxas` gives the next pass of a loop other registers.
                    Part::Input => operand.is_written() && inst.id > work.inst,
                };
                if conflicts && work.queue == Some(Queue::TensorLoad) {
                    // The use of a loaded register waits for the load.
                    work.finish(if operand.is_read() { threads.warps() } else { 0 }, now);
                } else if conflicts {
                    let kind = FaultKind::Pending {
                        progress: work.progress(),
                        writes: !operand.is_read(),
                    };
                    fault = fault.or(Some(Fault {
                        register: Some(operand.span),
                        ..Fault::new(kind, inst.id, thread).with(work.inst, thread)
                    }));
                    work.finish(threads.warps(), now);
                }
            }
            if is_product {
                // Operations of one shape may share accumulators with no fence between them.
                let is_unfenced = |it: &(InstId, Time)| {
                    fenced_at != 0
                        && it.1 > fenced_at
                        && self.ir.inst(it.0).operation() != inst.operation()
                };
                if let Some((writer, _)) = state.written.take().filter(is_unfenced) {
                    let found = Fault::new(FaultKind::MissingWarpgroupFence, inst.id, thread)
                        .with(writer, thread);
                    fault = fault.or(Some(Fault { register: Some(operand.span), ..found }));
                }
            } else if operand.is_written() {
                *state = State { held: None, written: Some((inst.id, now)) };
            }
        }
        if let Some(fault) = fault.filter(|_| self.doubt < Doubt::Unmodelled) {
            self.report(fault);
        }
    }
}
