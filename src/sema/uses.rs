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
    /// Kernels times callees can be quadratic, so the searches share a budget.
    steps_left: usize,
}

/// The budget is this, or one step for each byte of the module if that is more.
const FEWEST_STEPS: usize = 2_000_000;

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
        Self { named: named.collect(), steps_left: module.source.len().max(FEWEST_STEPS) }
    }

    /// Each function that some body names, once for each such body.
    pub fn named_functions(&self) -> impl Iterator<Item = &'m Function> {
        self.named.values().flatten().filter_map(|declaration| match *declaration {
            Declaration::Function(function) => Some(function),
            _ => None,
        })
    }

    /// A kernel that it names is launched, not called, and so is left out. There is no answer once
    /// the budget is spent.
    pub fn reach(&mut self, start: &'m Function) -> Option<Reach<'m>> {
        let mut reach = Reach { functions: vec![start], variables: Vec::new() };
        let (mut seen, mut next) = (FxHashSet::from_iter([start.name]), 0);
        while let Some(function) = reach.functions.get(next) {
            for &declaration in self.named.get(&function.name).into_iter().flatten() {
                self.steps_left = self.steps_left.checked_sub(1)?;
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
        Some(reach)
    }
}
