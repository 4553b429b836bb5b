//! How the rules show that threads have parted.

use rustc_hash::FxHashSet;

use crate::ast::Instruction;
use crate::diagnostic::Finding;
use crate::flow::{Flow, Split};
use crate::isa::Effects;
use crate::lint::rules::prelude::*;

/// The first of the `wanted` splits for each condition, with its instruction.
pub fn distinct<'a>(
    flow: Flow<'a>,
    wanted: impl Fn(&Split, Instruction<'a>) -> bool,
) -> impl Iterator<Item = (&'a Split, Instruction<'a>)> {
    let mut seen = FxHashSet::default();
    let splits = flow.splits().iter();
    let splits = splits.filter_map(move |it| Some((it, flow.body.instruction(it.at as usize)?)));
    splits.filter(move |&(split, instruction)| {
        let guard = instruction.guard().filter(|_| split.fork == split.at);
        let condition = guard.map(|it| flow.ssa().seen_by(it)).ok_or(split.fork);
        wanted(split, instruction) && seen.insert(condition)
    })
}

/// Reports the instruction, which is the subject of `predicate`, with the place where threads part.
pub fn report_split<'r>(
    context: &FunctionContext,
    (split, instruction): (&Split, Instruction),
    predicate: &str,
    report: &'r mut Report,
) -> &'r mut Finding {
    let span = instruction.mnemonic_span(context.module.source);
    let subject = match instruction.effects().contains(Effects::CALL) {
        true => "the barrier in this callee".into(),
        false => context.code(span),
    };
    let finding = report.warning(span, format!("{subject} {predicate}"));
    if let Some(fork) = context.body.instruction(split.fork as usize) {
        let between = if split.is_within_warp { "the threads of a warp" } else { "warps" };
        let example = split.threads.as_deref().and_then(|(_, absent)| absent.iter().next());
        let example = example.map_or(String::new(), |it| format!(", and keeps thread {it} away"));
        let span = fork.guard().map_or(fork.span(), |it| it.span());
        finding.label(span, format!("this differs between {between}{example}"));
    }
    if let Some(rival) = split.rival {
        finding.label(context.body.statements[rival as usize].span, "the others come here instead");
    }
    finding
}
