//! Small pieces of English that messages share.

use std::fmt::Display;

/// The most alternatives that a message lists.
const MOST_LISTED: usize = 16;

/// "a", "a or b", "a, b or c".
pub fn either<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MOST_LISTED {
        let more = items.len() - (MOST_LISTED - 2);
        items.truncate(MOST_LISTED - 2);
        items.push(format!("one of {more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// "1 operand", "2 operands".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// "first", "second".
pub fn ordinal(number: usize) -> String {
    let words = ["first", "second", "third", "fourth", "fifth"];
    words.get(number.wrapping_sub(1)).map_or_else(|| format!("{number}th"), |&word| word.into())
}

/// Source text in backticks, cut short if it is long.
pub fn code(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 120;
    let text = text.as_ref();
    let ellipsis = if text.len() > LONGEST { "…" } else { "" };
    format!("`{}{ellipsis}`", String::from_utf8_lossy(&text[..text.len().min(LONGEST)]))
}

/// The candidate that `word` is most likely a slip for.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 200;
    if word.len() > LONGEST {
        return None;
    }
    let (tolerance, lower) = ((word.len() / 3).clamp(1, 3), word.to_lowercase());
    let near = candidates
        .into_iter()
        .filter(|other| *other != word && other.len().abs_diff(word.len()) <= tolerance);
    let scored = near.map(|other| (strsim::osa_distance(&lower, &other.to_lowercase()), other));
    scored
        .filter(|&(distance, _)| distance <= tolerance && distance < word.len())
        .min_by_key(|scored| scored.0)
        .map(|scored| scored.1)
}
