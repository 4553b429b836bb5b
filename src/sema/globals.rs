//! The names that belong to the whole module.

use super::names::Declaration;
use super::scope::{Declared, Duplicate, Scopes};
use crate::ast::{FunctionKind, ItemKind, Module};
use crate::isa::tables::special_register;
use crate::source::Span;

pub struct Globals<'m> {
    scopes: Scopes<'m>,
    /// Each later declaration of a name, with the one that stood until then.
    pub redeclared: Vec<Duplicate<'m>>,
}

impl<'m> Globals<'m> {
    pub fn of(module: &'m Module) -> Self {
        let mut globals = Self { scopes: Scopes::default(), redeclared: Vec::new() };
        // A function that a body declares is known in the rest of the module.
        for (within, item) in module.nested_items() {
            let (name, count, declaration) = match &item.kind {
                ItemKind::Variable(it) if within.is_none() => {
                    (it.name, it.count.map(|count| count.value), Declaration::Variable(it))
                }
                ItemKind::Function(it) if it.kind != FunctionKind::Fragment => {
                    (it.name, None, Declaration::Function(it))
                }
                _ => continue,
            };
            let scope = Span::new(name.start, module.source.len() as u32);
            if let Err((index, duplicate)) =
                globals.scopes.declare(module.text(name), name, count, declaration, scope)
            {
                let standing = &mut globals.scopes.declared[index];
                globals.redeclared.push(*duplicate);
                if declaration.is_definition() && !standing.declaration.is_definition() {
                    (standing.name, standing.declaration) = (name, declaration);
                }
            }
        }
        globals
    }

    /// One entry a name. It holds the definition, and its scope starts at the first declaration.
    pub fn declared(&self) -> &[Declared<'m>] {
        &self.scopes.declared
    }

    /// What the name at `name` stands for, if it has been declared by then.
    pub fn visible_at(&self, module: &Module, name: Span) -> Option<&Declared<'m>> {
        let (declared, _) = self.find(module.text(name))?;
        (declared.scope.start < name.start).then_some(declared)
    }

    /// What `name` stands for anywhere in the module, and its place in a range.
    pub fn find(&self, name: &[u8]) -> Option<(&Declared<'m>, u64)> {
        self.scopes.find(name).map(|(index, number)| (&self.scopes.declared[index], number))
    }
}

/// A register that `ptxas` declares in every module, though the manual does not name it.
pub const HIDDEN_REGISTER: &[u8] = b"A7";

/// Whether every module has a register of this name without declaring it.
pub fn is_predefined(name: &[u8]) -> bool {
    name == HIDDEN_REGISTER || (name.starts_with(b"%") && special_register(name).is_some())
}
