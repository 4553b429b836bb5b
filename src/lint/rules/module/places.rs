//! Every variable and parameter of a module, with where it is declared.

use crate::ast::item::Prototype;
use crate::ast::{Function, FunctionKind, ItemKind, Module, Variable};

#[derive(Clone, Copy)]
pub enum Place<'m> {
    Module,
    Body(&'m Function),
    Parameter { owner: Owner<'m>, is_last: bool },
    Result { owner: Owner<'m>, all: &'m [Variable] },
}

#[derive(Clone, Copy)]
pub enum Owner<'m> {
    Function(&'m Function),
    CallPrototype,
}

impl<'m> Place<'m> {
    pub fn owner(self) -> Option<Owner<'m>> {
        match self {
            Self::Parameter { owner, .. } | Self::Result { owner, .. } => Some(owner),
            Self::Module | Self::Body(_) => None,
        }
    }

    /// The function whose parameter or result it is.
    pub fn header_of(self) -> Option<&'m Function> {
        if let Some(Owner::Function(function)) = self.owner() { Some(function) } else { None }
    }

    pub fn is_kernel_parameter(self) -> bool {
        self.header_of().is_some_and(Function::is_kernel)
    }

    /// Whether storage is set aside for it, which it is not in a mere declaration of a function.
    pub fn has_storage(self) -> bool {
        self.owner().is_none() || self.header_of().is_some_and(|it| it.body.is_some())
    }
}

pub fn for_each_variable<'m>(module: &'m Module, mut visit: impl FnMut(Place<'m>, &'m Variable)) {
    for (within, item) in module.nested_items() {
        let (owner, prototype): (_, &Prototype) = match &item.kind {
            ItemKind::Variable(variable) => {
                visit(within.map_or(Place::Module, Place::Body), variable);
                continue;
            }
            // The parameters of a fragment are the operands of an `asm` statement.
            ItemKind::Function(it) if it.kind != FunctionKind::Fragment => {
                (Owner::Function(it), &it.prototype)
            }
            ItemKind::CallPrototype { prototype, .. } => (Owner::CallPrototype, prototype),
            _ => continue,
        };
        let all = &prototype.results;
        all.iter().for_each(|it| visit(Place::Result { owner, all }, it));
        for (number, parameter) in (1..).zip(&prototype.parameters) {
            visit(
                Place::Parameter { owner, is_last: number == prototype.parameters.len() },
                parameter,
            );
        }
    }
}
