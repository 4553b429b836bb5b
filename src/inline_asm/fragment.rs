//! Parses a template as a function whose parameters are the statement's register operands.

use super::recognise::is_ptx;
use super::statement::{AsmStatement, Constraint};
use super::template::{Escape, Template, within};
use crate::ast::item::Specifiers;
use crate::ast::parser::parse_template;
use crate::ast::{Body, Function, ItemKind, Module, StatementKind, Variable};
use crate::isa::gate::Platform;
use crate::isa::{DataType, Decoded, StateSpace, Suffix, Target};
use crate::lexer::{Lexer, TokenKind};
use crate::source::Span;

pub struct Fragment<'a> {
    pub statement: &'a AsmStatement,
    pub template: &'a Template,
    /// Its one item is the function. Its spans are in the template's text.
    pub module: Module<'a>,
    /// Whether the parser came to the end. A directive that no function can hold stops it.
    is_read_whole: bool,
}

/// Whether an instruction can be in code for `target`.
pub fn exists_on(decoded: &Decoded, target: Target) -> bool {
    let platform = Platform { target: Some(target), ..Platform::default() };
    decoded.requirements.iter().all(|it| platform.meets(it.demand))
}

impl<'a> Fragment<'a> {
    pub fn of(statement: &'a AsmStatement, platform: Platform) -> Self {
        let template = &statement.template;
        let (mut module, is_read_whole) =
            parse_template(template.parsable_text(), template.code, Vec::new());
        module.source = template.text();
        let is_unknown = |span| !within(&template.unknown_integers, span).is_empty();
        module.constant_errors.retain(|error| !is_unknown(error.span));
        if let ItemKind::Function(function) = &mut module.items[0].kind
            && let Some(body) = &mut function.body
        {
            body.unpacked_mut().forget_constants(is_unknown);
        }
        let mut fragment = Self { statement, template, module, is_read_whole };
        let is_untyped = fragment.has_untyped_floats(platform);
        for (operand, &name) in statement.operands.iter().zip(&template.operand_names) {
            let Constraint::Register(ty) = operand.constraint else { continue };
            let ty = match ty {
                DataType::F32 if is_untyped => DataType::B32,
                DataType::F64 if is_untyped => DataType::B64,
                _ => ty,
            };
            fragment.declare(name, ty);
        }
        fragment
    }

    /// nvcc declares registers for floats without a type from `sm_100` on.
    fn has_untyped_floats(&self, platform: Platform) -> bool {
        const LAST_TYPED: Target = Target(90, Suffix::Architecture);
        self.statement.dialect.has_untyped_floats
            || platform.target.is_some_and(|target| target.0 > LAST_TYPED.0)
            || self.body().has(|decoded| !exists_on(decoded, LAST_TYPED))
    }

    /// Declares a register that the code around the template provides.
    pub(super) fn declare(&mut self, name: Span, ty: DataType) {
        if let ItemKind::Function(function) = &mut self.module.items[0].kind {
            function.prototype.parameters.push(register(name, ty));
        }
    }

    pub fn function(&self) -> &Function {
        self.module.functions().next().expect("a template is parsed as one function")
    }

    pub fn body(&self) -> &Body {
        self.function().body().expect("a template is parsed as a body")
    }

    /// Whether it is PTX, and whole statements of it.
    pub fn is_checkable(&self) -> bool {
        (self.is_read_whole || self.body().damaged)
            && !self.template.outline.splits_vector
            && is_ptx(self)
    }

    /// Whether its holes leave no instruction or declaration to be read.
    pub fn is_all_gaps(&self) -> bool {
        let body = self.body();
        self.template.outline.has_gaps && body.mnemonics.is_empty() && body.items.is_empty()
    }

    /// Whether all of its text is known.
    pub fn is_complete(&self) -> bool {
        self.template.holes.is_empty() && !self.template.outline.has_gaps
    }

    /// The place of each comment in the PTX text.
    pub fn comments(&self) -> impl Iterator<Item = Span> {
        let tokens = Lexer::new(self.template.text(), self.template.code);
        tokens
            .filter(|it| matches!(it.0, TokenKind::LineComment | TokenKind::BlockComment))
            .map(|it| it.1)
    }

    /// Each character that is not escaped as it should be, with its place in the host's source. A
    /// `%` that nvcc drops or doubles does no harm in a comment.
    pub fn escapes(&self) -> impl Iterator<Item = (Escape, Span)> {
        let mut comments = self.comments().peekable();
        self.template.escapes.iter().filter_map(move |&(escape, span, origin)| {
            while comments.next_if(|it| it.end <= span.start).is_some() {}
            match (escape, comments.peek().is_some_and(|it| it.start <= span.start)) {
                (Escape::Doubled, true) => None,
                (Escape::Alone, true) => Some((Escape::Tolerated, origin)),
                _ => Some((escape, origin)),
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
        (!body.items.is_empty() || (is_braced && needs_braces))
            && !self.template.outline.shares_blocks()
            && self.exposed_names().is_empty()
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
