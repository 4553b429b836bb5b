use crate::ast::item::DirectiveKind::{MaxNreg, MaxNtid, ReqNtid};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "missing-launch-bounds",
    group: Group::Performance,
    summary: "A kernel with none of `.maxntid`, `.reqntid` and `.maxnreg`.",
    explanation: "\
Without a bound on the size of a block, `ptxas` has to guess how many registers a thread may have. \
It may spill needlessly, or take so many that a large block fails to launch. In CUDA C++, \
`__launch_bounds__` sets the bound.",
    bad: ".entry k()\n{\n    ret;\n}\n",
    good: ".entry k()\n.maxntid 256\n{\n    ret;\n}\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let function = context.function;
    let has = |kind| function.prototype.directive(kind).is_some();
    let is_bounded = [MaxNtid, ReqNtid, MaxNreg].into_iter().any(has);
    if function.is_kernel() && !is_bounded && !context.is_partial() {
        let message = format!("the kernel {} has no launch bounds", context.code(function.name));
        report
            .warning(function.name, message)
            .help("give the size of its blocks with `.maxntid` or `.reqntid`");
    }
}
