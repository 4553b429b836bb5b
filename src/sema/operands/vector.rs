//! Whether a vector is what the ISA expects. `ptxas` infers one type for the elements in braces,
//! and checks that type instead of each element.

use super::fit::{Fit, Fitter, Place, require};
use super::{Misfit, Problem};
use crate::ast::{Operand, OperandKind};
use crate::isa::schema::Allowed;
use crate::isa::signature::{Expected, Shape};
use crate::isa::{DataType, Kinds};
use crate::sema::names::Declaration;

/// What one element adds to the type of its vector.
#[derive(Clone, Copy)]
struct Element<'m> {
    operand: Operand<'m>,
    ty: DataType,
    is_constant: bool,
}

impl Element<'_> {
    fn width(self) -> u32 {
        if self.ty == DataType::Pred { 32 } else { self.ty.bits() }
    }

    /// Untyped bits go with anything of their width, and a constant with any width.
    fn goes_with(self, other: Self) -> bool {
        let share = |kinds: Kinds| kinds.has(self.ty) && kinds.has(other.ty);
        let is_alike = self.ty == other.ty
            || Kinds::UNTYPED.has(self.ty)
            || Kinds::UNTYPED.has(other.ty)
            || share(Kinds::INTEGERS)
            || share(Kinds::FLOATS);
        is_alike && (self.is_constant || other.is_constant || self.width() == other.width())
    }
}

impl<'m> Fitter<'m, '_> {
    pub(super) fn vector(&self, operand: Operand<'m>, expected: &'m Expected) -> Fit<'m> {
        let (mut count, mut kinds, mut is_plain) = (0, Kinds::NONE, true);
        for element in operand.parts() {
            let kind = self.names.entity(element).map_or(Kinds::NONE, |it| it.register_kind);
            is_plain &= element.is_plain_name() && kind.meets(expected.kinds);
            (count, kinds) = (count + 1, kinds.with(kind));
        }
        if !expected.takes_length(count) {
            return Err(Misfit { operand, expected, problem: Problem::Length(count) });
        }
        if is_plain && kinds.0.is_power_of_two() && expected.layer.is_none() {
            return Ok(());
        }
        self.mixed_vector(operand, expected)
    }

    #[inline(never)]
    fn mixed_vector(&self, operand: Operand<'m>, expected: &'m Expected) -> Fit<'m> {
        let misfit = |operand, problem| Err(Misfit { operand, expected, problem });
        if operand.parts().all(|part| part.kind() == OperandKind::Sink)
            && expected.allows(Allowed::Sink)
        {
            return misfit(operand, Problem::OnlySinks);
        }
        let mut mistyped = None;
        let layer_at = |index| expected.layer.as_deref().filter(|layer| layer.0 == index);
        for (index, part) in operand.parts().enumerate() {
            if let Some((_, layer)) = layer_at(index) {
                self.scalar(part, layer, Place::InVector)?;
                continue;
            }
            let must_fit = expected.allows(Allowed::EachElement) && part.kind() != OperandKind::Int;
            let last = expected.last.as_deref().filter(|_| index + 1 == expected.length());
            match self.scalar(part, last.unwrap_or(expected), Place::InVector) {
                Err(own) if own.problem == Problem::Type && !must_fit => {
                    _ = mistyped.get_or_insert(own)
                }
                other => other?,
            }
        }
        let elements = || {
            let alike = operand.parts().enumerate().filter(|(index, _)| layer_at(*index).is_none());
            alike.filter_map(|(_, part)| self.typed_element(part))
        };
        let mut neighbours = elements().zip(elements().skip(1));
        if let Some((before, after)) = neighbours.find(|(before, after)| !before.goes_with(*after))
        {
            let problem = Problem::MixedElements(before.operand.full_span());
            return mistyped.map_or(misfit(after.operand, problem), Err);
        }
        let Some((mistyped, first)) = mistyped.zip(elements().next()) else { return Ok(()) };
        let register = elements().find(|element| !element.is_constant);
        let bits = register.unwrap_or(first).width();
        // Integers also pass for floats of their width, except in a fragment.
        let is_fragment = matches!(expected.shape, Shape::Fragment(_));
        let wanted = expected.ty.and_then(|ty| DataType::named(ty.name().as_bytes()));
        let passes_for_float = Kinds::INTEGERS.has(first.ty)
            && !is_fragment
            && wanted.is_some_and(|ty| Kinds::FLOATS.has(ty) && ty.bits() == bits);
        let fits = if expected.layer.is_some() {
            bits == 32 || register.is_none()
        } else if elements().all(|element| element.ty == first.ty) {
            passes_for_float || (register.is_some() && expected.kinds.has(first.ty))
        } else if first.is_constant && !is_fragment && !expected.kinds.meets(Kinds::CONSTANTS) {
            passes_for_float
        } else {
            register.is_some() && expected.kinds.meets(Kinds::untyped(bits))
        };
        if fits { Ok(()) } else { Err(mistyped) }
    }

    fn typed_element(&self, operand: Operand<'m>) -> Option<Element<'m>> {
        let (ty, is_constant) = match operand.kind() {
            OperandKind::Int => (DataType::S64, true),
            OperandKind::Single => (DataType::F32, true),
            OperandKind::Double => (DataType::F64, true),
            _ => match self.names.declaration(operand)? {
                Declaration::Special(special) if special.ty.bits() == 32 => (DataType::B32, false),
                Declaration::Special(special) => (special.ty, false),
                declaration => (declaration.register()?.specifiers.ty, false),
            },
        };
        Some(Element { operand, ty, is_constant })
    }

    /// A name where a vector is expected.
    pub(super) fn vector_register(
        &self,
        operand: Operand<'m>,
        expected: &Expected,
    ) -> Result<(), Problem> {
        let Some(declaration) = self.names.declaration(operand) else { return Ok(()) };
        let (length, kinds) = match (declaration, declaration.register()) {
            _ if !operand.is_plain_name() || expected.allows(Allowed::NoVectorRegister) => {
                return Err(Problem::Shape);
            }
            (Declaration::Special(special), _)
                if special.vector && expected.allows(Allowed::Special) =>
            {
                (4, special.kinds)
            }
            (_, Some(register)) if register.specifiers.vector > 1 => {
                (register.specifiers.vector.into(), Kinds::of(register.specifiers.ty))
            }
            _ => return Err(Problem::Shape),
        };
        require(expected.takes_length(length), Problem::Length(length))?;
        require(expected.kinds.meets(kinds), Problem::Type)
    }
}
