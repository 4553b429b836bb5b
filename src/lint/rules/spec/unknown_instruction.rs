use super::advice::{self, Advice};
use crate::isa::{Decoded, Mnemonic};
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "unknown-instruction",
    group: Group::Spec,
    summary: "An instruction that the ISA does not have.",
    explanation: "\
The parts of a name such as `mul.lo` or `cp.async.bulk` are fixed: they come first, in their \
order, with no space between them. In a module whose `.version` is newer than ptxfmt knows, an \
unknown instruction is not reported.",
    bad: "move.u32 %r1, 1;\n",
    good: "mov.u32 %r1, 1;\n",
    checks: &[Check::Function(|context, report| undecodable(context, report, true))],
};

/// Reports the mnemonics whose name is unknown, or else those whose modifiers are at fault.
pub fn undecodable(context: &FunctionContext, report: &mut Report, unknown_name: bool) {
    if context.header.is_newer() {
        return;
    }
    let is_wanted = |it: &&Mnemonic| it.decoded.is_none() && it.has_unknown_name() == unknown_name;
    for (instruction, mnemonic) in context.body.select(|it| Some(it).filter(is_wanted)) {
        if !context.may_explain(instruction) {
            let span = instruction.mnemonic_span(context.module.source);
            report.error(span, format!("{} is not a valid instruction", context.code(span)));
            continue;
        }
        let error = mnemonic.error();
        let parts = instruction.mnemonic_parts(context.module.source);
        let at_fault =
            parts.get(error.parts.clone()).filter(|parts| !parts.is_empty()).unwrap_or(&parts);
        let span = at_fault[0].to(at_fault[at_fault.len() - 1]);
        let suggested = |replacement: &str| {
            let text = |parts: &[Span]| {
                parts.iter().flat_map(|&it| context.text(it)).copied().collect::<Vec<_>>()
            };
            let (before, after) = (parts.get(..error.parts.start)?, parts.get(error.parts.end..)?);
            Mnemonic::new(&[&text(before), replacement.as_bytes(), &text(after)].concat()).decoded
        };
        // The nearest spelling gives way only to a change that is known to work.
        let is_outdone = |decoded: Option<Decoded>| {
            !decoded.is_some_and(|it| advice::suits(context, instruction, &it))
                && !advice::fitting(context, instruction).is_empty()
        };
        if let Some(replacement) =
            error.replacement.as_ref().filter(|it| !is_outdone(suggested(it)))
        {
            report.error(span, error.to_string()).likely_fix(span, replacement);
            continue;
        }
        let meant = error.meant.as_ref().map(|op| op.to_string());
        let stands =
            meant.as_ref().is_none_or(|it| !is_outdone(Mnemonic::new(it.as_bytes()).decoded));
        let advice = match error.help.clone().filter(|_| stands) {
            Some(help) => Some(Advice {
                help,
                fix: meant.and_then(|it| advice::respelling(context, instruction, it)),
            }),
            None => advice::for_invalid(context, instruction, &error.message),
        };
        let finding = report.error(span, &*error.message);
        if let Some(advice) = advice {
            advice.give(finding);
        }
    }
}
