use bstr::ByteSlice;

use crate::diagnostic::Finding;
use crate::isa::NonAscii;
use crate::lint::rules::prelude::*;
use crate::non_ascii::{Passage, RULE_NAME, passages};
use crate::source::Span;
use crate::wording::counted;

pub const RULE: Rule = Rule {
    name: RULE_NAME,
    group: Group::Spec,
    summary: "A comment with text that is not ASCII, which `ptxas` may reject.",
    explanation: "\
`ptxas` 12.8 to 13.0 reject every such comment. Later ones reject it when it lies across a multiple \
of 8,192 bytes, so an edit far above it can break the file; `encoding` then reports an error. There \
is one warning a file. Under `--cuda`, it is an error for 12.8 to 13.0, and nothing for older \
releases. `lint --fix` spells arrows, dashes, quotes, box drawing and the commonest \
mathematical signs in ASCII, and leaves letters alone.",
    bad: "ret; // registers → memory\n",
    good: "ret; // registers -> memory\n",
    checks: &[Check::Module(check)],
};

fn check(context: &ModuleContext, report: &mut Report) {
    // The compiler decides what becomes of the comments in an `asm` statement.
    let allowed = context.deployment.non_ascii();
    if context.module.template || matches!(allowed, NonAscii::Anywhere | NonAscii::InComments) {
        return;
    }
    let source = context.module.source;
    let mut comments = passages(source);
    comments.retain(|it| it.is_comment && (it.rejected.is_none() || allowed == NonAscii::Nowhere));
    let Some((first, others)) = comments.split_first() else { return };
    let start =
        first.span.range().start + context.text(first.span).find_non_ascii_byte().unwrap_or(0);
    let message = match others.len() {
        0 => "this comment is not ASCII".to_owned(),
        more => format!("this comment and {} are not ASCII", counted(more, "other")),
    };
    let span = character_at(source, start);
    let finding = match context.deployment.cuda {
        Some(cuda) if allowed == NonAscii::Nowhere => {
            report.error(span, message).help(format!("the `ptxas` of CUDA {cuda} rejects that"))
        }
        _ => report.warning(span, message).help(
            "`ptxas` 12.8 to 13.0 reject that, and later ones do at some offsets in the file",
        ),
    };
    spell_in_ascii(finding, source, &comments);
}

pub(super) fn character_at(source: &[u8], offset: usize) -> Span {
    Span::of(offset..offset + bstr::decode_utf8(&source[offset..]).1)
}

/// Offers one edit for all the signs in `comments`, as far as the text is UTF-8.
pub(super) fn spell_in_ascii(finding: &mut Finding, source: &[u8], comments: &[Passage]) {
    let signs = comments.iter().flat_map(|comment| {
        let base = comment.span.range().start;
        let characters = source[comment.span.range()].char_indices();
        characters
            .filter_map(move |(start, end, it)| Some((base + start..base + end, spelling(it)?)))
    });
    let (mut edited, mut replacement) = (None, String::new());
    for (sign, spelling) in signs {
        let stretch = edited.get_or_insert(sign.start..sign.start);
        let Ok(between) = str::from_utf8(&source[stretch.end..sign.start]) else { return };
        replacement.extend([between, spelling]);
        stretch.end = sign.end;
    }
    if let Some(edited) = edited {
        finding.certain_fix(Span::of(edited), replacement);
    }
}

/// None is empty or has `*`, `/` or `\`, with which a comment could end or run on.
fn spelling(sign: char) -> Option<&'static str> {
    Some(match sign {
        '→' | '⟶' | '➔' | '➜' | '➝' | '➞' | '➡' | '⇾' | '⇢' | '↳' | '↪' => {
            "->"
        }
        '←' | '⟵' | '⬅' | '⇠' | '↩' | '↲' => "<-",
        '↔' | '⟷' | '⇄' | '⇆' => "<->",
        '⇒' | '⟹' | '⇨' => "=>",
        '⇐' | '⟸' | '≤' | '⩽' => "<=",
        '⇔' | '⟺' => "<=>",
        '↦' | '⟼' => "|->",
        '↑' | '⇑' | '⬆' | '▲' | '△' => "^",
        '↓' | '⇓' | '⬇' | '▼' | '▽' => "v",
        '▶' | '►' | '▷' | '▸' | '›' | '⟩' => ">",
        '◀' | '◄' | '◁' | '◂' | '‹' | '⟨' => "<",
        '\u{2010}'..='\u{2013}' | '−' | '•' | '◦' | '‣' => "-",
        '—' | '―' => "--",
        '‘'..='‛' | '′' => "'",
        '“'..='‟' | '″' | '«' | '»' => "\"",
        '─' | '━' | '┄' | '┅' | '┈' | '┉' | '╌' | '╍' | '╴' | '╶' | '╸' | '╺' | '╼' | '╾' => {
            "-"
        }
        '│' | '┃' | '┆' | '┇' | '┊' | '┋' | '╎' | '╏' | '║' | '╵' | '╷' | '╹' | '╻' | '╽' | '╿' => {
            "|"
        }
        '═' => "=",
        '×' | '╱'..='╳' => "x",
        '─'..='╿' => "+",
        '▀'..='▟' => "#",
        '≥' | '⩾' => ">=",
        '≠' => "!=",
        '≈' => "~=",
        '≡' => "==",
        '±' => "+-",
        '≪' => "<<",
        '≫' => ">>",
        '·' | '⋅' => ".",
        '…' | '⋯' => "...",
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' => " ",
        _ => return None,
    })
}

#[test]
fn no_spelling_can_end_or_continue_a_comment() {
    for spelling in ('\0'..=char::MAX).filter_map(spelling) {
        assert!(
            !spelling.is_empty() && spelling.is_ascii() && !spelling.contains(['*', '/', '\\'])
        );
    }
}
