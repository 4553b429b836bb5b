use rustc_hash::FxHashMap;

use super::prototypes::{Difference, difference};
use crate::ast::item::Linkage;
use crate::ast::{Function, ItemKind};
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "invalid-alias",
    group: Group::Spec,
    summary: "An `.alias` that does not give a second name to a device function of this module.",
    explanation: "\
In `.alias g, f;` both are device functions with the same parameters and results. `g` is declared \
without a body. `f` is defined in this module, and is not `.weak`. A kernel cannot have an alias.",
    bad: ".func f()\n{\n}\n.func g(.param .b32 a);\n.alias g, f;\n",
    good: ".func f()\n{\n}\n.func g();\n.alias g, f;\n",
    checks: &[Check::Module(check)],
};

fn check(context: &ModuleContext, report: &mut Report) {
    let mut aliased = FxHashMap::default();
    for item in context.module.all_items().filter(|_| !context.module.damaged) {
        let ItemKind::Alias { alias, aliasee } = item.kind else { continue };
        if let Some(earlier) = aliased.insert(context.text(alias), alias) {
            report
                .error(alias, format!("{} is already an alias", context.code(alias)))
                .label(earlier, "made one here");
        } else if let Some(real) = device_function(context, report, aliasee)
            && let Some(second) = device_function(context, report, alias)
        {
            pair(context, report, (alias, second), (aliasee, real));
        }
    }
}

/// An undeclared name has its own finding.
fn device_function<'m>(
    context: &ModuleContext<'m>,
    report: &mut Report,
    name: Span,
) -> Option<&'m Function> {
    let declared = context.globals.visible_at(context.module, name)?;
    match declared.declaration {
        Declaration::Function(function) if !function.is_kernel() => Some(function),
        other => {
            let (code, noun) = (context.code(name), other.noun());
            report
                .error(
                    name,
                    format!("{code} is a {noun}, but `.alias` is only for device functions"),
                )
                .label(declared.name, "declared here");
            None
        }
    }
}

fn pair(
    context: &ModuleContext,
    report: &mut Report,
    (alias, second): (Span, &Function),
    (aliasee, real): (Span, &Function),
) {
    let (alias_name, real_name) = (context.code(alias), context.code(aliasee));
    let has_body = || format!("{alias_name} has a body, so it cannot be an alias");
    if second.name == real.name {
        report.error(aliasee, "a function cannot be an alias of itself");
    } else if second.body.is_some() && second.name < alias {
        report
            .error(alias, has_body())
            .label(second.name, "defined here")
            .help("the new name comes first, as in `.alias new, existing;`");
    } else if let Some((linkage @ (Linkage::Weak | Linkage::Extern), span)) = real.linkage {
        report
            .error(
                aliasee,
                format!("{real_name} is `{}`, so it cannot have an alias", linkage.name()),
            )
            .label(span, "declared so here");
    } else if let Some(Difference { subject, sides: [(here, is), (there, was)] }) =
        difference([second, real])
    {
        report
            .error(
                alias,
                format!("{alias_name} cannot be an alias of {real_name}: their headers differ"),
            )
            .label(here, format!("here {subject} {is}"))
            .label(there, format!("here {subject} {was}"));
    } else if second.body.is_some() {
        report.warning(alias, has_body()).label(second.name, "defined here");
    }
}
