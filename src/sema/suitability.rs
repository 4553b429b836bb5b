//! What to recommend for an operand. That is narrower than what `ptxas` takes there.

use super::names::Declaration;
use crate::ast::{Operand, OperandKind};
use crate::isa::schema::Allowed;
use crate::isa::signature::{AddressSpace, Expected, Shape};
use crate::isa::{DataType, Kinds, StateSpace};

/// How well a name suits an operand, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suitability {
    /// It is the very kind of thing that the operand is for.
    Natural,
    Valid,
    /// It is a register or a variable, but not one that can stand there.
    Mistyped,
    /// It is another kind of thing altogether.
    Foreign,
}

/// The types of register that the manual allows in a value, or in each element of a vector.
pub fn register_types(expected: &Expected) -> Kinds {
    let taken = expected.kinds.without(Kinds::CONSTANTS);
    let Some(ty) = expected.ty else {
        // An address. `ptxas` widens what is too narrow to be one.
        let narrow = taken.types().filter(|ty| ty.bits() < 32).map(Kinds::of);
        return narrow.fold(taken, Kinds::without);
    };
    let tolerated =
        [DataType::Pred, DataType::F16x2].into_iter().filter(|it| it.name() != ty.name());
    let meant = tolerated.map(Kinds::of).fold(taken, Kinds::without);
    let own = Kinds(meant.0 & ty.definition().takes.with(ty.definition().relaxed).0);
    if own == Kinds::NONE { meant } else { own }
}

/// The type to declare a register with, out of `types`: the operand's own, or else plain bits.
pub fn register_type(expected: &Expected, types: Kinds) -> Option<DataType> {
    let own = match (&expected.shape, expected.ty) {
        (_, Some(ty)) => DataType::named(ty.name().as_bytes()),
        (Shape::Address(AddressSpace::In(StateSpace::Shared)), _) => Some(DataType::U32),
        _ => Some(DataType::U64),
    };
    own.filter(|&own| types.has(own)).or_else(|| types.types().min_by_key(|ty| ty.bits()))
}

pub fn suitability(expected: &Expected, declaration: Declaration) -> Suitability {
    use Suitability::*;
    let variable = declaration.variable().map(|it| &it.specifiers);
    let valid_if = |holds: bool| if holds { Valid } else { Mistyped };
    match (&expected.shape, declaration, variable) {
        (Shape::Label, Declaration::Label(_), _)
        | (Shape::Targets, Declaration::BranchTargets(_), _) => Natural,
        (Shape::Label | Shape::Targets, ..)
        | (_, Declaration::Label(_) | Declaration::BranchTargets(_), _) => Foreign,
        (Shape::Call, Declaration::Function(it), _) if it.is_kernel() => Foreign,
        (Shape::Call, Declaration::Special(_), _) => Foreign,
        (Shape::Call, ..) => Valid,
        (Shape::Opaque(ty), _, Some(it)) if it.ty == *ty => Natural,
        (_, _, Some(it)) if it.space == StateSpace::Reg => {
            let is_vector = matches!(expected.shape, Shape::Vector(_) | Shape::Fragment(_));
            let has_shape =
                it.vector == 1 || (is_vector && expected.takes_length(it.vector.into()));
            let types = register_types(expected);
            if !types.has(it.ty) || !has_shape {
                Mistyped
            } else if is_natural(expected, it.ty, types) {
                Natural
            } else {
                Valid
            }
        }
        (Shape::Address(_), _, Some(it)) if it.ty.is_opaque() => Mistyped,
        (Shape::Address(space), _, Some(it)) => match expected.home {
            Some(home) if home == it.space => Natural,
            None if *space == AddressSpace::Generic => valid_if(matches!(
                it.space,
                StateSpace::Global | StateSpace::Shared | StateSpace::Local
            )),
            _ => Mistyped,
        },
        (Shape::Scalar, Declaration::Special(it), _) if !expected.is_written() => {
            valid_if(expected.allows(Allowed::Special) && it.kinds.meets(register_types(expected)))
        }
        (Shape::Scalar, Declaration::Function(_), _) | (Shape::Scalar, _, Some(_))
            if expected.allows(Allowed::Symbol) =>
        {
            valid_if(expected.home.is_none_or(|home| variable.is_some_and(|it| it.space == home)))
        }
        (_, _, Some(_)) => Mistyped,
        _ => Foreign,
    }
}

/// A parameter is nearly always named, and a wider register is seldom meant.
fn is_natural(expected: &Expected, ty: DataType, types: Kinds) -> bool {
    match expected.shape {
        Shape::Address(AddressSpace::In(StateSpace::Param)) | Shape::Opaque(_) => false,
        _ => register_type(expected, types).is_some_and(|it| it.bits() == ty.bits()),
    }
}

/// What is expected of the name at `offset` in `operand`.
pub fn expected_within<'m>(operand: Operand, expected: &'m Expected, offset: u32) -> &'m Expected {
    match (&expected.shape, operand.kind()) {
        (Shape::Tuple(parts), OperandKind::Address) | (Shape::Pair(parts), OperandKind::Pair) => {
            let started =
                operand.parts().zip(parts).take_while(|(it, _)| it.span().start <= offset);
            started.last().map_or(expected, |(_, part)| part)
        }
        _ => expected,
    }
}
