//! Walks a function's body once, and binds each name to its declaration.

mod labels;

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::labels::{Use, User};
use super::globals::Globals;
use super::names::{Class, Declaration, Entity, EntityId, Names};
use super::scope::Scopes;
use crate::ast::item::Item;
use crate::ast::{Body, Function, ItemKind, Module, OperandKind, StatementKind, Variable};
use crate::isa::Kinds;
use crate::isa::tables::special_register;
use crate::source::Span;

/// A declaration of the function.
struct Local<'m> {
    /// Where its entries in [`Resolver::slots`] start, unless it has too many.
    first_slot: Option<u32>,
    class: Class,
    /// What each of its names stands for, but for the first use.
    entity: Entity<'m>,
}

impl<'m> Local<'m> {
    #[inline(always)]
    fn add_entity(&self, entities: &mut Vec<Entity<'m>>, first_use: Span) -> EntityId {
        entities.push_mut(self.entity).first_use = first_use;
        EntityId(entities.len() as u32 - 1)
    }
}

struct Resolver<'m, 'g> {
    module: &'m Module<'m>,
    globals: &'g Globals<'m>,
    body: &'g Body,
    items: &'m [Item],
    scopes: Scopes<'m>,
    /// For each declaration.
    locals: Vec<Local<'m>>,
    slots: Vec<EntityId>,
    /// The entities of the ranges that have no slots.
    sparse: FxHashMap<(usize, u64), EntityId>,
    /// The entities from outside the function.
    outer: FxHashMap<&'m [u8], EntityId>,
    /// The uses of each name that wait for a label, in the order of the source.
    waiting: FxHashMap<Cow<'m, [u8]>, SmallVec<[Use; 2]>>,
    /// The names of all labels. It is filled when a range of them is first listed.
    labels: Option<FxHashSet<&'m [u8]>>,
    listed_labels: usize,
    names: Names<'m>,
}

impl<'m> Names<'m> {
    pub fn of(
        module: &'m Module<'m>,
        globals: &Globals<'m>,
        function: &'m Function,
        body: &Body,
    ) -> Self {
        Self::with_strays(module, globals, function, body, &[])
    }

    /// Also resolves `strays`, the names in statements that could not be parsed, in order. They
    /// join [`Names::directive_references`].
    pub fn with_strays(
        module: &'m Module<'m>,
        globals: &Globals<'m>,
        function: &'m Function,
        body: &Body,
        strays: &[Span],
    ) -> Self {
        let prototype = &function.prototype;
        let declarations = prototype.results.len()
            + prototype.parameters.len()
            + body.items.len()
            + body.label_count;
        let mut resolver = Resolver {
            module,
            globals,
            body,
            items: function.items(),
            scopes: Scopes::with_capacity(declarations),
            locals: Vec::with_capacity(declarations),
            slots: Vec::new(),
            sparse: FxHashMap::default(),
            outer: FxHashMap::default(),
            waiting: FxHashMap::default(),
            labels: None,
            listed_labels: 0,
            names: Self {
                entities: Vec::with_capacity(body.statements.len()),
                bindings: vec![EntityId::NONE; body.nodes.len()],
                classes: vec![Class::UNIQUE.0; body.forms.len()],
                ..Self::default()
            },
        };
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
        // The operands of a run of instructions are bound in one loop, since no scope changes in it.
        let mut unbound = 0..0;
        for (index, statement) in body.statements.iter().enumerate() {
            while let [stray, rest @ ..] = strays
                && stray.start < statement.span.start
            {
                self.operands(&mut unbound);
                self.refer(*stray);
                strays = rest;
            }
            if !matches!(statement.kind, StatementKind::Instruction { .. }) {
                self.operands(&mut unbound);
            }
            match statement.kind {
                StatementKind::Instruction { end_node, .. } => unbound.end = end_node as usize,
                StatementKind::Open => self.scopes.open(statement.span.end),
                StatementKind::Close => self.scopes.close(statement.span.end),
                StatementKind::Item(index) => self.item(index),
                StatementKind::Label => {
                    let from = self.scopes.block().max(body.span.start);
                    self.declare(statement.span, None, Declaration::Label(index as u32), from);
                }
            }
        }
        self.operands(&mut unbound);
        strays.iter().for_each(|&stray| self.refer(stray));
        std::mem::take(&mut self.waiting)
            .into_values()
            .flatten()
            .for_each(|it| self.stop_waiting(it));
        self.names.undeclared.sort();
        self.names.undeclared.dedup();
        self.names.directive_references.sort();
        for targets in self.names.branch_targets.values_mut() {
            targets.retain(|&target| target != EntityId::NONE);
        }
    }

    fn item(&mut self, index: u32) {
        let (name, declaration) = match &self.items[index as usize].kind {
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
        self.locals.push(Local {
            first_slot: fits.then_some(first as u32),
            class: Class::of(declaration),
            entity: Entity {
                declaration,
                declared_at: Some(name),
                first_use: name,
                register_kind: register_kind(declaration),
            },
        });
        if fits {
            self.slots.resize(first + count as usize, EntityId::NONE);
        }
        if !is_range {
            self.settle_waiting(self.module.text(name));
        }
    }

    /// Binds the names among `nodes`, and leaves the range empty.
    #[inline]
    fn operands(&mut self, nodes: &mut Range<usize>) {
        while nodes.start < nodes.end {
            nodes.start = self.operands_by_shortcut(nodes.clone());
            if let Some(index) = nodes.next() {
                let name = self.body.nodes[index].span;
                self.bind_or_wait(
                    Cow::Borrowed(self.module.text(name)),
                    name,
                    User::Node(index as u32),
                );
            }
        }
    }

    /// Binds names up to one that has no shortcut, and gives its index.
    #[inline(never)]
    fn operands_by_shortcut(&mut self, range: Range<usize>) -> usize {
        let (source, nodes) = (self.module.source, &self.body.nodes[range.clone()]);
        let bindings = &mut self.names.bindings[range.clone()][..nodes.len()];
        let classes = &mut self.names.classes[range.clone()][..nodes.len()];
        let (locals, slots) = (&self.locals[..], &mut self.slots[..]);
        for index in 0..nodes.len() {
            let node = &nodes[index];
            if node.kind != OperandKind::Name {
                continue;
            }
            let Some(number) = node.numbered.number(source, node.span) else {
                return range.start + index;
            };
            let Some(declared) = self.scopes.shortcuts.range(node.numbered.stem(), number) else {
                return range.start + index;
            };
            let local = &locals[declared];
            let Some(first_slot) = local.first_slot else { return range.start + index };
            let slot = &mut slots[first_slot as usize + number as usize];
            if *slot == EntityId::NONE {
                *slot = local.add_entity(&mut self.names.entities, node.span);
            }
            (bindings[index], classes[index]) = (*slot, local.class.0);
        }
        range.end
    }

    fn local(&mut self, (index, number): (usize, u64), name: Span) -> EntityId {
        let local = &self.locals[index];
        let slot = match local.first_slot {
            Some(first) => &mut self.slots[first as usize + number as usize],
            None => self.sparse.entry((index, number)).or_insert(EntityId::NONE),
        };
        if *slot == EntityId::NONE {
            *slot = local.add_entity(&mut self.names.entities, name);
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
        let id = EntityId(self.names.entities.len() as u32);
        let register_kind = register_kind(declaration);
        self.names.entities.push(Entity {
            declaration,
            declared_at,
            first_use: name,
            register_kind,
        });
        self.outer.insert(text, id);
        Some(id)
    }
}

fn register_kind(declaration: Declaration) -> Kinds {
    let scalar = declaration
        .register()
        .filter(|register| register.specifiers.vector == 1 && register.dimensions.is_empty());
    scalar.map_or(Kinds::NONE, |register| Kinds::of(register.specifiers.ty))
}
