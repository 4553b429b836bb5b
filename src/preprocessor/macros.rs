//! The macros of a C++ file that is read alone, without its headers.

use super::Environment;
use super::directive::Line;
use super::expander::{Expander, Expanding, Knowledge, Stopped};
use super::trace::StepId;
use crate::source::Span;
use crate::source::map::MappedText;

/// The caller says which definitions count. Any other name may be a macro of some header. The
/// limits on expansion hold for all calls together.
pub struct Macros<'s>(Expander<'s>);

impl<'s> Macros<'s> {
    pub fn new(source: &'s [u8]) -> Self {
        Self(Expander::new(source, Environment::NONE, Knowledge::Open))
    }

    fn with_line<T>(
        &mut self,
        hash: u32,
        read: impl FnOnce(&mut Expander<'s>, &Line) -> Expanding<T>,
    ) -> Expanding<T> {
        self.0.restart(Span::of(hash as usize..self.0.texts.source.len()));
        let hash = self.0.peek_in_file();
        self.0.take_in_file(hash)?;
        let tokens = self.0.rest_of_line()?;
        let (&name, rest) = tokens.split_first().ok_or(Stopped)?;
        read(&mut self.0, &Line { whole: hash.place(), name, rest })
    }

    /// Reads the `#define` whose `#` is at that offset, and says whether it is well formed.
    pub fn define(&mut self, hash: u32) -> bool {
        self.with_line(hash, Expander::define).is_ok()
    }

    pub fn undefine(&mut self, name: &[u8]) {
        self.0.macros.insert(name.into(), None);
    }

    pub fn is_defined(&self, name: &[u8]) -> bool {
        self.0.is_defined(name) == Some(true)
    }

    /// Whether the `#if`, `#ifdef`, `#ifndef` or `#elif` at that offset holds, if that is known.
    pub fn condition(&mut self, hash: u32) -> Option<bool> {
        self.with_line(hash, Expander::condition).ok()?
    }

    /// The text of `span` with its macros replaced and its directives carried out. There is none if
    /// a call is malformed, a condition is not known or a limit is passed.
    pub fn expand(&mut self, span: Span) -> Option<MappedText> {
        self.0.restart(span);
        self.0.trace.forget_after(StepId::default());
        let result = self.0.run();
        let output = std::mem::take(&mut self.0.output);
        result.ok()?;
        let mut text = MappedText::with_capacity(output.bytes().len());
        for (part, origin, _) in output.ranges(Span::new(0, output.end())) {
            text.push(&output.bytes()[part.range()], origin);
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_a_part_with_the_definitions_that_it_is_given() {
        let source = "#define OP(x) \"add.\" #x\n#if defined(OP) || ARCH\n#if ARCH\nasm(OP(u32));";
        let at = |text: &str| source.find(text).unwrap() as u32;
        let mut macros = Macros::new(source.as_bytes());
        assert!(macros.define(0));
        assert_eq!(macros.condition(at("#if defined")), Some(true));
        assert_eq!(macros.condition(at("#if ARCH")), None);
        let text = macros.expand(Span::new(at("asm"), source.len() as u32)).unwrap();
        assert_eq!(text.bytes(), br#"asm("add." "u32");"#);
        assert_eq!(&source[text.locate(Span::new(5, 8)).range()], "add");
    }
}
