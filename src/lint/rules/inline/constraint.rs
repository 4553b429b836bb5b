use crate::ast::Instruction;
use crate::inline_asm::{AsmOperand, Constraint, Unsupported};
use crate::isa::DataType;
use crate::lint::rules::prelude::*;
use crate::sema::operands::{Misfit, Mismatch, Problem};

pub const RULE: Rule = Rule {
    name: "asm-constraint",
    group: Group::Spec,
    summary: "An `asm` constraint that does not fit the instruction, or that PTX does not have.",
    explanation: "\
The letter decides which register the compiler puts in the template: `h`, `r`, `l` and `q` give \
16, 32, 64 and 128 untyped bits, `f` gives an `.f32` and `d` an `.f64`. `n` gives a constant. An \
output starts with `=` or `+`, and an input with neither. nvcc has no `i`, no choice of letters as in \
`rn`, no tied operands and no clobber but `\"memory\"`. In Rust the register class decides.",
    bad: "asm(\"add.u64 %0, %1, 1;\" : \"=l\"(next) : \"r\"(count));\n",
    good: "asm(\"add.u64 %0, %1, 1;\" : \"=l\"(next) : \"l\"(count));\n",
    checks: &[Check::Asm(spelling), Check::Asm(unsupported), Check::Asm(types)],
};

fn spelling(context: &AsmContext, report: &mut Report) {
    for operand in &context.statement.operands {
        let span = operand.constraint_span;
        if operand.constraint == Constraint::Foreign {
            report
                .error(span, format!("{} is not a constraint for PTX", context.written(span)))
                .help("the letters are `h`, `r`, `l`, `q`, `f`, `d` and `n`");
        } else if operand.is_misplaced() && operand.is_among_outputs {
            report
                .error(span, "the constraint of an output must start with `=` or `+`")
                .help("if this is an input, put a second `:` before it");
        } else if operand.is_misplaced() {
            report
                .error(span, "the constraint of an input cannot have `=` or `+`")
                .help("outputs stand between the first `:` and the second");
        }
    }
}

fn unsupported(context: &AsmContext, report: &mut Report) {
    for &(span, unsupported) in &context.statement.unsupported {
        let (what, help) = match unsupported {
            Unsupported::Clobber => ("the clobber", "remove it: PTX has only `\"memory\"`"),
            Unsupported::Immediate => ("the constraint", "use `n` for a constant"),
            Unsupported::Alternatives => ("the choice", "use one letter: `r` takes a constant too"),
            Unsupported::Tie => ("the tied operand", "start the output's constraint with `+`"),
        };
        report.error(span, format!("nvcc rejects {what} {}", context.written(span))).help(help);
    }
}

fn types(context: &AsmContext, report: &mut Report) {
    for (instruction, mismatch) in &context.typing.mismatches {
        if let Mismatch::Operand(misfit) = mismatch
            && matches!(misfit.problem, Problem::Type | Problem::NotWritable)
            && let Some(operand) = context.operand_at(misfit.operand.span())
        {
            misfitting(
                context,
                report,
                *instruction,
                misfit.position(*instruction),
                misfit,
                operand,
            );
        }
    }
}

fn misfitting(
    context: &AsmContext,
    report: &mut Report,
    instruction: Instruction,
    position: usize,
    misfit: &Misfit,
    operand: &AsmOperand,
) {
    let given = match operand.constraint {
        Constraint::Register(ty) if misfit.problem == Problem::Type => format!("a `{ty}` register"),
        Constraint::Integer => "an integer constant".to_owned(),
        _ => return,
    };
    let expected = misfit.expected;
    let named = expected.ty.and_then(|ty| DataType::named(ty.name().as_bytes()));
    let bits = expected.ty.map_or(0, |ty| u32::from(ty.definition().bits));
    let dialect = context.statement.dialect;
    let choice = (dialect.choice(named, |ty| expected.kinds.has(ty) && ty.bits() == bits))
        .or_else(|| dialect.choice(named, |ty| expected.kinds.has(ty) && ty.bits() >= bits));
    let (wanted, help) = match (choice, expected.ty) {
        _ if expected.kinds.types().eq([DataType::Pred]) => (
            "a predicate".to_owned(),
            "declare a `.reg .pred` in the template, and convert with `setp` or `selp`".to_owned(),
        ),
        (Some((choice, _)), ty) => (
            ty.map_or("another register".to_owned(), |ty| format!("a `.{}` register", ty.name())),
            format!("use the {} `{choice}`, with a value of that size", dialect.chooser),
        ),
        (None, _) if expected.kinds.types().next().is_none() => {
            ("a constant".to_owned(), dialect.for_constant.to_owned())
        }
        (None, _) => (
            format!("a register that no {} gives", dialect.chooser),
            "declare one in the template, and move the value through it".to_owned(),
        ),
    };
    let span = context.locate(misfit.operand.span());
    let (name, position, mnemonic) =
        (context.written(span), position + 1, &instruction.mnemonic().text);
    report
        .error(
            span,
            format!("{name} is {given}, but operand {position} of `{mnemonic}` needs {wanted}"),
        )
        .label(operand.constraint_span, "its register is chosen here")
        .help(help);
}
