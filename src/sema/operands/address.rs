//! Whether an address is one that the instruction can use.

use super::fit::{Fit, Fitter};
use super::{Misfit, Problem};
use crate::ast::item::AttributeKind;
use crate::ast::{Operand, OperandKind, Variable};
use crate::isa::schema::Allowed;
use crate::isa::signature::{AddressSpace, Expected};
use crate::isa::{Kinds, StateSpace};
use crate::sema::names::Declaration;

/// Why an operand cannot serve as an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddressFault {
    /// The base or the index is a register of the wrong type or width.
    Register,
    Constant,
    /// The base is neither a register nor a variable in memory.
    NotInMemory,
    /// The variable is in another state space than the instruction's.
    Space(StateSpace),
    /// The operand takes no `.unified`.
    Unified,
    /// `.unified` follows a variable that is declared without it.
    UnifiedVariable,
}

type Verdict = Result<(), Problem>;

fn require(holds: bool, otherwise: AddressFault) -> Verdict {
    super::fit::require(holds, Problem::Address(otherwise))
}

fn blame<'m>(operand: Operand<'m>, expected: &'m Expected, verdict: Verdict) -> Fit<'m> {
    verdict.map_err(|problem| Misfit { operand, expected, problem })
}

fn has_unified_attribute(variable: &Variable) -> bool {
    let mut attributes = variable.specifiers.rare.iter().flat_map(|rare| &rare.attributes);
    attributes.any(|(kind, _)| matches!(kind, AttributeKind::Unified(_)))
}

impl<'m> Fitter<'m, '_> {
    /// `[base+offset]` or `array[index]`.
    #[inline]
    pub(super) fn address(
        &self,
        operand: Operand<'m>,
        expected: &'m Expected,
        space: AddressSpace,
    ) -> Fit<'m> {
        let mut parts = operand.parts();
        let base = parts.next().unwrap_or(operand);
        match parts.next() {
            None => {}
            Some(index)
                if operand.kind() == OperandKind::Index && expected.allows(Allowed::Indexed) =>
            {
                blame(operand, expected, self.element(operand))?;
                blame(index, expected, self.index(index))?;
            }
            Some(_) => return blame(operand, expected, Err(Problem::Shape)),
        }
        blame(base, expected, self.base(base, expected, space))?;
        if operand.is_unified() {
            blame(operand, expected, self.unified(base, expected))?;
        }
        Ok(())
    }

    /// An address without its brackets, whose register `ptxas` does not look at.
    pub(super) fn bare_address(&self, operand: Operand<'m>, expected: &'m Expected) -> Verdict {
        let declaration = self.names.declaration(operand);
        let register = declaration.and_then(Declaration::register);
        if operand.is_negated()
            || matches!(declaration, Some(Declaration::Special(_)))
            || register.is_some_and(|it| it.specifiers.vector > 1 && operand.selector().is_none())
        {
            return Err(Problem::Shape);
        }
        self.home(operand, expected)?;
        self.tolerate(operand, expected, Problem::Shape)
    }

    #[inline]
    pub(super) fn base(
        &self,
        base: Operand<'m>,
        expected: &Expected,
        space: AddressSpace,
    ) -> Verdict {
        let Some(entity) = self.names.entity(base) else {
            let is_constant = base.kind() == OperandKind::Int;
            return require(
                !is_constant || expected.kinds.meets(Kinds::INT),
                AddressFault::Constant,
            );
        };
        if entity.register_kind.meets(expected.kinds) {
            return Ok(());
        }
        match (entity.declaration, entity.declaration.variable()) {
            (Declaration::Special(special), _) => require(
                !special.vector
                    && !expected.allows(Allowed::NoSpecial)
                    && expected.kinds.has(special.ty),
                AddressFault::Register,
            ),
            (declaration, _) if declaration.register().is_some() => {
                require(false, AddressFault::Register)
            }
            _ if expected.allows(Allowed::Symbol) => Ok(()),
            // Only plain loads and stores object to the address of a texture.
            (_, Some(variable)) if variable.specifiers.ty.is_opaque() => {
                require(!expected.allows(Allowed::Indexed), AddressFault::NotInMemory)
            }
            (_, Some(variable)) => {
                let own = variable.specifiers.space;
                let is_reached = match expected.home {
                    Some(home) => own == home,
                    None => space == AddressSpace::Generic && own.has_generic_names(),
                };
                require(is_reached, AddressFault::Space(own))
            }
            _ => require(false, AddressFault::NotInMemory),
        }
    }

    /// Whether `operand`, if it names a variable in memory, names one in the expected state space.
    pub(super) fn home(&self, operand: Operand<'m>, expected: &Expected) -> Verdict {
        let Some(home) = expected.home else { return Ok(()) };
        let name = match operand.kind() {
            OperandKind::Index => operand.parts().next().unwrap_or(operand),
            _ => operand,
        };
        let Some(declaration) = self.names.declaration(name) else { return Ok(()) };
        match declaration.variable().map(|variable| variable.specifiers.space) {
            Some(own) => require(own == home || own == StateSpace::Reg, AddressFault::Space(own)),
            None => require(false, AddressFault::NotInMemory),
        }
    }

    fn index(&self, index: Operand<'m>) -> Verdict {
        let register = self.names.entity(index).filter(|it| it.declaration.register().is_some());
        require(
            register.is_none_or(|it| it.register_kind.meets(Kinds::ADDRESSES)),
            AddressFault::Register,
        )
    }

    #[cold]
    fn unified(&self, base: Operand<'m>, expected: &Expected) -> Verdict {
        require(expected.allows(Allowed::UnifiedAddress), AddressFault::Unified)?;
        let variable = self.names.declaration(base).and_then(Declaration::variable);
        require(
            variable.is_none_or(|it| {
                it.specifiers.space == StateSpace::Reg || has_unified_attribute(it)
            }),
            AddressFault::UnifiedVariable,
        )
    }
}
