use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "asm-unscoped-name",
    group: Group::Correctness,
    summary: "A register or label that an `asm` template declares outside braces.",
    explanation: "\
Inlining and unrolling copy the template, and two copies in one kernel declare the name twice. So \
the code builds until someone calls it a second time. Put the template in `{` and `}`. A name that \
another statement of the file uses is not reported, nor one that `%=` or `${:uid}` makes unique.",
    bad: "asm(\".reg .u32 t; mul.lo.u32 t, %1, %1; mul.lo.u32 %0, t, %1;\" : \"=r\"(y) : \"r\"(x));\n",
    good: "asm(\"{ .reg .u32 t; mul.lo.u32 t, %1, %1; mul.lo.u32 %0, t, %1; }\" : \"=r\"(y) : \"r\"(x));\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    let (names, neighbours) = (context.fragment.exposed_names(), context.neighbours);
    // Declarations alone are there for other statements, and braces would hide a shared name.
    if context.body.damaged
        || context.body.mnemonics.is_empty()
        || context.template.outline.shares_blocks()
        || neighbours.is_in_block()
        || names.iter().any(|&name| neighbours.is_borrowed(context.text(name)))
    {
        return;
    }
    if let Some(name) = names.into_iter().find(|&name| !context.template.is_unique(name)) {
        let message = format!(
            "{} is declared outside braces, so a second copy of this statement declares it again",
            context.code(name)
        );
        report.warning(context.locate(name), message).help("put the template in `{` and `}`");
    }
}
