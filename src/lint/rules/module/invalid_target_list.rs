use crate::ast::ItemKind;
use crate::lint::rules::prelude::*;
use crate::sema::{Declaration, EntityId, is_predefined};
use crate::source::Span;
use crate::wording::code;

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
    for (index, item) in (0..).zip(&context.body.items) {
        match &item.kind {
            ItemKind::BranchTargets { labels, .. } => {
                let mut targets = context.names.branch_targets.get(&index).map_or(&[][..], |it| it);
                for label in labels {
                    let count = label.count.map_or(1, |count| count.value);
                    let own;
                    (own, targets) = targets.split_at(targets.len().min(count as usize));
                    match label.count {
                        None => member(context, report, label.name, true),
                        // The targets are out of step with the list if one is missing.
                        Some(_) if context.names.undeclared.is_empty() => {
                            range(context, report, label.name, own)
                        }
                        Some(_) => {}
                    }
                }
            }
            ItemKind::CallTargets { functions, .. } => {
                functions.iter().for_each(|&name| member(context, report, name, false))
            }
            _ => {}
        }
    }
}

/// A name of the range means a label further down only if nothing else has that name yet.
fn range(context: &FunctionContext, report: &mut Report, stem: Span, targets: &[EntityId]) {
    let rival = targets.iter().enumerate().find_map(|(number, id)| {
        let entity = &context.names.entities[id.index()];
        let name = || [context.text(stem), number.to_string().as_bytes()].concat();
        let label = match entity.declaration {
            Declaration::Label(_) => entity.declared_at.filter(|&label| label > stem)?,
            other => return Some((name(), other.noun(), entity.declared_at)),
        };
        match context.globals.find(context.text(label)).filter(|it| it.0.scope.start < stem.start) {
            Some((global, _)) => Some((name(), global.declaration.noun(), Some(global.name))),
            None => {
                is_predefined(context.text(label)).then(|| (name(), "predefined register", None))
            }
        }
    });
    let Some((name, noun, declared_at)) = rival else { return };
    let message =
        format!("{} of this range is a {noun}, but `.branchtargets` lists labels", code(name));
    let finding = report.error(stem, message);
    if let Some(declared_at) = declared_at {
        finding.label(declared_at, "declared here");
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
