mod misfit;
mod mistyped;
pub(super) mod nouns;

use super::TOLERATED;
use super::advice::{self, Advice};
use crate::ast::{FunctionKind, Instruction, Operand, OperandKind};
use crate::diagnostic::Severity;
use crate::isa::signature::Signature;
use crate::isa::{Edit, Effects};
use crate::lexer::Lexer;
use crate::lint::rules::prelude::*;
use crate::sema::operands::{Misfit, Mismatch, Problem, fitting_order};
use crate::wording::{code, counted, either};
use misfit::Fault;

pub const RULE: Rule = Rule {
    name: "invalid-operand",
    group: Group::Spec,
    summary: "An operand of the wrong kind, type, width or value, or the wrong number of operands.",
    explanation: "\
A register has to be as wide as the instruction's type, but `ld`, `st` and `cvt` also take a wider \
one. A `.b` register fits any type of its width, and signed and unsigned integers fit each other. \
Nothing is converted for you: an integer constant does not fit a float, a variable has to be \
loaded first, and a special register has to be copied with `mov`. A guard is a `.pred` register.

Where only the manual forbids an operand, such as `.z` on a vector of two, this is a warning.",
    bad: ".reg .b32 %r<3>;\nadd.s64 %r0, %r1, %r2;\n",
    good: ".reg .b32 %r<3>;\nadd.s32 %r0, %r1, %r2;\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let is_newer = context.header.is_newer();
    for &(instruction, ref mismatch) in &context.typing.mismatches {
        if has_undeclared_name(context, instruction) {
            continue;
        }
        match *mismatch {
            Mismatch::Operand(Misfit { problem: Problem::Address(_), .. }) => {}
            // A newer ISA may have other operand lists, but seldom other types.
            Mismatch::Operand(_)
                if !is_newer
                    && context.may_explain_operands(instruction)
                    && let Some(order) =
                        fitting_order(context.module, &context.names, instruction) =>
            {
                wrong_order(context, report, instruction, &order);
            }
            Mismatch::Operand(misfit) if !is_newer || misfit.problem == Problem::Type => {
                let severity = if is_newer { Severity::Warning } else { Severity::Error };
                Fault::new(context, instruction, misfit).report(report, severity);
            }
            Mismatch::Count if !is_newer => wrong_count(context, report, instruction),
            _ => {}
        }
    }
    for &(instruction, misfit) in &context.typing.tolerated {
        Fault::new(context, instruction, misfit).report(report, Severity::Warning);
    }
    for &(instruction, warning) in &context.typing.undocumented {
        report.warning(instruction.span(), warning).help(TOLERATED);
    }
    for guard in context.typing.bad_guards.iter().filter_map(|instruction| instruction.guard()) {
        let (name, noun) = (context.code(guard.span()), nouns::actual(context, guard));
        let finding = report
            .error(guard.span(), format!("{name} is {noun}, but a guard must be a predicate"))
            .help("compare with `setp`, and guard with the `.pred` register that it writes");
        nouns::label_declaration(context, finding, guard);
    }
}

/// Such an instruction has its finding already. A fragment's names are declared elsewhere.
fn has_undeclared_name(context: &FunctionContext, instruction: Instruction) -> bool {
    context.function.kind != FunctionKind::Fragment
        && instruction
            .operands()
            .flat_map(|operand| operand.descendants())
            .any(|part| part.kind() == OperandKind::Name && context.names.id(part).is_none())
}

fn wrong_order(
    context: &FunctionContext,
    report: &mut Report,
    instruction: Instruction,
    order: &[Operand],
) {
    let span_of = |operand| nouns::signed_span(context, operand);
    let spans = instruction.operands().map(span_of);
    let Some(span) = spans.reduce(|first, last| first.to(last)) else { return };
    let texts: Vec<_> = order.iter().map(|&operand| context.text(span_of(operand))).collect();
    let name = nouns::instruction(instruction);
    let reordered = texts.join(&b", "[..]);
    let finding = report.error(span, format!("the operands of {name} are in the wrong order"));
    finding.help(format!("write {}", code(&reordered)));
    if Lexer::new(context.module.source, span).all(|(kind, _)| !kind.is_trivia()) {
        finding.likely_fix(span, String::from_utf8_lossy(&reordered));
    }
}

fn wrong_count(context: &FunctionContext, report: &mut Report, instruction: Instruction) {
    let Some(decoded) = instruction.decoded() else { return };
    let documented = || decoded.signatures.iter().filter(|it| it.warning.is_none());
    let is_available = |it: &&Signature| it.unmet_gate(context.header.platform).is_none();
    let mut signatures: Vec<_> = documented().filter(is_available).collect();
    if signatures.is_empty() {
        signatures.extend(documented());
    }
    signatures.sort_by_key(|signature| signature.operands.len());
    signatures.dedup_by_key(|signature| signature.operands.len());
    let Some((longest, shorter)) = signatures.split_last() else { return };
    let (most, count) = (longest.operands.len(), instruction.operands().count());
    let counts = shorter.iter().map(|signature| signature.operands.len().to_string());
    let counts = either(counts.chain([counted(most, "operand")]));
    let given = match count {
        0 => "none is given".to_owned(),
        1 => "1 is given".to_owned(),
        _ => format!("{count} are given"),
    };
    let surplus = instruction.operands().skip(most).map(|operand| operand.full_span());
    let span = surplus.reduce(|first, last| first.to(last)).unwrap_or(instruction.span());
    let name = nouns::instruction(instruction);
    let finding = report.error(span, format!("{name} takes {counts}, but {given}"));
    let lists = signatures.iter().filter(|signature| !signature.operands.is_empty());
    let mut mendings = advice::fitting(context, instruction);
    mendings.retain(|it| matches!(it.edit, Edit::Add(_)));
    if count > most && decoded.effects.contains(Effects::BRANCH) {
        finding.help("a condition goes before the instruction, as in `@%p bra DONE;`");
    } else if most > 0 {
        let lists = either(lists.map(|it| code(it.to_string())));
        match advice::describe(context, instruction, mendings) {
            Some(it) => Advice { help: format!("expected {lists}; for these, {}", it.help), ..it }
                .give(finding),
            None => _ = finding.help(format!("expected {lists}")),
        }
    }
}
