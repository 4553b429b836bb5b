use crate::ast::parser::INVALID_CONSTANT;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: INVALID_CONSTANT,
    group: Group::Spec,
    summary: "A constant that is well formed but has no value.",
    explanation: "\
A constant expression may not divide by zero or mix integers with floating-point numbers, and a \
literal has to fit its type.",
    bad: "mov.u32 %r1, 8 / (2 - 2);\n",
    good: "mov.u32 %r1, 8 / (4 - 2);\n",
    checks: &[Check::Module(check)],
};

fn check(context: &ModuleContext, report: &mut Report) {
    for error in &context.module.constant_errors {
        report.error(error.span, &*error.message);
    }
}
