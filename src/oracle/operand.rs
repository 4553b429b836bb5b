//! Makes operands that fit a signature.

use std::fmt;

use fastrand::Rng;

use crate::isa::schema::Allowed;
use crate::isa::signature::{AddressSpace, Expected, Shape};
use crate::isa::{DataType, Kinds, StateSpace};

#[derive(Clone)]
pub enum Operand {
    Word(String),
    Register(DataType, u32),
    Braces(Vec<Operand>),
    Brackets(Vec<Operand>),
    Pair(Vec<Operand>),
}

pub struct Maker<'a> {
    pub dice: &'a mut Rng,
    registers: u32,
}

pub fn word(text: impl ToString) -> Operand {
    Operand::Word(text.to_string())
}

impl<'a> Maker<'a> {
    pub fn new(dice: &'a mut Rng) -> Self {
        Self { dice, registers: 0 }
    }

    pub fn operands(&mut self, expected: &[Expected]) -> Vec<Operand> {
        expected.iter().map(|expected| self.operand(expected)).collect()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.dice.u32(..count) == 0
    }

    fn operand(&mut self, expected: &Expected) -> Operand {
        match &expected.shape {
            Shape::Scalar if expected.is_discarded() => word("_"),
            Shape::Scalar => self.scalar(expected),
            Shape::Vector(length) | Shape::Fragment(length) => {
                let ty = self.register_type(expected);
                let element = |index: u32| match ty {
                    _ if let Some((position, layer)) = expected.layer.as_deref()
                        && *position == index as usize =>
                    {
                        self.scalar(layer)
                    }
                    Some(ty) => self.register(ty),
                    None => self.constant(expected),
                };
                Operand::Braces((0..*length).map(element).collect())
            }
            Shape::Address(space) => Operand::Brackets(vec![self.address(expected, *space)]),
            Shape::Tuple(parts) => {
                let part = |part: &Expected| match part.shape {
                    Shape::Address(space) => self.address(part, space),
                    _ => self.operand(part),
                };
                Operand::Brackets(parts.iter().map(part).collect())
            }
            Shape::Pair(parts) => Operand::Pair(self.operands(parts)),
            Shape::Label => word("next"),
            Shape::Targets => word("branch_table"),
            Shape::Opaque(_) if expected.kinds.has(DataType::B64) => self.register(DataType::B64),
            Shape::Opaque(ty) => word(format!("a_{}", ty.name())),
            Shape::Call => word("callee"),
        }
    }

    fn register(&mut self, ty: DataType) -> Operand {
        self.registers += 1;
        Operand::Register(ty, self.registers)
    }

    /// Half of the time the operand's own type, or else untyped bits, as a compiler would choose.
    fn register_type(&mut self, expected: &Expected) -> Option<DataType> {
        let types: Vec<_> = expected.kinds.types().collect();
        let own = types.iter().find(|ty| expected.ty.is_some_and(|own| own.name() == ty.name()));
        let usual = own.or(types.iter().find(|&&ty| Kinds::UNTYPED.has(ty))).copied();
        usual.filter(|_| self.dice.bool()).or_else(|| self.dice.choice(types))
    }

    fn scalar(&mut self, expected: &Expected) -> Operand {
        let wants_constant = expected.kinds.meets(Kinds::CONSTANTS) && self.one_in(4);
        let Some(ty) = self.register_type(expected).filter(|_| !wants_constant) else {
            return self.constant(expected);
        };
        let register = self.register(ty);
        let mut uses = |what| expected.allows(what) && self.one_in(5);
        if uses(Allowed::Sink) {
            word("_")
        } else if uses(Allowed::Inverted) {
            word(format!("!{register}"))
        } else if expected.must_negate || uses(Allowed::Negated) {
            word(format!("-{register}"))
        } else if let Some(pattern) = self.dice.choice(expected.selectors)
            && self.dice.bool()
        {
            word(format!("{register}.{}", self.matching(pattern)))
        } else {
            register
        }
    }

    /// A text that matches a pattern such as `b[0-7][0-7]`.
    fn matching(&mut self, pattern: &str) -> String {
        let piece = |piece: &str| match *piece.as_bytes() {
            [low, b'-', high] => self.dice.char(char::from(low)..=char::from(high)).to_string(),
            _ => piece.to_owned(),
        };
        pattern.split(['[', ']']).map(piece).collect()
    }

    fn constant(&mut self, expected: &Expected) -> Operand {
        if expected.kinds.meets(Kinds::INT) {
            let bounds = self.dice.choice(&expected.ranges).copied();
            let (low, high) = bounds.unwrap_or((expected.step, 0));
            word(if self.dice.bool() { low } else { high - high % expected.step })
        } else if expected.kinds.meets(Kinds::SINGLE) {
            word("0f3F800000")
        } else {
            word("0d3FF0000000000000")
        }
    }

    fn address(&mut self, expected: &Expected, space: AddressSpace) -> Operand {
        let ty = match space {
            AddressSpace::In(space) if space == StateSpace::Param || self.one_in(3) => {
                return word(format!("{}_bytes", space.name()));
            }
            AddressSpace::In(StateSpace::Shared) if self.dice.bool() => DataType::B32,
            AddressSpace::TensorMemory => DataType::B32,
            _ if expected.kinds.has(DataType::B64) => DataType::B64,
            _ => DataType::B32,
        };
        let base = self.register(ty);
        if self.one_in(4) { word(format!("{base}+128")) } else { base }
    }
}

/// Operands with commas between, and runs of registers shortened as a `Case` has them.
pub fn list(operands: &[Operand], shortens: bool) -> String {
    let continues = |before: &Operand, after: &Operand| match (before, after) {
        (Operand::Register(ty, number), Operand::Register(next_ty, next)) => {
            shortens && ty == next_ty && number + 1 == *next
        }
        _ => false,
    };
    let run = |run: &[Operand]| match run {
        [first, .., Operand::Register(_, last)] => format!("{first}..{last}"),
        _ => run[0].to_string(),
    };
    operands.chunk_by(continues).map(run).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(text) => f.write_str(text),
            Self::Register(ty, number) => write!(f, "%{}_{number}", ty.name()),
            Self::Braces(parts) => write!(f, "{{{}}}", list(parts, true)),
            Self::Brackets(parts) => write!(f, "[{}]", list(parts, false)),
            Self::Pair(parts) => f.write_str(&list(parts, false).replace(", ", "|")),
        }
    }
}
