//! Tells PTX, even with a slip in it, from the assembly of other processors.

use super::fragment::Fragment;
use super::statement::{Constraint, Processor};
use crate::ast::ItemKind;
use crate::isa::schema::Modifier;
use crate::isa::tables::{is_opcode, ops_under, tables};
use crate::lexer::{Lexer, TokenKind};
use crate::wording::closest;

pub fn is_ptx(fragment: &Fragment) -> bool {
    let (body, statement) = (fragment.body(), fragment.statement);
    let processor = statement.processor;
    if processor == Processor::Nvptx {
        return true;
    }
    if body.mnemonics.iter().any(|it| it.decoded.is_none() && has_vendor_prefix(&it.text)) {
        return false;
    }
    let declares = |kind: &ItemKind| matches!(kind, ItemKind::Variable(_) | ItemKind::Pragma(_));
    if body.mnemonics.iter().any(|it| it.decoded.is_some() && it.text.contains('.'))
        || body.items.iter().any(|item| declares(&item.kind))
    {
        return true;
    }
    if processor == Processor::Other
        || statement.operands.iter().any(|operand| operand.constraint == Constraint::Foreign)
    {
        return false;
    }
    let (text, outline) = (fragment.template.text(), &fragment.template.outline);
    let code = || Lexer::new(text, fragment.template.code).code();
    let has_semicolon = code().any(|it| it.0 == TokenKind::Semicolon);
    let words = |kind| {
        let spans = code().filter(move |it| it.0 == kind);
        spans.filter_map(|(_, span)| str::from_utf8(&text[span.range()]).ok())
    };
    // The lexer's words also have the mnemonics that a syntax error or a hole hid from the parser.
    if words(TokenKind::Dotted).next().is_some() {
        return words(TokenKind::Dotted).any(|word| resembles_ptx(word, has_semicolon, processor));
    }
    if body.statements.is_empty() && !body.damaged {
        return processor >= Processor::MaybeGpu && !outline.has_gaps && outline.shares_blocks();
    }
    let is_valid = body.mnemonics.iter().all(|it| it.decoded.is_some());
    match (code().count(), words(TokenKind::Name).next()) {
        (1, Some("brkpt")) => true,
        // A few other processors have these, and none of them wants the `;`.
        (1, Some("trap" | "exit")) => processor >= Processor::MaybeGpu,
        _ if body.damaged || !has_semicolon => false,
        // x86 has `ret;` and `call f;`.
        (_, Some("ret" | "call")) if processor == Processor::Unknown && code().count() <= 3 => {
            false
        }
        // `add %0, %1, %2;` is PTX without its type only in code for a GPU.
        _ => {
            is_valid
                || (processor == Processor::Gpu
                    && body.mnemonics.iter().all(|it| is_opcode(it.text.as_bytes())))
        }
    }
}

/// As in `ppu.cp.async`: a word that is no slip for an opcode, and then an opcode.
fn has_vendor_prefix(mnemonic: &str) -> bool {
    let Some((prefix, rest)) = mnemonic.split_once('.') else { return false };
    let second = rest.split('.').next().unwrap_or(rest);
    !is_opcode(prefix.as_bytes())
        && is_opcode(second.as_bytes())
        && meant_opcode(prefix).is_none_or(|meant| !takes(meant, second))
}

/// The opcode that `word` is most likely a slip for.
fn meant_opcode(word: &str) -> Option<&'static str> {
    closest(word, tables().ops.0.iter().filter_map(|op| op.name.split('.').next()))
}

fn resembles_ptx(mnemonic: &str, has_semicolon: bool, processor: Processor) -> bool {
    /// Other processors share only shorter opcodes with PTX.
    const SHORTEST_OWN: usize = "membar".len();
    let Some((opcode, modifiers)) = mnemonic.split_once('.') else { return false };
    let modifiers = || modifiers.split('.');
    // As in `vadd.f32` and `vcvt.f32.s32` of Arm, or `add.w` and `ld.bu` of RISC-V and others.
    let is_arm_vector = opcode.starts_with('v') && opcode != "vote" && modifiers().count() <= 2;
    if is_arm_vector
        || modifiers().all(|it| it.trim_end_matches('u').len() <= 1 || it == "uw")
        || has_vendor_prefix(mnemonic)
    {
        return false;
    }
    let is_modifier = |it: &str| it.contains("::") || Modifier::named(it).is_some();
    let has_modifier = modifiers().any(|it| it.len() > 2 && is_modifier(it));
    if !is_opcode(opcode.as_bytes()) {
        return has_semicolon
            && has_modifier
            && (meant_opcode(opcode).is_some() || modifiers().all(is_modifier));
    }
    let is_long = modifiers().any(|it| it.len() > 3);
    has_modifier
        || (has_semicolon
            && (opcode.len() >= SHORTEST_OWN
                || modifiers().any(|it| takes(opcode, it))
                || processor == Processor::Gpu
                || (processor == Processor::MaybeGpu && is_long)))
}

/// Whether `word` can follow `opcode` anywhere in a mnemonic.
pub fn takes(opcode: &str, word: &str) -> bool {
    let modifier = Modifier::named(word);
    ops_under(opcode).any(|op| {
        op.name.split('.').skip(1).any(|part| part == word)
            || modifier.is_some_and(|modifier| {
                op.slots().any(|slot| slot.values.contains(&modifier))
                    || op.forms.iter().any(|form| op.tolerates(form, modifier))
            })
    })
}
