//! Whether one operand is what the ISA expects.

use super::{Misfit, Problem};
use crate::ast::{Instruction, Module, Operand, OperandKind, Variable};
use crate::isa::schema::{Allowed, SpecialRegister};
use crate::isa::signature::{Expected, Shape, Signature};
use crate::isa::{DataType, Kinds};
use crate::sema::names::{Declaration, Names};

pub struct Fitter<'m, 'n> {
    pub module: &'m Module<'m>,
    pub names: &'n Names<'m>,
}

pub type Fit<'m> = Result<(), Misfit<'m>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Alone,
    InVector,
}

pub fn require(holds: bool, otherwise: Problem) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// The element that `.x` or `.r` and their like select.
fn element_index(selector: &[u8]) -> Option<u8> {
    let [b'.', letter] = selector else { return None };
    b"xyzwrgba".iter().position(|known| known == letter).map(|index| index as u8 % 4)
}

impl<'m> Fitter<'m, '_> {
    #[inline]
    pub fn signature(
        &self,
        instruction: Instruction<'m>,
        signature: &'m Signature,
    ) -> Result<(), ()> {
        let mut operands = instruction.operands();
        for expected in &signature.operands {
            self.operand(operands.next().ok_or(())?, expected).map_err(drop)?;
            if matches!(expected.shape, Shape::Call) {
                return Ok(());
            }
        }
        operands.next().map_or(Ok(()), |_| Err(()))
    }

    #[inline]
    pub fn operand(&self, operand: Operand<'m>, expected: &'m Expected) -> Fit<'m> {
        if matches!(expected.shape, Shape::Scalar) {
            self.scalar(operand, expected, Place::Alone)
        } else {
            self.compound(operand, expected)
        }
    }

    fn compound(&self, operand: Operand<'m>, expected: &'m Expected) -> Fit<'m> {
        let is = |wanted: fn(Declaration) -> bool| {
            require(
                operand.is_plain_name() && self.names.declaration(operand).is_none_or(wanted),
                Problem::Shape,
            )
        };
        let result = match (&expected.shape, operand.kind()) {
            (Shape::Vector(_) | Shape::Fragment(_), OperandKind::Vector) => {
                return self.vector(operand, expected);
            }
            (Shape::Vector(_) | Shape::Fragment(_), _) => {
                let whole = match operand.kind() {
                    OperandKind::Name => self.vector_register(operand, expected),
                    _ => Err(Problem::Shape),
                };
                if whole == Err(Problem::Shape) && expected.allows(Allowed::Broadcast) {
                    return self.scalar(operand, expected, Place::Alone);
                }
                whole
            }
            (Shape::Address(space), OperandKind::Address | OperandKind::Index) => {
                return self.address(operand, expected, *space);
            }
            (Shape::Address(_), OperandKind::Name) if expected.allows(Allowed::Bare) => {
                self.bare_address(operand, expected)
            }
            (Shape::Tuple(parts), OperandKind::Address)
            | (Shape::Pair(parts), OperandKind::Pair) => {
                let count = operand.parts().count();
                if count == parts.len() {
                    return operand
                        .parts()
                        .zip(parts)
                        .try_for_each(|(part, expected)| self.part(part, expected));
                }
                Err(Problem::Length(count))
            }
            (Shape::Label, _) => is(|it| matches!(it, Declaration::Label(_))),
            (Shape::Targets, _) => is(|it| matches!(it, Declaration::BranchTargets(_))),
            (Shape::Opaque(ty), OperandKind::Name) => self.opaque(operand, expected, *ty),
            (Shape::Call, _) => Ok(()),
            _ => Err(Problem::Shape),
        };
        result.map_err(|problem| Misfit { operand, expected, problem })
    }

    /// An address inside brackets has none of its own.
    fn part(&self, part: Operand<'m>, expected: &'m Expected) -> Fit<'m> {
        let Shape::Address(space) = expected.shape else { return self.operand(part, expected) };
        self.base(part, expected, space).map_err(|problem| Misfit {
            operand: part,
            expected,
            problem,
        })
    }

    #[inline]
    pub(super) fn scalar(
        &self,
        operand: Operand<'m>,
        expected: &'m Expected,
        place: Place,
    ) -> Fit<'m> {
        let is_fitting_register = self
            .names
            .entity(operand)
            .is_some_and(|entity| entity.register_kind.meets(expected.kinds));
        if is_fitting_register && operand.is_plain_name() && !expected.needs_selector {
            return Ok(());
        }
        let may_be_vector = place == Place::Alone
            && (expected.allows(Allowed::Braces) || expected.allows(Allowed::Padded));
        let result = match (self.value(operand, expected, place), operand.kind()) {
            (Err(Problem::Shape), OperandKind::Vector) if may_be_vector => {
                return self.vector(operand, expected);
            }
            (Err(Problem::Shape), OperandKind::Name) if may_be_vector => {
                self.vector_register(operand, expected)
            }
            (result, _) => result,
        };
        result.map_err(|problem| Misfit { operand, expected, problem })
    }

    fn value(
        &self,
        operand: Operand<'m>,
        expected: &Expected,
        place: Place,
    ) -> Result<(), Problem> {
        let constant = |kind| {
            require(!expected.is_written(), Problem::NotWritable)?;
            require(expected.kinds.meets(kind), Problem::Type)
        };
        match operand.kind() {
            OperandKind::Int => {
                constant(Kinds::INT)?;
                require(
                    operand.int().is_none_or(|value| expected.takes_value(value)),
                    Problem::Value,
                )
            }
            OperandKind::Single => constant(Kinds::SINGLE),
            OperandKind::Double => constant(Kinds::DOUBLE),
            OperandKind::Sink => require(expected.allows(Allowed::Sink), Problem::Shape),
            OperandKind::Index if expected.allows(Allowed::Symbol) => {
                self.element(operand).and_then(|()| self.home(operand, expected))
            }
            OperandKind::Name => {
                let Some(declaration) = self.names.declaration(operand) else { return Ok(()) };
                require(
                    !operand.is_inverted() || expected.allows(Allowed::Inverted),
                    Problem::Sign,
                )?;
                require(!operand.is_negated() || expected.allows(Allowed::Negated), Problem::Sign)?;
                require(
                    !expected.is_written() || operand.offset().is_none(),
                    Problem::NotWritable,
                )?;
                if let Some(register) = declaration.register() {
                    return self.register(operand, register, expected);
                }
                match declaration {
                    Declaration::Special(special) => {
                        self.special(operand, special, expected, place)
                    }
                    _ if operand.selector().is_some() => Err(Problem::Selector),
                    _ if let Err(problem) = self.home(operand, expected) => Err(problem),
                    Declaration::Function(_) => constant(Kinds::INT),
                    _ if declaration.variable().is_none() => Err(Problem::Shape),
                    _ if operand.offset().is_some() => constant(Kinds::INT),
                    _ => require(
                        expected.allows(Allowed::Symbol) && place == Place::Alone,
                        Problem::Variable,
                    ),
                }
            }
            _ => Err(Problem::Shape),
        }
    }

    fn register(
        &self,
        operand: Operand<'m>,
        register: &Variable,
        expected: &Expected,
    ) -> Result<(), Problem> {
        let (length, selector) =
            (register.specifiers.vector, operand.selector().map(|span| self.module.text(span)));
        match selector {
            None if length > 1 => return Err(Problem::Shape),
            None => require(!expected.needs_selector, Problem::MissingSelector)?,
            Some(selector) if length > 1 => require(
                element_index(selector).is_some_and(|index| index < length),
                Problem::Selector,
            )?,
            Some(selector) => require(expected.takes_selector(&selector[1..]), Problem::Selector)?,
        }
        require(expected.kinds.has(register.specifiers.ty), Problem::Type)
    }

    fn special(
        &self,
        operand: Operand<'m>,
        special: &SpecialRegister,
        expected: &Expected,
        place: Place,
    ) -> Result<(), Problem> {
        require(!expected.is_written() || place == Place::InVector, Problem::NotWritable)?;
        require(
            expected.allows(Allowed::Special)
                || (place == Place::InVector && !expected.allows(Allowed::NoSpecial))
                || operand.offset().is_some(),
            Problem::Special,
        )?;
        match operand.selector() {
            Some(selector) => require(
                special.vector && element_index(self.module.text(selector)).is_some(),
                Problem::Selector,
            )?,
            None => require(!special.vector, Problem::MissingSelector)?,
        }
        require(expected.kinds.meets(special.kinds), Problem::Type)
    }

    /// `array[index]`
    pub(super) fn element(&self, operand: Operand<'m>) -> Result<(), Problem> {
        let declaration = operand.parts().next().and_then(|array| self.names.declaration(array));
        require(
            declaration
                .is_none_or(|it| it.variable().is_some_and(|array| !array.dimensions.is_empty())),
            Problem::NotAnArray,
        )
    }

    fn opaque(
        &self,
        operand: Operand<'m>,
        expected: &Expected,
        ty: DataType,
    ) -> Result<(), Problem> {
        let Some(entity) = self.names.entity(operand) else { return Ok(()) };
        let is_opaque =
            entity.declaration.variable().is_some_and(|variable| variable.specifiers.ty == ty);
        let is_handle = entity.register_kind.meets(expected.kinds);
        require((is_opaque || is_handle) && operand.is_plain_name(), Problem::Shape)
    }
}
