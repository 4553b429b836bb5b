use crate::ir::{Inst, Operation};
use crate::isa::StateSpace;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "access-before-grid-wait",
    group: Group::Suspicious,
    summary: "Global memory that is read or written before `griddepcontrol.wait`.",
    explanation: "\
A kernel with `griddepcontrol.wait` may start while the kernel before it is still running, and \
until the wait it may see old data or overwrite what that kernel needs. Compilers move \
`ld.global.nc` above the wait when a pointer is `const __restrict__`. An early load is right for \
data that the other kernel leaves alone, such as weights.",
    bad: "\
ld.global.u32 %r1, [%rd1];
griddepcontrol.wait;
",
    good: "\
griddepcontrol.wait;
ld.global.u32 %r1, [%rd1];
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(analysis) = context.analysis().filter(|it| it.ir.has(|it| it == Operation::GridWait))
    else {
        return;
    };
    let ir = &analysis.ir;
    let may_wait = |it: &Inst| matches!(it.operation(), Operation::GridWait | Operation::Call);
    let leads_to_wait = analysis.leads_to(|it| it.operation() == Operation::GridWait);
    // No path to what comes before the first wait, in the order of the blocks, has waited yet.
    let Some(wait) =
        ir.reachable().find(may_wait).filter(|it| it.operation() == Operation::GridWait)
    else {
        return;
    };
    let early = ir
        .reachable()
        .take_while(|it| !may_wait(it))
        .filter(|it| it.block() == wait.block() || leads_to_wait[it.block() as usize]);
    let mut accesses = early.flat_map(Inst::accesses).filter(|it| it.reads || it.writes);
    if let Some(access) =
        accesses.find(|it| analysis.fact(it.address).space_of(it) == Some(StateSpace::Global))
    {
        let verb = if access.writes { "written" } else { "read" };
        report
            .warning(access.span, format!("global memory is {verb} before `griddepcontrol.wait`"))
            .label(
                wait.mnemonic_span(context.module.source),
                "the previous kernel may run until here",
            )
            .help("move the access after the wait, unless that kernel leaves this memory alone");
    }
}
