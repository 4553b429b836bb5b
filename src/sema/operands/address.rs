//! Whether an address is one that the instruction can use.

use super::fit::{Fit, Fitter, require};
use super::{Misfit, Problem};
use crate::ast::{Operand, OperandKind};
use crate::isa::signature::{AddressSpace, Expected};
use crate::isa::{Kinds, StateSpace};
use crate::sema::names::Declaration;

impl<'m> Fitter<'m, '_> {
    pub(super) fn address(
        &self,
        operand: Operand<'m>,
        expected: &'m Expected,
        space: AddressSpace,
    ) -> Fit<'m> {
        let mut parts = operand.parts();
        let (base, is_index) =
            (parts.next().unwrap_or(operand), operand.kind() == OperandKind::Index);
        let whole = if is_index {
            self.element(operand)
        } else {
            require(parts.next().is_none(), Problem::Shape)
        };
        whole.map_err(|problem| Misfit { operand, expected, problem })?;
        self.base(base, expected, space).map_err(|problem| Misfit {
            operand: base,
            expected,
            problem,
        })
    }

    pub(super) fn base(
        &self,
        base: Operand<'m>,
        expected: &Expected,
        space: AddressSpace,
    ) -> Result<(), Problem> {
        if base.kind() == OperandKind::Int {
            return require(expected.kinds.meets(Kinds::INT), Problem::Shape);
        }
        let Some(entity) = self.names.entity(base) else { return Ok(()) };
        match (
            entity.declaration,
            entity.declaration.variable().map(|variable| variable.specifiers.space),
        ) {
            (Declaration::Special(special), _) => require(!special.vector, Problem::Shape),
            (_, Some(StateSpace::Reg)) => {
                require(entity.register_kind.meets(expected.kinds), Problem::Type)
            }
            (_, Some(own)) => {
                let is_generic = space == AddressSpace::Generic && !matches!(own, StateSpace::Tex);
                require(is_generic || space == AddressSpace::In(own), Problem::Space(own))
            }
            (_, None) => Err(Problem::Shape),
        }
    }
}
