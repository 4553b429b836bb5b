//! Whether one operand is what the ISA expects.

use std::cell::Cell;

use smallvec::SmallVec;

use super::{Misfit, Problem};
use crate::ast::{Instruction, Module, Operand, OperandKind};
use crate::isa::DataType;
use crate::isa::StateSpace;
use crate::isa::schema::Allowed;
use crate::isa::signature::{Expected, Shape, Signature};
use crate::sema::names::{Declaration, Names};

pub struct Fitter<'m, 'n> {
    pub module: &'m Module<'m>,
    pub names: &'n Names<'m>,
    /// A fault in the operands last matched that `ptxas` lets pass.
    pub tolerated: Cell<Option<Misfit<'m>>>,
    /// Whether the value of a constant has mattered since this was last cleared.
    pub used_value: Cell<bool>,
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

impl<'m, 'n> Fitter<'m, 'n> {
    pub fn new(module: &'m Module<'m>, names: &'n Names<'m>) -> Self {
        Self { module, names, tolerated: Cell::new(None), used_value: Cell::new(false) }
    }

    #[inline]
    pub fn signature(
        &self,
        instruction: Instruction<'m>,
        signature: &'m Signature,
    ) -> Result<(), ()> {
        self.tolerated.set(None);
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
                if operand.parts().all(|part| part.kind() == OperandKind::Sink) {
                    return Err(Misfit { operand, expected, problem: Problem::OnlySinks });
                }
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
        let is_name_or_vector = part.is_plain_name() || part.kind() == OperandKind::Vector;
        if expected.allows(Allowed::Broadcast) && !is_name_or_vector {
            return Err(Misfit { operand: part, expected, problem: Problem::Shape });
        }
        let Shape::Address(space) = expected.shape else { return self.operand(part, expected) };
        self.base(part, expected, space).map_err(|problem| Misfit {
            operand: part,
            expected,
            problem,
        })
    }

    #[inline(always)]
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
        if is_fitting_register && operand.is_plain_name() && !expected.must_negate {
            return Ok(());
        }
        self.other_scalar(operand, expected, place)
    }

    #[inline(never)]
    fn other_scalar(&self, operand: Operand<'m>, expected: &'m Expected, place: Place) -> Fit<'m> {
        let may_be_vector = place == Place::Alone
            && (expected.allows(Allowed::Braces) || expected.allows(Allowed::Padded));
        let result = match (self.value(operand, expected, place), operand.kind()) {
            (Err(Problem::Shape), OperandKind::Vector) if may_be_vector => {
                return self.vector(operand, expected);
            }
            (Err(Problem::Shape), OperandKind::Name) if may_be_vector => {
                self.vector_register(operand, expected)
            }
            // `ptxas` drops a second result that is `_`, whatever the instruction.
            (result, OperandKind::Pair) => {
                match operand.parts().collect::<SmallVec<[_; 2]>>()[..] {
                    [first, second]
                        if second.kind() == OperandKind::Sink
                            && first.kind() != OperandKind::Sink =>
                    {
                        return self.scalar(first, expected, place);
                    }
                    _ => result,
                }
            }
            (result, _) => result,
        };
        result.map_err(|problem| Misfit { operand, expected, problem })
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
        let is_opaque = entity.declaration.variable().is_some_and(|variable| {
            let is_old_texture = variable.specifiers.space == StateSpace::Tex;
            ty == if is_old_texture { DataType::Texref } else { variable.specifiers.ty }
        });
        let is_handle = entity.register_kind.meets(expected.kinds);
        require((is_opaque || is_handle) && operand.is_plain_name(), Problem::Shape)
    }
}
