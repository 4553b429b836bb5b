//! Offers each finding's fix, and all the certain ones at once.

use gen_lsp_types::{CodeAction, CodeActionKind, CodeActionParams, CodeActionResponse};

use super::diagnostics;
use super::document::View;
use super::edits::{self, Edit};
use crate::diagnostic::{Finding, Fix};
use crate::engine;
use crate::lint::Selection;
use crate::report::text::visible_message;
use crate::wording::code;

pub const QUICK_FIX: &str = "quickfix";
pub const FIX_ALL: &str = "source.fixAll.ptxfmt";
/// No menu is of use with more.
const MOST_OFFERED: usize = 100;

pub fn code_actions(view: &View, params: &CodeActionParams) -> Vec<CodeActionResponse> {
    let is_wanted = |kind: &str| {
        let covers = |asked: &CodeActionKind| {
            let rest = kind.strip_prefix(&asked.to_string());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        params.context.only.as_ref().is_none_or(|kinds| kinds.iter().any(covers))
    };
    let fixes = || {
        let findings = view.document.findings.iter().flatten();
        findings.filter_map(|finding| Some((finding, finding.fix.as_ref()?)))
    };
    // The cursor is seldom on the very token, so the whole of its line counts.
    let asked = view.positions.span(params.range);
    let lines = view.positions.position(asked.start).line..=view.positions.position(asked.end).line;
    let [first, last] = [lines.start(), lines.end()].map(|&it| view.positions.lines().range(it));
    let mut near: Vec<_> = fixes()
        .filter(|(it, _)| it.span.range().start <= last.end && first.start <= it.span.range().end)
        .collect();
    near.sort_by_key(|(finding, _)| !finding.span.touches(asked.start));

    let mut actions = Vec::new();
    if is_wanted(QUICK_FIX) {
        let offered = near.iter().take(MOST_OFFERED);
        actions.extend(offered.map(|(finding, fix)| quick_fix(view, finding, fix)));
    }
    // Editors ask whenever the cursor moves, and fixing a whole file is too much work for that.
    let is_due = match params.context.only {
        Some(_) => is_wanted(FIX_ALL) && fixes().any(|(_, fix)| fix.certain),
        None => near.iter().any(|(_, fix)| fix.certain),
    };
    actions.extend(is_due.then(|| fix_all(view)).flatten());
    actions.into_iter().map(Into::into).collect()
}

fn quick_fix(view: &View, finding: &Finding, fix: &Fix) -> CodeAction {
    let (old, new) = (view.source[fix.span.range()].trim_ascii(), fix.replacement.trim());
    let title = match (old, new) {
        ([], "") => "Mend the spacing".into(),
        ([], _) => format!("Insert {}", code(new)),
        (_, "") => format!("Remove {}", code(old)),
        _ => format!("Replace {} with {}", code(old), code(new)),
    };
    CodeAction {
        title: visible_message(&title).into(),
        kind: Some(CodeActionKind::QuickFix),
        diagnostics: Some(vec![diagnostics::of_finding(view, finding)]),
        is_preferred: Some(fix.certain),
        edit: Some(view.workspace_edit([Edit { span: fix.span, new: fix.replacement.as_bytes() }])),
        ..CodeAction::default()
    }
}

fn fix_all(view: &View) -> Option<CodeAction> {
    let settings = Some(&view.document.settings).filter(|settings| settings.error.is_none())?;
    let fixed = view
        .document
        .is_surely_ptx()
        .then(|| engine::fix_in(view.source, settings.rules, &settings.environment))?;
    let fixed = fixed
        .formatted_like(view.source, &settings.style, Selection::none(), &settings.environment)
        .text?;
    Some(CodeAction {
        title: "Apply all certain fixes".into(),
        kind: Some(CodeActionKind::new(FIX_ALL)),
        edit: Some(view.workspace_edit(edits::between_texts(view.source, &fixed))),
        ..CodeAction::default()
    })
}
