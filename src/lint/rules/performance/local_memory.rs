use std::cmp::Reverse;

use super::and_more;
use crate::isa::modifier::Space;
use crate::isa::{Op, StateSpace};
use crate::lint::rules::prelude::*;
use crate::wording::counted;

pub const RULE: Rule = Rule {
    name: "local-memory",
    group: Group::Performance,
    summary: "A function that keeps data in local memory.",
    explanation: "\
Local memory is device memory, private to a thread and far slower than registers. Compilers use it \
for an array that is indexed by a run-time value, and for a variable whose address is taken. Index \
small arrays with constants, by unrolling the loops over them, or move them to shared memory. A \
function is reported once, at its largest variable.",
    bad: ".local .align 4 .b8 sums[16];\nst.local.u32 [sums], %r1;\nld.local.u32 %r2, [sums];\n",
    good: "mov.u32 %r2, %r1;\n",
    checks: &[Check::Function(check)],
};

const ADVICE: &str = "keep the data in registers, with constant indices, or in shared memory";

fn check(context: &FunctionContext, report: &mut Report) {
    let variables = (context.names.entities.iter())
        .filter_map(|entity| Some((entity, entity.declaration.variable()?)))
        .filter(|(_, variable)| variable.specifiers.space == StateSpace::Local);
    if let Some((entity, variable)) = variables.clone().min_by_key(|it| Reverse(it.1.size())) {
        let others = and_more(variables.count() - 1, "variable");
        let size =
            variable.size().map_or(String::new(), |it| format!("{} of ", counted(it, "byte")));
        let message = format!(
            "{} takes {size}local memory in each thread{others}",
            context.short_name(entity.first_use)
        );
        // The module's variable is one finding for each function, so it cannot be at the declaration.
        if context.body.span.touches(variable.name.start) {
            report.warning(variable.name, message).label(entity.first_use, "first used here")
        } else {
            report.warning(entity.first_use, message).label(variable.name, "declared here")
        }
        .help(ADVICE);
        return;
    }
    let mut accesses = context.body.select(|mnemonic| match mnemonic.decoded.as_ref()?.op {
        Op::Alloca(_) => Some(()),
        Op::Ld(ld) if ld.space == Some(Space::Local) => Some(()),
        Op::St(st) if st.space == Some(Space::Local) => Some(()),
        _ => None,
    });
    if let Some((first, ())) = accesses.next() {
        let span = first.mnemonic_span(context.module.source);
        report.warning(span, format!("{} uses local memory", context.code(span))).help(ADVICE);
    }
}
