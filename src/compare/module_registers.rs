//! The registers that are declared outside the functions, as early ISA versions allow.

use rustc_hash::FxHashMap;

use crate::ast::Module;
use crate::isa::StateSpace;
use crate::source::Span;
use crate::view::{Declaration, Symbol, Symbols, Variable};

/// Their numbers, in order of first use. Each is known by its declaration and its place in that.
#[derive(Default)]
pub struct ModuleRegisters(FxHashMap<(Span, Option<u64>), u64>);

impl ModuleRegisters {
    pub fn of<'m>(module: &'m Module<'m>, symbols: &Symbols<'m>) -> Self {
        let declared: Vec<Span> =
            module.variables().filter(|&it| is_renamable(it)).map(Variable::name).collect();
        let mut functions: Vec<_> = module.functions().filter(|_| !declared.is_empty()).collect();
        // The order of the functions must not show in the numbers.
        functions.sort_by_key(|function| module.text(function.name()));
        let mut numbers = FxHashMap::default();
        for scope in functions.into_iter().filter_map(|function| symbols.scope(function)) {
            for (key, _) in scope.symbols().filter_map(|symbol| identify(module, symbol)) {
                if declared.binary_search(&key.0).is_ok() {
                    let next = numbers.len() as u64;
                    numbers.entry(key).or_insert(next);
                }
            }
        }
        Self(numbers)
    }

    /// The number and the declaration of a symbol, if it is such a register.
    pub fn find<'m>(&self, module: &Module, symbol: Symbol<'m>) -> Option<(u64, Variable<'m>)> {
        let (key, register) = identify(module, symbol)?;
        Some((*self.0.get(&key)?, register))
    }
}

fn is_renamable(variable: Variable) -> bool {
    variable.space() == StateSpace::Reg
        && variable.linkage().is_none()
        && variable.initializer().is_none()
}

fn identify<'m>(
    module: &Module,
    symbol: Symbol<'m>,
) -> Option<((Span, Option<u64>), Variable<'m>)> {
    let Declaration::Variable(register) = symbol.declaration else { return None };
    let digits = module.text(symbol.first_use).get(register.name().range().len()..)?;
    let place = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
    is_renamable(register).then_some(((register.name(), place), register))
}
