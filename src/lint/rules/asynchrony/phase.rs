//! The bytes that are announced on an mbarrier, and the operations that deliver them.

use std::collections::BTreeSet;

use super::memory::{Home, Memory, Place};
use super::queue::is_mbarrier_wait;
use super::timeline::Timeline;
use crate::ast::{Instruction, Operand, OperandKind};
use crate::flow::{Flow, Value};
use crate::isa::{Effects, Op};

/// What one thread announces and starts on one mbarrier, with no branch and no wait between.
pub struct Phase<'t, 'a> {
    pub mbarrier: &'t Place<'a>,
    pub counts: Vec<(Instruction<'a>, Operand<'a>)>,
    pub deliveries: Vec<Instruction<'a>>,
}

pub fn expects(op: &Op) -> bool {
    match op {
        Op::MbarrierArrive(it) => it.expect_tx,
        Op::MbarrierArriveDrop(it) => it.expect_tx,
        _ => matches!(op, Op::MbarrierExpectTx(_)),
    }
}

fn delivers(event: Instruction) -> bool {
    match event.op() {
        Some(Op::MbarrierCompleteTx(_)) => true,
        Some(Op::CpAsyncMbarrierArrive(_) | Op::Tcgen05Commit(_)) => false,
        _ => event.effects().contains(Effects::ASYNC),
    }
}

pub fn phases<'t, 'a>(
    timeline: &Timeline<'a>,
    memory: &'t Memory<'a>,
) -> Option<Vec<Phase<'t, 'a>>> {
    let (cfg, mut phases) = (timeline.flow.cfg(), Vec::<Phase>::new());
    // The phases from here on can still grow.
    let mut open = 0;
    for mbarrier in memory.places.iter().filter(|it| it.is_mbarrier) {
        let (event, op) = (mbarrier.instruction, mbarrier.instruction.op()?);
        timeline.spend(phases.len() - open)?;
        let ends = |it: &Phase| {
            cfg.block_of(it.mbarrier.instruction) != cfg.block_of(event)
                || is_mbarrier_wait(op) && it.mbarrier.may_meet(mbarrier)
        };
        if phases[open..].iter().any(ends) {
            open = phases.len();
        }
        if !expects(op) && !delivers(event) {
            continue;
        }
        let own = (open..phases.len()).find(|&it| phases[it].mbarrier.has_address_of(mbarrier));
        let own = own.unwrap_or_else(|| {
            phases.push(Phase { mbarrier, counts: Vec::new(), deliveries: Vec::new() });
            phases.len() - 1
        });
        if expects(op) {
            phases[own].counts.push((event, count_after(mbarrier)?));
        } else {
            phases[own].deliveries.push(event);
        }
    }
    Some(phases)
}

fn count_after<'a>(mbarrier: &Place<'a>) -> Option<Operand<'a>> {
    mbarrier.instruction.operands().find(|it| it.index > mbarrier.operand.index)
}

impl<'a> Phase<'_, 'a> {
    pub fn expected(&self, flow: Flow<'a>) -> Option<i64> {
        self.counts.iter().map(|it| count(flow, it.1)).sum()
    }

    /// The bytes for each thread, if the same threads announce and deliver.
    pub fn delivered(&self, flow: Flow<'a>, memory: &Memory<'a>) -> Option<i64> {
        let condition =
            |it: Instruction| it.guard().map(|it| (flow.ssa().seen_by(it), it.is_inverted()));
        let mut all = self.counts.iter().map(|it| &it.0).chain(&self.deliveries);
        if !all.all(|&it| condition(it) == condition(self.mbarrier.instruction)) {
            return None;
        }
        self.deliveries.iter().map(|&it| delivered_by(flow, memory, it)).sum()
    }

    /// The size of the variables that the deliveries go to.
    pub fn room(&self, flow: Flow<'a>, memory: &Memory<'a>) -> Option<i64> {
        let variable = |&event: &Instruction<'a>| match memory.at(event).first()?.home? {
            Home::Static(id) if !memory.at(event)[0].is_mbarrier => Some(id),
            _ => None,
        };
        let variables = self.deliveries.iter().map(variable).collect::<Option<BTreeSet<_>>>()?;
        variables.into_iter().try_fold(0i64, |sum, id| {
            let size = flow.names.entities[id.index()].declaration.variable()?.size()?;
            sum.checked_add(size.try_into().ok()?)
        })
    }

    /// The map of each delivery, if they all copy a plain box of a tensor.
    pub fn tensor_maps(&self, flow: Flow<'a>) -> Option<Vec<Value>> {
        let map = |event: &Instruction<'a>| {
            let Op::CpAsyncBulkTensor(copy) = event.op()? else { return None };
            let source = event.operands().nth(1).filter(|it| it.kind() == OperandKind::Address)?;
            Some(flow.value(source)).filter(|_| copy.overridden.is_none())
        };
        self.deliveries.iter().map(map).collect()
    }
}

pub fn count<'a>(flow: Flow<'a>, operand: Operand<'a>) -> Option<i64> {
    Some((flow.value(operand).constant()? as u32).into())
}

pub fn delivered_by<'a>(
    flow: Flow<'a>,
    memory: &Memory<'a>,
    event: Instruction<'a>,
) -> Option<i64> {
    match event.op()? {
        Op::MbarrierCompleteTx(_) => count(flow, count_after(memory.mbarrier(event)?)?),
        Op::CpAsyncBulk(_)
        | Op::CpReduceAsyncBulk(_)
        | Op::StAsync(_)
        | Op::RedAsync(_)
        | Op::ClusterlaunchcontrolTryCancelAsync(_) => memory.at(event).first()?.bytes,
        _ => None,
    }
}
