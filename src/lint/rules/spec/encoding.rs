use super::non_ascii_comment::{character_at, spell_in_ascii};
use crate::ast::dialect::code_span;
use crate::isa::NonAscii;
use crate::lint::rules::prelude::*;
use crate::non_ascii::{PIECE_BYTES, passages};
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "encoding",
    group: Group::Spec,
    summary: "Bytes that `ptxas` rejects: a byte-order mark, a NUL, or text that is not ASCII.",
    explanation: "\
Outside comments, a file has to be ASCII. `ptxas` reads 8,192 bytes at a time and forgets between \
them that it is in a comment, so the part of a comment after such a cut has to be ASCII too. \
Formatting never moves a comment to where that would newly fail. Under `--cuda`, that release \
decides: up to 12.2, a string may hold any text, and up to 12.6, so may any comment.

Formatting removes a \
byte-order mark. It keeps the NUL that NVRTC and linkers put at the end of their output, since a \
loader may rely on it.

A carriage return without a line feed does not end a `//` comment. That gets a warning, since an \
editor may show the rest of the comment as code.",
    bad: ".file 1 \"größe.cu\"\n",
    good: ".file 1 \"groesse.cu\"\n",
    checks: &[Check::Module(check), Check::Module(non_ascii)],
};

fn check(context: &ModuleContext, report: &mut Report) {
    let source = context.module.source;
    let code = code_span(source);
    if code.start > 0 {
        let mark = Span::new(0, code.start);
        report
            .error(mark, "`ptxas` rejects a file that starts with a UTF-8 byte-order mark (BOM)")
            .help("formatting removes it")
            .certain_fix(mark, "");
    }
    if code.range().end < source.len() {
        report
            .error(
                Span::new(code.end, code.end + 1),
                "`ptxas` rejects the NUL byte at the end of this file",
            )
            .help("remove it, unless a loader reads the file as a C string")
            .likely_fix(Span::new(code.end, source.len() as u32), "");
    }
    // Outside a comment or a string, it is a syntax error.
    if let Some(at) = context.module.nul.filter(|_| context.module.syntax_errors.is_empty()) {
        let nul = Span::new(at, at + 1);
        report
            .error(nul, "`ptxas` rejects a NUL byte, even in a comment or a string")
            .likely_fix(nul, "");
    }
    if let Some(at) = context.module.lone_return {
        let message = "a carriage return (CR) alone does not end a `//` comment, so the text after it is ignored";
        report
            .warning(Span::new(at, at + 1), message)
            .help("save the file with LF or CRLF line endings");
    }
}

fn non_ascii(context: &ModuleContext, report: &mut Report) {
    let source = context.module.source;
    for passage in passages(source) {
        let is_judged_here = match context.deployment.non_ascii() {
            NonAscii::Anywhere => false,
            NonAscii::InComments | NonAscii::Nowhere => !passage.is_comment,
            NonAscii::InUncutComments => true,
        };
        let Some(offset) = passage.rejected.filter(|_| is_judged_here) else { continue };
        if source[passage.span.range()].starts_with(b"\"") {
            report.error(passage.span, "`ptxas` rejects non-ASCII characters in a string");
        } else if !passage.is_comment {
            let span = character_at(source, offset as usize);
            report.error(span, "`ptxas` rejects non-ASCII characters outside comments");
        } else {
            let message = format!(
                "`ptxas` rejects this non-ASCII character, since its comment lies across a \
                 multiple of {PIECE_BYTES} bytes in the file"
            );
            // The cut may fall inside the character.
            let before = &source[passage.span.range().start..=offset as usize];
            let character =
                before.iter().rev().take(4).position(|byte| !matches!(byte, 0x80..0xC0));
            let back = character.filter(|&it| before[before.len() - 1 - it] >= 0xC0).unwrap_or(0);
            let finding = report
                .error(character_at(source, offset as usize - back), message)
                .help("write the comment in ASCII");
            spell_in_ascii(finding, source, &[passage]);
        }
    }
}
