//! Runs the selected rules over a module.

use rayon::prelude::*;

use super::context::{FunctionContext, MOST_EXPLAINED, ModuleContext};
use super::demands::Demands;
use super::registry::Selection;
use super::rule::{Check, Report, Rule};
use super::rules::spec::preprocessor;
use super::{origin, reach, suppress};
use crate::ast::{Function, Module};
use crate::diagnostic::Finding;

/// The functions of a smaller module are not worth handing to other threads.
const FEWEST_PARALLEL_BYTES: usize = 64 << 10;
/// Functions are checked in waves, so that a flood of findings is noticed at the same place in
/// every run.
const WAVE: usize = 512;
/// How many faults of each function are explained in full, until there is a flood.
const FEWEST_EXPLAINED: usize = 16;

/// The syntax errors and the findings of the selected rules, in the order of the source.
pub fn run(module: &Module, selection: Selection) -> Vec<Finding> {
    let mut findings = run_noting(module, selection, None);
    origin::attach(module, &mut findings);
    findings
}

/// With `demands`, the version and target count as unknown, and what is asked of them is noted.
pub fn run_noting(
    module: &Module,
    selection: Selection,
    demands: Option<&Demands>,
) -> Vec<Finding> {
    let mut findings = module.syntax_errors.clone();
    // Text for the C preprocessor is not PTX yet, and a file that was refused is not PTX at all.
    let applies =
        |rule: &&Rule| module.preprocessed.is_none() || rule.name == preprocessor::RULE.name;
    let rules: Vec<&Rule> = selection.rules().filter(applies).collect();
    if rules.is_empty() || module.refused {
        return findings;
    }
    let context = ModuleContext::new(module).judging(selection.deployment(), demands);
    let mut function_checks = Vec::new();
    for rule in rules {
        for check in rule.checks {
            match check {
                Check::Module(check) => {
                    check(&context, &mut Report { rule: rule.name, findings: &mut findings })
                }
                Check::Function(check) => function_checks.push((rule.name, check)),
                Check::Asm(_) => {}
            }
        }
    }
    let functions: Vec<&Function> =
        module.functions().filter(|_| !function_checks.is_empty()).collect();
    for wave in functions.chunks(WAVE) {
        let share = (MOST_EXPLAINED / wave.len()).max(FEWEST_EXPLAINED);
        let most_explained = if findings.len() < MOST_EXPLAINED { share } else { 0 };
        let check_function = |function: &&Function| {
            let mut findings = Vec::new();
            if let Some(body) = &function.body {
                let body = body.unpacked_once();
                let mut context = FunctionContext::with_body(&context, function, &body);
                context.most_explained = most_explained;
                for &(rule, check) in &function_checks {
                    check(&context, &mut Report { rule, findings: &mut findings });
                }
            }
            findings
        };
        if module.source.len() < FEWEST_PARALLEL_BYTES {
            findings.extend(wave.iter().flat_map(check_function));
        } else {
            findings.par_extend(wave.par_iter().with_max_len(4).flat_map_iter(check_function));
        }
    }
    if suppress::may_suppress(module.source) {
        let ran = if module.preprocessed.is_some() { Selection::none() } else { selection };
        reach::suppressions(module).apply(ran, &mut findings);
    }
    findings.sort_by_key(|finding| finding.span.start);
    findings
}
