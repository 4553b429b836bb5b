//! Carries out `#` lines.

use std::rc::Rc;

use bstr::ByteSlice;

use super::PREPROCESSOR;
use super::expander::{Expander, Expanding, Knowledge, Stopped};
use super::token::{Gap, Kind, Token};
use super::trace::Place;
use crate::diagnostic::Severity;
use crate::wording::{closest, code};

/// The directives that `ptxas` does not know, so that a file with one needs the preprocessor.
pub const DIRECTIVES: [&str; 14] = [
    "include", "define", "undef", "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else",
    "endif", "pragma", "error", "warning",
];

/// An `#if` that has not met its `#endif`.
pub struct Conditional {
    pub opening: Place,
    pub is_taken: bool,
    /// Whether no later branch can be taken.
    is_settled: bool,
    has_else: bool,
}

/// A directive, without its `#`.
pub struct Line<'t> {
    pub whole: Place,
    pub name: Token,
    pub rest: &'t [Token],
}

impl Expander<'_> {
    /// The tokens up to the end of the line.
    pub(super) fn rest_of_line(&mut self) -> Expanding<Vec<Token>> {
        let mut tokens = Vec::new();
        loop {
            let token = self.peek_in_file();
            if token.gap == Gap::Line || token.kind == Kind::End {
                return Ok(tokens);
            }
            self.take_in_file(token)?;
            tokens.extend((token.kind != Kind::Comment).then_some(token));
        }
    }

    pub(super) fn directive(&mut self, hash: Token) -> Expanding {
        let tokens = self.rest_of_line()?;
        let Some((&name, rest)) = tokens.split_first() else { return Ok(()) };
        let span = hash.origin.to(tokens[rest.len()].origin);
        let line = &Line { whole: Place { span, ..hash.place() }, name, rest };
        match self.text(&name) {
            b"if" | b"ifdef" | b"ifndef" => {
                let is_settled = !self.file.is_taken();
                let opening = Place { span: hash.origin.to(name.origin), ..line.whole };
                let conditional =
                    Conditional { opening, is_taken: false, is_settled, has_else: false };
                self.file.conditionals.push(conditional);
                self.branch(line)
            }
            b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" => self.branch(line),
            _ if !self.file.is_taken() => {
                self.has_skipped |= !self.file.is_repeated;
                Ok(())
            }
            b"define" => {
                self.attach_comments(line);
                self.define(line)
            }
            b"undef" => {
                let name = self.macro_name(line)?;
                self.macros.insert(self.text(&name).into(), None);
                Ok(())
            }
            b"include" => {
                self.attach_comments(line);
                self.include(line)
            }
            b"pragma" => self.pragma(line),
            b"error" | b"warning" if self.knowledge != Knowledge::All => Ok(()),
            b"error" => self.fail(line.whole, self.spelling(line)),
            b"warning" => {
                self.report((PREPROCESSOR, Severity::Warning), line.whole, self.spelling(line));
                Ok(())
            }
            b"line" => self.line_marker(line, rest),
            _ if name.kind == Kind::Number => self.line_marker(line, &tokens),
            unknown => {
                let meant = closest(&unknown.to_str_lossy(), DIRECTIVES);
                let help = meant.map_or("a comment starts with `//`".to_owned(), |meant| {
                    format!("did you mean `#{meant}`?")
                });
                let message = format!("the preprocessor has no directive {}", code(unknown));
                self.error(name.place(), message).help(help);
                Err(Stopped)
            }
        }
    }

    /// The comments above a line and in it are about that line.
    fn attach_comments(&mut self, line: &Line) {
        let (whole, offset) = (line.whole.span, self.output.end());
        let file = self.file.whole;
        let own = self.comments.iter_mut().rev().take_while(|it| {
            let is_above = !it.is_trailing && it.offset == offset && file.touches(it.span.start);
            it.directive.is_none() && (is_above || (whole.start..file.end).contains(&it.span.start))
        });
        own.for_each(|comment| comment.directive = Some(whole));
    }

    fn spelling(&self, line: &Line) -> String {
        let mut text = [b"#", self.text(&line.name)].concat();
        for token in line.rest {
            text.extend((token.gap != Gap::None).then_some(b' '));
            text.extend(self.text(token));
        }
        text.to_str_lossy().into_owned()
    }

    fn macro_name(&mut self, line: &Line) -> Expanding<Token> {
        match line.rest.first() {
            Some(&name) if name.is_name() && !self.is(&name, b"defined") => Ok(name),
            other => {
                self.fail(other.map_or(line.whole, Token::place), "expected the name of a macro")
            }
        }
    }

    pub(super) fn define(&mut self, line: &Line) -> Expanding {
        let name = self.macro_name(line)?;
        let new = Rc::new(self.definition(name, &line.rest[1..])?);
        self.defined.push(name.origin);
        if let Some(Some(old)) = self.macros.insert(self.text(&name).into(), Some(new.clone()))
            && self.knowledge == Knowledge::All
            && !new.is_same_as(&old, &self.texts)
        {
            let message = format!("the macro {} gets another meaning", code(self.text(&name)));
            self.report((PREPROCESSOR, Severity::Warning), name.place(), message)
                .label(old.name, "it was defined here")
                .help("if that is meant, `#undef` it first; for a default, use `#ifndef`");
        }
        Ok(())
    }

    fn branch(&mut self, line: &Line) -> Expanding {
        let name = format!("#{}", self.text(&line.name).as_bstr());
        let Some(mut conditional) = self.file.conditionals.pop() else {
            return self.fail(line.whole, format!("this `{name}` has no `#if`"));
        };
        if name == "#endif" {
            return Ok(());
        } else if conditional.has_else {
            self.error(line.whole, format!("this `{name}` comes after the `#else`"))
                .label(conditional.opening.span, "of this condition");
            return Err(Stopped);
        }
        conditional.has_else = name == "#else";
        conditional.is_taken = !conditional.is_settled
            && (conditional.has_else || self.condition(line)?.ok_or(Stopped)?);
        conditional.is_settled |= conditional.is_taken;
        self.file.conditionals.push(conditional);
        Ok(())
    }

    /// Whether the condition of an `#if`, an `#ifdef` or their like holds, if that can be known.
    pub(super) fn condition(&mut self, line: &Line) -> Expanding<Option<bool>> {
        let directive = self.text(&line.name);
        if directive.ends_with(b"def") {
            let is_negated = directive.ends_with(b"ndef");
            let name = self.macro_name(line)?;
            return Ok(self.is_defined(self.text(&name)).map(|it| it != is_negated));
        }
        let (last_step, faults) = (self.trace.last(), self.faults.len());
        let holds = match self.evaluate(line.rest, line.whole) {
            Err(Stopped) if self.knowledge == Knowledge::Partial => Some(false),
            result => result?,
        };
        self.faults.truncate(faults);
        self.trace.forget_after(last_step);
        Ok(holds)
    }

    fn pragma(&mut self, line: &Line) -> Expanding {
        let words: Vec<&[u8]> = line.rest.iter().map(|it| self.texts.get(it.text)).collect();
        match words[..] {
            [b"once", ..] => self.include_no_more(),
            [b"push_macro", b"(", [b'"', name @ .., b'"'], b")"] => {
                let current = self.macros.get(name).cloned().flatten();
                self.saved.entry(name.into()).or_default().push(current);
            }
            [b"pop_macro", b"(", [b'"', name @ .., b'"'], b")"] => {
                if let Some(saved) = self.saved.get_mut(name).and_then(Vec::pop) {
                    self.macros.insert(name.into(), saved);
                }
            }
            [b"GCC", b"system_header" | b"poison" | b"warning" | b"dependency", ..] => {}
            _ if self.knowledge == Knowledge::Open => {}
            _ => {
                let message = "the preprocessor passes this line on, and `ptxas` rejects it";
                self.error(line.whole, message)
                    .help("PTX has its own, as in `.pragma \"nounroll\";`");
                return Err(Stopped);
            }
        }
        Ok(())
    }

    fn line_marker(&mut self, line: &Line, tokens: &[Token]) -> Expanding {
        let first = self.expand(tokens, line.whole)?.first().copied();
        match first.and_then(|it| self.text(&it).to_str().ok()?.parse::<u32>().ok()) {
            Some(number) => self.file.counted = (self.file.at, number.wrapping_sub(1)),
            None if self.knowledge != Knowledge::All => {}
            None => return self.fail(line.whole, "expected the number of a line"),
        }
        Ok(())
    }
}
