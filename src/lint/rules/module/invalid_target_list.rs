use crate::ast::ItemKind;
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "invalid-target-list",
    group: Group::Spec,
    summary: "A `.branchtargets` or `.calltargets` list that names the wrong kind of thing.",
    explanation: "\
`.branchtargets` lists labels of the same function, and `.calltargets` lists device functions that \
have been declared.",
    bad: "table: .branchtargets %r1;\nDONE:\nret;\n",
    good: "table: .branchtargets DONE;\nDONE:\nret;\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    if context.names.directive_references.is_empty() {
        return;
    }
    for item in &context.body.items {
        match &item.kind {
            ItemKind::BranchTargets { labels, .. } => {
                labels.iter().for_each(|label| member(context, report, label.name, true))
            }
            ItemKind::CallTargets { functions, .. } => {
                functions.iter().for_each(|&name| member(context, report, name, false))
            }
            _ => {}
        }
    }
}

fn member(context: &FunctionContext, report: &mut Report, name: Span, is_branch: bool) {
    let Some(entity) = context.names.referred_to(name) else { return };
    let message = || {
        let wanted = if is_branch {
            "`.branchtargets` lists labels"
        } else {
            "`.calltargets` lists device functions"
        };
        format!("{} is a {}, but {wanted}", context.code(name), entity.declaration.noun())
    };
    let finding = match (entity.declaration, is_branch) {
        (Declaration::Label(_), true) => return,
        (Declaration::Function(function), false) if !function.is_kernel() => return,
        (Declaration::Function(_), false) => report.warning(name, message()),
        _ => report.error(name, message()),
    };
    if let Some(declared_at) = entity.declared_at {
        finding.label(declared_at, "declared here");
    }
}
