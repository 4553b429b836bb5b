//! Reads names, dotted parts, short integers and the commonest punctuation.
//!
//! They are nearly all of a file, and entering logos costs more than reading one of them.

use super::{NO_VALUE, TokenKind, block};

static PUNCTUATION: [Option<TokenKind>; 256] = {
    let mut kinds = [None; 256];
    kinds[b',' as usize] = Some(TokenKind::Comma);
    kinds[b';' as usize] = Some(TokenKind::Semicolon);
    kinds[b':' as usize] = Some(TokenKind::Colon);
    kinds[b'{' as usize] = Some(TokenKind::OpenBrace);
    kinds[b'}' as usize] = Some(TokenKind::CloseBrace);
    kinds[b'[' as usize] = Some(TokenKind::OpenBracket);
    kinds[b']' as usize] = Some(TokenKind::CloseBracket);
    kinds[b'(' as usize] = Some(TokenKind::OpenParen);
    kinds[b')' as usize] = Some(TokenKind::CloseParen);
    kinds[b'+' as usize] = Some(TokenKind::Plus);
    kinds[b'-' as usize] = Some(TokenKind::Minus);
    kinds
};

/// The token at `start`, its end and its value, if it is of a common kind.
#[inline(always)]
pub fn token(source: &[u8], start: usize) -> Option<(TokenKind, usize, u32)> {
    // A chain of tests is predicted better than a jump table.
    let first = *source.get(start)?;
    if first.is_ascii_digit() {
        return short_decimal(source, start, first);
    }
    if let Some(kind) = PUNCTUATION[usize::from(first)] {
        return Some((kind, start + 1, NO_VALUE));
    }
    if first == b'.' {
        return directive(source, start);
    }
    let end = name_end(source, start + 1);
    let is_sigil = (first == b'%') | (first == b'_') | (first == b'$');
    if !(first.is_ascii_alphabetic() | (is_sigil & (end > start + 1))) {
        return None;
    }
    let Some(mut end) = part_end(source, end) else {
        return Some((TokenKind::Name, end, NO_VALUE));
    };
    while let Some(further) = part_end(source, end) {
        end = further;
    }
    Some((TokenKind::Dotted, end, NO_VALUE))
}

#[inline(always)]
fn short_decimal(source: &[u8], start: usize, first: u8) -> Option<(TokenKind, usize, u32)> {
    let after: &[u8; 9] = block(source, start + 1)?;
    let mut value = u32::from(first - b'0');
    for (more, &byte) in after.iter().enumerate() {
        let digit = byte.wrapping_sub(b'0');
        if digit > 9 {
            let ends_here = byte != b'.' && byte < b'A' || byte == b']' || byte == b'}';
            return ends_here.then_some((TokenKind::Int, start + 1 + more, value));
        }
        // After a 0, the number is octal.
        if first == b'0' {
            break;
        }
        value = value.wrapping_mul(10).wrapping_add(digit.into());
    }
    None
}

#[inline(always)]
fn directive(source: &[u8], start: usize) -> Option<(TokenKind, usize, u32)> {
    let end = part_end(source, start)?;
    let is_other = source[start + 1].is_ascii_digit() || &source[start..end] == b".source_begin";
    (!is_other).then_some((TokenKind::Directive, end, NO_VALUE))
}

/// The bytes that may follow the first of a name.
pub static IN_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

/// The end of the letters, digits, `_` and `$` from `end` on.
#[inline(always)]
fn name_end(source: &[u8], mut end: usize) -> usize {
    let is_past = |byte: &u8| !IN_NAME[usize::from(*byte)];
    while let Some(bytes) = block::<8>(source, end) {
        match bytes.iter().position(is_past) {
            Some(length) => return end + length,
            None => end += 8,
        }
    }
    source[end..].iter().position(is_past).map_or(source.len(), |length| end + length)
}

/// The end of the part at `dot`, such as `.u32` or `.L2::128B`, if there is one.
#[inline(always)]
pub fn part_end(source: &[u8], dot: usize) -> Option<usize> {
    if source.get(dot) != Some(&b'.') {
        return None;
    }
    let end = name_end(source, dot + 1);
    if end == dot + 1 || source[dot + 1] == b'$' {
        return None;
    }
    Some(if source.get(end) == Some(&b':') { qualifiers_end(source, end) } else { end })
}

/// The end of any `::word` and `::word:4` from `end` on.
#[inline(never)]
fn qualifiers_end(source: &[u8], mut end: usize) -> usize {
    let run = |from: usize, prefix: &[u8], belongs: fn(&u8) -> bool| {
        let length =
            source[from..].strip_prefix(prefix)?.iter().copied().take_while(belongs).count();
        (length > 0).then_some(from + prefix.len() + length)
    };
    while let Some(word_end) = run(end, b"::", |byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    {
        end = run(word_end, b":", u8::is_ascii_digit).unwrap_or(word_end);
    }
    end
}
