//! Finds the end of tokens that run on to a terminator. Each returns whether there is one.

use memchr::{memchr, memmem};

type Lexer<'s> = logos::Lexer<'s, super::TokenKind>;

fn line_length(text: &[u8]) -> usize {
    memchr(b'\n', text).unwrap_or(text.len())
}

/// Blanks at the end of a line are left to the gap after the token.
fn take_trimmed(lexer: &mut Lexer, length: usize) {
    lexer.bump(lexer.remainder()[..length].trim_ascii_end().len());
}

pub fn line_comment(lexer: &mut Lexer) {
    take_trimmed(lexer, line_length(lexer.remainder()));
}

pub fn block_comment(lexer: &mut Lexer) -> bool {
    let end = memmem::find(lexer.remainder(), b"*/");
    take_trimmed(lexer, end.map_or(lexer.remainder().len(), |end| end + 2));
    end.is_some()
}

pub fn string(lexer: &mut Lexer) -> bool {
    let end = memchr(b'"', lexer.remainder());
    take_trimmed(lexer, end.map_or_else(|| line_length(lexer.remainder()), |end| end + 1));
    end.is_some()
}

/// Ends where the C preprocessor would end it: not after a backslash, nor inside a comment.
pub fn hash_line(lexer: &mut Lexer) {
    let text = lexer.remainder();
    let (mut end, mut line_start, mut quoted, mut commented) = (0, 0, false, false);
    while end < text.len() {
        match text[end..] {
            [b'\n', ..] if !text[line_start..end].trim_ascii_end().ends_with(b"\\") => break,
            [b'\n', ..] => line_start = end + 1,
            [b'"', ..] => quoted = !quoted,
            [b'/', b'/', ..] if !quoted => commented = true,
            [b'/', b'*', ..] if !quoted && !commented => {
                end = memmem::find(&text[end + 2..], b"*/")
                    .map_or(text.len() - 1, |length| end + length + 3);
            }
            _ => {}
        }
        end += 1;
    }
    // An empty line that a backslash continues into is part of the directive.
    let is_blank_continuation = line_start > 0 && text[line_start..end].trim_ascii().is_empty();
    if is_blank_continuation { lexer.bump(line_start) } else { take_trimmed(lexer, end) }
}

/// A list of values goes on after a comma at the end of a line.
pub fn dwarf_line(lexer: &mut Lexer) {
    let text = lexer.remainder();
    let mut end = 0;
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        end += line.len();
        if !line.trim_ascii_end().ends_with(b",") {
            break;
        }
    }
    take_trimmed(lexer, end);
}

pub fn raw_source(lexer: &mut Lexer) -> bool {
    const END: &[u8] = b".source_end";
    let text = lexer.remainder();
    let starts_line = |&at: &usize| {
        text[..at].iter().rev().find(|byte| !matches!(byte, b' ' | b'\t')) == Some(&b'\n')
    };
    let end = memmem::find_iter(text, END).find(starts_line);
    take_trimmed(lexer, end.map_or(text.len(), |end| end + END.len()));
    end.is_some()
}
