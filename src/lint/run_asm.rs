//! Runs the selected rules over the `asm` statements of one file.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::asm_context::AsmContext;
use super::context::{FunctionContext, ModuleContext};
use super::registry::Selection;
use super::rule::{Check, Report};
use crate::diagnostic::{Finding, Severity};
use crate::inline_asm::{Fragment, Neighbours, has_device_code};
use crate::isa::gate::Platform;

/// The findings, located in `source`, and how many of the fragments could be checked.
pub fn run_asm(
    source: &[u8],
    fragments: &[Fragment],
    selection: Selection,
    platform: Platform,
) -> (Vec<Finding>, usize) {
    let checks: Vec<(&str, &Check)> = (selection.rules())
        .flat_map(|rule| rule.checks.iter().map(|check| (rule.name, check)))
        .collect();
    let (mut neighbours, mut findings, mut checked) = (Neighbours::of(fragments), Vec::new(), 0);
    let is_cuda = LazyCell::new(|| has_device_code(source));
    for fragment in fragments {
        if fragment.is_checkable(|| *is_cuda) {
            let mut module = ModuleContext::new(&fragment.module);
            module.header.platform = platform;
            if let Some(function) = FunctionContext::new(&module, fragment.function())
                && !neighbours.may_declare(fragment, &function.names.undeclared)
            {
                let context = AsmContext::new(&function, source, fragment, &neighbours);
                findings.append(&mut check(&context, &checks));
                checked += 1;
            }
        }
        neighbours.pass(fragment);
    }
    (findings, checked)
}

fn check(context: &AsmContext, checks: &[(&'static str, &Check)]) -> Vec<Finding> {
    let (mut own, mut general) = (Vec::new(), context.module.syntax_errors.clone());
    for &(rule, check) in checks {
        match check {
            Check::Module(check) => check(context, &mut Report { rule, findings: &mut general }),
            Check::Function(check) => check(context, &mut Report { rule, findings: &mut general }),
            Check::Asm(check) => check(context, &mut Report { rule, findings: &mut own }),
        }
    }
    // An operand that has no register stands in the PTX as a name that nothing declares.
    let template = context.template;
    let is_unbound = |finding: &Finding| {
        template.is_reference(finding.span) && context.is_undeclared(finding.span)
    };
    general.retain(|finding| finding.span.start <= template.code.end && !is_unbound(finding));
    general.iter_mut().for_each(|finding| template.relocate(finding, context.source));
    // Where both kinds of rule see one fault, the one that knows of constraints says more.
    let errors = own.iter().filter(|finding| finding.severity == Severity::Error);
    let taken: FxHashSet<u32> = errors.map(|finding| finding.span.start).collect();
    own.extend(general.into_iter().filter(|finding| !taken.contains(&finding.span.start)));
    own
}
