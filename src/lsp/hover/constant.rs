//! The value of a constant that is written in hexadecimal.

use std::f64::consts;

use crate::ast::Module;
use crate::lexer::TokenKind;
use crate::lsp::markup::Markup;
use crate::lsp::places::Places;
use crate::source::Span;

const WELL_KNOWN: [(f64, &str); 12] = [
    (consts::LOG2_E, "log2(e)"),
    (consts::LN_2, "ln(2)"),
    (consts::LOG10_2, "log10(2)"),
    (consts::LOG2_10, "log2(10)"),
    (consts::E, "e"),
    (consts::PI, "pi"),
    (consts::TAU, "2 pi"),
    (consts::FRAC_PI_2, "pi/2"),
    (consts::FRAC_1_PI, "1/pi"),
    (consts::FRAC_2_PI, "2/pi"),
    (consts::SQRT_2, "sqrt(2)"),
    (consts::FRAC_1_SQRT_2, "1/sqrt(2)"),
];

/// Describes the constant at `offset`, and says where it is.
pub fn describe(module: &Module, offset: u32, markup: &mut Markup) -> Option<Span> {
    use TokenKind::{HexDouble, HexSingle, Int};
    let mut near = Places::around(module, offset).take_while(|it| it.span.start <= offset);
    let token =
        near.find(|it| matches!(it.kind, Int | HexSingle | HexDouble) && it.span.touches(offset))?;
    let (prefix, digits) = str::from_utf8(module.text(token.span)).ok()?.split_at_checked(2)?;
    let bits = u64::from_str_radix(digits.trim_end_matches('U'), 16).ok()?;
    let single = f32::from_bits(bits as u32);
    let as_single = || format!("`{single:?}`{}", name(single.into(), |it| (it as f32).into()));
    markup.prose(match token.kind {
        HexSingle => format!("The `.f32` {}", as_single()),
        HexDouble => {
            let double = f64::from_bits(bits);
            format!("The `.f64` `{double:?}`{}", name(double, |it| it))
        }
        _ if !prefix.eq_ignore_ascii_case("0x") => return None,
        _ if digits.trim_end_matches('U').len() == 8 => {
            let signed = if (bits as i32) < 0 {
                format!(", `{}` as an `.s32`", bits as i32)
            } else {
                String::new()
            };
            format!("`{bits}`{signed}, or the bits of the `.f32` {}", as_single())
        }
        _ => format!("`{bits}`"),
    });
    Some(token.span)
}

/// What `value` is, if it is a well-known number that has been `rounded`.
fn name(value: f64, rounded: impl Fn(f64) -> f64) -> String {
    let known = WELL_KNOWN.iter().find(|it| rounded(it.0) == value.abs());
    let sign = if value < 0.0 { "-" } else { "" };
    known.map_or(String::new(), |(_, name)| format!(", which is `{sign}{name}`"))
}
