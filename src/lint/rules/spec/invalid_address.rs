use super::advice::{self, Advice};
use super::invalid_operand::nouns;
use crate::ast::{Instruction, OperandKind, Variable};
use crate::diagnostic::Finding;
use crate::isa::signature::{AddressSpace, Expected, Shape};
use crate::isa::{DataType, Decoded, Mnemonic, StateSpace};
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;
use crate::sema::operands::{AddressFault, Misfit, Mismatch, Problem};
use crate::wording::either;

pub const RULE: Rule = Rule {
    name: "invalid-address",
    group: Group::Spec,
    summary: "An address that the instruction cannot use, such as a variable of another state space.",
    explanation: "\
An address is an integer register or a variable, with an optional offset. The variable must be in \
the state space that the instruction names. An instruction that names none takes a generic address, \
and with it `.global`, `.shared` and `.local` variables. Only `.local` memory has constant addresses.",
    bad: ".shared .b32 total;\nld.global.b32 %r0, [total];\n",
    good: ".shared .b32 total;\nld.shared.b32 %r0, [total];\n",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    for (instruction, mismatch) in &context.typing.mismatches {
        if let Mismatch::Operand(misfit @ Misfit { problem: Problem::Address(fault), .. }) =
            mismatch
        {
            explain(context, *instruction, misfit, *fault, report);
        }
    }
}

fn explain(
    context: &FunctionContext,
    instruction: Instruction,
    misfit: &Misfit,
    fault: AddressFault,
    report: &mut Report,
) {
    let Misfit { operand, expected, .. } = *misfit;
    let name = match operand.kind() {
        OperandKind::Address | OperandKind::Index => operand.parts().next().unwrap_or(operand),
        _ => operand,
    };
    let (span, code) = (name.span(), context.code(name.span()));
    let entity = context.names.entity(name);
    let declaration = entity.map(|entity| entity.declaration);
    let mnemonic = nouns::instruction(instruction);
    let finding = match fault {
        AddressFault::Constant => report
            .error(span, format!("{mnemonic} cannot take a constant as its address"))
            .help("only `.local` memory has constant addresses; move the address into a register"),
        AddressFault::Register => {
            report.error(span, format!("{code} {}", unfit_register(declaration, expected, &mnemonic)))
        }
        AddressFault::NotInMemory => report.error(
            span,
            format!("{code} is {}, but {mnemonic} needs a register or a variable in memory", kind_of(declaration)),
        ),
        AddressFault::Space(own) => {
            let wanted = match (expected.home, &expected.shape) {
                (Some(StateSpace::Reg), _) => "its address in a register".to_owned(),
                (Some(home), _) => format!("an address in `{home}` memory"),
                (_, Shape::Address(AddressSpace::TensorMemory)) => "an address in tensor memory".to_owned(),
                _ => "a generic address".to_owned(),
            };
            let finding = report.error(span, format!("{code} is a `{own}` variable, but {mnemonic} needs {wanted} here"));
            advise_on_space(context, instruction, own, expected, finding)
        }
        AddressFault::Unified => {
            report
                .error(operand.span(), format!("this address of {mnemonic} cannot be `.unified`"))
                .help("`.unified` is for loads from global memory");
            return;
        }
        AddressFault::UnifiedVariable => report.error(
            span,
            format!("{code} is not declared with `.attribute(.unified(...))`, so its address is not `.unified`"),
        ),
    };
    if let Some(declared_at) = entity.and_then(|entity| entity.declared_at) {
        finding.label(declared_at, "declared here");
    }
}

/// The rest of a sentence whose subject is the register.
fn unfit_register(declaration: Option<Declaration>, expected: &Expected, mnemonic: &str) -> String {
    let Some(Variable { specifiers, .. }) = declaration.and_then(Declaration::register) else {
        return format!("is a special register, which {mnemonic} cannot take as an address");
    };
    if specifiers.vector > 1 {
        return "is a vector register, but an address is one integer".to_owned();
    }
    let widths = [DataType::B32, DataType::B64].into_iter().filter(|&ty| expected.kinds.has(ty));
    format!(
        "is `{}`, but an address in {mnemonic} needs an integer register of {} bits",
        specifiers.ty,
        either(widths.map(DataType::bits))
    )
}

fn kind_of(declaration: Option<Declaration>) -> String {
    match (declaration, declaration.and_then(Declaration::variable)) {
        (_, Some(variable)) => format!("a `{}`", variable.specifiers.ty),
        (Some(Declaration::Function(_)), _) => "a function".to_owned(),
        _ => "a label".to_owned(),
    }
}

/// Offers the variable's own state space, if the instruction would be valid with it.
fn advise_on_space<'f>(
    context: &FunctionContext,
    instruction: Instruction,
    own: StateSpace,
    expected: &Expected,
    finding: &'f mut Finding,
) -> &'f mut Finding {
    let parts = instruction.mnemonic_parts(context.module.source);
    let mut words: Vec<_> =
        parts.iter().map(|&it| String::from_utf8_lossy(context.text(it))).collect();
    let written = expected
        .home
        .and_then(|home| words.iter().position(|it| it.starts_with(&home.to_string())));
    match written {
        Some(at) => words[at] = own.to_string().into(),
        None => words.push(own.to_string().into()),
    }
    let decoded = context
        .may_explain_operands(instruction)
        .then(|| Mnemonic::new(words.concat().as_bytes()).decoded);
    match decoded
        .flatten()
        .filter(|it| it.remarks.is_empty() && advice::suits(context, instruction, it))
    {
        Some(Decoded { op, .. }) if own != StateSpace::Param || !expected.is_written() => {
            let fix = advice::respelling(context, instruction, op.to_string());
            Advice { help: format!("did you mean `{op}`?"), fix }.give(finding);
            finding
        }
        _ if expected.home.is_none() && own == StateSpace::Const => {
            finding.help("`cvta.const` gives its generic address")
        }
        _ => finding,
    }
}
