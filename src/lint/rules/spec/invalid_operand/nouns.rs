//! What messages call an operand that is written, and one that is expected.

use crate::ast::{Instruction, Operand, OperandKind};
use crate::diagnostic::Finding;
use crate::isa::signature::{Expected, Shape};
use crate::isa::{DataType, Kinds, StateSpace};
use crate::lint::context::FunctionContext;
use crate::sema::Declaration;
use crate::sema::suitability::{register_type, register_types};
use crate::source::Span;
use crate::wording::{code, counted};

/// The mnemonic or, if that would crowd the message, the instruction's name.
pub fn instruction(instruction: Instruction) -> String {
    const LONGEST: usize = 40;
    let text = instruction.mnemonic().text.replace(' ', "");
    match instruction.decoded() {
        Some(decoded) if text.len() > LONGEST => format!("this `{}`", decoded.definition.name),
        _ => code(text),
    }
}

/// "a `.b32`", "an `.f32`": the article follows how the type is read aloud.
pub fn a_type(name: &str) -> String {
    format!(
        "{} `.{name}`",
        if name.starts_with(['f', 's', 'e']) && name.len() < 7 { "an" } else { "a" }
    )
}

pub fn actual(context: &FunctionContext, operand: Operand) -> String {
    let noun = match operand.kind() {
        OperandKind::Name => match context.names.declaration(operand) {
            Some(declaration) => return declared(declaration, operand.selector().is_some()),
            None => "a name",
        },
        OperandKind::Sink => "a discarded result",
        OperandKind::Int => "an integer constant",
        OperandKind::Single => "a single-precision constant",
        OperandKind::Double => "a floating-point constant",
        OperandKind::Vector => "a vector",
        OperandKind::Address => "an address",
        OperandKind::Index => "an array element",
        OperandKind::Pair => "a pair of results",
        OperandKind::List => "a list in parentheses",
        OperandKind::Selector => "a selector",
    };
    noun.to_owned()
}

fn declared(declaration: Declaration, is_selected: bool) -> String {
    let noun = match declaration {
        Declaration::Variable(it) | Declaration::Parameter(it) | Declaration::Result(it) => {
            let (space, ty, length) = (it.specifiers.space, it.specifiers.ty, it.specifiers.vector);
            return match space {
                _ if ty.is_opaque() => format!("a `{ty}` variable"),
                StateSpace::Reg if length > 1 && !is_selected => {
                    format!("a `.v{length} {ty}` register")
                }
                StateSpace::Reg if ty == DataType::Pred => "a predicate".to_owned(),
                StateSpace::Reg => format!("{} register", a_type(ty.name())),
                _ => format!("a `{space}` variable"),
            };
        }
        Declaration::Function(_) => "a function",
        Declaration::Label(_) => "a label",
        Declaration::BranchTargets(_) => "a `.branchtargets` list",
        Declaration::CallTargets(_) => "a `.calltargets` list",
        Declaration::CallPrototype(_) => "a `.callprototype`",
        Declaration::Special(_) => "a special register",
    };
    noun.to_owned()
}

/// What may stand alone in a scalar operand, or in one element of a vector.
pub fn value(expected: &Expected) -> String {
    let ty = expected.ty.map_or("b64", |ty| ty.name());
    match (expected.kinds.meets(Kinds::REGISTERS), expected.kinds.meets(Kinds::CONSTANTS)) {
        (false, _) if expected.kinds.meets(Kinds::INT) => "an integer constant".to_owned(),
        (false, _) => "a floating-point constant".to_owned(),
        _ if ty == "pred" => "a predicate".to_owned(),
        (true, takes_constants) => {
            let held = register_type(expected, register_types(expected));
            let register = a_type(held.map_or(ty, DataType::name));
            format!("{register} register{}", if takes_constants { " or a constant" } else { "" })
        }
    }
}

pub fn expected(expected: &Expected) -> String {
    match &expected.shape {
        Shape::Vector(_) | Shape::Fragment(_) => {
            format!("a vector of {} in braces", counted(expected.length(), "element"))
        }
        Shape::Address(_) => "an address in brackets".to_owned(),
        Shape::Tuple(_) => format!("of the form `{expected}`"),
        Shape::Pair(_) => format!("a pair of results, `{expected}`"),
        Shape::Label => "a label".to_owned(),
        Shape::Targets => "the label of a `.branchtargets` list".to_owned(),
        Shape::Opaque(ty) => format!("a `{ty}` variable or a 64-bit register"),
        _ => value(expected),
    }
}

pub fn label_declaration(context: &FunctionContext, finding: &mut Finding, name: Operand) {
    let Some(entity) = context.names.entity(name) else { return };
    if let Some(span) = entity.declared_at {
        finding.label(span, format!("declared here as {}", declared(entity.declaration, false)));
    }
}

/// The operand with its `!` or `-`.
pub fn signed_span(context: &FunctionContext, operand: Operand) -> Span {
    let span = operand.full_span();
    if !operand.is_inverted() && !operand.is_negated() {
        return span;
    }
    match context.module.source[..span.start as usize].trim_ascii_end() {
        [before @ .., b'!' | b'-'] => Span { start: before.len() as u32, ..span },
        _ => span,
    }
}
