//! What each function refers to, and so what a kernel brings with it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::globals::Globals;
use super::names::{Declaration, Names};
use crate::ast::{Function, Module, Variable};
use crate::isa::StateSpace;
use crate::source::Span;

/// It resolves every body again, so a rule builds it only once a cheap test has failed.
pub struct Uses<'m> {
    /// The functions and variables that each function names, by the place of its own name.
    named: FxHashMap<Span, Vec<Declaration<'m>>>,
}

/// A function, and all that it can come to through the names in its body.
pub struct Reach<'m> {
    pub functions: Vec<&'m Function>,
    /// Those in memory that the functions name.
    pub variables: Vec<&'m Variable>,
}

impl<'m> Uses<'m> {
    pub fn of(module: &'m Module<'m>, globals: &Globals<'m>) -> Self {
        let named = module.functions().filter_map(|function| {
            let body = function.body.as_ref()?.unpacked_once();
            let entities = Names::of(module, globals, function, &body).entities.into_iter();
            let named = entities.filter(|it| match it.declaration {
                Declaration::Variable(variable) => variable.specifiers.space != StateSpace::Reg,
                declaration => matches!(declaration, Declaration::Function(_)),
            });
            Some((function.name, named.map(|it| it.declaration).collect()))
        });
        Self { named: named.collect() }
    }

    /// Each function that some body names, once for each such body.
    pub fn named_functions(&self) -> impl Iterator<Item = &'m Function> {
        self.named.values().flatten().filter_map(|declaration| match *declaration {
            Declaration::Function(function) => Some(function),
            _ => None,
        })
    }

    /// A kernel that it names is launched, not called, and so is left out.
    pub fn reach(&self, start: &'m Function) -> Reach<'m> {
        let mut reach = Reach { functions: vec![start], variables: Vec::new() };
        let (mut seen, mut next) = (FxHashSet::from_iter([start.name]), 0);
        while let Some(function) = reach.functions.get(next) {
            for &declaration in self.named.get(&function.name).into_iter().flatten() {
                match declaration {
                    Declaration::Function(it) if !it.is_kernel() && seen.insert(it.name) => {
                        reach.functions.push(it)
                    }
                    Declaration::Variable(it) if seen.insert(it.name) => reach.variables.push(it),
                    _ => {}
                }
            }
            next += 1;
        }
        reach
    }
}
