//! Runs the selected rules over the `asm` statements of one file.

use rustc_hash::FxHashSet;

use super::asm_context::AsmContext;
use super::context::{FunctionContext, ModuleContext};
use super::registry::Selection;
use super::rule::{Check, Group, Report, Rule};
use super::rules::spec::syntax;
use crate::diagnostic::{Finding, Severity};
use crate::inline_asm::{Fragment, Neighbours, Template, USED_HERE};
use crate::isa::gate::Platform;
use crate::sema::operands::{Mismatch, Problem, Typing};

/// The findings, located in `source`, and how many of the statements could be checked.
pub fn run_asm(
    source: &[u8],
    fragments: &[Fragment],
    selection: Selection,
    platform: Platform,
) -> (Vec<Finding>, usize) {
    let checks: Vec<(&Rule, &Check)> = (selection.rules())
        .flat_map(|rule| rule.checks.iter().map(move |check| (rule, check)))
        .collect();
    let (mut neighbours, mut findings, mut checked) = (Neighbours::of(fragments), Vec::new(), 0);
    for outcomes in fragments.chunk_by(|a, b| a.statement.span == b.statement.span) {
        let mut is_checked = false;
        for fragment in outcomes.iter().filter(|it| it.is_checkable()) {
            let mut module = ModuleContext::new(&fragment.module);
            module.header.platform = platform;
            let Some(mut function) = FunctionContext::new(&module, fragment.function()) else {
                continue;
            };
            keep_certain(&mut function.typing, fragment.template);
            // The braces that it shares are left out, and so may be a block between the two.
            function.names.duplicates.retain(|_| !fragment.template.outline.shares_blocks());
            let context = AsmContext::new(&function, source, fragment, &neighbours);
            findings.append(&mut check(&context, &checks));
            is_checked |= !fragment.is_all_gaps();
        }
        checked += usize::from(is_checked);
        neighbours.pass(&outcomes[0]);
    }
    // Several statements, or several outcomes of one, may share the text at fault.
    let mut seen = FxHashSet::default();
    findings.retain(|it| seen.insert((it.rule, it.span)));
    (findings, checked)
}

/// A hole may hold any number of operands, so only the types of those before it are certain.
fn keep_certain(typing: &mut Typing, template: &Template) {
    typing.mismatches.retain(|(instruction, mismatch)| {
        template.holes_in(instruction.span()).first().is_none_or(|hole| {
            matches!(mismatch, Mismatch::Operand(misfit)
                if misfit.problem == Problem::Type && misfit.operand.span().end <= hole.start)
        })
    });
}

fn check(context: &AsmContext, checks: &[(&Rule, &Check)]) -> Vec<Finding> {
    let (mut own, mut general) = (Vec::new(), context.module.syntax_errors.clone());
    let (fragment, template) = (context.fragment, context.template);
    if let Some(brace) = context.neighbours.unmatched_brace(fragment) {
        let message =
            format!("no statement of this file has a match for this {}", context.code(brace));
        Report { rule: syntax::RULE.name, findings: &mut general }.error(brace, message);
    }
    for &(rule, check) in checks {
        // All but the rules on single statements need to see every use of a name.
        let applies = rule.group == Group::Spec || fragment.is_complete();
        let mut report = Report { rule: rule.name, findings: &mut general };
        match check {
            Check::Module(check) if applies => check(context, &mut report),
            Check::Function(check) if applies => check(context, &mut report),
            Check::Asm(check) => {
                check(context, &mut Report { rule: rule.name, findings: &mut own })
            }
            _ => {}
        }
    }
    // An operand that has no register stands in the PTX as a name that nothing declares.
    let is_unbound = |span| template.reference_at(span).is_some() && context.is_undeclared(span);
    general.retain(|&Finding { span, .. }| {
        span.start <= template.code.end
            && !is_unbound(span)
            && !context.is_from_elsewhere(span)
            && template.holes_in(span).is_empty()
    });
    general.iter_mut().for_each(|finding| template.relocate(finding, context.source));
    // Where both kinds of rule see one fault, the one that knows of constraints says more.
    let errors = own.iter().filter(|finding| finding.severity == Severity::Error);
    let taken: FxHashSet<u32> = errors.map(|finding| finding.span.start).collect();
    own.extend(general.into_iter().filter(|finding| !taken.contains(&finding.span.start)));
    let statement = context.statement.span;
    for finding in own.iter_mut().filter(|it| !statement.touches(it.span.start)) {
        finding.label(statement, USED_HERE);
    }
    own
}
