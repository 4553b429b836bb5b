use crate::ast::Instruction;
use crate::isa::Effects;
use crate::lint::rules::prelude::*;
use crate::wording::counted;

pub const RULE: Rule = Rule {
    name: "unreachable-code",
    group: Group::Style,
    summary: "Instructions that no path leads to.",
    explanation: "\
The jump before them may have lost its guard, or a branch may go to the wrong label. Each run of \
such instructions is reported once. A `ret`, `exit` or `trap` alone is not: compilers put one \
after whatever does not return.",
    bad: "bra DONE;\nbar.sync 0;\nDONE:\nret;\n",
    good: "@%p1 bra DONE;\nbar.sync 0;\nDONE:\nret;\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.local_flow() else { return };
    let cfg = flow.cfg();
    let is_unreachable = |it: &Instruction| !cfg.is_reachable(cfg.block_of(*it));
    let only_leaves = |it: &Instruction| it.effects().intersects(Effects::RETURN | Effects::EXIT);
    let mut instructions = context.body.instructions().peekable();
    while let Some(jump) = instructions.next() {
        let run: Vec<_> = std::iter::from_fn(|| instructions.next_if(is_unreachable)).collect();
        if run.iter().all(only_leaves) {
            continue;
        }
        let message = match run.len() - 1 {
            0 => "no path leads to this instruction".to_owned(),
            more => format!(
                "no path leads to this instruction, nor to {} after it",
                counted(more, "other")
            ),
        };
        report
            .warning(run[0].span(), message)
            .label(jump.span(), "control never gets past this")
            .help("branch to the code, or remove it");
    }
}
