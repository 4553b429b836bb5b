//! Makes users' text safe to show.

use std::borrow::Cow;
use std::path::Path;

use crate::diagnostic::Origin;
use crate::source::lines::characters;

/// The most characters that are shown of one message, which may quote a token of any length.
const LONGEST_MESSAGE: usize = 1000;

/// Whether a character could command a terminal, reorder the text around it, or go unseen.
pub(super) fn is_unsafe(character: char) -> bool {
    let is_invisible = matches!(
        character,
        '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}' | '\u{feff}'
    );
    is_invisible || (character.is_control() && character != '\t')
}

/// Appends a character, as an escape such as `\r` or `\u{1b}` if it is unsafe.
pub(super) fn push_visible(out: &mut String, character: char) {
    match character {
        // CI runners take `##[` and `##vso[` for a command anywhere in a line of the log.
        '[' if out.ends_with("##") || out.ends_with("##vso") => {
            out.extend(character.escape_unicode())
        }
        _ if is_unsafe(character) => out.extend(character.escape_default()),
        _ => out.push(character),
    }
}

/// `text` on one line, with its unsafe characters escaped.
pub(crate) fn visible(text: &[u8]) -> String {
    let mut out = String::with_capacity(text.len());
    characters(text).for_each(|(_, character)| push_visible(&mut out, character));
    if starts_command(&out) { out.replacen(':', r"\u{3a}", 1) } else { out }
}

/// Whether GitHub Actions would take a line that starts with `text` for a workflow command.
fn starts_command(text: &str) -> bool {
    text.trim_start().starts_with("::")
}

pub(crate) fn visible_path(path: &Path) -> String {
    let path = path.to_string_lossy();
    // A position follows a path, and its `:` would complete the command.
    let prefix = if path.trim_start().starts_with(':') { "./" } else { "" };
    visible(format!("{prefix}{path}").as_bytes())
}

/// A position in the compiled source, with the calls that it was inlined at, each after `separator`.
pub(crate) fn visible_origin(origin: &[Origin], separator: &str) -> String {
    let positions: Vec<_> =
        origin.iter().map(|it| visible_message(&it.to_string()).into_owned()).collect();
    positions.join(&format!("{separator}inlined at "))
}

/// A message as [`visible`] text of bounded length.
pub(crate) fn visible_message(message: &str) -> Cow<'_, str> {
    let is_plain = message.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'#');
    if is_plain && message.len() <= LONGEST_MESSAGE {
        return message.into();
    }
    match message.char_indices().nth(LONGEST_MESSAGE) {
        Some((cut, _)) => visible(&message.as_bytes()[..cut]) + "…",
        None => visible(message.as_bytes()),
    }
    .into()
}
