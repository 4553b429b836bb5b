use crate::lint::rules::prelude::*;
use crate::wording::counted;

pub const RULE: Rule = Rule {
    name: "asm-missing-operand",
    group: Group::Spec,
    summary: "A `%N`, `$N` or `{}` in a template for which there is no operand.",
    explanation: "\
Operands are numbered from 0, the outputs first and then the inputs. A `+` operand has one number. \
nvcc notices only once the statement is compiled into a kernel, and then stops with an internal \
compiler error.",
    bad: "asm(\"add.u32 %0, %1, %3;\" : \"=r\"(sum) : \"r\"(a), \"r\"(b));\n",
    good: "asm(\"add.u32 %0, %1, %2;\" : \"=r\"(sum) : \"r\"(a), \"r\"(b));\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    if !context.statement.knows_operands {
        return;
    }
    let count = context.statement.operands.len();
    for reference in context.template.references.iter().filter(|it| it.operand.is_none()) {
        // Without operands the text is copied as it is, so `%0` may be a name or in a comment.
        if count == 0 && !context.is_undeclared(reference.span) {
            continue;
        }
        let span = context.locate(reference.span);
        let (name, operands) = (context.written(span), counted(count, "operand"));
        let finding =
            report.error(span, format!("there is no {name}: this statement has {operands}"));
        if let Some(last) = context.statement.operands.last() {
            finding.label(last.span, format!("this is the last{}", context.numbered(count - 1)));
        }
    }
}
