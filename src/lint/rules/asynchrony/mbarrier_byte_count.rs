use super::memory::{Memory, Place};
use super::phase::{Phase, count, delivered_by, expects, phases};
use super::queue::is_mbarrier_wait;
use super::race::mnemonic;
use super::timeline::Timeline;
use super::touch::may_signal;
use crate::ast::Instruction;
use crate::diagnostic::Finding;
use crate::flow::{BlockShape, Certainty, Flow};
use crate::isa::Op;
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
    // The mbarriers that have been reported as a whole, rather than for one phase.
    let mut reported: Vec<&Place> = Vec::new();
    for phase in &phases {
        if timeline.spend(phases.len()).is_none() {
            return;
        }
        let related = || phases.iter().filter(|it| it.mbarrier.may_meet(phase.mbarrier));
        let is_new = !reported
            .iter()
            .any(|it| it.may_meet(phase.mbarrier) || it.shares_home(phase.mbarrier));
        if related().all(|it| it.counts.is_empty()) {
            if is_new {
                reported.push(phase.mbarrier);
                let message = "no `expect_tx` announces the bytes that this mbarrier gets";
                let help = "arrive with `mbarrier.arrive.expect_tx` and the size of the copy";
                report.warning(phase.mbarrier.operand.span(), message).help(help);
            }
        } else if related().all(|it| it.deliveries.is_empty()) {
            if let Some(expected @ 1..) = phase.expected(flow).filter(|_| is_new) {
                reported.push(phase.mbarrier);
                phase.report(flow, report, expected, "nothing delivers any");
            }
        } else if is_local && !phase.counts.is_empty() {
            let is_balanced =
                related().all(|it| !it.counts.is_empty() && !it.deliveries.is_empty());
            if is_balanced && compare(flow, &memory, phase, &compared, report) {
                compared.push(phase);
            } else if is_new
                && let Some((expected, delivered)) =
                    totals(&timeline, &memory, &Vec::from_iter(related()))
                && expected != delivered
            {
                reported.push(phase.mbarrier);
                phase.report(
                    flow,
                    report,
                    expected,
                    &format!("it gets {delivered} from the whole block"),
                );
            }
        }
    }
}

/// Checks one phase by itself, and says whether that is all that can be done for it.
fn compare<'a>(
    flow: Flow<'a>,
    memory: &Memory<'a>,
    phase: &Phase<'_, 'a>,
    earlier: &[&Phase<'_, 'a>],
    report: &mut Report,
) -> bool {
    let Some(expected) = phase.expected(flow) else { return true };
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
    } else {
        return phase.tensor_maps(flow).is_some();
    }
    true
}

/// The bytes that the whole block announces and delivers in these phases, if its threads can be counted.
fn totals<'a>(
    timeline: &Timeline<'a>,
    memory: &Memory<'a>,
    phases: &[&Phase<'_, 'a>],
) -> Option<(i64, i64)> {
    let (flow, mbarrier) = (timeline.flow, phases.first()?.mbarrier);
    mbarrier
        .fixed_offset()
        .filter(|_| phases.iter().all(|it| it.mbarrier.has_address_of(mbarrier)))?;
    let is_size_known = BlockShape::of(flow.function).sides.is_some();
    let times = |event: Instruction<'a>| {
        let running = flow.running(event);
        let threads = running.threads.iter().count() as i64;
        let is_sure = running.certainty == Certainty::Certain && (is_size_known || threads == 1);
        (is_sure && threads > 0 && timeline.runs_once(event)).then_some(threads)
    };
    let deliveries = phases.iter().flat_map(|it| &it.deliveries);
    let delivered = deliveries.map(|&it| Some(delivered_by(flow, memory, it)? * times(it)?));
    let delivered = delivered.sum::<Option<i64>>()?;
    let counts = phases.iter().flat_map(|it| &it.counts);
    let expected = counts.map(|it| Some(count(flow, it.1)? * times(it.0)?)).sum::<Option<i64>>()?;
    Some((expected, delivered))
}

impl Phase<'_, '_> {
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
