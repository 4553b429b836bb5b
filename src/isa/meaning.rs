//! What a modifier means, from `isa/modifiers.txt`.

use std::sync::LazyLock;

use super::schema::{Modifier, OpDef};

struct Entry {
    /// The instructions that it is about, with the longer names under them. Empty means any.
    ops: &'static str,
    pattern: &'static str,
    meaning: &'static str,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let (mut entries, mut ops) = (Vec::new(), "");
    for line in include_str!("../../isa/modifiers.txt").lines().filter(|it| !it.starts_with("# ")) {
        if let Some(section) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            ops = section;
        } else if let Some((patterns, meaning)) = line.split_once(" = ") {
            entries.extend(patterns.split(' ').map(|pattern| Entry { ops, pattern, meaning }));
        }
    }
    entries
});

/// The numbers in `name` that the `#` of `pattern` stand for, if it matches.
fn numbers<'a>(pattern: &str, name: &'a str) -> Option<Vec<&'a str>> {
    if let Some((start, end)) = pattern.split_once('*') {
        return name.strip_prefix(start)?.ends_with(end).then(Vec::new);
    }
    let mut literals = pattern.split('#');
    let (mut rest, mut numbers) = (name.strip_prefix(literals.next()?)?, Vec::new());
    for literal in literals {
        let (number, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        rest = after.strip_prefix(literal).filter(|_| !number.is_empty())?;
        numbers.push(number);
    }
    rest.is_empty().then_some(numbers)
}

/// The entry for the longest part of the name holds, and then one that spells the modifier out.
fn entry(op: &OpDef, modifier: Modifier) -> Option<(usize, Vec<&'static str>)> {
    let is_under = |name: &&str| {
        name.is_empty()
            || op.name.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with('.'))
    };
    let fitting = ENTRIES.iter().enumerate().filter_map(|(index, entry)| {
        let numbers = numbers(entry.pattern, modifier.name())?;
        let scope = entry.ops.split(' ').filter(is_under).map(str::len).max()?;
        Some(((scope, entry.pattern == modifier.name()), (index, numbers)))
    });
    fitting.max_by_key(|it| it.0).map(|it| it.1)
}

pub fn meaning(op: &OpDef, modifier: Modifier) -> Option<String> {
    let (index, numbers) = entry(op, modifier)?;
    let fill = |text: String, (place, number)| text.replace(&format!("${place}"), number);
    Some((1..).zip(numbers).fold(ENTRIES[index].meaning.to_owned(), fill))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::tables::tables;

    #[test]
    fn every_modifier_has_a_meaning_and_every_meaning_a_modifier() {
        let (mut unused, mut missing): (Vec<_>, _) =
            (ENTRIES.iter().map(Some).collect(), Vec::new());
        for op in tables().ops.iter() {
            for modifier in op.modifiers() {
                match entry(op, modifier) {
                    Some((index, _)) => unused[index] = None,
                    None => missing.push(format!("{}.{}", op.name, modifier.name())),
                }
                assert!(!meaning(op, modifier).unwrap_or_default().contains('$'));
            }
        }
        let unused: Vec<_> = unused.iter().flatten().map(|it| (it.ops, it.pattern)).collect();
        assert_eq!((missing, unused), (vec![], vec![]));
    }
}
