use super::and_more;
use crate::ast::OperandKind;
use crate::isa::Effects;
use crate::lint::rules::module::unresolved_extern::needs_linking;
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;

pub const RULE: Rule = Rule {
    name: "call-not-inlined",
    group: Group::Performance,
    summary: "A call that the compiler has left in place.",
    explanation: "\
A call ties up registers for the calling convention, may need a stack frame, and stops \
optimisation across it. `ptxas` may still inline a function of the same module, but never one of \
another module or one behind a pointer. The system calls, such as `vprintf`, are not reported. A \
function is reported once, at its first call.",
    bad: ".func step()\n{\n    bar.sync 0;\n}\n.entry k()\n{\n    call step;\n}\n",
    good: ".entry k()\n{\n    bar.sync 0;\n}\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let calls = context
        .body
        .select(|it| it.decoded.as_ref().filter(|it| it.effects.contains(Effects::CALL)));
    let mut calls = calls.filter_map(|(call, _)| {
        let callee = call.operands().find(|it| it.kind() == OperandKind::Name)?;
        let declaration = context.names.declaration(callee)?;
        // The driver provides those, so there is nothing to inline.
        let is_system_call = matches!(declaration, Declaration::Function(it)
            if it.body.is_none() && !needs_linking(context, it));
        (!is_system_call).then_some((callee.span(), declaration))
    });
    let Some((span, declaration)) = calls.next() else { return };
    let (name, others) = (context.short_name(span), and_more(calls.count(), "call"));
    match declaration {
        Declaration::Function(function) if function.body.is_some() => report
            .warning(span, format!("the call of {name} was not inlined{others}"))
            .label(function.name, "defined here")
            .help("if it is on a hot path, force inlining in the source"),
        Declaration::Function(_) => report
            .warning(
                span,
                format!("the call of {name} was not inlined, as another module defines it{others}"),
            )
            .help("define it in this module, or optimise at link time"),
        _ => report
            .warning(span, format!("the call through {name} cannot be inlined{others}"))
            .help("branch to direct calls, if the targets are few"),
    };
}
