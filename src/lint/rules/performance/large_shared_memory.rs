use crate::ast::Variable;
use crate::isa::StateSpace;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "large-shared-memory",
    group: Group::Performance,
    summary: "A function whose static shared memory comes to 32 KiB or more.",
    explanation: "\
The blocks on a multiprocessor divide its 64 to 228 KiB of shared memory between them, so large \
arrays leave few warps to hide latency with. The variables that the function itself names are \
added up; `.extern` arrays, whose size is set at launch, are not.",
    bad: ".shared .align 4 .b8 tile[40960];\nld.shared.u32 %r1, [tile];\n",
    good: ".shared .align 4 .b8 tile[8192];\nld.shared.u32 %r1, [tile];\n",
    checks: &[Check::Function(check)],
};

const LARGE_BYTES: u64 = 32 << 10;

fn check(context: &FunctionContext, report: &mut Report) {
    let declarations = context.names.entities.iter().map(|it| it.declaration);
    let variables = declarations.filter(|it| it.is_definition()).filter_map(|it| it.variable());
    let shared = variables.filter(|it| it.specifiers.space == StateSpace::Shared);
    let size = |variable: &Variable| variable.size().unwrap_or(0);
    let total = shared.clone().map(size).fold(0, u64::saturating_add);
    let Some(largest) = shared.max_by_key(|it| size(it)).filter(|_| total >= LARGE_BYTES) else {
        return;
    };
    let message = format!(
        "{total} bytes of static shared memory leave room for few blocks on a multiprocessor"
    );
    if context.body.span.touches(largest.name.start) {
        report.warning(largest.name, message)
    } else {
        let label = format!("this takes {} of them", size(largest));
        report.warning(context.function.name, message).label(largest.name, label)
    }
    .help("use smaller tiles, or let arrays that are not needed together share their memory");
}
