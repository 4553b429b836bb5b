//! Each place where a name stands, with the declaration that `sema` binds it to.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::places::{Place, Places};
use crate::ast::item::Item;
use crate::ast::{Body, Function, ItemKind, Module, OperandKind, Variable};
use crate::isa::schema::{Role, SpecialRegister};
use crate::lexer::{Lexer, TokenKind};
use crate::sema::operands::Typing;
use crate::sema::{Declaration, Entity, Globals, Header, Names, split_number};
use crate::source::Span;

#[derive(Clone, Copy)]
pub enum Meaning<'m> {
    Variable(&'m Variable),
    Parameter(&'m Variable),
    Function(&'m Function),
    /// Of a statement, a list of targets, a prototype, or data in a section.
    Label,
    Special(&'static SpecialRegister),
}

impl<'m> From<Declaration<'m>> for Meaning<'m> {
    fn from(declaration: Declaration<'m>) -> Self {
        match declaration {
            Declaration::Variable(it) => Self::Variable(it),
            Declaration::Parameter(it) | Declaration::Result(it) => Self::Parameter(it),
            Declaration::Function(it) => Self::Function(it),
            Declaration::Special(it) => Self::Special(it),
            Declaration::Label(_)
            | Declaration::BranchTargets(_)
            | Declaration::CallTargets(_)
            | Declaration::CallPrototype(_) => Self::Label,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Declares,
    Reads,
    Writes,
}

#[derive(Clone, Copy)]
pub struct Occurrence<'m> {
    pub span: Span,
    pub usage: Usage,
    pub meaning: Meaning<'m>,
    /// The name in its definition. A special register has none.
    pub defined_at: Option<Span>,
    /// The 5 of `%r5`, if that comes from `%r<N>`.
    pub member: Option<u64>,
}

impl Occurrence<'_> {
    /// Whether `other` names the same thing. The declaration of a range stands for all its members.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self.meaning, other.meaning) {
            (Meaning::Special(one), Meaning::Special(other)) => one.name == other.name,
            _ => {
                self.defined_at == other.defined_at
                    && self.member.zip(other.member).is_none_or(|(one, other)| one == other)
            }
        }
    }
}

/// A meaning, and the name in its definition.
type Binding<'m> = (Meaning<'m>, Option<Span>);

pub struct Index<'m> {
    pub module: &'m Module<'m>,
    pub header: Header,
    pub globals: Globals<'m>,
    /// What debug data may name besides the globals: its own labels, and those of any function.
    for_debug_data: OnceCell<FxHashMap<&'m [u8], Binding<'m>>>,
}

impl<'m> Index<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        let (header, globals) = (Header::of(module), Globals::of(module));
        Self { module, header, globals, for_debug_data: OnceCell::new() }
    }

    /// The name that the cursor is in or just after.
    pub fn at(&self, offset: u32) -> Option<Occurrence<'m>> {
        let near = self.occurrences(|item| item.span.touches(offset));
        near.into_iter().rfind(|occurrence| occurrence.span.touches(offset))
    }

    /// The occurrences in every item that could name what `origin` names.
    pub fn in_reach_of(&self, origin: &Occurrence) -> Vec<Occurrence<'m>> {
        let Some(name) = origin.defined_at else { return self.occurrences(|_| true) };
        let is_local = self.module.items.iter().any(|item| {
            item.span.touches(name.start)
                && item.function().is_some_and(|function| function.name != name)
        });
        self.occurrences(|item| {
            !is_local || item.span.touches(name.start) || matches!(item.kind, ItemKind::Section(_))
        })
    }

    /// The occurrences in some of the module's items, in order.
    pub fn occurrences(&self, wanted: impl Fn(&Item) -> bool) -> Vec<Occurrence<'m>> {
        let mut found = Found { module: self.module, occurrences: Vec::new() };
        for item in self.module.items.iter().filter(|item| wanted(item)) {
            match &item.kind {
                ItemKind::Variable(variable) => {
                    let own = Some((Meaning::Variable(variable), Some(variable.name)));
                    let first = self.global(variable.name).filter(|_| variable.count.is_none());
                    found.add(variable.name, Usage::Declares, first.or(own));
                    for address in variable.initializer.iter().flat_map(|it| &it.addresses) {
                        found.add(address.name, Usage::Reads, self.global(address.name));
                    }
                }
                ItemKind::Function(function) => self.function(function, &mut found),
                ItemKind::Alias { alias, aliasee } => {
                    found.add(*alias, Usage::Reads, self.global(*alias));
                    found.add(*aliasee, Usage::Reads, self.global(*aliasee));
                }
                ItemKind::Section(section) => {
                    let tokens = Lexer::new(self.module.source, item.span);
                    for (_, name) in tokens.filter(|token| token.0 == TokenKind::Name) {
                        match section.labels.binary_search(&name) {
                            Ok(_) => found.declare(name, Meaning::Label),
                            Err(_) => found.add(name, Usage::Reads, self.in_debug_data(name)),
                        }
                    }
                }
                _ => {}
            }
        }
        found.occurrences.sort_by_key(|occurrence| occurrence.span);
        found.occurrences
    }

    pub fn names(&self, function: &'m Function, body: &'m Body) -> Names<'m> {
        Names::with_strays(self.module, &self.globals, function, body, &self.strays(body))
    }

    fn function(&self, function: &'m Function, found: &mut Found<'m>) {
        found.add(function.name, Usage::Declares, self.global(function.name));
        let Some(body) = function.body() else {
            let prototype = &function.prototype;
            for parameter in prototype.results.iter().chain(&prototype.parameters) {
                found.declare(parameter.name, Meaning::Parameter(parameter));
            }
            return;
        };
        let names = self.names(function, body);
        let typing = Typing::of(self.module, &self.header, body, &names);
        for declared in &names.declared {
            let binding = self.linked(declared.declaration, Some(declared.name));
            found.add(declared.name, Usage::Declares, Some(binding));
        }
        let binding = |entity: &Entity<'m>| self.linked(entity.declaration, entity.declared_at);
        for instruction in body.instructions() {
            let operands = instruction.guard().into_iter().chain(instruction.operands());
            for part in operands.flat_map(|operand| operand.descendants()) {
                if part.kind() == OperandKind::Name {
                    let writes = matches!(typing.role(part), Role::Write | Role::ReadWrite);
                    let usage = if writes { Usage::Writes } else { Usage::Reads };
                    found.add(part.span(), usage, names.entity(part).map(binding));
                }
            }
        }
        for (span, id) in &names.directive_references {
            found.add(*span, Usage::Reads, Some(binding(&names.entities[id.index()])));
        }
        // It is an error to name a global before its declaration, but there is no doubt which.
        for &name in &names.undeclared {
            found.add(name, Usage::Reads, self.global(name));
        }
        for (label, _) in body.locations.iter().filter_map(|location| location.inlined) {
            found.add(label, Usage::Reads, self.in_debug_data(label));
        }
    }

    /// The names between the statements that could be parsed.
    fn strays(&self, body: &Body) -> Vec<Span> {
        if !body.damaged && self.module.preprocessed.is_none() {
            return Vec::new();
        }
        let (source, mut start) = (self.module.source, body.span.start);
        let parsed = body.statements.iter().map(|statement| statement.span);
        let gaps = parsed.chain([Span::at(body.span.end)]).map(|next| {
            let start = std::mem::replace(&mut start, next.end);
            Span::new(start, next.start.max(start))
        });
        gaps.flat_map(|gap| Places::new(source, gap))
            .filter(|token| token.kind.is_word() && token.place != Place::Mnemonic)
            .map(|token| token.head(source))
            .collect()
    }

    fn global(&self, name: Span) -> Option<Binding<'m>> {
        let (declared, _) = self.globals.find(self.module.text(name))?;
        Some((declared.declaration.into(), Some(declared.name)))
    }

    /// A function that is declared in a body is the module's function of that name.
    fn linked(&self, declaration: Declaration<'m>, name: Option<Span>) -> Binding<'m> {
        let function = name.filter(|_| matches!(declaration, Declaration::Function(_)));
        let global = function.and_then(|name| self.global(name));
        global
            .filter(|it| matches!(it.0, Meaning::Function(_)))
            .unwrap_or((declaration.into(), name))
    }

    fn in_debug_data(&self, name: Span) -> Option<Binding<'m>> {
        let list = || {
            let mut known = FxHashMap::default();
            for item in &self.module.items {
                let mut add = |name, meaning| {
                    known.entry(self.module.text(name)).or_insert((meaning, Some(name)));
                };
                match &item.kind {
                    ItemKind::Section(it) => {
                        it.labels.iter().for_each(|&it| add(it, Meaning::Label))
                    }
                    ItemKind::Function(function) => {
                        let names = function.body().map(|body| self.names(function, body));
                        let declared = names.iter().flat_map(|names| &names.declared);
                        declared.for_each(|it| add(it.name, it.declaration.into()));
                    }
                    _ => {}
                }
            }
            known
        };
        let other = || self.for_debug_data.get_or_init(list).get(self.module.text(name)).copied();
        self.global(name).or_else(other)
    }
}

struct Found<'m> {
    module: &'m Module<'m>,
    occurrences: Vec<Occurrence<'m>>,
}

impl<'m> Found<'m> {
    fn declare(&mut self, name: Span, meaning: Meaning<'m>) {
        self.add(name, Usage::Declares, Some((meaning, Some(name))));
    }

    fn add(&mut self, span: Span, usage: Usage, binding: Option<Binding<'m>>) {
        let text = self.module.text(span);
        let Some((meaning, defined_at)) = binding.filter(|_| !matches!(text, b"" | b"_")) else {
            return;
        };
        let is_member =
            matches!(meaning, Meaning::Variable(it) if it.count.is_some() && it.name != span);
        let member = split_number(text).filter(|_| is_member).map(|(_, number)| number);
        self.occurrences.push(Occurrence { span, usage, meaning, defined_at, member });
    }
}
