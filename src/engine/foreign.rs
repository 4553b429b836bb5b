//! Recognises files that cannot be read as PTX, so that each gets one finding with the cause.

use super::MAX_SOURCE_BYTES;
use crate::ast::dialect::BYTE_ORDER_MARK;
use crate::diagnostic::{Finding, SYNTAX, Severity};
use crate::lexer::Lexer;
use crate::source::Span;

/// How much of a file is looked at.
const SAMPLE: usize = 1024;
const EXCLUDE: &str = "if it is not meant to be PTX, add it to `exclude` in ptxfmt.toml";

/// Whether the code starts with `.version` and a number, which shows a file to be PTX whatever its
/// name. That a text parses shows nothing: `on: push:` is two labels.
pub fn starts_as_ptx(source: &[u8]) -> bool {
    let text = &source[..source.len().min(MAX_SOURCE_BYTES)];
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let mut words = Lexer::new(text, Span::of(0..text.len())).code().map(|it| &text[it.1.range()]);
    matches!((words.next(), words.next()), (Some(b".version"), Some([b'0'..=b'9', ..])))
}

/// The one finding of a file that neither its name nor its text shows to be PTX.
pub fn not_ptx() -> Finding {
    let message = "this file is not PTX: its name does not end in `.ptx`, and its code does not \
                   start with `.version`";
    let mut finding = Finding::new(SYNTAX, Severity::Error, Span::at(0), message);
    finding.help(
        "it is left as it is; if it is a part of a module, add it to `include` in ptxfmt.toml",
    );
    finding
}

pub fn refusal(source: &[u8]) -> Option<Finding> {
    let (message, help) = if source.len() > MAX_SOURCE_BYTES {
        (
            format!("this file is larger than the limit of {} GiB", MAX_SOURCE_BYTES >> 30),
            "split it",
        )
    } else {
        let (what, help) = other_format(source)?;
        (format!("this file is {what}"), help)
    };
    let mut finding = Finding::new(SYNTAX, Severity::Error, Span::at(0), message);
    finding.help(help);
    Some(finding)
}

fn other_format(source: &[u8]) -> Option<(&'static str, &'static str)> {
    const SAVE: &str = "save it as ASCII, or as UTF-8 without a byte-order mark";
    let whole = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source).trim_ascii_start();
    let text = &whole[..whole.len().min(SAMPLE)];
    Some(match source {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            ("encoded as UTF-32, which `ptxas` cannot read", SAVE)
        }
        [0xFF, 0xFE, ..]
        | [0xFE, 0xFF, ..]
        | [b'\t'..=b'~', 0, b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..]
        | [0, b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..] => {
            ("encoded as UTF-16, which `ptxas` cannot read", SAVE)
        }
        [0x7F, b'E', b'L', b'F', ..] => {
            ("a binary in ELF format, such as a cubin, not PTX text", EXCLUDE)
        }
        _ if is_binary(whole) => ("binary, not PTX text", EXCLUDE),
        _ if text.starts_with(b"version https://git-lfs") => {
            ("a Git LFS pointer, not the PTX that it stands for", "run `git lfs pull`")
        }
        _ if matches!(text, [b'<', b'?' | b'!' | b'a'..=b'z' | b'A'..=b'Z', ..]) => {
            ("XML, such as a PreTeXt document, not NVIDIA PTX", EXCLUDE)
        }
        _ if is_numbers(text) => {
            ("a list of numbers, such as a point cloud, not NVIDIA PTX", EXCLUDE)
        }
        _ => return None,
    })
}

/// A few odd bytes do not make PTX binary: they get findings of their own.
/// Spaces do not count, or formatting could change the answer.
fn is_binary(text: &[u8]) -> bool {
    if matches!(text, [b'/', b'/' | b'*', ..] | [b'.', b'a'..=b'z', b'a'..=b'z', ..]) {
        return false;
    }
    let sample: Vec<_> = text.iter().filter(|it| !it.is_ascii_whitespace()).take(SAMPLE).collect();
    let content = &sample[..sample.iter().rposition(|&&byte| byte != 0).map_or(0, |last| last + 1)];
    let controls = content.iter().filter(|byte| byte.is_ascii_control()).count();
    controls > 2 && controls > content.len() / 32
}

fn is_numbers(text: &[u8]) -> bool {
    let is_numeric =
        |byte: &u8| byte.is_ascii_digit() || byte.is_ascii_whitespace() || b".-+eE,".contains(byte);
    text.first().is_some_and(u8::is_ascii_digit) && text.iter().all(is_numeric)
}
