//! The constants that can be read again from the digits in their place.

use crate::ast::operand::Constant;
use crate::lexer::TokenKind;
use crate::lexer::digits::{decimal, hexadecimal};

/// How a literal is written. Whatever fits its stencil is written so too, or has a wrong first digit.
#[derive(Clone, Copy)]
pub enum Literal {
    Decimal { digits: u8, is_negated: bool },
    Single,
    Double,
}

impl Literal {
    const MOST_DIGITS: usize = 18;

    /// `token` is the last of the constant `text`.
    pub fn of(token: TokenKind, text: &[u8]) -> Option<Self> {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        let is_decimal = digits.len() <= Self::MOST_DIGITS && digits.iter().all(u8::is_ascii_digit);
        let literal = match (token, text.len()) {
            (TokenKind::HexSingle, 10) => Self::Single,
            (TokenKind::HexDouble, 18) => Self::Double,
            (TokenKind::Int, length) if is_decimal => {
                Self::Decimal { digits: digits.len() as u8, is_negated: length > digits.len() }
            }
            _ => return None,
        };
        literal.read(text).map(|_| literal)
    }

    /// The value that `text` ends with.
    #[inline(always)]
    pub fn read(self, text: &[u8]) -> Option<Constant> {
        match self {
            Self::Decimal { digits, is_negated } => {
                let value = decimal(text, digits.into()) as i64;
                let is_octal = (text[text.len() - usize::from(digits)] == b'0') & (digits > 1);
                (!is_octal).then_some(Constant::Int(if is_negated { -value } else { value }))
            }
            Self::Single => {
                hex_float::<10>(text).map(|bits| Constant::Single(f32::from_bits(bits as u32)))
            }
            Self::Double => {
                hex_float::<18>(text).map(|bits| Constant::Double(f64::from_bits(bits)))
            }
        }
    }
}

#[inline(always)]
fn hex_float<const LENGTH: usize>(text: &[u8]) -> Option<u64> {
    let literal = text.last_chunk::<LENGTH>()?;
    (literal[0] == b'0').then(|| hexadecimal(&literal[2..]))
}
