//! Words syntax errors, and finds the statement at which to go on.

use bstr::ByteSlice;

use super::hints::{hint, remedy, unfinished};
use super::{Failed, Parsed, Parser, is_reserved};
use crate::ast::line::LineKind;
use crate::diagnostic::{Finding, SYNTAX, Severity};
use crate::isa::tables::is_opcode;
use crate::lexer::TokenKind;
use crate::source::Span;
use crate::wording::{closest, code};

/// The directives that can only start a statement.
pub const STATEMENT_DIRECTIVES: &[&str] = &[
    ".reg",
    ".loc",
    ".pragma",
    ".entry",
    ".func",
    ".visible",
    ".extern",
    ".weak",
    ".common",
    ".section",
    ".file",
    ".version",
    ".target",
    ".address_size",
    ".alias",
    ".loc_intermediate",
];
/// These start a statement too, but may also be an instruction's modifiers.
pub const SPACE_DIRECTIVES: &[&str] = &[".param", ".global", ".shared", ".local", ".const"];

pub fn is_statement_directive(text: &[u8]) -> bool {
    super::statement_directives().any(|directive| directive.as_bytes() == text)
}

/// Characters that word processors and web pages put in place of ASCII, with what was meant.
fn look_alike(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '\u{A0}' | '\u{202F}' => ("a no-break space", " "),
        '\u{2000}'..='\u{200A}' | '\u{3000}' => ("a typographic space", " "),
        '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{AD}' => ("an invisible character", ""),
        '\u{FEFF}' => ("a byte-order mark", ""),
        '\u{201C}'..='\u{201F}' => ("a curly quote", "\""),
        '\u{2018}'..='\u{201B}' => ("a curly quote", "'"),
        '\u{2013}' => ("an en dash", "-"),
        '\u{2014}' => ("an em dash", "-"),
        '\u{2010}'..='\u{2012}' | '\u{2015}' => ("a typographic dash", "-"),
        '\u{2212}' => ("a minus sign", "-"),
        '\u{FF0C}' => ("a full-width comma", ","),
        '\u{FF1B}' => ("a full-width semicolon", ";"),
        '\u{37E}' => ("a Greek question mark", ";"),
        _ => return None,
    })
}

fn syntax_error(span: Span, message: impl Into<String>) -> Finding {
    Finding::new(SYNTAX, Severity::Error, span, message)
}

/// Names the token at `span`, which the lexer could not read.
pub(super) fn invalid_token(source: &[u8], span: Span) -> Finding {
    let text = &source[span.start as usize..];
    let head = |length: usize| Span::new(span.start, span.start + length as u32);
    let (decoded, length) = bstr::decode_utf8(text);
    // A lone 0xA0 is the no-break space of Latin-1.
    let character = decoded.or((text[0] == 0xA0).then_some('\u{A0}'));
    let message = match character {
        _ if text.starts_with(b"/*") => {
            return syntax_error(head(2), "this comment is never closed");
        }
        _ if text.starts_with(b".source_begin") => {
            "`.source_begin` has no `.source_end`".to_owned()
        }
        Some('"') => "this string is never closed".to_owned(),
        Some('\0') => "a NUL byte is not allowed in PTX".to_owned(),
        Some(character) if character.is_ascii_graphic() => {
            format!("`{character}` is not allowed here")
        }
        Some(character) => {
            let (name, meant) = look_alike(character).unzip();
            let name = name.unwrap_or(if character.is_control() {
                "a control character"
            } else {
                "a non-ASCII character"
            });
            let mut finding = syntax_error(
                head(length),
                format!("{name} (U+{:04X}) is not allowed outside comments", character as u32),
            );
            if let Some(meant) = meant {
                finding.likely_fix(head(length), meant).help(match meant {
                    "" => "remove it".to_owned(),
                    " " => "use a plain space".to_owned(),
                    _ => format!("use `{meant}`"),
                });
            }
            return finding;
        }
        None => format!("the non-ASCII byte 0x{:02X} is not allowed outside comments", text[0]),
    };
    syntax_error(head(length), message)
}

impl Parser<'_, '_> {
    /// Text for the C preprocessor need not be PTX yet, so it has no syntax errors.
    pub(super) fn report(&mut self, finding: Finding) {
        if self.dialect.preprocessed.is_none() && !self.gave_up {
            self.module.syntax_errors.push(finding);
        }
    }

    #[cold]
    pub(super) fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(syntax_error(span, message));
    }

    #[cold]
    pub(super) fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Parsed<T> {
        self.error(span, message);
        Err(Failed)
    }

    /// Reports the block that starts at `opening`, since the next token cannot be in it.
    #[cold]
    pub(super) fn never_closed(&mut self, opening: Span) {
        let mut finding = syntax_error(opening, "this `{` is never closed");
        if !self.at(TokenKind::End) {
            finding.label(self.token.span, "this cannot stand inside it");
        }
        self.report(finding);
        // The `}` may yet come, after statements that now seem to be in no function.
        self.module.damaged = true;
    }

    /// Refuses the rest of the input.
    #[cold]
    pub(super) fn give_up<T>(&mut self, message: String) -> Parsed<T> {
        self.module.syntax_errors.push(syntax_error(self.token.span, message));
        (self.gave_up, self.module.damaged) = (true, true);
        self.window.skip_to_end();
        self.advance();
        Err(Failed)
    }

    #[cold]
    pub(super) fn expected<T>(&mut self, wanted: &str) -> Parsed<T> {
        self.expected_one_of(wanted, &[])
    }

    /// `spellings` are the directives that would do, to suggest one from.
    #[cold]
    pub(super) fn expected_one_of<T>(&mut self, wanted: &str, spellings: &[&str]) -> Parsed<T> {
        if self.dialect.newer && self.at(TokenKind::Directive) && !spellings.is_empty() {
            self.unknown_directives += 1;
            return Err(Failed);
        }
        if let Some(last) = unfinished(self.module.source, self.window.line(), self.token) {
            let ending = code(self.module.text(last));
            return self
                .fail(last, format!("this statement is unfinished: it stops after {ending}"));
        }
        let mut finding = self.unexpected(wanted, spellings);
        if finding.help.is_none() && finding.fix.is_none() {
            let (source, taken) = (self.module.source, self.window.line());
            match remedy(source, taken, self.token) {
                Some((help, span, replacement)) => {
                    _ = finding.help(help).likely_fix(span, replacement)
                }
                None => finding.help = hint(source, taken, self.token).map(Into::into),
            }
        }
        self.report(finding);
        Err(Failed)
    }

    #[cold]
    pub(super) fn expected_statement<T>(&mut self, wanted: &str) -> Parsed<T> {
        if self.at(TokenKind::Semicolon) {
            let mut finding = syntax_error(self.token.span, "this `;` ends no statement");
            finding.certain_fix(self.token.span, "").help("remove it");
            self.report(finding);
            return Err(Failed);
        }
        self.expected_one_of(wanted, &[STATEMENT_DIRECTIVES, SPACE_DIRECTIVES].concat())
    }

    fn unexpected(&self, wanted: &str, spellings: &[&str]) -> Finding {
        let (span, text, before) = (self.token.span, self.text(), self.module.text(self.previous));
        let continues_number =
            self.previous.end == span.start && before.first().is_some_and(u8::is_ascii_digit);
        match self.token.kind {
            TokenKind::Invalid => invalid_token(self.module.source, span),
            TokenKind::End => syntax_error(
                Span::at(self.previous.end),
                match self.dialect.template {
                    true => format!("expected {wanted}, but the template ends"),
                    false => format!("expected {wanted}, but the file ends"),
                },
            ),
            TokenKind::Name if continues_number => {
                let number = self.previous.to(span);
                let mut finding = syntax_error(
                    number,
                    format!("{} is not a valid number", code(self.module.text(number))),
                );
                match (before, text[0]) {
                    (b"0", b'f' | b'F') => finding.help("`0f` takes exactly 8 hexadecimal digits"),
                    (b"0", b'd' | b'D') => finding.help("`0d` takes exactly 16 hexadecimal digits"),
                    _ => finding.help("the only suffix is `U`, on an integer"),
                };
                // The suffixes of C.
                if text.iter().all(|it| b"fFlLuU".contains(it))
                    && !matches!((before, text[0]), (b"0", b'f' | b'F'))
                {
                    finding.likely_fix(
                        span,
                        if text.iter().any(|it| b"uU".contains(it)) { "U" } else { "" },
                    );
                }
                finding
            }
            TokenKind::Name if is_reserved(text) => syntax_error(
                span,
                format!("expected {wanted}, but {} is a reserved word", code(text)),
            ),
            TokenKind::Dotted if wanted.contains("name") => {
                let mut finding = syntax_error(
                    span,
                    format!("{} is not a valid name: a name cannot contain `.`", code(text)),
                );
                finding.help("use `_` or `$` instead");
                finding
            }
            _ => {
                let mut finding = syntax_error(
                    span,
                    format!(
                        "expected {wanted}, found {}",
                        code(text.lines().next().unwrap_or(text))
                    ),
                );
                if let Some(meant) = closest(&text.to_str_lossy(), spellings.iter().copied()) {
                    finding.message += &format!("; did you mean `{meant}`?");
                    finding.likely_fix(span, meant);
                }
                finding
            }
        }
    }

    /// Takes the `;` that ends a statement. If the next statement follows instead, that is the only fault.
    #[inline]
    pub(super) fn semicolon(&mut self, wanted: &str) -> Parsed {
        if self.eat_attached(TokenKind::Semicolon) {
            Ok(())
        } else {
            self.missing_semicolon(wanted)
        }
    }

    #[cold]
    fn missing_semicolon(&mut self, wanted: &str) -> Parsed {
        let ends_here = matches!(self.token.kind, TokenKind::End | TokenKind::CloseBrace)
            || self.starts_statement();
        if !ends_here || self.closes_vector() || self.dialect.preprocessed.is_some() {
            return self.expected(wanted);
        }
        let end = Span::at(self.previous.end);
        let mut finding = syntax_error(end, "missing `;` at the end of this statement");
        finding.likely_fix(end, ";");
        self.report(finding);
        Ok(())
    }

    #[inline]
    pub(super) fn on_new_line(&self) -> bool {
        self.module.text(Span::new(self.previous.end, self.token.span.start)).contains(&b'\n')
    }

    /// Whether the next token is a directive that no instruction has as a modifier.
    pub(super) fn at_statement_directive(&self) -> bool {
        self.on_new_line()
            && STATEMENT_DIRECTIVES.iter().any(|directive| directive.as_bytes() == self.text())
            && self.directive() != b"weak"
    }

    /// Whether the next token much more likely starts a statement than continues one.
    #[cold]
    pub(super) fn starts_statement(&self) -> bool {
        let is_start = |kind: TokenKind, text: &[u8]| match kind {
            TokenKind::At | TokenKind::DwarfLine => true,
            TokenKind::Dotted | TokenKind::Name => is_opcode(text),
            TokenKind::Directive => is_statement_directive(text),
            _ => false,
        };
        let (after, after_span) = self.peek();
        match self.token.kind {
            TokenKind::Name if after == TokenKind::Colon => self.on_new_line(),
            TokenKind::Name | TokenKind::Dotted if after == TokenKind::Comma => false,
            TokenKind::OpenBrace => is_start(after, self.module.text(after_span)),
            TokenKind::Name | TokenKind::Directive if !self.on_new_line() => false,
            kind => is_start(kind, self.text()),
        }
    }

    /// Whether the next token is a `}` that is more likely a vector's than a block's.
    fn closes_vector(&self) -> bool {
        self.at(TokenKind::CloseBrace)
            && !self.on_new_line()
            && matches!(
                self.peek().0,
                TokenKind::Comma | TokenKind::Semicolon | TokenKind::CloseBracket | TokenKind::Bar
            )
    }

    /// Skips the rest of a failed statement, which began at `start`. It never takes a block's brace.
    #[cold]
    pub(super) fn recover(&mut self, start: Span) {
        let mut count = |kind| self.window.line().iter().filter(|token| token.kind == kind).count();
        let mut open_lists =
            count(TokenKind::OpenBrace).saturating_sub(count(TokenKind::CloseBrace));
        let mut in_parentheses = count(TokenKind::OpenParen) > count(TokenKind::CloseParen);
        let mut is_first = self.token.span == start;
        let is_unknown = self.is_unknown_directive(start);
        loop {
            match self.token.kind {
                TokenKind::End => break,
                // A newer directive may have a body of any kind.
                TokenKind::OpenBrace if is_unknown && open_lists > 0 => open_lists += 1,
                kind if is_unknown && open_lists > 0 && kind != TokenKind::CloseBrace => {}
                TokenKind::Semicolon => {
                    self.bump();
                    break;
                }
                TokenKind::OpenParen => in_parentheses = true,
                TokenKind::CloseParen => in_parentheses = false,
                _ if is_first => {}
                // The parameters of a function whose first words are spoilt.
                _ if in_parentheses && matches!(self.directive(), b"param" | b"reg") => {}
                TokenKind::CloseBrace if open_lists > 0 => open_lists -= 1,
                TokenKind::CloseBrace
                    if !self.closes_vector() && self.peek().0 != TokenKind::Semicolon =>
                {
                    break;
                }
                _ if (self.on_new_line() || self.at(TokenKind::OpenBrace))
                    && self.starts_statement() =>
                {
                    break;
                }
                TokenKind::OpenBrace => open_lists += 1,
                _ => {}
            }
            is_first = false;
            self.skip_token();
        }
        self.end_line(LineKind::Opaque);
    }

    /// Only text that is kept as written needs its tokens.
    pub(super) fn skip_token(&mut self) {
        if self.dialect.preprocessed.is_none() && !self.dialect.newer {
            self.window.clear_line();
        }
        self.bump();
    }
}
