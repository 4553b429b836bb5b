use rustc_hash::FxHashSet;

use crate::ast::FunctionKind;
use crate::flow::{Access, Base, Doubts, Value};
use crate::lint::rules::prelude::*;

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

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.flow_if(Doubts::ALIGNMENT) else { return };
    let mut reported = FxHashSet::default();
    for access in flow.accesses().filter(|it| it.demand.alignment > 1) {
        let (address, needed) = (flow.value(access.address), access.demand.alignment);
        let entity = match address.base {
            _ if u32::from(address.index_zeros) < needed.ilog2() => continue,
            Base::Variable(id) => &context.names.entities[id.index()],
            Base::Argument(id, _) if context.function.kind == FunctionKind::Kernel => {
                &context.names.entities[id.index()]
            }
            _ => continue,
        };
        let Some(variable) = entity.declaration.variable() else { continue };
        let declared = match address.base {
            Base::Variable(_) => entity.declaration.known_alignment(),
            _ => u64::MAX,
        };
        let excess = address.offset.rem_euclid(needed.into());
        let name = || context.code(entity.first_use);
        if declared < needed.into() && (excess as u64).is_multiple_of(declared.max(1)) {
            if reported.insert((address.base, None)) {
                let message = format!(
                    "this access must be aligned to {needed} bytes, but {} is aligned only to {declared}",
                    name()
                );
                let offset =
                    if excess == 0 { "" } else { ", and use an offset that is a multiple" };
                report
                    .warning(access.address.span(), message)
                    .label(variable.name, "declared here")
                    .help(format!("declare it with `.align {needed}`{offset}"));
            }
        } else if excess != 0 && reported.insert((address.base, Some((address.index, excess)))) {
            describe_offset(access, address, &name(), report);
        }
    }
}

#[cold]
fn describe_offset(access: Access, address: Value, name: &str, report: &mut Report) {
    let (offset, needed) = (address.offset, access.demand.alignment);
    let base = if let Base::Argument(..) = address.base { "the pointer in " } else { "" };
    let message = format!(
        "this access must be aligned to {needed} bytes, but its offset from {base}{name} is {}",
        if address.is_exact() { offset.to_string() } else { format!("{offset} plus a multiple") }
    );
    report
        .warning(access.address.span(), message)
        .help(format!("use an offset that is a multiple of {needed}, or narrower accesses"));
}
