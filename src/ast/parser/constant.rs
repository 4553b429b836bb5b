//! Literals and constant expressions, which are evaluated as they are read.

use super::{INVALID_CONSTANT, Parsed, Parser};
use crate::ast::Constant;
use crate::ast::item::Number;
use crate::ast::line::Role;
use crate::diagnostic::{Finding, Severity};
use crate::lexer::digits::hexadecimal;
use crate::lexer::{NO_VALUE, TokenKind};
use crate::source::Span;

const WARP_SIZE: u64 = 32;

#[derive(Clone, Copy)]
enum Value {
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Double(f64),
}

impl Value {
    fn bits(self) -> Option<u64> {
        match self {
            Self::Signed(value) => Some(value as u64),
            Self::Unsigned(value) => Some(value),
            _ => None,
        }
    }

    fn float(self) -> Option<f64> {
        match self {
            Self::Single(value) => Some(value.into()),
            Self::Double(value) => Some(value),
            _ => None,
        }
    }

    fn is_unsigned(self) -> bool {
        matches!(self, Self::Unsigned(_))
    }

    fn integer(bits: u64, unsigned: bool) -> Self {
        if unsigned { Self::Unsigned(bits) } else { Self::Signed(bits as i64) }
    }
}

impl From<Value> for Constant {
    fn from(value: Value) -> Self {
        match value {
            Value::Signed(value) => Self::Int(value),
            Value::Unsigned(value) => Self::Int(value as i64),
            Value::Single(value) => Self::Single(value),
            Value::Double(value) => Self::Double(value),
        }
    }
}

const NEEDS_INTEGER: &str = "this needs an integer constant";
const DIVIDES_BY_ZERO: &str = "this constant expression divides by zero";

#[inline]
pub(super) fn precedence(operator: TokenKind) -> Option<u8> {
    use TokenKind::*;
    Some(match operator {
        Question => 0,
        OrOr => 1,
        AndAnd => 2,
        Bar => 3,
        Caret => 4,
        Ampersand => 5,
        Equal | NotEqual => 6,
        Less | Greater | LessEqual | GreaterEqual => 7,
        ShiftLeft | ShiftRight => 8,
        Plus | Minus => 9,
        Star | Slash | Percent => 10,
        _ => return None,
    })
}

fn compare<T: PartialOrd>(operator: TokenKind, a: T, b: T) -> Option<Value> {
    let holds = match operator {
        TokenKind::Equal => a == b,
        TokenKind::NotEqual => a != b,
        TokenKind::Less => a < b,
        TokenKind::Greater => a > b,
        TokenKind::LessEqual => a <= b,
        TokenKind::GreaterEqual => a >= b,
        _ => return None,
    };
    Some(Value::Signed(holds.into()))
}

fn binary(operator: TokenKind, left: Value, right: Value) -> Result<Value, &'static str> {
    use TokenKind::*;
    if let Some((a, b)) = left.float().zip(right.float()) {
        return match operator {
            Plus => Ok(Value::Double(a + b)),
            Minus => Ok(Value::Double(a - b)),
            Star => Ok(Value::Double(a * b)),
            Slash if b == 0.0 => Err(DIVIDES_BY_ZERO),
            Slash => Ok(Value::Double(a / b)),
            _ => compare(operator, a, b).ok_or(NEEDS_INTEGER),
        };
    }
    let (a, b) = left
        .bits()
        .zip(right.bits())
        .ok_or("a constant expression cannot mix integers and floating-point numbers")?;
    let unsigned = left.is_unsigned() || right.is_unsigned();
    let bits = match operator {
        Slash | Percent if b == 0 => return Err(DIVIDES_BY_ZERO),
        Plus => a.wrapping_add(b),
        Minus => a.wrapping_sub(b),
        Star => a.wrapping_mul(b),
        Slash if unsigned => a / b,
        Slash => (a as i64).wrapping_div(b as i64) as u64,
        Percent => return Ok(Value::Unsigned(a % b)),
        Ampersand => a & b,
        Caret => a ^ b,
        Bar => a | b,
        ShiftLeft => return Ok(Value::integer(a.wrapping_shl(b as u32), left.is_unsigned())),
        ShiftRight if left.is_unsigned() => return Ok(Value::Unsigned(a.wrapping_shr(b as u32))),
        ShiftRight => return Ok(Value::Signed((a as i64).wrapping_shr(b as u32))),
        AndAnd => return Ok(Value::Signed((a != 0 && b != 0).into())),
        OrOr => return Ok(Value::Signed((a != 0 || b != 0).into())),
        _ if unsigned => return compare(operator, a, b).ok_or(NEEDS_INTEGER),
        _ => return compare(operator, a as i64, b as i64).ok_or(NEEDS_INTEGER),
    };
    Ok(Value::integer(bits, unsigned))
}

fn unary(operator: TokenKind, operand: Value) -> Result<Value, &'static str> {
    Ok(match (operator, operand.float()) {
        (TokenKind::Plus, _) => operand,
        (TokenKind::Minus, Some(value)) => Value::Double(-value),
        _ => {
            let bits = operand.bits().ok_or(NEEDS_INTEGER)?;
            match operator {
                TokenKind::Minus => Value::integer(bits.wrapping_neg(), operand.is_unsigned()),
                TokenKind::Bang => Value::Signed((bits == 0).into()),
                _ => Value::Unsigned(!bits),
            }
        }
    })
}

fn hex_bits(literal: &[u8]) -> u64 {
    hexadecimal(&literal[2..])
}

impl Parser<'_, '_> {
    /// Whether the next token is a name, and not the one constant that looks like one.
    #[inline]
    pub(super) fn at_symbol(&self) -> bool {
        self.at(TokenKind::Name) && self.text() != b"WARP_SZ"
    }

    /// Reports a constant that has no value, and gives one to go on with.
    #[cold]
    pub(super) fn bad_constant(&mut self, span: Span, message: impl Into<String>) -> u64 {
        // What follows from the stand-in value is no second fault.
        if self.module.constant_errors.last().is_none_or(|last| last.span.start < span.start) {
            self.module.constant_errors.push(Finding::new(
                INVALID_CONSTANT,
                Severity::Error,
                span,
                message,
            ));
        }
        1
    }

    fn checked(&mut self, start: Span, result: Result<Value, &'static str>) -> Value {
        result.unwrap_or_else(|message| {
            Value::Unsigned(self.bad_constant(self.since(start), message))
        })
    }

    /// An integer literal, where no expression is allowed.
    #[inline(always)]
    pub(super) fn number(&mut self) -> Parsed<Number> {
        match self.token.value {
            NO_VALUE => self.unusual_number(),
            value => Ok(Number { value: value.into(), span: self.bump() }),
        }
    }

    /// A count, an index or an alignment.
    #[inline(always)]
    pub(super) fn number_in_32_bits(&mut self) -> Parsed<Number> {
        let mut number = self.number()?;
        if number.value > u32::MAX.into() {
            self.bad_constant(number.span, "this number does not fit in 32 bits");
            number.value = 1 << 31;
        }
        Ok(number)
    }

    #[inline(never)]
    fn unusual_number(&mut self) -> Parsed<Number> {
        let text = self.text();
        let (radix, digits) = match (self.token.kind, text.strip_suffix(b"U").unwrap_or(text)) {
            (TokenKind::Int, [b'0', b'x' | b'X', digits @ ..]) => (16, digits),
            (TokenKind::Int, [b'0', b'b' | b'B', digits @ ..]) => (2, digits),
            (TokenKind::Int, [b'0', digits @ ..]) => (8, digits),
            (TokenKind::Int, digits) => (10, digits),
            (TokenKind::Name, _) if !self.at_symbol() || self.dialect.preprocessed.is_some() => {
                return Ok(Number { value: WARP_SIZE, span: self.bump() });
            }
            _ => return self.expected("an integer"),
        };
        let (mut value, mut overflows) = (0_u64, false);
        for &digit in digits {
            let Some(digit) = char::from(digit).to_digit(radix) else {
                return self.fail(
                    self.token.span,
                    "a number that starts with 0 is octal, so it has no digit 8 or 9",
                );
            };
            // `ptxas` lets the last digit wrap around.
            overflows |= value > i64::MAX as u64;
            value = value.wrapping_mul(radix.into()).wrapping_add(digit.into());
        }
        if overflows {
            self.bad_constant(self.token.span, "this number does not fit in 64 bits");
        }
        Ok(Number { value, span: self.bump() })
    }

    #[inline(always)]
    pub(super) fn constant(&mut self) -> Parsed<Constant> {
        if self.token.value == NO_VALUE {
            return match self.token.kind {
                TokenKind::HexSingle => Ok(Constant::Single(self.hex_single())),
                _ => self.expression(0).map(Constant::from),
            };
        }
        let Number { value, span } = self.number()?;
        match precedence(self.token.kind) {
            None => Ok(Constant::Int(value as i64)),
            Some(_) => self.operators(span, Value::Signed(value as i64), 0).map(Constant::from),
        }
    }

    fn hex_single(&mut self) -> f32 {
        let span = self.bump();
        f32::from_bits(hex_bits(self.module.text(span)) as u32)
    }

    #[inline]
    pub(super) fn integer(&mut self) -> Parsed<i64> {
        let start = self.token.span;
        match self.constant()? {
            Constant::Int(value) => Ok(value),
            _ => Ok(self.bad_constant(self.since(start), NEEDS_INTEGER) as i64),
        }
    }

    /// The `+4` after a name, if it is there. Only a compound offset is set apart with spaces.
    #[inline(always)]
    pub(super) fn offset(&mut self) -> Parsed<Option<(i64, Span)>> {
        if self.at(TokenKind::Plus) { self.added_offset().map(Some) } else { Ok(None) }
    }

    fn added_offset(&mut self) -> Parsed<(i64, Span)> {
        let plus = self.window.line().len();
        self.attached().bump_prefix();
        let (first, start) = (self.window.line().len(), self.token.span);
        let value = self.integer()?;
        let line = self.window.line();
        if line[first..].iter().any(|token| token.role == Role::Word && !token.kind.is_trivia()) {
            (line[plus].role, line[first].role) = (Role::Word, Role::Word);
        }
        Ok((value, self.since(start)))
    }

    #[inline(never)]
    fn expression(&mut self, loosest: u8) -> Parsed<Value> {
        let start = self.token.span;
        let left = self.term()?;
        if precedence(self.token.kind).is_some() {
            self.operators(start, left, loosest)
        } else {
            Ok(left)
        }
    }

    #[inline(never)]
    fn operators(&mut self, start: Span, mut left: Value, loosest: u8) -> Parsed<Value> {
        while let Some(level) = precedence(self.token.kind).filter(|&level| level >= loosest) {
            let operator = self.token.kind;
            self.bump();
            let result = if operator == TokenKind::Question {
                let then = self.nested(|parser| parser.expression(0))?;
                self.expect(TokenKind::Colon, "`:`")?;
                let otherwise = self.nested(|parser| parser.expression(0))?;
                left.bits()
                    .filter(|_| then.bits().and(otherwise.bits()).is_some())
                    .map(|condition| if condition != 0 { then } else { otherwise })
                    .ok_or(NEEDS_INTEGER)
            } else {
                binary(operator, left, self.nested(|parser| parser.expression(level + 1))?)
            };
            left = self.checked(start, result);
        }
        Ok(left)
    }

    fn term(&mut self) -> Parsed<Value> {
        let (start, text) = (self.token.span, self.text());
        match self.token.kind {
            TokenKind::Int => {
                let value = self.number()?.value;
                Ok(Value::integer(value, text.ends_with(b"U") || value > i64::MAX as u64))
            }
            TokenKind::HexDouble => {
                self.bump();
                Ok(Value::Double(f64::from_bits(hex_bits(text))))
            }
            TokenKind::Decimal => {
                self.bump();
                let value: f64 = str::from_utf8(text).ok().and_then(|text| text.parse().ok()).unwrap_or_default();
                let is_zero = text.iter().take_while(|byte| !matches!(byte, b'e' | b'E')).all(|byte| matches!(byte, b'0' | b'.'));
                if !value.is_normal() && !is_zero {
                    self.bad_constant(start, "this number is out of the range of a 64-bit float");
                }
                Ok(Value::Double(value))
            }
            TokenKind::HexSingle => self.fail(start, "a `0f` literal takes no sign or operator; flip its first bit, or put it in parentheses"),
            operator @ (TokenKind::Plus | TokenKind::Minus | TokenKind::Bang | TokenKind::Tilde) => {
                self.bump_prefix();
                let operand = self.nested(Self::term)?;
                Ok(self.checked(start, unary(operator, operand)))
            }
            TokenKind::OpenParen => self.nested(Self::parenthesized),
            TokenKind::Name if self.dialect.preprocessed.is_some() => self.macro_term().map(|()| Value::Signed(1)),
            TokenKind::Name if !self.at_symbol() => Ok(Value::Signed(self.number()?.value as i64)),
            _ => self.expected("a constant"),
        }
    }

    fn parenthesized(&mut self) -> Parsed<Value> {
        let start = self.bump_prefix();
        let cast = self.directive();
        if !cast.is_empty() {
            self.bump();
            self.attached().expect(TokenKind::CloseParen, "`)`")?;
            let bits = self.attached().term()?.bits().ok_or(NEEDS_INTEGER);
            let result = match cast {
                b"s64" | b"u64" => bits.map(|bits| Value::integer(bits, cast == b"u64")),
                _ => Err("a constant can only be cast to `.s64` or `.u64`"),
            };
            return Ok(self.checked(start, result));
        }
        let value = if self.at(TokenKind::HexSingle) {
            Value::Single(self.hex_single())
        } else {
            self.expression(0)?
        };
        self.attached().expect(TokenKind::CloseParen, "`)`")?;
        Ok(value)
    }
}
