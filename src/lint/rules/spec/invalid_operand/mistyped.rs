//! Says why an operand has the wrong type, and which register, constant or mnemonic would fit.

use super::misfit::{Fault, Wording};
use super::nouns;
use crate::ast::Constant;
use crate::isa::schema::Allowed;
use crate::isa::signature::Shape;
use crate::isa::{DataType, Kinds, Mnemonic};
use crate::lint::rules::spec::advice;
use crate::sema::Declaration;
use crate::sema::suitability::{register_type, register_types};
use crate::wording::{code, either};

impl Fault<'_, '_> {
    pub(super) fn mistyped(&self) -> Wording {
        let own = self.declaration().and_then(|declaration| match declaration {
            Declaration::Special(special) => Some(special.ty),
            _ => declaration.register().map(|register| register.specifiers.ty),
        });
        match (own, self.operand.constant()) {
            (Some(own), _) if self.expected.kinds.meets(Kinds::REGISTERS) => self.register(own),
            (_, Some(constant)) => self.constant(constant),
            (None, _) if self.operand.offset().is_none() => self
                .must_be(&nouns::value(self.expected))
                .help("its handle is 64 bits wide: use `mov.u64`"),
            _ => self.must_be(&nouns::value(self.expected)),
        }
    }

    fn register(&self, own: DataType) -> Wording {
        let Self { text, place, expected, .. } = self;
        let types = register_types(expected);
        let Some(advised) = register_type(expected, types) else {
            return self.must_be(&nouns::value(expected));
        };
        let wants_predicate = expected.ty.is_some_and(|ty| ty.name() == DataType::Pred.name());
        if wants_predicate || own == DataType::Pred {
            let wording = self.must_be(&nouns::value(expected));
            return match (expected.is_written(), wants_predicate) {
                (true, _) => wording,
                (_, true) => wording.help("`setp` makes a predicate from a comparison"),
                (_, false) => wording.help("`selp` turns a predicate into a number"),
            };
        }
        let (bits, has_width) = (advised.bits(), types.types().any(|ty| ty.bits() == own.bits()));
        let wanted = match expected.ty.filter(|_| has_width) {
            Some(ty) => format!("`.{}`", ty.name()),
            None => {
                let mut widths: Vec<u32> = types.types().map(DataType::bits).collect();
                widths.sort_unstable();
                widths.dedup();
                match widths[..] {
                    [least, .., most] if own.bits() < least && most == 128 => {
                        format!("at least {least} bits wide")
                    }
                    _ => format!("{} bits wide", either(widths)),
                }
            }
        };
        let wording = Wording::new(format!("{text} is `{own}`, but {place} is {wanted}"));
        if !self.context.may_explain_operands(self.instruction) {
            return wording;
        }
        // Plain bits go with any neighbour in a vector.
        let untyped = Kinds::untyped(bits).types().filter(|&ty| ty != advised && types.has(ty));
        let registers = either(untyped.chain([advised]).map(|ty| format!("`{ty}`")));
        let length =
            self.declaration().and_then(Declaration::register).map(|it| it.specifiers.vector);
        let advice = match length.filter(|&it| it > 1 && self.operand.selector().is_none()) {
            Some(length) => format!("use a `.v{length}` register of type {registers}"),
            None => format!("use a register of type {registers}"),
        };
        if let Some(mnemonic) = self.retyped(own) {
            return (wording.help(format!("{advice}, or write {}", code(&mnemonic))))
                .or_fix(advice::respelling(self.context, self.instruction, mnemonic));
        }
        // `cvt` knows neither 128 bits nor the elements of a packed value.
        let is_number = expected.ty.is_some_and(|ty| ty.name() == advised.name())
            && [own, advised].iter().all(|&ty| ty.bits() < 128 && ty != DataType::F16x2);
        let remedies = [
            (is_number && has_width).then(|| "`cvt` converts the value".to_owned()),
            (is_number && !has_width && !self.is_in_matrix())
                .then(|| "`cvt` changes the width".to_owned()),
            (own.bits() == bits && bits > 8).then(|| format!("`mov.b{bits}` copies its bits")),
        ];
        match remedies.into_iter().flatten().collect::<Vec<_>>().join(", and ") {
            none if none.is_empty() => wording.help(advice),
            remedies => wording.help(format!("{advice}; {remedies}")),
        }
    }

    /// Such a register holds several narrow elements, and not one wide one.
    fn is_in_matrix(&self) -> bool {
        matches!(self.expected.shape, Shape::Fragment(_))
    }

    fn constant(&self, constant: Constant) -> Wording {
        let Self { text, place, expected, .. } = self;
        if !expected.kinds.meets(Kinds::CONSTANTS) {
            let wording = self.must_be(&nouns::value(expected));
            let copy = match (register_type(expected, register_types(expected)), constant) {
                (Some(DataType::Pred), Constant::Int(_)) => "mov.pred".to_owned(),
                (Some(ty), Constant::Int(_)) if matches!(ty.bits(), 16..=64) => {
                    format!("mov.b{}", ty.bits())
                }
                (Some(ty @ (DataType::F32 | DataType::F64)), _) => format!("mov{ty}"),
                (Some(DataType::F16), _) => "cvt.rn.f16.f32".to_owned(),
                (Some(DataType::B32), _) => "mov.f32".to_owned(),
                _ => return wording,
            };
            return wording.help(format!("put the constant in a register with `{copy}` first"));
        }
        let actual = nouns::actual(self.context, self.operand);
        let ty = expected.ty.map_or("b32", |ty| ty.name());
        let wording = Wording::new(format!("{text} is {actual}, but {place} is `.{ty}`"));
        let takes = |kinds| expected.kinds.meets(kinds);
        match constant {
            _ if expected.allows(Allowed::Fraction) && constant != Constant::Int(1) => {
                wording.help("write a fraction above 0 and at most 1, such as `0.5`")
            }
            Constant::Int(value) if self.source().starts_with("0x") => {
                let float = match (ty, u32::try_from(value)) {
                    ("f64", _) | (_, Err(_)) => format!("0d{value:016X}"),
                    (_, Ok(bits)) => format!("0f{bits:08X}"),
                };
                wording.help(format!("a float with these bits is `{float}`")).replace(float)
            }
            Constant::Int(value) if takes(Kinds::DOUBLE) => wording.write(format!("{value}.0")),
            Constant::Int(value) => wording.write(single(value as f32)),
            Constant::Double(value) if takes(Kinds::SINGLE) => wording.write(single(value as f32)),
            Constant::Single(value) if takes(Kinds::DOUBLE) => {
                wording.write(format!("0d{:016X}", f64::from(value).to_bits()))
            }
            _ => match whole_number(constant).filter(|&it| expected.takes_value(it)) {
                Some(value) => wording.write(value.to_string()),
                None => wording.help("write an integer"),
            },
        }
    }

    /// The mnemonic with another type in place of the expected one, if all the operands fit that.
    fn retyped(&self, own: DataType) -> Option<String> {
        let wanted = self.expected.ty?.name();
        let class = wanted.trim_end_matches(|c: char| c.is_ascii_digit());
        let same_class = format!("{class}{}", own.bits());
        [&same_class, own.name()].into_iter().find_map(|ty| self.respelled(wanted, ty))
    }

    /// The mnemonic with `new` in place of a modifier `old`, if all the operands fit that.
    fn respelled(&self, old: &str, new: &str) -> Option<String> {
        let parts: Vec<_> = self.instruction.mnemonic().text.split('.').map(str::trim).collect();
        let mut positions = (1..parts.len()).filter(|&at| parts[at] == old);
        positions.find_map(|at| {
            self.fitting([&parts[..at], &[new], &parts[at + 1..]].concat().join("."))
        })
    }

    /// The canonical spelling of `mnemonic`, if it is valid here and the operands fit it.
    fn fitting(&self, mnemonic: String) -> Option<String> {
        let Self { context, instruction, .. } = self;
        let decoded = Mnemonic::new(mnemonic.as_bytes()).decoded?;
        let fits = decoded.remarks.is_empty() && advice::suits(context, *instruction, &decoded);
        fits.then(|| decoded.op.to_string())
    }
}

/// The value of a float that has no fraction, and is small enough to be exact.
fn whole_number(constant: Constant) -> Option<i64> {
    let value = match constant {
        Constant::Int(_) => return None,
        Constant::Single(value) => value.into(),
        Constant::Double(value) => value,
    };
    (value.fract() == 0.0 && value.abs() <= f64::from(u32::MAX)).then_some(value as i64)
}

fn single(value: f32) -> String {
    format!("0f{:08X}", value.to_bits())
}
