//! Walks a function's body once, and binds each name to its declaration.

use rustc_hash::FxHashMap;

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
    names: Names<'m>,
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

/// Each label's statement, after the offset at which its block opens. The last comes first.
fn labels_by_block(body: &Body) -> Vec<(u32, u32)> {
    let (mut labels, mut blocks) = (Vec::new(), Vec::new());
    for (index, statement) in body.statements.iter().enumerate() {
        match statement.kind {
            StatementKind::Label => {
                labels.push((blocks.last().copied().unwrap_or(body.span.start), index as u32))
            }
            StatementKind::Open => blocks.push(statement.span.start),
            StatementKind::Close => drop(blocks.pop()),
            _ => {}
        }
    }
    labels.sort_by(|a, b| b.cmp(a));
    labels
}

impl<'m> Resolver<'m, '_> {
    fn statements(&mut self, mut strays: &[Span]) {
        let body = self.body;
        let mut labels = labels_by_block(body);
        self.declare_labels(&mut labels, body.span.start);
        for statement in &body.statements {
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
                            self.names.bindings[index] = self.resolve(node.span);
                        }
                    }
                }
                StatementKind::Open => {
                    self.scopes.open();
                    self.declare_labels(&mut labels, statement.span.start);
                }
                StatementKind::Close => self.scopes.close(statement.span.end),
                StatementKind::Item(index) => self.item(index),
                StatementKind::Label => {}
            }
        }
        strays.iter().for_each(|&stray| _ = self.refer(stray));
    }

    /// A label can be named anywhere in its block.
    fn declare_labels(&mut self, labels: &mut Vec<(u32, u32)>, block: u32) {
        while let Some((_, statement)) = labels.pop_if(|label| label.0 == block) {
            self.declare(
                self.body.statements[statement as usize].span,
                None,
                Declaration::Label(statement),
                block,
            );
        }
    }

    fn item(&mut self, index: u32) {
        let (name, declaration) = match &self.body.items[index as usize].kind {
            ItemKind::Variable(variable) => {
                self.declare_variable(variable, Declaration::Variable(variable));
                let addresses =
                    variable.initializer.iter().flat_map(|initializer| &initializer.addresses);
                return addresses.for_each(|address| _ = self.refer(address.name));
            }
            ItemKind::Function(function) => (function.name, Declaration::Function(function)),
            ItemKind::BranchTargets { name, labels } => {
                let mut targets = Vec::new();
                labels.iter().for_each(|label| self.branch_targets(label, &mut targets));
                self.names.branch_targets.insert(index, targets);
                (*name, Declaration::BranchTargets(index))
            }
            ItemKind::CallTargets { name, functions } => {
                functions.iter().for_each(|&function| _ = self.refer(function));
                (*name, Declaration::CallTargets(functions))
            }
            ItemKind::CallPrototype { name, prototype } => {
                (*name, Declaration::CallPrototype(prototype))
            }
            _ => return,
        };
        self.declare(name, None, declaration, name.start);
    }

    fn branch_targets(&mut self, label: &RangedName, targets: &mut Vec<EntityId>) {
        let Some(count) = label.count else { return targets.extend(self.refer(label.name)) };
        for number in 0..count.value {
            let name = [self.module.text(label.name), number.to_string().as_bytes()].concat();
            match self
                .scopes
                .find(&name)
                .filter(|found| self.scopes.declared[found.0].count.is_none())
            {
                Some(found) => targets.push(self.local(found, label.name)),
                None => return self.names.undeclared.push(label.name),
            }
        }
    }

    fn refer(&mut self, name: Span) -> Option<EntityId> {
        let id = Some(self.resolve(name)).filter(|&id| id != EntityId::NONE)?;
        self.names.directive_references.push((name, id));
        Some(id)
    }

    fn declare_variable(&mut self, variable: &'m Variable, declaration: Declaration<'m>) {
        if self.module.text(variable.name) != b"_" {
            self.declare(
                variable.name,
                variable.count.map(|count| count.value),
                declaration,
                variable.name.start,
            );
        }
    }

    fn declare(&mut self, name: Span, count: Option<u64>, declaration: Declaration<'m>, from: u32) {
        let scope = Span::new(from, self.body.span.end);
        if let Err((_, duplicate)) =
            self.scopes.declare(self.module.text(name), name, count, declaration, scope)
        {
            return self.names.duplicates.push(*duplicate);
        }
        // Memory follows the size of the body, whatever a range claims.
        let (first, count) = (self.slots.len(), count.unwrap_or(1));
        let fits = count == 1
            || count.saturating_add(first as u64) <= 4 * self.body.nodes.len() as u64 + 256;
        self.first_slots.push(fits.then_some(first as u32));
        if fits {
            self.slots.resize(first + count as usize, EntityId::NONE);
        }
    }

    #[inline(always)]
    fn resolve(&mut self, name: Span) -> EntityId {
        match self.scopes.find(self.module.text(name)) {
            Some(found) => self.local(found, name),
            None => self.outer(name),
        }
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

    #[inline(never)]
    fn outer(&mut self, name: Span) -> EntityId {
        let text = self.module.text(name);
        if let Some(&id) = self.outer.get(text) {
            return id;
        }
        let global = self.globals.visible_at(self.module, name);
        let global = global.map(|declared| (declared.declaration, Some(declared.name)));
        let Some((declaration, declared_at)) =
            global.or_else(|| Some((Declaration::Special(special_register(text)?), None)))
        else {
            self.names.undeclared.push(name);
            return EntityId::NONE;
        };
        let id = add_entity(&mut self.names.entities, declaration, declared_at, name);
        self.outer.insert(text, id);
        id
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
