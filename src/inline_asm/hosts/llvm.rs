//! LLVM's constraint strings and `$N` operands, which several hosts pass on as they are.

use crate::inline_asm::dialect::{Dialect, LETTERS};
use crate::inline_asm::literal::{is_hole, leading, leading_number};
use crate::inline_asm::statement::{AsmOperand, Constraint, Direction, split_marks, tie};
use crate::inline_asm::template::{Escape, Sequence, locate};
use crate::source::Span;
use crate::source::map::MappedText;

pub const DIALECT: Dialect = Dialect {
    sigil: '$',
    is_numbered: true,
    chooser: "constraint",
    registers: LETTERS,
    has_untyped_floats: true,
    for_constant: "use the constraint `n`",
    for_volatile: "pass `has_side_effects=True`",
    for_clobber: "add `~{memory}` to the constraints",
    for_output: "make it an output, with `=`",
    for_update: "tie an input to it, whose constraint is its number",
    respell: |text, direction, is_early| {
        let (early, letters) =
            (if is_early { "&" } else { "" }, text.trim_start_matches(['=', '&']));
        (direction == Direction::Out).then(|| format!("={early}{letters}"))
    },
};

#[derive(Default)]
pub struct Constraints {
    pub operands: Vec<AsmOperand>,
    pub clobbers_memory: bool,
}

/// There are none if the text has a hole.
pub fn constraints(text: &MappedText) -> Option<Constraints> {
    if text.bytes().iter().any(|&byte| is_hole(byte)) {
        return None;
    }
    let (mut constraints, mut at) = (Constraints::default(), 0);
    for entry in text.bytes().split(|&byte| byte == b',') {
        let (start, code) = (at + entry.len() - entry.trim_ascii_start().len(), entry.trim_ascii());
        at += entry.len() + 1;
        if let [] | [b'~', ..] = code {
            constraints.clobbers_memory |= code == b"~{memory}";
            continue;
        }
        let (direction, is_early_clobber, letters) = split_marks(code);
        let span = locate(text, Span::of(start..start + code.len()));
        let operand = AsmOperand::new(span, constraint(letters.trim_ascii()), direction);
        constraints.operands.push(AsmOperand { is_early_clobber, ..operand });
    }
    tie(&mut constraints.operands);
    Some(constraints)
}

/// `letters` lacks the `=`, `+` and `&`.
pub fn constraint(letters: &[u8]) -> Constraint {
    match (letters, leading_number(letters)) {
        (_, Some((output, length))) if length == letters.len() => Constraint::Tied(output),
        (b"n" | b"i", _) => Constraint::Integer,
        (b"N", _) => Constraint::Any,
        ([_], _) => DIALECT.register(letters).map_or(Constraint::Foreign, Constraint::Register),
        ([_, _, ..], _) if letters.chunks(1).all(|it| constraint(it) != Constraint::Foreign) => {
            Constraint::Any
        }
        _ => Constraint::Foreign,
    }
}

/// Reads what starts with a `$`.
pub fn sequence(text: &[u8]) -> (Sequence<'_>, usize) {
    const LONGEST_BRACED: usize = 32;
    let stray = (Sequence::Slip(b"$", Escape::Stray), 1);
    match text[1..] {
        [b'$', ..] => (Sequence::Text(b"$"), 2),
        [b'{', ..] => {
            let inside = leading(&text[2..text.len().min(LONGEST_BRACED)], |byte| byte != b'}');
            let length = inside.len() + 3;
            match (inside, leading_number(inside)) {
                _ if text.get(length - 1) != Some(&b'}') => stray,
                _ if inside.iter().any(|&byte| is_hole(byte)) => (Sequence::Unknown, length),
                (_, Some((index, _))) => (Sequence::Operand(index), length),
                (b":uid", _) => (Sequence::Unique, length),
                (b":comment", _) => (Sequence::Text(b"//"), length),
                (b":private", _) => (Sequence::Text(b"$L__"), length),
                _ => stray,
            }
        }
        // Alternatives for several syntaxes.
        [b'(' | b'|' | b')', ..] => (Sequence::Unknown, 2),
        [next, ..] if is_hole(next) => (Sequence::Unknown, 2),
        _ => leading_number(&text[1..])
            .map_or(stray, |(index, length)| (Sequence::Operand(index), 1 + length)),
    }
}
