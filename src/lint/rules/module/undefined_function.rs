use rustc_hash::FxHashSet;

use crate::ast::ItemKind;
use crate::ast::item::Linkage;
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;

pub const RULE: Rule = Rule {
    name: "undefined-function",
    group: Group::Spec,
    summary: "A function that has no body in the module, and is not `.extern`.",
    explanation: "\
A declaration without `.extern` promises a body, or an `.alias`, later in the module. `ptxas` \
notices that it is missing only when it generates code, so this is a warning.",
    bad: ".func helper();\n",
    good: ".extern .func helper();\n",
    checks: &[Check::Module(check)],
};

fn check(context: &ModuleContext, report: &mut Report) {
    let module = context.module;
    if context.header.target_span.is_none() || module.damaged || !module.syntax_errors.is_empty() {
        return;
    }
    let mut aliases: Option<FxHashSet<&[u8]>> = None;
    let find_aliases = || {
        let names = module.all_items().filter_map(|item| match item.kind {
            ItemKind::Alias { alias, .. } => Some(context.text(alias)),
            _ => None,
        });
        names.collect()
    };
    for declared in context.globals.declared() {
        if let Declaration::Function(function) = declared.declaration
            && function.body.is_none()
            && !matches!(function.linkage, Some((Linkage::Extern, _)))
            && !aliases.get_or_insert_with(find_aliases).contains(declared.text)
        {
            report
                .warning(
                    function.name,
                    format!("{} is declared but never defined", context.code(function.name)),
                )
                .help("give it a body or, if another module has one, make it `.extern`");
        }
    }
}
