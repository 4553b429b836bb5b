//! Runs the selected rules over a module.

use std::cmp::Reverse;

use super::context::{FunctionContext, MOST_EXPLAINED, ModuleContext};
use super::demands::Demands;
use super::launch::LaunchSources;
use super::registry::Selection;
use super::rule::{Check, Group, Report, Rule};
use super::{evidence, origin, reach};
use crate::ast::{Function, Module};
use crate::diagnostic::Finding;
use crate::threads;

/// How much text repays another thread: for the `spec` rules alone, and with any analysis.
const SPEC_BYTES_A_THREAD: usize = 4 << 20;
const BYTES_A_THREAD: usize = 32 << 10;
/// Functions are checked in waves, so that a flood of findings is noticed at the same place in
/// every run.
const WAVE: usize = 512;
/// How many faults of each function are explained in full, until there is a flood.
const FEWEST_EXPLAINED: usize = 16;

#[derive(Default)]
pub struct Linted {
    /// The syntax errors and the findings of the selected rules, in the order of the source.
    pub findings: Vec<Finding>,
    /// The number of functions in which an analysis stopped short.
    pub checked_in_part: usize,
}

impl From<Vec<Finding>> for Linted {
    fn from(findings: Vec<Finding>) -> Self {
        Self { findings, checked_in_part: 0 }
    }
}

pub fn run(module: &Module, selection: Selection, launches: LaunchSources) -> Linted {
    let mut linted = run_noting(module, selection, launches, None);
    origin::attach(module, &mut linted.findings);
    linted
}

/// Gives the number of threads that the rules are worth. Started early, they share the parsing too.
pub fn start_threads(source: &[u8], selection: Selection) -> usize {
    let is_spec_only = selection.rules().all(|rule| rule.group == Group::Spec);
    let bytes_a_thread = if is_spec_only { SPEC_BYTES_A_THREAD } else { BYTES_A_THREAD };
    threads::worth_using(source.len() / bytes_a_thread)
}

/// With `demands`, the version and target count as unknown, and what is asked of them is noted.
pub fn run_noting(
    module: &Module,
    selection: Selection,
    launches: LaunchSources,
    demands: Option<&Demands>,
) -> Linted {
    let mut findings = module.syntax_errors.clone();
    // Text for the C preprocessor is not PTX yet, and a file that was refused is not PTX at all.
    let rules: Vec<&Rule> = selection.rules().collect();
    if rules.is_empty() || module.refused || module.preprocessed.is_some() {
        return findings.into();
    }
    let mut context = ModuleContext::new(module).judging(selection.deployment(), demands);
    context.launch_sources = launches;
    let mut checked_in_part = 0;
    let threads = start_threads(module.source, selection);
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
    let mut functions: Vec<&Function> =
        module.functions().filter(|_| !function_checks.is_empty()).collect();
    for wave in functions.chunks_mut(WAVE) {
        let share = (MOST_EXPLAINED / wave.len()).max(FEWEST_EXPLAINED);
        let most_explained = if findings.len() < MOST_EXPLAINED { share } else { 0 };
        let check_function = |_: &mut (), function: &&Function| {
            let mut own = Linted::default();
            if let Some(body) = &function.body {
                let body = body.unpacked_once();
                let mut context = FunctionContext::with_body(&context, function, &body);
                context.most_explained = most_explained;
                for &(rule, check) in &function_checks {
                    check(&context, &mut Report { rule, findings: &mut own.findings });
                }
                if context.has_followed_calls() {
                    evidence::drop_repeated_calls(&mut own.findings);
                }
                own.checked_in_part = context.is_checked_in_part().into();
            }
            own
        };
        // The largest go first, so that none is left to run alone and the rest fit in its memory.
        wave.sort_by_key(|it| Reverse(it.body.as_ref().map(|body| body.span.range().len())));
        for own in threads::map(wave, threads, || (), check_function) {
            findings.extend(own.findings);
            checked_in_part += own.checked_in_part;
        }
    }
    evidence::drop_repeated_callers(&mut findings);
    if context.may_suppress() {
        reach::suppressions(module).apply(selection, &mut findings);
    }
    findings.sort_by_key(|finding| finding.span.start);
    Linted { findings, checked_in_part }
}
