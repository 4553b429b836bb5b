//! `setmaxnreg`: a warp can take only the registers that others have given up.

use super::fault::{Fault, FaultKind};
use super::machine::{Flow, Machine, Wait};
use super::threads::{MOST_WARPS, Threads, WARP, bits};
use crate::ir::Inst;
use crate::isa::OperandName;

#[derive(Default)]
pub struct RegisterPool {
    /// The registers that each thread of a warp has, once the warp has changed that.
    owned: [Option<u64>; MOST_WARPS],
}

impl Machine<'_> {
    /// The registers that `threads` want beyond their own, and those that are free, over all threads.
    fn register_demand(&self, inst: Inst, threads: &Threads) -> Option<(u64, u64, u64)> {
        let (at_launch, wanted) =
            (self.subject.registers_at_launch?, inst.named(OperandName::Count)?.constant()? as u64);
        let owned = |warp: usize| self.register_pool.owned[warp].unwrap_or(at_launch);
        let total = at_launch * u64::from(self.block.warps().count_ones());
        let free = total.saturating_sub(bits(self.live.warps()).map(owned).sum());
        let more: u64 = bits(threads.warps()).map(|it| wanted.saturating_sub(owned(it))).sum();
        Some((wanted, more * WARP as u64, free * WARP as u64))
    }

    pub fn set_register_count(&mut self, inst: Inst, threads: &Threads) -> Flow {
        match self.register_demand(inst, threads) {
            Some((_, more, free)) if more > free => {
                return Flow::Waits(Wait::Registers(self.events));
            }
            Some((wanted, ..)) => {
                bits(threads.warps()).for_each(|it| self.register_pool.owned[it] = Some(wanted))
            }
            None => {}
        }
        self.events += 1;
        Flow::Next
    }

    pub fn stuck_on_registers(&mut self) -> Option<Fault> {
        let group = self.groups.iter().find(|it| matches!(it.wait, Wait::Registers(_)))?;
        let inst = self.ir.inst(self.plan.steps[group.position].inst);
        let (_, asked, available) = self.register_demand(inst, &group.threads)?;
        Some(Fault::new(
            FaultKind::RegistersShort { asked, available },
            inst.id,
            group.threads.first(),
        ))
    }
}
