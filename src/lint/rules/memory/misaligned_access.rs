use rustc_hash::FxHashSet;

use crate::analysis::Base;
use crate::analysis::run::FaultKind;
use crate::ir::{Ir, Variable};
use crate::isa::StateSpace;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "misaligned-access",
    group: Group::Correctness,
    summary: "An access that its offset, or the place of its variable, leaves misaligned.",
    explanation: "\
An address must be a multiple of the size of its access, which for a vector is the whole vector. \
Otherwise the kernel faults, or the low bits are silently dropped. A variable whose `.align` is too \
small for its accesses, but which may well stand in line, is left to `weak-alignment`.

A pointer that is passed to a kernel is taken to be aligned, as those from the allocator are.",
    bad: "\
.shared .align 8 .b8 tile[128];
ld.shared.v2.u32 {%r1, %r2}, [tile+4];
",
    good: "\
.shared .align 8 .b8 tile[128];
ld.shared.v2.u32 {%r1, %r2}, [tile+8];
",
    checks: &[Check::Function(|context, report| check(context, true, report))],
};

/// Dynamic shared memory starts at a multiple of this, whatever its declaration says.
const DYNAMIC_ALIGNMENT: u64 = 16;

/// Reports either the accesses that are misaligned, or the first that only luck may align.
pub(super) fn check(context: &FunctionContext, sure: bool, report: &mut Report) {
    let Some(analysis) = context.local_analysis() else { return };
    let (ir, mut causes, mut reported) = (&analysis.ir, FxHashSet::default(), FxHashSet::default());
    for (access, address) in analysis.addresses().filter(|it| it.0.alignment > 1) {
        let (Base::Variable(id) | Base::Argument(id, _)) = address.base else { continue };
        let (variable, needed) = (&ir.variables[id as usize], access.alignment);
        let (excess, is_pointer) =
            (address.offset.rem_euclid(needed.into()), matches!(address.base, Base::Argument(..)));
        let is_loose = || {
            !is_pointer
                && variable.alignment < needed.into()
                && alignment(context, ir, variable) < needed.into()
        };
        if u32::from(address.zeros) < needed.ilog2() || excess == 0 && !is_loose() {
            continue;
        }
        reported.insert(access.span);
        if sure != (excess != 0 || is_misplaced(ir, variable, needed.into()))
            || !sure && !causes.is_empty()
        {
            continue;
        }
        if !causes.insert((address.base, if excess == 0 { 0 } else { address.index }, excess)) {
            continue;
        }
        let base = format!(
            "{}{}",
            if is_pointer { "the pointer in " } else { "" },
            context.variable_name(variable)
        );
        let (offset, demand) =
            (address.offset, format!("this access must be aligned to {needed} bytes"));
        if excess == 0 {
            report
                .warning(
                    access.span,
                    format!("{demand}, but {base} is aligned only to {}", variable.alignment),
                )
                .label(variable.declared_at, "declared here")
                .help(format!("declare it with `.align {needed}`"));
        } else {
            let index = if address.is_exact() {
                String::new()
            } else {
                format!(" plus a multiple of {needed}")
            };
            report
                .warning(
                    access.span,
                    format!("{demand}, but its offset from {base} is {offset}{index}"),
                )
                .help(advice(needed));
        }
    }
    let mut variables = FxHashSet::default();
    for it in context.evidence().filter(|_| sure) {
        let FaultKind::Misaligned { alignment } = it.kind else { continue };
        let span = it.address(it.fault.at.inst);
        if reported.insert(span) && variables.insert(it.fault.location.map(|it| it.0)) {
            let place = it.fault.location.map_or("an address that is not".into(), |_| it.place());
            let message = format!(
                "this access must be aligned to {alignment} bytes, but {} goes to {place}",
                it.own_thread()
            );
            it.warn(report, span, message).help(advice(alignment));
        }
    }
}

fn advice(needed: u32) -> String {
    format!("make the offset a multiple of {needed}, or use narrower accesses")
}

/// Whether the one other shared variable of a kernel, which comes first, pushes it out of line.
fn is_misplaced(ir: &Ir, variable: &Variable, needed: u64) -> bool {
    let mut others = ir
        .variables
        .iter()
        .filter(|it| it.space == variable.space && it.size.is_some() && it.name != variable.name);
    match (others.next(), others.next()) {
        (Some(first), None)
            if variable.space == StateSpace::Shared && first.declared_at < variable.declared_at =>
        {
            first
                .size
                .and_then(|it| it.checked_next_multiple_of(variable.alignment))
                .is_some_and(|it| it % needed != 0)
        }
        _ => false,
    }
}

/// What a variable's place gives it, which may be more than its declaration asks for.
fn alignment(context: &FunctionContext, ir: &Ir, variable: &Variable) -> u64 {
    let others = ir.variables.iter().filter(|it| {
        it.space == StateSpace::Shared && it.size.is_some() && it.name != variable.name
    });
    match (variable.space, variable.size) {
        (StateSpace::Shared, None) => DYNAMIC_ALIGNMENT,
        // Its caller may have any others.
        (StateSpace::Shared, _) if !context.function.is_kernel() => variable.alignment,
        // Each variable before it moves it on by its size.
        (StateSpace::Shared, _) => others
            .filter_map(|it| it.size)
            .map(|it| 1 << it.trailing_zeros())
            .min()
            .unwrap_or(u64::MAX),
        _ => variable.alignment,
    }
}
