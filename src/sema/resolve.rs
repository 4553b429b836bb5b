//! Walks a function's body once, and binds each name to its declaration.
//!
//! As in `ptxas`, a name means whatever is in scope where it stands. Only if there is nothing can
//! it mean a label further down.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::globals::Globals;
use super::names::{Declaration, Entity, EntityId, Names};
use super::scope::Scopes;
use crate::ast::item::RangedName;
use crate::ast::{Body, Function, ItemKind, Module, OperandKind, StatementKind, Variable};
use crate::isa::Kinds;
use crate::isa::tables::special_register;
use crate::source::Span;

struct Resolver<'m, 'g> {
    module: &'m Module<'m>,
    globals: &'g Globals<'m>,
    body: &'m Body,
    scopes: Scopes<'m>,
    /// For each declaration, where its entries in `slots` start, unless it has too many.
    first_slots: Vec<Option<u32>>,
    slots: Vec<EntityId>,
    /// The entities of the ranges that have no slots.
    sparse: FxHashMap<(usize, u64), EntityId>,
    /// The entities from outside the function.
    outer: FxHashMap<&'m [u8], EntityId>,
    /// The uses of each name that wait for a label, in the order of the source.
    waiting: FxHashMap<Cow<'m, [u8]>, SmallVec<[Use; 2]>>,
    /// The names of all labels. It is filled when a range of them is first listed.
    labels: Option<FxHashSet<&'m [u8]>>,
    names: Names<'m>,
}

#[derive(Clone, Copy)]
struct Use {
    span: Span,
    user: User,
}

#[derive(Clone, Copy)]
enum User {
    Node(u32),
    Directive,
    /// A place in the `.branchtargets` list of an item, and the label's number if it is in a range.
    List {
        item: u32,
        position: u32,
        number: Option<u64>,
    },
}

impl<'m> Names<'m> {
    pub fn of(
        module: &'m Module<'m>,
        globals: &Globals<'m>,
        function: &'m Function,
        body: &'m Body,
    ) -> Self {
        Self::with_strays(module, globals, function, body, &[])
    }

    /// Also resolves `strays`, the names in statements that could not be parsed, in order. They
    /// join [`Names::directive_references`].
    pub fn with_strays(
        module: &'m Module<'m>,
        globals: &Globals<'m>,
        function: &'m Function,
        body: &'m Body,
        strays: &[Span],
    ) -> Self {
        let mut resolver = Resolver {
            module,
            globals,
            body,
            scopes: Scopes::default(),
            first_slots: Vec::new(),
            slots: Vec::new(),
            sparse: FxHashMap::default(),
            outer: FxHashMap::default(),
            waiting: FxHashMap::default(),
            labels: None,
            names: Self { bindings: vec![EntityId::NONE; body.nodes.len()], ..Self::default() },
        };
        let prototype = &function.prototype;
        prototype
            .results
            .iter()
            .for_each(|it| resolver.declare_variable(it, Declaration::Result(it)));
        prototype
            .parameters
            .iter()
            .for_each(|it| resolver.declare_variable(it, Declaration::Parameter(it)));
        resolver.statements(strays);
        Self { declared: resolver.scopes.declared, ..resolver.names }
    }
}

impl<'m> Resolver<'m, '_> {
    fn statements(&mut self, mut strays: &[Span]) {
        let body = self.body;
        for (index, statement) in body.statements.iter().enumerate() {
            while let [stray, rest @ ..] = strays
                && stray.start < statement.span.start
            {
                self.refer(*stray);
                strays = rest;
            }
            match statement.kind {
                StatementKind::Instruction { first_node, end_node, .. } => {
                    for index in first_node as usize..end_node as usize {
                        let node = &body.nodes[index];
                        if node.kind == OperandKind::Name {
                            self.names.bindings[index] = self.operand(node.span, index as u32);
                        }
                    }
                }
                StatementKind::Open => self.scopes.open(statement.span.end),
                StatementKind::Close => self.scopes.close(statement.span.end),
                StatementKind::Item(index) => self.item(index),
                StatementKind::Label => {
                    let from = self.scopes.block().max(body.span.start);
                    self.declare(statement.span, None, Declaration::Label(index as u32), from);
                }
            }
        }
        strays.iter().for_each(|&stray| self.refer(stray));
        std::mem::take(&mut self.waiting)
            .into_values()
            .flatten()
            .for_each(|it| self.leave_undeclared(it));
        self.names.undeclared.sort();
        self.names.undeclared.dedup();
        self.names.directive_references.sort();
        for targets in self.names.branch_targets.values_mut() {
            targets.retain(|&target| target != EntityId::NONE);
        }
    }

    /// Settles the uses, in the current block, that have waited for the last declaration.
    fn settle_waiting(&mut self, text: &[u8]) {
        let Some(uses) = self.waiting.get_mut(text) else { return };
        let own = uses.partition_point(|it| it.span.start < self.scopes.block());
        let uses: SmallVec<[Use; 2]> = uses.drain(own..).collect();
        let index = self.scopes.declared.len() - 1;
        for name in uses {
            if matches!(self.scopes.declared[index].declaration, Declaration::Label(_)) {
                let id = self.local((index, 0), name.span);
                self.bind(name, id);
            } else {
                self.leave_undeclared(name);
            }
        }
    }

    fn bind(&mut self, name: Use, id: EntityId) {
        match name.user {
            User::Node(index) => self.names.bindings[index as usize] = id,
            User::Directive => self.names.directive_references.push((name.span, id)),
            User::List { item, position, .. } => {
                self.names.branch_targets.entry(item).or_default()[position as usize] = id;
                self.names.directive_references.push((name.span, id));
            }
        }
    }

    fn leave_undeclared(&mut self, name: Use) {
        self.names.undeclared.push(name.span);
        if let User::List { number: Some(number), .. } = name.user {
            let lowest = self.names.missing_in_range.entry(name.span.start).or_insert(number);
            *lowest = number.min(*lowest);
        }
    }

    fn item(&mut self, index: u32) {
        let (name, declaration) = match &self.body.items[index as usize].kind {
            ItemKind::Variable(variable) => {
                self.declare_variable(variable, Declaration::Variable(variable));
                let addresses =
                    variable.initializer.iter().flat_map(|initializer| &initializer.addresses);
                return addresses.for_each(|address| self.refer(address.name));
            }
            ItemKind::BranchTargets { name, labels } => {
                self.branch_targets(index, labels);
                (*name, Declaration::BranchTargets(index))
            }
            ItemKind::CallTargets { name, functions } => {
                functions.iter().for_each(|&function| self.refer(function));
                (*name, Declaration::CallTargets(functions))
            }
            ItemKind::CallPrototype { name, prototype } => {
                (*name, Declaration::CallPrototype(prototype))
            }
            _ => return,
        };
        self.declare(name, None, declaration, name.start);
    }

    fn branch_targets(&mut self, item: u32, labels: &[RangedName]) {
        self.names.branch_targets.insert(item, Vec::new());
        for label in labels {
            let (span, stem) = (label.name, self.module.text(label.name));
            for number in 0..label.count.map_or(1, |count| count.value) {
                let number = label.count.map(|_| number);
                let numbered = |it: u64| Cow::Owned([stem, it.to_string().as_bytes()].concat());
                let text = number.map_or(Cow::Borrowed(stem), numbered);
                // A range ends at its first gap, however long it claims to be.
                let is_gap = number.is_some() && !self.has_label(&text);
                let targets = self.names.branch_targets.entry(item).or_default();
                let user = User::List { item, position: targets.len() as u32, number };
                targets.push(EntityId::NONE);
                self.bind_or_wait(text, Use { span, user });
                if is_gap {
                    break;
                }
            }
        }
    }

    fn has_label(&mut self, text: &[u8]) -> bool {
        let labels =
            self.body.statements.iter().filter(|it| matches!(it.kind, StatementKind::Label));
        let texts = labels.map(|it| self.module.text(it.span));
        self.labels.get_or_insert_with(|| texts.collect()).contains(text)
    }

    fn refer(&mut self, span: Span) {
        self.bind_or_wait(
            Cow::Borrowed(self.module.text(span)),
            Use { span, user: User::Directive },
        );
    }

    fn bind_or_wait(&mut self, text: Cow<'m, [u8]>, name: Use) {
        let id = match (self.scopes.find(&text), name.user) {
            (Some(found), _) => Some(self.local(found, name.span)),
            (None, User::List { number: Some(_), .. }) => None,
            (None, _) => self.outer(name.span),
        };
        match id {
            Some(id) => self.bind(name, id),
            None => self.waiting.entry(text).or_default().push(name),
        }
    }

    fn declare_variable(&mut self, variable: &'m Variable, declaration: Declaration<'m>) {
        let count = variable.count.map(|count| count.value);
        self.declare(variable.name, count, declaration, variable.name.start);
    }

    fn declare(&mut self, name: Span, count: Option<u64>, declaration: Declaration<'m>, from: u32) {
        let scope = Span::new(from, self.body.span.end);
        if let Err((_, duplicate)) =
            self.scopes.declare(self.module.text(name), name, count, declaration, scope)
        {
            return self.names.duplicates.push(*duplicate);
        }
        // Memory follows the size of the body, whatever a range claims.
        let (first, is_range, count) = (self.slots.len(), count.is_some(), count.unwrap_or(1));
        let fits = count == 1
            || count.saturating_add(first as u64) <= 4 * self.body.nodes.len() as u64 + 256;
        self.first_slots.push(fits.then_some(first as u32));
        if fits {
            self.slots.resize(first + count as usize, EntityId::NONE);
        }
        if !is_range {
            self.settle_waiting(self.module.text(name));
        }
    }

    #[inline(always)]
    fn operand(&mut self, name: Span, node: u32) -> EntityId {
        match self.scopes.find(self.module.text(name)) {
            Some(found) => self.local(found, name),
            None => self.outer_or_wait(name, node),
        }
    }

    #[inline(never)]
    fn outer_or_wait(&mut self, span: Span, node: u32) -> EntityId {
        self.outer(span).unwrap_or_else(|| {
            let text = Cow::Borrowed(self.module.text(span));
            self.waiting.entry(text).or_default().push(Use { span, user: User::Node(node) });
            EntityId::NONE
        })
    }

    #[inline(always)]
    fn local(&mut self, (index, number): (usize, u64), name: Span) -> EntityId {
        let slot = match self.first_slots[index] {
            Some(first) => &mut self.slots[first as usize + number as usize],
            None => self.sparse.entry((index, number)).or_insert(EntityId::NONE),
        };
        if *slot == EntityId::NONE {
            let declared = &self.scopes.declared[index];
            *slot = add_entity(
                &mut self.names.entities,
                declared.declaration,
                Some(declared.name),
                name,
            );
        }
        *slot
    }

    fn outer(&mut self, name: Span) -> Option<EntityId> {
        let text = self.module.text(name);
        if let Some(&id) = self.outer.get(text) {
            return Some(id);
        }
        let (declaration, declared_at) = match self.globals.visible_at(self.module, name) {
            Some(declared) => (declared.declaration, Some(declared.name)),
            None if text.starts_with(b"%") => (Declaration::Special(special_register(text)?), None),
            None => return None,
        };
        let id = add_entity(&mut self.names.entities, declaration, declared_at, name);
        self.outer.insert(text, id);
        Some(id)
    }
}

#[inline]
fn add_entity<'m>(
    entities: &mut Vec<Entity<'m>>,
    declaration: Declaration<'m>,
    declared_at: Option<Span>,
    first_use: Span,
) -> EntityId {
    let scalar = declaration
        .register()
        .filter(|register| register.specifiers.vector == 1 && register.dimensions.is_empty());
    let register_kind = scalar.map_or(Kinds::NONE, |register| Kinds::of(register.specifiers.ty));
    entities.push(Entity { declaration, declared_at, first_use, register_kind });
    EntityId(entities.len() as u32 - 1)
}
