//! Which registers hold a value that may still be read.

use super::Analysis;
use crate::ir::{BlockId, Inst, Ir, Lists, RegisterId, Usage};

pub struct Liveness {
    /// For each block, the registers that are live at its end.
    live_out: Lists<RegisterId>,
    has_one_writer: Vec<bool>,
}

/// The registers whose old value `inst` replaces. A guarded write counts if it is the only one,
/// since the register is then unset wherever the guard fails.
fn killed(inst: Inst, has_one_writer: &[bool]) -> impl Iterator<Item = RegisterId> {
    let whole = inst.outputs().filter(|it| !it.usage.contains(Usage::PARTIAL));
    whole
        .filter_map(|it| it.register())
        .filter(move |&it| inst.guard().is_none() || has_one_writer[it as usize])
}

fn read(inst: Inst) -> impl Iterator<Item = RegisterId> {
    inst.mentions().filter(|it| it.1.is_read()).filter_map(|it| it.1.register())
}

impl Liveness {
    pub(super) fn of(analysis: &Analysis) -> Option<Self> {
        let (ir, budget, count) = (&analysis.ir, analysis.budget(), analysis.ir.registers.len());
        let (mut exposed, mut kills, mut killed_in) =
            (Vec::new(), Vec::new(), vec![BlockId::MAX; count]);
        let has_one_writer = |(id, register): (RegisterId, &crate::ir::Register)| {
            !register.is_input && analysis.definitions().writers(id).nth(1).is_none()
        };
        let has_one_writer: Vec<bool> = (0..).zip(&ir.registers).map(has_one_writer).collect();
        for inst in ir.reachable() {
            let block = inst.block();
            exposed.extend(
                read(inst).filter(|&it| killed_in[it as usize] != block).map(|it| (it, block)),
            );
            for register in killed(inst, &has_one_writer) {
                killed_in[register as usize] = block;
                kills.push((register, block));
            }
        }
        let (exposed, kills) = (Lists::grouped(count, &exposed), Lists::grouped(count, &kills));
        let (mut is_live, mut is_killed) =
            (vec![RegisterId::MAX; ir.cfg.len()], vec![RegisterId::MAX; ir.cfg.len()]);
        let mut live_out = Vec::new();
        for register in 0..count as RegisterId {
            // Before its first write, a register holds nothing to keep.
            let first_write = analysis.definitions().writers(register).next();
            let first = match ir.registers[register as usize].is_input {
                true => 0,
                false => first_write.map_or(BlockId::MAX, |it| ir.cfg.block_of(it)),
            };
            kills.get(register as usize).iter().for_each(|&it| is_killed[it as usize] = register);
            let mut pending = exposed.get(register as usize).to_vec();
            while let Some(block) = pending.pop() {
                for &earlier in ir.cfg.predecessors(block).iter().filter(|&&it| it >= first) {
                    budget.spend(1).then_some(())?;
                    if std::mem::replace(&mut is_live[earlier as usize], register) != register {
                        live_out.push((earlier, register));
                        pending
                            .extend((is_killed[earlier as usize] != register).then_some(earlier));
                    }
                }
            }
        }
        Some(Self { live_out: Lists::grouped(ir.cfg.len(), &live_out), has_one_writer })
    }

    /// Visits the instructions from the last to the first. With each come the registers that are
    /// live after it, and the sum of their weights.
    pub fn visit<'a>(
        &self,
        ir: &'a Ir,
        weights: &[u64],
        mut visit: impl FnMut(Inst<'a>, &[bool], u64),
    ) {
        let (mut is_live, mut touched) = (vec![false; ir.registers.len()], Vec::new());
        let weight = |register: RegisterId| weights.get(register as usize).copied().unwrap_or(0);
        for block in ir.cfg.blocks().rev() {
            touched.drain(..).for_each(|it: RegisterId| is_live[it as usize] = false);
            touched.extend(self.live_out.get(block as usize));
            touched.iter().for_each(|&it| is_live[it as usize] = true);
            let mut total: u64 = touched.iter().map(|&it| weight(it)).sum();
            for inst in ir.insts_in(block).rev() {
                visit(inst, &is_live, total);
                for register in killed(inst, &self.has_one_writer) {
                    total -= u64::from(std::mem::take(&mut is_live[register as usize]))
                        * weight(register);
                }
                for register in read(inst) {
                    if !std::mem::replace(&mut is_live[register as usize], true) {
                        total += weight(register);
                        touched.push(register);
                    }
                }
            }
        }
    }
}
