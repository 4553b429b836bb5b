use crate::ast::ItemKind;
use crate::ast::item::DirectiveKind;
use crate::isa::{Remark, StateSpace, Version};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "deprecated-feature",
    group: Group::Style,
    summary: "A feature that the manual deprecates, and that `ptxas` still accepts here.",
    explanation: "\
It may be rejected once `.version` or `.target` is raised. These are `shfl` and `vote` without \
`.sync`, `.satfinite` on a floating-point `wmma.mma`, `.maxnctapersm`, `@@DWARF` lines, the `.tex` \
state space and banks of `.const`.",
    bad: ".version 6.0\n.target sm_60\n.entry k()\n{\n    .reg .pred %p;\n    vote.any.pred %p, %p;\n}\n",
    good: ".version 6.0\n.target sm_60\n.entry k()\n{\n    .reg .pred %p;\n    vote.sync.any.pred %p, %p, -1;\n}\n",
    checks: &[Check::Module(directives), Check::Function(instructions)],
};

/// The first versions that reject `.tex`, `.maxnctapersm` and constant banks.
const TEX_REMOVED: Version = Version(1, 5);
const MAX_CTAS_REMOVED: Version = Version(2, 1);
const BANKS_REMOVED: Version = Version(2, 2);

fn directives(context: &ModuleContext, report: &mut Report) {
    let precedes = |removed| context.header.platform.version.is_none_or(|it| it < removed);
    let mut deprecated = |span, feature: &str, advice: &str| {
        report.warning(span, format!("{feature} is deprecated")).help(advice);
    };
    // They come by the thousand.
    if let Some(first) = context.module.all_items().find(|it| matches!(it.kind, ItemKind::Dwarf)) {
        deprecated(first.span, "`@@DWARF`", "put debug information in a `.section`");
    }
    for item in context.module.all_items() {
        match &item.kind {
            ItemKind::Function(function) if precedes(MAX_CTAS_REMOVED) => {
                if let Some(directive) = function.prototype.directive(DirectiveKind::MaxNctaPerSm) {
                    deprecated(directive.span, "`.maxnctapersm`", "use `.minnctapersm`");
                }
            }
            ItemKind::Variable(variable) => {
                let specifiers = &variable.specifiers;
                let bank = specifiers.rare.as_ref().and_then(|rare| rare.bank);
                if specifiers.space == StateSpace::Tex && precedes(TEX_REMOVED) {
                    deprecated(specifiers.space_span, "`.tex`", "declare a `.global .texref`");
                } else if let Some(bank) = bank.filter(|_| precedes(BANKS_REMOVED)) {
                    deprecated(bank.span, "a bank of `.const`", "use plain `.const`");
                }
            }
            _ => {}
        }
    }
}

fn instructions(context: &FunctionContext, report: &mut Report) {
    let deprecated = context.body.select(|mnemonic| {
        let decoded = mnemonic.decoded.as_ref()?;
        // What is already rejected has its error.
        let is_accepted =
            decoded.requirements.iter().all(|it| context.header.platform.meets(it.demand));
        decoded.remarks.iter().filter(|_| is_accepted).find_map(|remark| match remark {
            Remark::Deprecated(advice) => Some((decoded.op, *advice)),
            _ => None,
        })
    });
    for (instruction, (op, advice)) in deprecated {
        let span = instruction.mnemonic_span(context.module.source);
        report.warning(span, format!("`{op}` is deprecated")).help(advice);
    }
}
