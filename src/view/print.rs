//! Prints a module, or a part of one.
//!
//! The printer takes whole statements. So a smaller part goes through it inside a frame of text
//! that makes it one, and is then cut out again.

use std::io::Write;

use super::{Attribute, Directive, Item, ItemKind, Location, Statement, Variable};
use crate::ast::{Function, FunctionKind, Instruction, Module, Operand, OperandKind};
use crate::engine::{self, Refusal};
use crate::fmt::Style;
use crate::lexer::Lexer;
use crate::lint::Selection;
use crate::source::Span;

/// A line width at which nothing is broken.
pub(crate) const UNLIMITED_WIDTH: usize = u32::MAX as usize >> 1;

/// Something that [`Module::print_part`] takes. Each of these converts into it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Part<'a> {
    /// A directive or declaration. A function comes with its body and comments.
    Item(Item<'a>),
    /// A function's linkage, kind and name.
    FunctionName(&'a Function),
    /// A directive in a function's header.
    Directive(Directive<'a>),
    /// A variable's declaration without its initializer and `;`, or a parameter.
    Variable(Variable<'a>),
    /// A statement of a body.
    Statement(Statement<'a>),
    /// A `.loc`.
    Location(Location),
    /// An operand.
    Operand(Operand<'a>),
}

macro_rules! parts {
    ($($from:ty => $convert:expr,)*) => {
        $(impl<'a> From<$from> for Part<'a> {
            fn from(part: $from) -> Self {
                $convert(part)
            }
        })*
    };
}

parts! {
    Item<'a> => Self::Item,
    Directive<'a> => Self::Directive,
    Variable<'a> => Self::Variable,
    Statement<'a> => Self::Statement,
    Instruction<'a> => |it| Self::Statement(Statement::Instruction(it)),
    Location => Self::Location,
    Operand<'a> => Self::Operand,
}

impl Module<'_> {
    /// The whole module in canonical form, with its comments.
    ///
    /// # Errors
    /// If it has a syntax error.
    pub fn print(&self, style: &Style) -> Result<Vec<u8>, Refusal> {
        let text = engine::format(self.source, style, Selection::none()).text?;
        Ok(text.unwrap_or_else(|| self.source.to_vec()))
    }

    /// One part of this module in canonical form, without indentation or a final line ending.
    ///
    /// # Errors
    /// If the part has a syntax error.
    pub fn print_part<'a>(
        &self,
        part: impl Into<Part<'a>>,
        style: &Style,
    ) -> Result<Vec<u8>, Refusal> {
        self.print_edited(part, style, &[])
    }

    /// As [`Self::print_part`], with other text in place of some names or operands. The edits are
    /// in the order of the source. One that overlaps an earlier one is left out.
    ///
    /// # Errors
    /// If the edited part has a syntax error.
    pub fn print_edited<'a>(
        &self,
        part: impl Into<Part<'a>>,
        style: &Style,
        edits: &[(Span, &[u8])],
    ) -> Result<Vec<u8>, Refusal> {
        let mut draft = Draft { module: self, edits, text: Vec::new() };
        let Some((before, after)) = draft.part(part.into()) else { return Ok(draft.text) };
        // The text that follows a part in its frame would count against the width.
        let line_width = if after.is_empty() { style.line_width } else { UNLIMITED_WIDTH };
        let framed = [before.as_bytes(), &draft.text, after.as_bytes()].concat();
        let style = Style { line_width, ..style.clone() };
        let printed = engine::format(&framed, &style, Selection::none()).text?.unwrap_or(framed);
        let start = tokens(&printed).nth(tokens(before.as_bytes()).count());
        let count = tokens(&printed).count() - tokens(after.as_bytes()).count();
        let end = count.checked_sub(1).and_then(|last| tokens(&printed).nth(last));
        let cut = start.zip(end).and_then(|(start, end)| printed.get(start.to(end).range()));
        Ok(cut.unwrap_or_default().to_vec())
    }
}

fn tokens(text: &[u8]) -> impl Iterator<Item = Span> {
    Lexer::new(text, Span::of(0..text.len())).code().map(|(_, span)| span)
}

/// The text before and after a part.
type Frame = (&'static str, &'static str);

const AT_MODULE_LEVEL: Frame = ("", "");
/// A label starts a body that has no function around it, and so no indentation.
const IN_BODY: Frame = ("L:\n", "");

/// The text of a part, before it is laid out.
struct Draft<'a> {
    module: &'a Module<'a>,
    edits: &'a [(Span, &'a [u8])],
    text: Vec<u8>,
}

impl Draft<'_> {
    fn push(&mut self, text: impl std::fmt::Display) {
        // Writing to a vector cannot fail.
        let _ = write!(self.text, "{text}");
    }

    fn copy(&mut self, span: Span) {
        let mut copied = span.start;
        for &(old, new) in &self.edits[self.edits.partition_point(|it| it.0.start < span.start)..] {
            if copied <= old.start && old.end <= span.end {
                self.text.extend_from_slice(self.module.text(Span::new(copied, old.start)));
                self.text.extend_from_slice(new);
                copied = old.end;
            }
        }
        self.text.extend_from_slice(self.module.text(Span::new(copied, span.end)));
    }

    /// There is no frame for what has no layout.
    fn part(&mut self, part: Part) -> Option<Frame> {
        let (span, frame) = match part {
            Part::Item(item) | Part::Statement(Statement::Item(item)) => {
                return Some(self.item(item));
            }
            Part::FunctionName(function) => return self.function_name(function),
            Part::Variable(variable) => {
                self.variable(variable);
                return Some(if variable.is_parameter { (".entry k(", "){}") } else { ("", ";") });
            }
            Part::Operand(operand) => return self.operand(operand),
            Part::Statement(Statement::Label(name)) => {
                self.copy(name);
                self.push(':');
                return None;
            }
            Part::Statement(Statement::Open(span) | Statement::Close(span)) => (span, None),
            Part::Statement(Statement::Instruction(it)) => (it.span(), Some(IN_BODY)),
            Part::Location(location) => (location.span, Some(IN_BODY)),
            Part::Directive(it) if it.is_for_kernel() => (it.span(), Some((".entry k ", "{}"))),
            Part::Directive(it) => (it.span(), Some((".func f ", "{}"))),
        };
        self.copy(span);
        frame
    }

    fn item(&mut self, item: Item) -> Frame {
        let ItemKind::Variable(variable) = item.kind() else {
            self.copy(item.span());
            return AT_MODULE_LEVEL;
        };
        self.variable(variable);
        if let Some(initializer) = variable.initializer() {
            self.push(" = ");
            self.copy(initializer);
        }
        self.push(';');
        AT_MODULE_LEVEL
    }

    fn function_name(&mut self, function: &Function) -> Option<Frame> {
        let kind = match function.kind() {
            FunctionKind::Kernel => ".entry ",
            FunctionKind::Device => ".func ",
            FunctionKind::Fragment => return None,
        };
        function.linkage().into_iter().for_each(|it| self.push(format_args!("{} ", it.name())));
        self.push(kind);
        function.attributes().for_each(|it| self.attribute(it));
        self.copy(function.name());
        Some(("", "{}"))
    }

    fn attribute(&mut self, attribute: Attribute) {
        match attribute {
            Attribute::Managed => self.push(".attribute(.managed) "),
            Attribute::Unified([high, low]) => {
                self.push(format_args!(".attribute(.unified({high:#x}, {low:#x})) "))
            }
        }
    }

    /// A declaration may name several variables, so the text of one is put together anew.
    fn variable(&mut self, variable: Variable) {
        variable.linkage().into_iter().for_each(|it| self.push(format_args!("{} ", it.name())));
        self.push(if variable.is_hidden() { ".hidden " } else { "" });
        self.push(variable.space());
        variable.bank().into_iter().for_each(|bank| self.push(format_args!("[{bank}]")));
        self.push(' ');
        variable.attributes().for_each(|it| self.attribute(it));
        variable.alignment().into_iter().for_each(|it| self.push(format_args!(".align {it} ")));
        if variable.lanes() > 1 {
            self.push(format_args!(".v{} ", variable.lanes()));
        }
        self.push(format_args!("{} ", variable.ty()));
        if let Some(pointer) = variable.pointer() {
            self.push(if self.module.text(pointer).starts_with(b".") { "" } else { ".align " });
            self.copy(pointer);
            self.push(' ');
        }
        self.copy(variable.name());
        variable.count().into_iter().for_each(|count| self.push(format_args!("<{count}>")));
        for (index, &size) in variable.dimensions().iter().enumerate() {
            match (index, size) {
                (0, 0) => self.push("[]"),
                _ => self.push(format_args!("[{size}]")),
            }
        }
    }

    fn operand(&mut self, operand: Operand) -> Option<Frame> {
        self.push(if operand.is_inverted() { "!" } else { "" });
        self.push(if operand.is_negated() { "-" } else { "" });
        self.copy(operand.full_span());
        self.push(if operand.is_unified() { ".unified" } else { "" });
        match operand.kind() {
            OperandKind::Selector => None,
            OperandKind::List => Some(("call f, ", ";")),
            _ => Some(("mov.b32 d, ", ";")),
        }
    }
}
