use rustc_hash::FxHashSet;

use crate::analysis::run::FaultKind;
use crate::analysis::{Base, Fact};
use crate::diagnostic::Finding;
use crate::ir::{Access, Variable};
use crate::lint::rules::prelude::*;
use crate::wording::counted;

pub const RULE: Rule = Rule {
    name: "out-of-bounds",
    group: Group::Correctness,
    summary: "An access outside its variable, by a constant offset or by the index of some thread.",
    explanation: "\
`ptxas` does not compare an offset with the size of a variable. An access past either end reads or \
overwrites a neighbour, or faults. Offsets count bytes, not elements.

The address is followed through registers, `cvta` and arithmetic. One with an index is reported if \
some thread goes outside whatever the parameters are. `conditional-overrun` reports the rest.",
    bad: ".shared .align 4 .b8 tile[128];\nld.shared.u32 %r1, [tile+128];\n",
    good: ".shared .align 4 .b8 tile[128];\nld.shared.u32 %r1, [tile+124];\n",
    checks: &[Check::Function(|context, report| check(context, true, report))],
};

/// Reports either the overruns that are sure, or the first of the others.
pub(super) fn check(context: &FunctionContext, sure: bool, report: &mut Report) {
    let Some(analysis) = context.local_analysis() else { return };
    let (mut reported, mut left) = (FxHashSet::default(), if sure { usize::MAX } else { 1 });
    for (access, address) in analysis.addresses().filter(|it| it.0.size > 0) {
        let Base::Variable(id) = address.base else { continue };
        let variable = &analysis.ir.variables[id as usize];
        if !is_outside(access, address, variable) {
            continue;
        }
        let is_sure =
            address.is_exact() || analysis.always_runs(analysis.ir.inst(access.instruction));
        reported.extend(is_sure.then_some(access.span));
        if sure && is_sure {
            let later = if address.is_exact() { "" } else { " or later" };
            let message = describe(context, "this", (address.offset, access.size, later), variable);
            explain(report.warning(access.span, message), address.offset, access.size, variable);
        }
    }
    for it in context.evidence() {
        let (FaultKind::Overrun { size, is_conditional }, Some((id, offset))) =
            (it.kind, it.fault.location)
        else {
            continue;
        };
        let (span, variable) = (it.address(it.fault.at.inst), &it.ir.variables[id as usize]);
        if is_conditional != sure && left > 0 && reported.insert(span) {
            let variable =
                &Variable { size: variable.size.or(it.launch.dynamic_shared), ..*variable };
            let message = describe(context, &it.own_thread(), (offset, size, ""), variable);
            explain(it.warn(report, span, message), offset, size, variable);
            left -= 1;
        }
    }
}

fn is_outside(access: &Access, address: Fact, variable: &Variable) -> bool {
    let Ok(start) = u64::try_from(address.offset) else { return address.is_exact() };
    let Some(size) = variable.size else { return false };
    let length = u64::from(access.size);
    // Compilers load three elements as four, where the alignment leaves room for that.
    let is_widened =
        !access.writes && length <= variable.alignment && size.saturating_sub(start) > length / 2;
    address.is_natural && start + length > size && !is_widened
}

fn describe(
    context: &FunctionContext,
    subject: &str,
    (offset, length, later): (i64, u32, &str),
    variable: &Variable,
) -> String {
    let (name, start) = (context.variable_name(variable), offset.unsigned_abs());
    let Some(size) = variable.size.filter(|_| offset >= 0) else {
        return format!(
            "{subject} accesses memory that starts {} before {name}",
            counted(start, "byte")
        );
    };
    let place = match length {
        1 => format!("byte {start}"),
        _ => format!("bytes {start} to {}", start + u64::from(length) - 1),
    };
    format!("{subject} accesses {place}{later} of {name}, which has {}", counted(size, "byte"))
}

fn explain(finding: &mut Finding, offset: i64, length: u32, variable: &Variable) {
    finding.label(variable.declared_at, "declared here");
    if let Some(size) = variable.size.filter(|_| offset >= 0) {
        finding.help(match size.checked_sub(length.into()) {
            Some(last) => format!("the last offset that fits is {last}"),
            None => "use a narrower access, or make the variable larger".into(),
        });
    }
}
