use super::removal::{Confidence, remove_statement, through};
use super::usage::unused_in;
use crate::ast::{ItemKind, StatementKind};
use crate::lexer::TokenKind;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "unused-label",
    group: Group::Style,
    summary: "A label that no branch, list of targets or debug information names.",
    explanation: "\
It suggests that control can arrive there from elsewhere, and may mean that a branch goes to the \
wrong label. `ptxas` starts a block of code at every label, so `lint --fix` removes only one \
that stands where a block starts anyway, and none in a function with a `.pragma` or under `debug`.",
    bad: "DONE:\nret;\n",
    good: "@%p1 bra DONE;\nbar.sync 0;\nDONE:\nret;\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(is_unused) = unused_in(context) else { return };
    let source = context.module.source;
    // A pragma applies to the block that it stands in.
    let has_pragma = context.body.items.iter().any(|it| matches!(it.kind, ItemKind::Pragma(_)));
    let mut starts_block = true;
    for statement in &context.body.statements {
        match statement.kind {
            StatementKind::Instruction { .. } => starts_block = false,
            StatementKind::Label if !is_unused(statement.span) => starts_block = true,
            StatementKind::Label => {
                let message = format!("the label {} is never used", context.code(statement.span));
                let finding = report.warning(statement.span, message).help("remove it");
                let confidence = match starts_block && !has_pragma {
                    true => Confidence::if_optimised(&context.header),
                    false => Confidence::Likely,
                };
                if let Some(label) = through(source, statement.span, TokenKind::Colon) {
                    remove_statement(finding, source, label, confidence);
                }
            }
            _ => {}
        }
    }
}
