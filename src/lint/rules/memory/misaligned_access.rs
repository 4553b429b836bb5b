use rustc_hash::FxHashSet;

use crate::flow::{Access, Base, Certainty, Doubts, Flow, Value, WARP};
use crate::lint::rules::prelude::*;
use crate::sema::Entity;

pub const RULE: Rule = Rule {
    name: "misaligned-access",
    group: Group::Correctness,
    summary: "An access that its offset, or its variable's declared alignment, leaves misaligned.",
    explanation: "\
An address must be a multiple of the size of its access, which for a vector is the whole vector. \
Otherwise the kernel faults, or the low bits are silently dropped. A variable is only as aligned as \
its `.align` or its element type says, so a wider access works by the luck of the layout.

A pointer that is passed to a kernel is taken to be aligned, as those from the allocator are.",
    bad: ".shared .align 4 .b8 tile[128];\nld.shared.v2.u32 {%r1, %r2}, [tile+8];\n",
    good: ".shared .align 8 .b8 tile[128];\nld.shared.v2.u32 {%r1, %r2}, [tile+8];\n",
    checks: &[Check::Function(check)],
};

/// Why an access is misaligned.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause {
    /// The variable has only this alignment.
    Declaration(u64),
    /// Every address with this index is so far past a boundary.
    Offset(u64, i64),
    /// The index of this thread gives this offset.
    Index(usize, i64),
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.local_flow_if(Doubts::ALIGNMENT) else { return };
    let mut reported = FxHashSet::default();
    for access in flow.accesses().filter(|it| it.demand.alignment > 1) {
        let address = flow.value(access.address);
        let (entity, declared) = match address.base {
            Base::Variable(id) => {
                (id, context.names.entities[id.index()].declaration.known_alignment())
            }
            Base::Argument(id, _) if context.function.is_kernel() => (id, u64::MAX),
            _ => continue,
        };
        let Some(cause) = cause(&flow, access, address, declared) else { continue };
        let kind =
            if let Cause::Index(..) = cause { Cause::Offset(address.index, 0) } else { cause };
        if reported.insert((address.base, kind)) {
            describe(
                context,
                access,
                address,
                &context.names.entities[entity.index()],
                cause,
                report,
            );
        }
    }
}

fn cause<'a>(flow: &Flow<'a>, access: Access<'a>, address: Value, declared: u64) -> Option<Cause> {
    let needed = i64::from(access.demand.alignment);
    if u32::from(address.index_zeros) < needed.ilog2() {
        let is_likely = flow.running(access.instruction).certainty >= Certainty::Likely;
        let mut offsets = flow.offsets(access).take(if is_likely { WARP } else { 0 });
        return offsets
            .find(|it| it.1 % needed != 0)
            .map(|(thread, offset)| Cause::Index(thread, offset));
    }
    match address.offset.rem_euclid(needed) {
        0 => (declared < needed as u64).then_some(Cause::Declaration(declared)),
        excess => Some(Cause::Offset(address.index, excess)),
    }
}

#[cold]
fn describe(
    context: &FunctionContext,
    access: Access,
    address: Value,
    entity: &Entity,
    cause: Cause,
    report: &mut Report,
) {
    let (needed, offset) = (access.demand.alignment, address.offset);
    let holder = if let Base::Argument(..) = address.base { "the pointer in " } else { "" };
    let base = format!("{holder}{}", context.code(entity.first_use));
    let fact = match cause {
        Cause::Declaration(declared) => format!("{base} is aligned only to {declared}"),
        Cause::Offset(..) if address.is_exact() => format!("its offset from {base} is {offset}"),
        Cause::Offset(..) => {
            format!("its offset from {base} is {offset} plus a multiple of {needed}")
        }
        Cause::Index(thread, offset) => {
            format!("in thread {thread} its offset from {base} is {offset}")
        }
    };
    let message = format!("this access must be aligned to {needed} bytes, but {fact}");
    let finding = report.warning(access.address.span(), message).help(match cause {
        Cause::Declaration(_) => format!("declare it with `.align {needed}`"),
        _ => format!("make the offset a multiple of {needed}, or use narrower accesses"),
    });
    if let (Cause::Declaration(_), Some(declared_at)) = (cause, entity.declared_at) {
        finding.label(declared_at, "declared here");
    }
}
