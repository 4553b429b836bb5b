//! Whether a single register, constant or name is what the ISA expects.

use super::fit::{Fitter, Place, require};
use super::{Misfit, Problem};
use crate::ast::{Constant, Operand, OperandKind, Variable};
use crate::isa::schema::{Allowed, SpecialRegister};
use crate::isa::signature::Expected;
use crate::isa::{DataType, Kinds};
use crate::sema::names::Declaration;

/// The element that `.x` or `.r` and their like select.
fn element_index(selector: &[u8]) -> Option<u8> {
    let [b'.', letter] = selector else { return None };
    b"xyzwrgba".iter().position(|known| known == letter).map(|index| index as u8 % 4)
}

fn constant(expected: &Expected, kind: Kinds) -> Result<(), Problem> {
    require(!expected.is_written(), Problem::NotWritable)?;
    require(expected.kinds.meets(kind), Problem::Type)
}

impl<'m> Fitter<'m, '_> {
    /// An undeclared name passes, here as everywhere: it has its own finding.
    #[inline]
    pub(super) fn is_predicate(&self, guard: Operand<'m>) -> bool {
        self.names.entity(guard).is_none_or(|entity| {
            entity.register_kind.has(DataType::Pred)
                || matches!(entity.declaration, Declaration::Special(it) if it.ty == DataType::Pred)
        })
    }

    pub(super) fn value(
        &self,
        operand: Operand<'m>,
        expected: &'m Expected,
        place: Place,
    ) -> Result<(), Problem> {
        require(!expected.must_negate || operand.is_negated(), Problem::Sign)?;
        match operand.kind() {
            OperandKind::Sink => require(expected.allows(Allowed::Sink), Problem::Shape),
            _ if expected.is_discarded() => Err(Problem::Shape),
            OperandKind::Int => self.integer(operand, expected),
            OperandKind::Single => self.float(operand, expected, Kinds::SINGLE),
            OperandKind::Double => self.float(operand, expected, Kinds::DOUBLE),
            OperandKind::Index if expected.allows(Allowed::Symbol) => {
                self.element(operand).and_then(|()| self.home(operand, expected))
            }
            OperandKind::Name => self.name(operand, expected, place),
            _ => Err(Problem::Shape),
        }
    }

    fn float(&self, operand: Operand, expected: &Expected, kind: Kinds) -> Result<(), Problem> {
        constant(expected, kind)?;
        if !expected.allows(Allowed::Fraction) {
            return Ok(());
        }
        self.used_value.set(true);
        let value = match operand.constant() {
            Some(Constant::Single(value)) => value.into(),
            Some(Constant::Double(value)) => value,
            _ => return Ok(()),
        };
        require(value > 0.0 && value <= 1.0, Problem::Value)
    }

    fn integer(&self, operand: Operand<'m>, expected: &'m Expected) -> Result<(), Problem> {
        constant(expected, Kinds::INT)?;
        if expected.step == 1 && expected.ranges.is_empty() {
            return Ok(());
        }
        self.used_value.set(true);
        let Some(value) = operand.int().filter(|&it| !expected.takes_value(it)) else {
            return Ok(());
        };
        let low_bits = i64::from(value as u32);
        require(
            expected.allows(Allowed::Truncated) && expected.takes_value(low_bits),
            Problem::Value,
        )?;
        self.tolerate(operand, expected, Problem::Value)
    }

    fn name(
        &self,
        operand: Operand<'m>,
        expected: &'m Expected,
        place: Place,
    ) -> Result<(), Problem> {
        let Some(declaration) = self.names.declaration(operand) else { return Ok(()) };
        let may_negate = expected.allows(Allowed::Negated) || expected.must_negate;
        require(!operand.is_inverted() || expected.allows(Allowed::Inverted), Problem::Sign)?;
        require(!operand.is_negated() || may_negate, Problem::Sign)?;
        if operand.offset().is_some() {
            require(!expected.is_written(), Problem::NotWritable)?;
            let takes_offset = expected.selectors.is_empty() && !expected.allows(Allowed::NoOffset);
            require(takes_offset, Problem::Offset)?;
        }
        if let Some(register) = declaration.register() {
            return self.register(operand, register, expected, place);
        }
        let variable = match declaration {
            Declaration::Special(special) => {
                return self.special(operand, special, expected, place);
            }
            _ if operand.selector().is_some() => return Err(Problem::Selector),
            _ if let Err(problem) = self.home(operand, expected) => return Err(problem),
            Declaration::Function(_) if place == Place::InVector => return Err(Problem::Shape),
            Declaration::Function(_) => return self.function(operand, expected),
            _ => declaration.variable().ok_or(Problem::Shape)?,
        };
        if operand.offset().is_some() {
            // `ptxas` takes `variable+4` for a 32-bit integer whose value it does not know.
            let fits = match expected.allows(Allowed::Fixed) {
                true => expected.kinds.has(DataType::U32) || expected.allows(Allowed::Symbol),
                false => !expected.kinds.has(DataType::Pred),
            };
            require(fits && expected.kinds.meets(Kinds::REGISTERS), Problem::Variable)?;
            return constant(expected, Kinds::INT);
        }
        require(expected.allows(Allowed::Symbol) && place == Place::Alone, Problem::Variable)?;
        require(
            !variable.specifiers.ty.is_opaque()
                || expected.ty.is_some_and(|ty| ty.name() == DataType::U64.name()),
            Problem::Type,
        )
    }

    /// A function's name stands for its address, which `ptxas` even takes for a float.
    fn function(&self, operand: Operand<'m>, expected: &'m Expected) -> Result<(), Problem> {
        require(!expected.is_written(), Problem::NotWritable)?;
        let is_strict = expected.allows(Allowed::Fixed) || expected.allows(Allowed::NoOffset);
        require(!is_strict || expected.allows(Allowed::Symbol), Problem::Shape)?;
        require(expected.kinds.meets(Kinds::REGISTERS), Problem::Shape)?;
        let takes_integers = expected.ty.is_none_or(|ty| ty.definition().takes.meets(Kinds::INT));
        if takes_integers {
            return require(expected.kinds.meets(Kinds::INT), Problem::Shape);
        }
        self.tolerate(operand, expected, Problem::Shape)
    }

    fn register(
        &self,
        operand: Operand<'m>,
        register: &Variable,
        expected: &'m Expected,
        place: Place,
    ) -> Result<(), Problem> {
        let has_sign = operand.is_inverted() || operand.is_negated();
        require(!has_sign || register.specifiers.ty != DataType::F16x2, Problem::Type)?;
        let length = register.specifiers.vector;
        match operand.selector().map(|span| self.module.text(span)) {
            None => require(length == 1, Problem::Shape)?,
            Some(selector) if length > 1 => {
                let takes_element =
                    expected.selectors.is_empty() && !expected.allows(Allowed::NoElement);
                let index = element_index(selector).filter(|_| takes_element);
                if index.ok_or(Problem::Selector)? >= length {
                    self.tolerate(operand, expected, Problem::Selector)?;
                }
            }
            Some([b'.', b'b' | b'h', digits @ ..])
                if place == Place::InVector && digits.first().is_some_and(u8::is_ascii_digit) =>
            {
                self.tolerate(operand, expected, Problem::Selector)?
            }
            Some(selector) => require(expected.takes_selector(&selector[1..]), Problem::Selector)?,
        }
        self.typed(operand, Kinds::of(register.specifiers.ty), expected)
    }

    fn special(
        &self,
        operand: Operand<'m>,
        special: &SpecialRegister,
        expected: &'m Expected,
        place: Place,
    ) -> Result<(), Problem> {
        if expected.is_written() {
            require(place == Place::InVector, Problem::NotWritable)?;
            self.tolerate(operand, expected, Problem::NotWritable)?;
        }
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
        let is_untyped = (operand.offset().is_some() || place == Place::InVector)
            && special.ty != DataType::Pred;
        let untyped = if is_untyped { Kinds::untyped(special.ty.bits()) } else { Kinds::NONE };
        self.typed(operand, special.kinds.with(untyped), expected)
    }

    /// With an offset, `ptxas` checks the class of a register's type but not its width.
    fn typed(
        &self,
        operand: Operand<'m>,
        own: Kinds,
        expected: &'m Expected,
    ) -> Result<(), Problem> {
        if expected.kinds.meets(own) {
            return Ok(());
        }
        require(operand.offset().is_some() && !expected.allows(Allowed::Fixed), Problem::Type)?;
        let classes = [Kinds::UNTYPED, Kinds::INTEGERS, Kinds::FLOATS];
        let is_alike = classes.into_iter().any(|it| own.meets(it) && expected.kinds.meets(it));
        require(is_alike, Problem::Type)?;
        self.tolerate(operand, expected, Problem::Type)
    }

    pub(super) fn tolerate(
        &self,
        operand: Operand<'m>,
        expected: &'m Expected,
        problem: Problem,
    ) -> Result<(), Problem> {
        self.tolerated.set(Some(Misfit { operand, expected, problem }));
        Ok(())
    }
}
