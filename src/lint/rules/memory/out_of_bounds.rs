use crate::flow::{Access, Base, BlockShape, Certainty, Doubts, Flow, Value};
use crate::isa::schema::Role;
use crate::lint::rules::prelude::*;
use crate::sema::Entity;
use crate::wording::counted;

pub const RULE: Rule = Rule {
    name: "out-of-bounds",
    group: Group::Correctness,
    summary: "A constant offset takes an access outside its variable.",
    explanation: "\
`ptxas` does not compare an offset with the size of a variable. An access past either end reads or \
overwrites a neighbour, or faults. Offsets count bytes, not elements.

The address is followed through registers, `cvta` and arithmetic. If it also has an index, it is \
reported only when the index cannot be negative and the access is sure to run, or \
when `.reqntid` shows a thread whose index is too large. \
`conditional-overrun` reports the rest.",
    bad: ".shared .align 4 .b8 tile[128];\nld.shared.u32 %r1, [tile+128];\n",
    good: ".shared .align 4 .b8 tile[128];\nld.shared.u32 %r1, [tile+124];\n",
    checks: &[Check::Function(|context, report| check(context, true, report))],
};

/// Reports either the overruns that are sure, or the others.
pub(super) fn check(context: &FunctionContext, sure: bool, report: &mut Report) {
    let doubts = if sure { Doubts::BOUNDS } else { Doubts::BOUNDS | Doubts::CONDITIONAL_BOUNDS };
    let Some(flow) = context.local_flow_if(doubts) else { return };
    for access in flow.accesses().filter(|it| it.demand.size > 0) {
        let address = flow.value(access.address);
        let Base::Variable(id) = address.base else { continue };
        let entity = &context.names.entities[id.index()];
        if is_outside(access, address, entity) && is_sure(&flow, access, address) == Some(sure) {
            describe(context, access, (address, None), entity, report);
        } else if sure
            && let Some((thread, offset)) = thread_outside(&flow, access, address, entity)
        {
            describe(context, access, (Value::number(offset), Some(thread)), entity, report);
        }
    }
}

fn is_outside(access: Access, address: Value, entity: &Entity) -> bool {
    let Ok(start) = u64::try_from(address.offset) else { return address.is_exact() };
    let Some(size) = entity.declaration.known_size() else { return false };
    let length = u64::from(access.demand.size);
    // Compilers load three elements as four, where the alignment leaves room for that.
    let is_widened = access.role == Role::Read
        && length <= entity.declaration.known_alignment()
        && size.saturating_sub(start) > length / 2;
    address.index_is_natural && start + length > size && !is_widened
}

/// A thread that its own index takes outside, with its offset, if the size of a block is known.
fn thread_outside<'a>(
    flow: &Flow<'a>,
    access: Access<'a>,
    address: Value,
    entity: &Entity,
) -> Option<(usize, i64)> {
    BlockShape::of(flow.function).sides.and(entity.declaration.known_size())?;
    (!address.is_exact() && is_sure(flow, access, address)?).then_some(())?;
    flow.offsets(access).find(|it| it.1 >= 0 && is_outside(access, Value::number(it.1), entity))
}

/// There is no answer if no thread runs it.
fn is_sure<'a>(flow: &Flow<'a>, access: Access<'a>, address: Value) -> Option<bool> {
    let running = Some(flow.running(access.instruction)).filter(|it| !it.threads.is_empty())?;
    Some(address.is_exact() || running.certainty == Certainty::Certain)
}

#[cold]
fn describe(
    context: &FunctionContext,
    access: Access,
    (address, thread): (Value, Option<usize>),
    entity: &Entity,
    report: &mut Report,
) {
    let (span, name) = (access.address.span(), context.code(entity.first_use));
    let (start, length) = (address.offset.unsigned_abs(), u64::from(access.demand.size));
    let finding = match entity.declaration.known_size().filter(|_| address.offset >= 0) {
        None => report
            .warning(span, format!("this access starts {} before {name}", counted(start, "byte"))),
        Some(size) => {
            let later = if address.is_exact() { "" } else { " or later" };
            let place = match length {
                1 => format!("byte {start}"),
                _ => format!("bytes {start} to {}", start + length - 1),
            };
            let subject = thread.map_or("this".into(), |it| format!("in thread {it}, this"));
            let message = format!(
                "{subject} accesses {place}{later} of {name}, which has {}",
                counted(size, "byte")
            );
            report.warning(span, message).help(match size.checked_sub(length) {
                Some(last) => format!("the last offset that fits is {last}"),
                None => "use a narrower access, or make the variable larger".into(),
            })
        }
    };
    if let Some(declared_at) = entity.declared_at {
        finding.label(declared_at, "declared here");
    }
}
