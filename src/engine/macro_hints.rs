//! Says so where an error may be a macro that was not defined.

use bstr::ByteSlice;

use crate::diagnostic::{Finding, Severity};
use crate::preprocessor::Expansion;
use crate::wording::{closest, code};

/// Looking for what was meant takes a pass over all macros.
const MOST_HINTS: usize = 32;

fn is_in_word(byte: &&u8) -> bool {
    byte.is_ascii_alphanumeric() || **byte == b'_'
}

fn is_in_capitals(word: &[u8]) -> bool {
    word.iter().take(2).filter(|it| it.is_ascii_uppercase()).count() == 2
        && !word.iter().any(u8::is_ascii_lowercase)
}

/// The word in capitals that an error is about: a call that starts its statement, its own word, or
/// the one that its sign follows.
fn suspect<'t>(text: &'t [u8], finding: &Finding) -> Option<&'t [u8]> {
    const LONGEST: usize = 256;
    let (before, own) = (text.get(..finding.span.start as usize)?, text.get(finding.span.range())?);
    let before = before[before.len().saturating_sub(LONGEST)..].trim_ascii_end();
    let word = match own {
        _ if before.ends_with(b"bra") || before.ends_with(b"bra.uni") || own.len() > LONGEST => {
            None
        }
        [] | [b'(' | b'*' | b'/' | b'-' | b'<' | b'>' | b'&', ..] => {
            Some(&before[before.len() - before.iter().rev().take_while(is_in_word).count()..])
        }
        _ => {
            own.split_str(".").find(|it| is_in_capitals(it) && it.iter().all(|it| is_in_word(&it)))
        }
    };
    let call = || {
        let statement = before.rsplit(|byte| b";{}\n".contains(byte)).next()?.trim_ascii_start();
        let (word, rest) = statement.split_at(statement.iter().take_while(is_in_word).count());
        rest.starts_with(b"(").then_some(word)
    };
    [call(), word].into_iter().flatten().find(|it| is_in_capitals(it))
}

/// `findings` are in `text`, which is that of `expansion` if there is one.
pub fn add(text: &[u8], expansion: Option<&Expansion>, findings: &mut [Finding]) {
    let is_about_word = |it: &&mut Finding| {
        it.severity == Severity::Error
            && it.labels.is_empty()
            && (it.rule == "syntax" || !it.message.contains("label"))
            && matches!(
                it.rule,
                "syntax" | "undeclared-name" | "unknown-instruction" | "invalid-modifier"
            )
    };
    for finding in findings.iter_mut().filter(is_about_word).take(MOST_HINTS) {
        let Some(word) = suspect(text, finding) else { continue };
        let names = || expansion.into_iter().flat_map(Expansion::macro_names);
        let hint = match closest(&word.to_str_lossy(), names().filter_map(|it| it.to_str().ok())) {
            _ if names().any(|name| name == word) => format!(
                "the macro {} is not expanded here: it is defined later or undefined, or lacks its `(`",
                code(word)
            ),
            Some(meant) => {
                format!("did you mean the macro {}? To define another, use `-D`", code(meant))
            }
            None if finding.fix.is_some() && expansion.is_none() => continue,
            None => format!(
                "if {} is a macro, define it with `-D {}=VALUE`, or in `defines` under \
                 `[preprocessor]` in ptxfmt.toml",
                code(word),
                word.as_bstr()
            ),
        };
        finding.help = Some(match finding.help.take() {
            Some(help) => format!("{help}; {hint}"),
            None => hint,
        });
    }
}
