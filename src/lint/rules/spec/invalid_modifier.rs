use super::TOLERATED;
use super::unknown_instruction::undecodable;
use crate::isa::Remark;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "invalid-modifier",
    group: Group::Spec,
    summary: "A modifier that is unknown, missing, repeated, misplaced or at odds with another.",
    explanation: "\
The message is about the form of the instruction that comes nearest to what is written. Where \
`ptxas` lets a stray or repeated modifier pass, or a combination that only the manual forbids, \
this is a warning.",
    bad: "fma.f32 %f1, %f2, %f3, %f4;\n",
    good: "fma.rn.f32 %f1, %f2, %f3, %f4;\n",
    checks: &[
        Check::Function(|context, report| undecodable(context, report, false)),
        Check::Function(tolerated),
    ],
};

fn tolerated(context: &FunctionContext, report: &mut Report) {
    let remarked = context
        .body
        .select(|mnemonic| mnemonic.decoded.as_ref().filter(|decoded| !decoded.remarks.is_empty()));
    for (instruction, decoded) in remarked {
        let span_of = |modifier| instruction.modifier_span(context.module.source, modifier);
        for remark in &decoded.remarks {
            match *remark {
                Remark::Stray(modifier) => {
                    let (span, name) = (span_of(Some(modifier)), decoded.definition.name);
                    report
                        .warning(span, format!("`.{}` is not a modifier of this `{name}`, though `ptxas` lets it pass", modifier.name()))
                        .likely_fix(span, "");
                }
                Remark::Repeated(modifier) => {
                    let span = span_of(Some(modifier));
                    report
                        .warning(span, format!("`.{}` is repeated", modifier.name()))
                        .certain_fix(span, "");
                }
                Remark::Forbidden { message, blame } => {
                    report.warning(span_of(blame), message).help(TOLERATED);
                }
                Remark::Bank | Remark::Deprecated(_) => {}
            }
        }
    }
}
