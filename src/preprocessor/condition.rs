//! Evaluates the expression of an `#if`.

use super::MAX_DEPTH;
use super::expander::{Expander, Expanding};
use super::token::{Kind, Token};
use super::trace::Place;
use crate::wording::code;

/// Why a value is not known. That does no harm in an operand that is not evaluated.
#[derive(Clone, Copy)]
enum Doubt {
    UnknownName,
    DivisionByZero(Place),
}

#[derive(Clone, Copy, Default)]
struct Value {
    bits: i64,
    is_unsigned: bool,
    doubt: Option<Doubt>,
}

impl Value {
    fn of(truth: Option<bool>) -> Self {
        let doubt = truth.is_none().then_some(Doubt::UnknownName);
        Self { bits: truth.unwrap_or(false).into(), is_unsigned: false, doubt }
    }

    fn is(self, truth: bool) -> bool {
        self.doubt.is_none() && (self.bits != 0) == truth
    }
}

struct Evaluator<'e, 's> {
    expander: &'e mut Expander<'s>,
    /// The next token.
    token: Token,
    depth: usize,
}

const CONDITIONAL: u8 = 2;
const UNARY: u8 = 13;

fn precedence(operator: &[u8]) -> Option<u8> {
    Some(match operator {
        b"," => 1,
        b"?" => CONDITIONAL,
        b"||" => 3,
        b"&&" => 4,
        b"|" => 5,
        b"^" => 6,
        b"&" => 7,
        b"==" | b"!=" => 8,
        b"<" | b">" | b"<=" | b">=" => 9,
        b"<<" | b">>" => 10,
        b"+" | b"-" => 11,
        b"*" | b"/" | b"%" => 12,
        _ => return None,
    })
}

impl Expander<'_> {
    /// Whether the expression in `tokens`, which end `line`, holds, if that can be known.
    pub(super) fn evaluate(&mut self, tokens: &[Token], line: Place) -> Expanding<Option<bool>> {
        let value = self.reading(tokens, line, |expander| {
            let mut evaluator = Evaluator { token: expander.next()?, expander, depth: 0 };
            let value = evaluator.expression(0)?;
            match evaluator.token.kind {
                Kind::End => Ok(value),
                _ => evaluator.expected("an operator"),
            }
        })?;
        match value.doubt {
            None => Ok(Some(value.bits != 0)),
            Some(Doubt::UnknownName) => Ok(None),
            Some(Doubt::DivisionByZero(place)) => {
                self.fail(place, "this condition divides by zero")
            }
        }
    }
}

impl Evaluator<'_, '_> {
    fn text(&self) -> &[u8] {
        self.expander.text(&self.token)
    }

    fn bump(&mut self) -> Expanding<Token> {
        Ok(std::mem::replace(&mut self.token, self.expander.next()?))
    }

    fn bump_unexpanded(&mut self) -> Expanding {
        self.token = self.expander.next_unexpanded()?.0;
        Ok(())
    }

    fn expected<T>(&mut self, wanted: &str) -> Expanding<T> {
        let found = match self.token.kind {
            Kind::End => "the end of the line".to_owned(),
            _ => code(self.text()),
        };
        let message = format!("expected {wanted} in this condition, found {found}");
        self.expander.fail(self.token.place(), message)
    }

    fn require(&mut self, text: &str) -> Expanding {
        if self.text() == text.as_bytes() { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    /// Reads operators that bind at least as tightly as `least`.
    fn expression(&mut self, least: u8) -> Expanding<Value> {
        if self.depth == MAX_DEPTH {
            let message = format!("a condition may nest only {MAX_DEPTH} deep");
            return self.expander.fail(self.token.place(), message);
        }
        self.depth += 1;
        let mut left = self.operand()?;
        while let Some(level) = precedence(self.text()).filter(|&level| level >= least) {
            let operator = self.bump()?;
            left = if level == CONDITIONAL {
                let yes = self.expression(0)?;
                self.require(":")?;
                self.bump()?;
                let no = self.expression(CONDITIONAL)?;
                let Value { bits, doubt, .. } = if left.bits != 0 { yes } else { no };
                let is_unsigned = yes.is_unsigned || no.is_unsigned;
                Value { bits, is_unsigned, doubt: left.doubt.or(doubt) }
            } else {
                let right = self.expression(level + 1)?;
                binary(self.expander.text(&operator), operator.place(), left, right)
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Expanding<Value> {
        let value = match (self.token.kind, self.text()) {
            (_, &[sign @ (b'+' | b'-' | b'~' | b'!')]) => {
                self.bump()?;
                let value = self.expression(UNARY)?;
                return Ok(match sign {
                    b'-' => Value { bits: value.bits.wrapping_neg(), ..value },
                    b'~' => Value { bits: !value.bits, ..value },
                    b'!' => Value { bits: (value.bits == 0).into(), is_unsigned: false, ..value },
                    _ => value,
                });
            }
            (_, b"(") => {
                self.bump()?;
                let value = self.expression(0)?;
                self.require(")")?;
                value
            }
            (_, b"defined") => self.defined()?,
            (_, b"__has_include") => self.has_include()?,
            (Kind::Name | Kind::Painted, name) => {
                Value::of(self.expander.is_defined(name).map(|_| false))
            }
            (Kind::Number, text) if let Some(value) = integer(text) => value,
            (Kind::Literal, &[b'\'', byte, b'\'']) => {
                Value { bits: byte.into(), ..Value::default() }
            }
            _ => return self.expected("an integer"),
        };
        self.bump()?;
        Ok(value)
    }

    /// Reads up to its last token.
    fn defined(&mut self) -> Expanding<Value> {
        self.bump_unexpanded()?;
        let has_parentheses = self.text() == b"(";
        if has_parentheses {
            self.bump_unexpanded()?;
        }
        if !self.token.is_name() {
            return self.expected("the name of a macro");
        }
        let value = Value::of(self.expander.is_defined(self.text()));
        if has_parentheses {
            self.bump_unexpanded()?;
            self.require(")")?;
        }
        Ok(value)
    }

    /// Reads up to its last token.
    fn has_include(&mut self) -> Expanding<Value> {
        let (place, mut tokens) = (self.bump()?.place(), Vec::new());
        self.require("(")?;
        self.bump_unexpanded()?;
        while self.text() != b")" && self.token.kind != Kind::End {
            tokens.push(self.token);
            self.bump_unexpanded()?;
        }
        self.require(")")?;
        self.expander.has_include(&tokens, place).map(Value::of)
    }
}

fn integer(text: &[u8]) -> Option<Value> {
    let text = str::from_utf8(text).ok()?.to_ascii_lowercase();
    let number = text.trim_end_matches(['u', 'l']);
    let (digits, radix) = match number.as_bytes() {
        [b'0', b'x', ..] => (&number[2..], 16),
        [b'0', b'b', ..] => (&number[2..], 2),
        [b'0', ..] => (number, 8),
        _ => (number, 10),
    };
    let bits = u64::from_str_radix(digits, radix).ok()? as i64;
    Some(Value { bits, is_unsigned: text.contains('u') || bits < 0, doubt: None })
}

fn binary(operator: &[u8], place: Place, left: Value, right: Value) -> Value {
    let (is_unsigned, doubt) = (left.is_unsigned || right.is_unsigned, left.doubt.or(right.doubt));
    let widen = |value: Value, is_unsigned| match is_unsigned {
        true => i128::from(value.bits as u64),
        false => i128::from(value.bits),
    };
    let (a, b) = (widen(left, is_unsigned), widen(right, is_unsigned));
    let truth = |holds: bool| Value { bits: holds.into(), is_unsigned: false, doubt };
    let number = |wide: i128| Value { bits: wide as i64, is_unsigned, doubt };
    let is_open = |value: Value| matches!(value.doubt, Some(Doubt::UnknownName));
    let settles = |truth| left.is(truth) || (is_open(left) && right.is(truth));
    match operator {
        b"," => right,
        b"||" if settles(true) => Value::of(Some(true)),
        b"&&" if settles(false) => Value::of(Some(false)),
        b"||" => truth(a != 0 || b != 0),
        b"&&" => truth(a != 0 && b != 0),
        b"==" => truth(a == b),
        b"!=" => truth(a != b),
        b"<" => truth(a < b),
        b">" => truth(a > b),
        b"<=" => truth(a <= b),
        b">=" => truth(a >= b),
        b"|" => number(a | b),
        b"^" => number(a ^ b),
        b"&" => number(a & b),
        b"+" => number(a + b),
        b"-" => number(a - b),
        b"*" => number(a.wrapping_mul(b)),
        b"/" | b"%" if b == 0 => {
            Value { doubt: doubt.or(Some(Doubt::DivisionByZero(place))), ..number(0) }
        }
        b"/" => number(a / b),
        b"%" => number(a % b),
        _ => {
            // A negative count shifts the other way.
            let (a, count) = (widen(left, left.is_unsigned), widen(right, right.is_unsigned));
            let (is_left, count) = ((operator == b"<<") == (count >= 0), count.abs().min(64));
            let wide = if is_left { a << count } else { a >> count };
            Value { is_unsigned: left.is_unsigned, ..number(wide) }
        }
    }
}
