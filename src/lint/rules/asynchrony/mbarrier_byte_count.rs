use std::collections::BTreeSet;

use super::memory::{Home, Memory, Place};
use super::queue::is_mbarrier_wait;
use super::race::mnemonic;
use super::timeline::Timeline;
use super::touch::may_signal;
use crate::ast::{Instruction, Operand, OperandKind};
use crate::diagnostic::Finding;
use crate::flow::{Flow, Value};
use crate::isa::{Effects, Op};
use crate::lint::rules::prelude::*;
use crate::wording::counted;

pub const RULE: Rule = Rule {
    name: "mbarrier-byte-count",
    group: Group::Correctness,
    summary: "An mbarrier that expects another number of bytes than its copies deliver.",
    explanation: "\
A phase of an mbarrier ends when the bytes that `expect_tx` announced have been delivered, no more \
and no fewer. Otherwise the wait hangs, or ends before the data is there. The rule adds up the \
constant sizes of the copies that run together with the `expect_tx`. The size of a tensor copy is \
not in the PTX, but it must fit its variable, and the same tensor maps must deliver the same \
bytes in every phase.",
    bad: "\
.shared .align 16 .b8 tile[16];
.shared .align 8 .b64 full;
mbarrier.arrive.expect_tx.shared.b64 _, [full], 32;
cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%rd1], 16, [full];
",
    good: "\
.shared .align 16 .b8 tile[16];
.shared .align 8 .b64 full;
mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [%rd1], 16, [full];
",
    checks: &[Check::Function(check)],
};

/// What one thread announces and starts on one mbarrier, with no branch and no wait between.
struct Phase<'t, 'a> {
    mbarrier: &'t Place<'a>,
    counts: Vec<(Instruction<'a>, Operand<'a>)>,
    deliveries: Vec<Instruction<'a>>,
}

fn expects(op: &Op) -> bool {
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

/// Whether it lets one block deliver bytes to another.
fn crosses_blocks(op: &Op) -> bool {
    match op {
        Op::CpAsyncBulk(it) => it.multicast.is_some(),
        Op::CpAsyncBulkTensor(it) => it.multicast.is_some() || it.cta_group.is_some(),
        _ => matches!(op, Op::Mapa(_)),
    }
}

fn check(context: &FunctionContext, report: &mut Report) {
    let has_mbarrier = |it: &Flow| it.body.has(|it| expects(&it.op) || is_mbarrier_wait(&it.op));
    let Some(flow) = context.flow().filter(has_mbarrier) else { return };
    let timeline = Timeline::of(flow, may_signal);
    if !timeline.is_whole() {
        return;
    }
    let memory = Memory::of(&timeline);
    let Some(phases) = phases(&timeline, &memory) else { return };
    let is_local = !flow.body.has(|it| crosses_blocks(&it.op));
    let mut compared: Vec<&Phase> = Vec::new();
    // The mbarriers that have been reported for lacking one side altogether.
    let mut lonely: Vec<&Place> = Vec::new();
    for phase in &phases {
        if timeline.spend(phases.len()).is_none() {
            return;
        }
        let related = || phases.iter().filter(|it| it.mbarrier.may_meet(phase.mbarrier));
        let is_new =
            !lonely.iter().any(|it| it.may_meet(phase.mbarrier) || it.shares_home(phase.mbarrier));
        if related().all(|it| it.counts.is_empty()) {
            if is_new {
                lonely.push(phase.mbarrier);
                let message = "no `expect_tx` announces the bytes that this mbarrier gets";
                let help = "arrive with `mbarrier.arrive.expect_tx` and the size of the copy";
                report.warning(phase.mbarrier.operand.span(), message).help(help);
            }
        } else if related().all(|it| it.deliveries.is_empty()) {
            if let Some(expected @ 1..) = phase.expected(flow).filter(|_| is_new) {
                lonely.push(phase.mbarrier);
                phase.report(flow, report, expected, "nothing delivers any");
            }
        } else if is_local && related().all(|it| !it.counts.is_empty() && !it.deliveries.is_empty())
        {
            compare(flow, &memory, phase, &compared, report);
            compared.push(phase);
        }
    }
}

fn phases<'t, 'a>(timeline: &Timeline<'a>, memory: &'t Memory<'a>) -> Option<Vec<Phase<'t, 'a>>> {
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

fn compare<'a>(
    flow: Flow<'a>,
    memory: &Memory<'a>,
    phase: &Phase<'_, 'a>,
    earlier: &[&Phase<'_, 'a>],
    report: &mut Report,
) {
    let Some(expected) = phase.expected(flow) else { return };
    if let Some(delivered) = phase.delivered(flow, memory) {
        if delivered != expected {
            phase.report(flow, report, expected, &format!("it gets {delivered}"));
        }
    } else if let Some(room) = phase.room(flow, memory).filter(|&it| it < expected) {
        phase.report(flow, report, expected, &format!("its copies have room for only {room}"));
    } else if let Some(maps) = phase.tensor_maps(flow)
        && let Some(twin) = earlier.iter().rfind(|it| it.tensor_maps(flow).as_ref() == Some(&maps))
        && let Some(before) = twin.expected(flow).filter(|&it| it != expected)
        && earlier.iter().all(|it| it.expected(flow) != Some(expected))
    {
        phase
            .report(flow, report, expected, &format!("{before} for the same tensor maps elsewhere"))
            .label(twin.counts[0].1.span(), "the other count");
    }
}

impl<'a> Phase<'_, 'a> {
    fn expected(&self, flow: Flow<'a>) -> Option<i64> {
        self.counts.iter().map(|it| Some(i64::from(flow.value(it.1).constant()? as u32))).sum()
    }

    /// The bytes for each thread, if the same threads announce and deliver.
    fn delivered(&self, flow: Flow<'a>, memory: &Memory<'a>) -> Option<i64> {
        let condition =
            |it: Instruction| it.guard().map(|it| (flow.ssa().seen_by(it), it.is_inverted()));
        let mut all = self.counts.iter().map(|it| &it.0).chain(&self.deliveries);
        if !all.all(|&it| condition(it) == condition(self.mbarrier.instruction)) {
            return None;
        }
        let bytes = |&event: &Instruction<'a>| match event.op()? {
            Op::MbarrierCompleteTx(_) => Some(i64::from(
                flow.value(count_after(memory.mbarrier(event)?)?).constant()? as u32,
            )),
            Op::CpAsyncBulk(_)
            | Op::CpReduceAsyncBulk(_)
            | Op::StAsync(_)
            | Op::RedAsync(_)
            | Op::ClusterlaunchcontrolTryCancelAsync(_) => memory.at(event).first()?.bytes,
            _ => None,
        };
        self.deliveries.iter().map(bytes).sum()
    }

    /// The size of the variables that the deliveries go to.
    fn room(&self, flow: Flow<'a>, memory: &Memory<'a>) -> Option<i64> {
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
    fn tensor_maps(&self, flow: Flow<'a>) -> Option<Vec<Value>> {
        let map = |event: &Instruction<'a>| {
            let Op::CpAsyncBulkTensor(copy) = event.op()? else { return None };
            let source = event.operands().nth(1).filter(|it| it.kind() == OperandKind::Address)?;
            Some(flow.value(source)).filter(|_| copy.overridden.is_none())
        };
        self.deliveries.iter().map(map).collect()
    }

    fn report<'r>(
        &self,
        flow: Flow,
        report: &'r mut Report,
        expected: i64,
        but: &str,
    ) -> &'r mut Finding {
        let message = format!("the mbarrier expects {}, but {but}", counted(expected, "byte"));
        let finding = report.warning(self.counts[0].1.span(), message);
        for &delivery in self.deliveries.iter().take(4) {
            finding.label(mnemonic(flow, delivery), "this delivers to it");
        }
        finding
    }
}
