//! Parses a template as a function whose parameters are the statement's register operands.

use super::recognise::is_ptx;
use super::statement::{AsmStatement, Constraint};
use super::template::{Percent, Template};
use crate::ast::item::Specifiers;
use crate::ast::parser::parse_template;
use crate::ast::{Body, Function, ItemKind, Module, StatementKind, Variable};
use crate::isa::{DataType, StateSpace};
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

pub struct Fragment<'a> {
    pub statement: &'a AsmStatement,
    pub template: &'a Template,
    /// Its one item is the function. Its spans are in the template's text.
    pub module: Module<'a>,
    /// Whether the parser came to the end. A `}` for another statement's block stops it.
    is_read_whole: bool,
}

impl<'a> Fragment<'a> {
    pub fn of(statement: &'a AsmStatement, template: &'a Template) -> Self {
        let parameters = (statement.operands.iter().zip(&template.operand_names))
            .filter_map(|(operand, &name)| match operand.constraint {
                Constraint::Register(ty) => Some(register(name, ty)),
                _ => None,
            })
            .collect();
        let (mut module, is_read_whole) =
            parse_template(template.parsable_text(), template.code, parameters);
        module.source = template.text();
        let is_unknown = |span| template.references_in(span).iter().any(|it| it.is_unknown_integer);
        module.constant_errors.retain(|error| !is_unknown(error.span));
        if let ItemKind::Function(function) = &mut module.items[0].kind
            && let Some(body) = &mut function.body
        {
            body.unpacked_mut().forget_constants(is_unknown);
        }
        Self { statement, template, module, is_read_whole }
    }

    pub fn function(&self) -> &Function {
        self.module.functions().next().expect("a template is parsed as one function")
    }

    pub fn body(&self) -> &Body {
        self.function().body().expect("a template is parsed as a body")
    }

    /// How many blocks it leaves open or, below zero, closes for other statements.
    pub(super) fn open_blocks(&self) -> isize {
        let rest = &self.template.text()[self.body().span.end as usize..];
        let braces = |brace| rest.iter().filter(|&&byte| byte == brace).count() as isize;
        let parsed = self.body().statements.iter().map(|statement| match statement.kind {
            StatementKind::Open => 1,
            StatementKind::Close => -1,
            _ => 0,
        });
        parsed.sum::<isize>() + if self.is_read_whole { 0 } else { braces(b'{') - braces(b'}') }
    }

    /// Whether it leaves the rest of an instruction's `{a, b}` to later statements.
    fn stops_in_vector(&self) -> bool {
        let code = &self.template.text()[self.template.code.range()];
        self.body().damaged && code.iter().rfind(|byte| b"{};".contains(byte)) == Some(&b'{')
    }

    /// Whether it is PTX, whole blocks of it, with no declaration that an operand has a part in.
    pub fn is_checkable(&self, has_device_code: impl FnOnce() -> bool) -> bool {
        let mut items = self.body().items.iter();
        self.is_read_whole
            && self.open_blocks() == 0
            && !self.stops_in_vector()
            && is_ptx(self, has_device_code)
            && items.all(|item| self.template.references_in(item.span).is_empty())
    }

    /// The place of each comment in the PTX text.
    pub fn comments(&self) -> impl Iterator<Item = Span> {
        let tokens = Lexer::new(self.template.text(), self.template.code);
        tokens
            .filter(|it| matches!(it.0, TokenKind::LineComment | TokenKind::BlockComment))
            .map(|it| it.1)
    }

    /// Each `%` that is not escaped as it should be, with its place in the C++ source. One that nvcc
    /// drops does no harm in a comment.
    pub fn percents(&self) -> impl Iterator<Item = (Percent, Span)> {
        let mut comments = self.comments().map(|it| self.template.locate(it)).peekable();
        self.template.percents.iter().filter_map(move |&(percent, span)| {
            while comments.next_if(|it| it.end <= span.start).is_some() {}
            match (percent, comments.peek().is_some_and(|it| it.start <= span.start)) {
                (Percent::Doubled, true) => None,
                (Percent::Alone, true) => Some((Percent::Tolerated, span)),
                _ => Some((percent, span)),
            }
        })
    }

    /// Whether it is written to keep its names to itself, in a block of its own.
    pub(super) fn is_closed(&self) -> bool {
        let body = self.body();
        let is_braced =
            matches!(body.statements.first().map(|it| it.kind), Some(StatementKind::Open));
        // Many put braces around a lone instruction, out of habit.
        let needs_braces = body.damaged || body.statements.len() > 3;
        (!body.items.is_empty() || (is_braced && needs_braces)) && self.exposed_names().is_empty()
    }

    /// The names that it declares in no block that it closes, so that later statements see them.
    pub fn exposed_names(&self) -> Vec<Span> {
        let (body, mut names, mut blocks) = (self.body(), Vec::new(), Vec::new());
        for statement in &body.statements {
            match statement.kind {
                StatementKind::Open => blocks.push(names.len()),
                StatementKind::Close => names.truncate(blocks.pop().unwrap_or(0)),
                StatementKind::Label => names.push(statement.span),
                StatementKind::Item(index) => match &body.items[index as usize].kind {
                    ItemKind::Variable(it) if it.specifiers.space == StateSpace::Global => {}
                    ItemKind::Variable(Variable { name, .. })
                    | ItemKind::BranchTargets { name, .. }
                    | ItemKind::CallTargets { name, .. }
                    | ItemKind::CallPrototype { name, .. } => names.push(*name),
                    _ => {}
                },
                StatementKind::Instruction { .. } => {}
            }
        }
        names
    }
}

fn register(name: Span, ty: DataType) -> Variable {
    let specifiers = Specifiers {
        linkage: None,
        space: StateSpace::Reg,
        space_span: name,
        ty,
        ty_span: name,
        vector: 1,
        align: None,
        rare: None,
    };
    Variable { specifiers, name, count: None, dimensions: Default::default(), initializer: None }
}
