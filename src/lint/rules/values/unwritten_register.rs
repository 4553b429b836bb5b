use crate::analysis::Outcome;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "unwritten-register",
    group: Group::Correctness,
    summary: "A register that no path has written reaches an address, a store or a branch.",
    explanation: "\
A register holds nothing until an instruction writes it, and `ptxas` may give it any value or \
drop the code that depends on it. The usual causes are a slip in the name, an accumulator that is \
never set to zero, and a write in the other arm of a branch.

Compilers copy, pack, mask and pass on unwritten registers harmlessly, pad vectors with them, and \
give them to a `selp` that picks the other value, so those uses are not reported. Nor is a register \
that at least one path writes, or a result that is proper on some path, which \
`unwritten-on-one-path` reports.",
    bad: ".shared .u32 n;\nld.shared.u32 %r1, [n];\nadd.u32 %r3, %r2, 1;\nst.shared.u32 [n], %r3;\n",
    good: ".shared .u32 n;\nld.shared.u32 %r1, [n];\nadd.u32 %r3, %r1, 1;\nst.shared.u32 [n], %r3;\n",
    checks: &[Check::Function(|context, report| check(context, true, report))],
};

/// Reports either the faults that spoil a result on every path, or the first of the others.
pub(super) fn check(context: &FunctionContext, sure: bool, report: &mut Report) {
    let Some(analysis) = context.local_analysis() else { return };
    let (ir, uses) = (&analysis.ir, analysis.unwritten_uses().iter());
    for found in uses.filter(|it| it.is_sure == sure).take(if sure { usize::MAX } else { 1 }) {
        let (read, at) = (ir.operand(found.cause.0), found.cause.1);
        let name = context.code(read.span);
        let write = read.register().and_then(|it| analysis.definitions().writers(it).next());
        let finding = match write {
            Some(_) => {
                report.warning(read.span, format!("{name} is read before anything has written it"))
            }
            None => {
                report.warning(read.span, format!("{name} is read, but nothing ever writes it"))
            }
        };
        if found.effect.1 != at {
            finding.label(
                ir.operand(found.effect.0).span,
                match found.outcome {
                    Outcome::Address => "it is used as an address here",
                    Outcome::Condition => "it decides whether this runs",
                    Outcome::Stored => "it reaches memory here",
                    Outcome::Result => "it reaches the result here",
                    Outcome::Used => "it is used here",
                },
            );
        }
        let written = write
            .filter(|&it| it != at)
            .and_then(|it| ir.inst(it).outputs().find(|it| it.source == read.source));
        if let Some(written) = written {
            finding.label(written.span, "this write does not come first on any path");
        }
        finding.help(format!("give {name} a value first, or read the register that was meant"));
    }
}
