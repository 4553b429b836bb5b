//! Shows that two texts are the same program. It trusts the lexer and the decoder, not the printer.

use std::collections::VecDeque;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::isa::Mnemonic;
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

struct Reader<'s> {
    source: &'s [u8],
    lexer: Lexer<'s>,
    kind: TokenKind,
    span: Span,
}

impl<'s> Reader<'s> {
    fn new(source: &'s [u8], span: Span) -> Self {
        let mut lexer = Lexer::new(source, span);
        let (kind, span) = lexer.next_token();
        Self { source, lexer, kind, span }
    }

    #[inline(never)]
    fn advance(&mut self) {
        (self.kind, self.span) = self.lexer.next_token();
    }

    fn text(&self) -> &'s [u8] {
        &self.source[self.span.range()]
    }

    fn starts_line(&self) -> bool {
        let before = self.source[..self.span.start as usize].iter().rev();
        let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\r' | 0x0c | 0x1a);
        matches!({ before }.find(|byte| !is_blank(byte)), None | Some(b'\n' | 0xBF))
    }

    /// Takes a word and the parts after it, with a space where they are first separated.
    fn dotted_run(&mut self) -> Vec<u8> {
        let mut run = [self.text(), b" "].concat();
        self.advance();
        while self.kind == TokenKind::Directive {
            run.extend(self.text());
            self.advance();
        }
        run.pop_if(|last| *last == b' ');
        run
    }
}

/// Checks that `new` has the tokens and comments of `span` in `old`, but for line endings, the
/// order of modifiers that decode alike, and comments that have moved up past code. If not, it
/// gives the offset in `old` where they part.
pub fn prove(old: &[u8], span: Span, new: &[u8]) -> Result<(), u32> {
    let (mut old, mut new) = (Reader::new(old, span), Reader::new(new, Span::of(0..new.len())));
    let mut proven = FxHashSet::default();
    let mut raised = VecDeque::new();
    loop {
        let offset = old.span.start;
        if !raised.is_empty() && (old.kind.is_trivia() || old.kind == TokenKind::End) {
            if raised.pop_front() != Some(old.text()) {
                return Err(offset);
            }
            old.advance();
            continue;
        }
        if old.kind == new.kind && same_token(&old, &new) {
            if old.kind == TokenKind::End {
                return Ok(());
            }
            old.advance();
            new.advance();
            continue;
        }
        // To the C preprocessor, a comment that ends in a backslash takes in the next line.
        let is_comment = matches!(new.kind, TokenKind::LineComment | TokenKind::BlockComment);
        if is_comment && !old.kind.is_trivia() && !new.text().ends_with(b"\\") {
            raised.push_back(new.text());
            new.advance();
            continue;
        }
        if !old.kind.is_word() || !new.kind.is_word() {
            return Err(offset);
        }
        let runs = (old.dotted_run(), new.dotted_run());
        if !proven.contains(&runs) && !same_meaning(&runs.0, &runs.1) {
            return Err(offset);
        }
        proven.insert(runs);
    }
}

#[inline]
fn same_token(old: &Reader, new: &Reader) -> bool {
    fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        text.trim_ascii_end()
            .split(|&byte| byte == b'\n')
            .map(|line| line.trim_end_with(|c| c == '\r'))
    }
    match old.kind {
        TokenKind::HashLine if old.starts_line() != new.starts_line() => false,
        _ if old.text() == new.text() => true,
        TokenKind::BlockComment
        | TokenKind::HashLine
        | TokenKind::DwarfLine
        | TokenKind::Invalid => lines(old.text()).eq(lines(new.text())),
        _ => false,
    }
}

fn same_meaning(old: &[u8], new: &[u8]) -> bool {
    fn parts(run: &[u8]) -> Vec<&[u8]> {
        run.split(|&byte| byte == b'.').map(<[u8]>::trim_ascii_end).collect()
    }
    let (mut old_parts, mut new_parts) = (parts(old), parts(new));
    let ops = [old, new].map(|run| Mnemonic::new(run).decoded.map(|decoded| decoded.op));
    if ops[0].is_some() {
        old_parts.sort();
        new_parts.sort();
    }
    ops[0] == ops[1] && old_parts == new_parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(old: &str, new: &str) -> bool {
        prove(old.as_bytes(), Span::of(0..old.len()), new.as_bytes()).is_ok()
    }

    #[test]
    fn accepts_spacing_line_endings_and_free_modifier_order() {
        assert!(same("ld .u32.global a,[b] ;/*\r\n*/", "ld.global.u32 a, [b]; /*\n*/\n"));
        assert!(same("mov.u32 a, %tid .x;", "mov.u32 a, %tid.x;"));
        assert!(same("ret; ret; // a\n// b", "// a\n// b\nret;\nret;"));
    }

    #[test]
    fn rejects_any_other_change() {
        for (old, new) in [
            ("ret; // a", "ret;"),
            ("ret; // a", "ret; // b"),
            ("// a\nret;", "// a ret;"),
            ("ret;", "// a\nret;"),
            ("ret; // a", "// a\nret; // a"),
            ("ret; // a\n// b", "// b\nret; // a"),
            ("ret; // a\\", "// a\\\nret;"),
            ("cvt.u32.u16 a, b;", "cvt.u16.u32 a, b;"),
            ("mul .lo.u32 a, b, c;", "mul.lo.u32 a, b, c;"),
            ("bar.sync.sync 0;", "bar.sync 0;"),
            ("new.a.b c;", "new.b.a c;"),
            ("mov.u32 a, 7 % 3;", "mov.u32 a, 7 %3;"),
            ("ret; #if A", "ret;\n#if A"),
            (".pragma \"a\r\n\";", ".pragma \"a\n\";"),
        ] {
            assert!(!same(old, new), "{old:?} passed for {new:?}");
        }
    }
}
