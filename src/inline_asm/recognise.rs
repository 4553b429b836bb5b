//! Tells PTX, even with a slip in it, from the assembly of other processors.

use bstr::ByteSlice;

use super::fragment::Fragment;
use super::statement::Constraint;
use crate::ast::ItemKind;
use crate::isa::schema::Modifier;
use crate::isa::tables::is_opcode;
use crate::lexer::{Lexer, TokenKind};

/// Whether a source has device code, going by its attributes or the usual macros for them.
pub fn has_device_code(source: &[u8]) -> bool {
    ["__device__", "__global__", "_DEVICE "].iter().any(|mark| source.contains_str(mark))
}

/// `has_device_code` is asked only about a template that could be for any processor.
pub fn is_ptx(fragment: &Fragment, has_device_code: impl FnOnce() -> bool) -> bool {
    let (body, statement) = (fragment.body(), fragment.statement);
    let declares = |kind: &ItemKind| matches!(kind, ItemKind::Variable(_) | ItemKind::Pragma(_));
    if body.mnemonics.iter().any(|it| it.decoded.is_some() && it.text.contains('.'))
        || body.items.iter().any(|item| declares(&item.kind))
    {
        return true;
    }
    if statement.clobbers_others
        || statement.operands.iter().any(|operand| operand.constraint == Constraint::Foreign)
    {
        return false;
    }
    // `trap` and `ret` are not PTX's alone, so they count only in a template without a fault.
    let is_valid = !body.damaged && body.mnemonics.iter().all(|it| it.decoded.is_some());
    let has_semicolon = fragment.template.text().contains(&b';');
    // `add %0, %1, %2;` is PTX without its type only where there is device code.
    let has_opcodes = || body.mnemonics.iter().all(|it| is_opcode(it.text.as_bytes()));
    let is_plausible = is_valid || (!body.damaged && has_opcodes() && has_device_code());
    (is_plausible && !body.statements.is_empty() && has_semicolon)
        || dotted_words(fragment).any(|word| resembles_ptx(word, has_semicolon))
}

/// They come from the lexer, since a syntax error may have hidden a mnemonic from the parser.
fn dotted_words<'a>(fragment: &'a Fragment) -> impl Iterator<Item = &'a str> {
    let text = fragment.template.text();
    let words = Lexer::new(text, fragment.template.code).filter(|it| it.0 == TokenKind::Dotted);
    words.filter_map(|(_, span)| str::from_utf8(&text[span.range()]).ok())
}

/// It takes two of three signs: an opcode, a modifier, and a `;`.
fn resembles_ptx(mnemonic: &str, has_semicolon: bool) -> bool {
    let Some((opcode, modifiers)) = mnemonic.split_once('.') else { return false };
    let modifiers = || modifiers.split('.');
    // As in `vadd.f32` and `vcvt.f32.s32` of Arm, or `add.w` and `ld.bu` of RISC-V and others.
    let is_arm_vector = opcode.starts_with('v') && opcode != "vote" && modifiers().count() <= 2;
    if is_arm_vector || modifiers().all(|modifier| modifier.trim_end_matches('u').len() <= 1) {
        return false;
    }
    let has_modifier =
        modifiers().any(|it| it.contains("::") || (it.len() > 2 && Modifier::named(it).is_some()));
    let signs = [is_opcode(opcode.as_bytes()), has_modifier, has_semicolon];
    signs.into_iter().filter(|&sign| sign).count() >= 2
}
