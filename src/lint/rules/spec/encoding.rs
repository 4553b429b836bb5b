use bstr::ByteSlice;

use crate::ast::ItemKind;
use crate::ast::dialect::code_span;
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "encoding",
    group: Group::Spec,
    summary: "Bytes that `ptxas` rejects: a byte-order mark, a NUL, or non-ASCII text in a string.",
    explanation: "\
Comments may hold any text, but the rest of a file has to be ASCII. Formatting removes a \
byte-order mark. It keeps the NUL that NVRTC and linkers put at the end of their output, since a \
loader may rely on it.

A carriage return without a line feed does not end a `//` comment. That gets a warning, since an \
editor may show the rest of the comment as code.",
    bad: ".file 1 \"größe.cu\"\n",
    good: ".file 1 \"groesse.cu\"\n",
    checks: &[Check::Module(check)],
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
    // When it looks for such bytes, `ptxas` takes `//` for a comment even in a string.
    let is_ascii = |string| {
        context.text(string).lines().all(|line| line.split_str("//").take(1).all(<[u8]>::is_ascii))
    };
    for item in context.module.all_items() {
        let strings = match &item.kind {
            ItemKind::File { path, .. } => std::slice::from_ref(path),
            ItemKind::Pragma(strings) => strings,
            _ => continue,
        };
        for &string in strings.iter().filter(|&&string| !is_ascii(string)) {
            report.error(string, "`ptxas` rejects non-ASCII characters in a string");
        }
    }
}
