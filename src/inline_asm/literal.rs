//! The text of string literals, with the place that each part comes from.

use memchr::memchr;

use super::hosts::Host;
use crate::source::Span;
use crate::source::map::MappedText;

/// In the text of a literal, this byte stands for text that is not known. UTF-8 never has it.
pub const HOLE: u8 = 0xff;
/// As [`HOLE`], for text that is known to be an integer.
pub const INTEGER_HOLE: u8 = 0xfe;

pub fn is_hole(byte: u8) -> bool {
    byte >= INTEGER_HOLE
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// The longest start of `text` whose bytes all pass.
pub fn leading(text: &[u8], is_part: impl Fn(u8) -> bool) -> &[u8] {
    &text[..text.iter().take_while(|&&byte| is_part(byte)).count()]
}

/// The number that `text` starts with, and its length.
pub fn leading_number(text: &[u8]) -> Option<(usize, usize)> {
    let digits = leading(text, |byte| byte.is_ascii_digit());
    let add = |sum: usize, digit: &u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
    (!digits.is_empty()).then(|| (digits.iter().fold(0, add), digits.len()))
}

/// Adds what stands between the quotes of a literal of `host`.
pub fn unescape(text: &mut MappedText, host: Host, source: &[u8], content: Span) {
    let (source, mut at) = (&source[..content.end as usize], content.start as usize);
    while let Some(backslash) = memchr(b'\\', &source[at..]).map(|found| at + found) {
        text.copy(source, Span::of(at..backslash));
        let (code, length) = escape(host, &source[backslash + 1..]);
        at = backslash + 1 + length;
        // All that matters of a character beyond ASCII is that PTX does not have it.
        text.push(code.map(|it| it.min(0x80) as u8).as_slice(), Span::of(backslash..at));
    }
    text.copy(source, Span::of(at..source.len()));
}

/// The character that the text after a backslash stands for, and how much of the text that takes.
fn escape(host: Host, text: &[u8]) -> (Option<u32>, usize) {
    let number = |skipped: usize, radix: u32, most: usize| {
        let digits = text[skipped..].iter().take(most);
        let digits = digits.map_while(|&byte| char::from(byte).to_digit(radix));
        let (value, length) = digits.fold((0_u32, skipped), |(value, length), digit| {
            (value.saturating_mul(radix).saturating_add(digit), length + 1)
        });
        (Some(value), length)
    };
    let one = |byte: u8| (Some(byte.into()), 1);
    match (host, text) {
        (_, []) => (None, 0),
        (Host::Rust, [b'\r' | b'\n', ..]) => (None, text.len() - text.trim_ascii_start().len()),
        (_, [b'\r', b'\n', ..]) => (None, 2),
        (_, [b'\n', ..]) => (None, 1),
        (Host::Rust, [b'0', ..]) => one(0),
        (_, [b'0'..=b'7', ..]) => number(0, 8, 3),
        (Host::Cpp, [b'x', ..]) => number(1, 16, usize::MAX),
        (_, [b'x', ..]) => number(1, 16, 2),
        (_, [b'u', b'{', ..]) => {
            let (value, length) = number(2, 16, 6);
            (value, text.len().min(length + 1))
        }
        (_, [b'u', ..]) => number(1, 16, 4),
        (_, [b'U', ..]) => number(1, 16, 8),
        (_, [b'n', ..]) => one(b'\n'),
        (_, [b't', ..]) => one(b'\t'),
        (_, [b'r', ..]) => one(b'\r'),
        (_, [b'f', ..]) => one(b'\x0c'),
        #[cfg(feature = "python")]
        (Host::Python, [other, ..]) if !b"\\'\"".contains(other) => (Some(b'\\'.into()), 0),
        (_, [other, ..]) => one(*other),
    }
}
