//! Says why an operand has the wrong type, and which register, constant or mnemonic would fit.

use super::misfit::{Fault, Wording};
use super::nouns;
use crate::ast::Constant;
use crate::isa::{DataType, Kinds, Mnemonic};
use crate::sema::Declaration;
use crate::sema::operands::would_fit;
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
        // `ptxas` takes an `.f16x2` register for an integer, which is no advice to give.
        let is_advisable = |ty: &DataType| {
            *ty != DataType::F16x2 || expected.ty.is_some_and(|it| it.name() == ty.name())
        };
        let types = || expected.kinds.types().filter(is_advisable);
        let narrowest = types().map(DataType::bits).min().unwrap_or(0);
        let wants_predicate = expected.ty.is_some_and(|ty| ty.name() == DataType::Pred.name());
        if wants_predicate || own == DataType::Pred {
            let wording = self.must_be(&nouns::value(expected));
            return match (expected.is_written(), wants_predicate) {
                (true, _) => wording,
                (_, true) => wording.help("`setp` makes a predicate from a comparison"),
                (_, false) => wording.help("`selp` turns a predicate into a number"),
            };
        }
        let takes_wider = types().any(|ty| ty.bits() > narrowest);
        let has_width = types().any(|ty| ty.bits() == own.bits());
        let (wanted, remedy) = match expected.ty.filter(|_| has_width) {
            Some(ty) if own.bits() == narrowest => (
                format!("`.{}`", ty.name()),
                format!("`cvt` converts the value, and `mov.b{narrowest}` copies its bits"),
            ),
            Some(ty) => (format!("`.{}`", ty.name()), "`cvt` converts the value".to_owned()),
            None => (
                format!("{}{narrowest} bits wide", if takes_wider { "at least " } else { "" }),
                "`cvt` changes the width".to_owned(),
            ),
        };
        let wording = Wording::new(format!("{text} is `{own}`, but {place} is {wanted}"));
        if !self.context.may_explain_operands(self.instruction) {
            return wording;
        }
        let registers =
            either(types().filter(|ty| ty.bits() == narrowest).map(|ty| format!("`{ty}`")));
        let advice = format!("use a register of type {registers}");
        match self.retyped(own) {
            Some(mnemonic) => wording.help(format!("{advice}, or write {}", code(mnemonic))),
            None => wording.help(format!("{advice}; {remedy}")),
        }
    }

    fn constant(&self, constant: Constant) -> Wording {
        let Self { text, place, expected, .. } = self;
        if !expected.kinds.meets(Kinds::CONSTANTS) {
            let bits = expected.kinds.types().map(DataType::bits).min().unwrap_or(0);
            let copy = if bits < 16 { "mov".to_owned() } else { format!("mov.b{bits}") };
            let wording = self.must_be(&nouns::value(expected));
            return wording.help(format!("put the constant in a register with `{copy}` first"));
        }
        let actual = nouns::actual(self.context, self.operand);
        let ty = expected.ty.map_or("b32", |ty| ty.name());
        let wording = Wording::new(format!("{text} is {actual}, but {place} is `.{ty}`"));
        let takes = |kinds| expected.kinds.meets(kinds);
        match constant {
            Constant::Int(value) if self.source().starts_with("0x") => {
                wording.help(match (ty, u32::try_from(value)) {
                    ("f32", Ok(bits)) => format!("a float with these bits is `0f{bits:08X}`"),
                    _ => format!("a float with these bits is `0d{value:016X}`"),
                })
            }
            Constant::Int(value) if takes(Kinds::DOUBLE) => wording.write(format!("{value}.0")),
            Constant::Int(value) => wording.write(single(value as f32)),
            Constant::Double(value) if takes(Kinds::SINGLE) => wording.write(single(value as f32)),
            Constant::Single(value) if takes(Kinds::DOUBLE) => {
                wording.write(format!("0d{:016X}", f64::from(value).to_bits()))
            }
            _ => wording.help("write an integer"),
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
        let fits = decoded.requirements.iter().all(|it| context.header.platform.meets(it.demand))
            && would_fit(context.module, &context.names, *instruction, &decoded.signatures);
        fits.then(|| decoded.op.to_string())
    }
}

fn single(value: f32) -> String {
    format!("0f{:08X}", value.to_bits())
}
