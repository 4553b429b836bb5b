use super::phrases::calls_not_followed;
use crate::ast::{Function, FunctionKind};
use crate::diagnostic::Severity;
use crate::isa::{Mnemonic, Op, modifier};
use crate::lint::rules::prelude::*;
use crate::sema::Uses;

pub const RULE: Rule = Rule {
    name: "mixed-cta-group",
    group: Group::Spec,
    summary: "`tcgen05` instructions of one kernel that differ in `.cta_group`.",
    explanation: "\
Tensor memory is used either by single CTAs or by pairs throughout a kernel. A mix in one function \
is an error. A mix between a kernel and the functions that it calls is a warning, since `ptxas` \
sees it only if it inlines them.",
    bad: "tcgen05.shift.cta_group::1.down [%r1];\ntcgen05.shift.cta_group::2.down [%r2];\n",
    good: "tcgen05.shift.cta_group::2.down [%r1];\ntcgen05.shift.cta_group::2.down [%r2];\n",
    checks: &[Check::Module(check)],
};

fn group(mnemonic: &Mnemonic) -> Option<modifier::Group> {
    Some(match mnemonic.decoded.as_ref()?.op {
        Op::Tcgen05Alloc(it) => it.group,
        Op::Tcgen05Commit(it) => it.group,
        Op::Tcgen05Cp(it) => it.group,
        Op::Tcgen05Dealloc(it) => it.group,
        Op::Tcgen05Mma(it) => it.group,
        Op::Tcgen05MmaWs(it) => it.group,
        Op::Tcgen05RelinquishAllocPermit(it) => it.group,
        Op::Tcgen05Shift(it) => it.group,
        _ => return None,
    })
}

fn groups(function: &Function) -> impl Iterator<Item = modifier::Group> {
    function.body.iter().flat_map(|body| &body.mnemonics).filter_map(|it| group(it))
}

fn is_mixed<'m>(functions: impl IntoIterator<Item = &'m Function>) -> bool {
    let mut groups = functions.into_iter().flat_map(groups);
    groups.next().is_some_and(|first| groups.any(|it| it != first))
}

fn check(context: &ModuleContext, report: &mut Report) {
    let module = context.module;
    if context.header.platform.target.is_some_and(|it| it.0 < 100) || !is_mixed(module.functions())
    {
        return;
    }
    let is_whole = |it: &&Function| it.kind != FunctionKind::Fragment || module.template;
    for function in module.functions().filter(is_whole) {
        describe(context, report, Severity::Error, &[function]);
    }
    if module.functions().any(|it| it.kind == FunctionKind::Device && groups(it).next().is_some()) {
        let mut uses = Uses::of(module, &context.globals);
        for kernel in module.functions().filter(|it| it.is_kernel()) {
            let Some(functions) = uses.reach(kernel).map(|it| it.functions) else {
                return calls_not_followed(report, kernel);
            };
            if !functions.iter().any(|&it| is_mixed([it])) {
                describe(context, report, Severity::Warning, &functions);
            }
        }
    }
}

/// Reports the first instruction of `functions` whose group is not that of those before it.
fn describe(
    context: &ModuleContext,
    report: &mut Report,
    severity: Severity,
    functions: &[&Function],
) {
    if !is_mixed(functions.iter().copied()) {
        return;
    }
    let bodies = functions.iter().filter_map(|it| it.body());
    let mut uses = bodies.flat_map(|body| body.select(group)).map(|(instruction, group)| {
        (group, instruction.modifier_span(context.module.source, Some(group.modifier())))
    });
    if let Some((first, first_span)) = uses.next()
        && let Some((other, span)) = uses.find(|it| it.0 != first)
    {
        report
            .add(
                severity,
                span,
                format!("`{other}` cannot be used in a kernel that also uses `{first}`"),
            )
            .label(first_span, "first used here")
            .help("give every `tcgen05` instruction of the kernel the same `.cta_group`");
    }
}
