use super::removal::{Confidence, remove_statement, through};
use super::usage::unused_in;
use crate::ast::StatementKind;
use crate::lexer::TokenKind;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "unused-label",
    group: Group::Style,
    summary: "A label that no branch, list of targets or debug information names.",
    explanation: "\
It suggests that control can arrive there from elsewhere, and may mean that a branch goes to the \
wrong label. `lint --fix` removes it, unless `.target` has `debug`.",
    bad: "DONE:\nret;\n",
    good: "@%p1 bra DONE;\nbar.sync 0;\nDONE:\nret;\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(is_unused) = unused_in(context) else { return };
    let source = context.module.source;
    for statement in &context.body.statements {
        if matches!(statement.kind, StatementKind::Label) && is_unused(statement.span) {
            let message = format!("the label {} is never used", context.code(statement.span));
            let finding = report.warning(statement.span, message).help("remove it");
            if let Some(label) = through(source, statement.span, TokenKind::Colon) {
                remove_statement(finding, source, label, Confidence::if_optimised(&context.header));
            }
        }
    }
}
