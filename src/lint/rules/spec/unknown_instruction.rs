use super::advice;
use crate::isa::{Edit, Mnemonic};
use crate::lint::rules::prelude::*;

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
        let finding = report.error(span, &*error.message);
        finding.help.clone_from(&error.help);
        if let Some(replacement) = &error.replacement {
            finding.likely_fix(span, replacement);
        } else if error.help.is_none() {
            let edits = advice::fitting_edits(context, instruction);
            finding.help = advice::for_invalid(instruction, &edits, &error.message);
            if let [Edit::Remove(position)] = edits[..]
                && let Some(&surplus) = parts.get(position)
            {
                finding.likely_fix(surplus, "");
            }
        }
    }
}
