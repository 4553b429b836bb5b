use crate::ir::Inst;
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
    let Some(ir) = context.local_analysis().map(|it| &it.ir) else { return };
    let is_unreachable = |it: &Inst| !ir.cfg.is_reachable(it.block());
    let only_leaves = |it: &Inst| it.effects().intersects(Effects::RETURN | Effects::EXIT);
    let mut instructions = ir.insts().peekable();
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
