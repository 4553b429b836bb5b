//! What the names in a function refer to, and what the manual calls each operand.

use std::cell::OnceCell;

use super::variable::Variable;
use crate::ast::{Body, Function, Instruction, Module, Operand, OperandKind};
use crate::isa::schema::Role;
use crate::isa::signature::{Expected, Shape};
use crate::sema::operands::Typing;
use crate::sema::{self, EntityId, Globals, Names};
use crate::source::Span;

/// The names that belong to a whole module. It comes from [`Module::symbols`].
pub struct Symbols<'m> {
    module: &'m Module<'m>,
    header: sema::Header,
    globals: Globals<'m>,
}

/// The names of one function, resolved. Its methods take only parts of that function.
pub struct Scope<'m> {
    module: &'m Module<'m>,
    header: sema::Header,
    body: &'m Body,
    names: Names<'m>,
    typing: OnceCell<Typing<'m>>,
}

/// One thing that a function names. Each register of a range is a symbol of its own.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Symbol<'m> {
    /// Its place among [`Scope::symbols`].
    pub index: usize,
    /// What it is.
    pub declaration: Declaration<'m>,
    /// The name in its declaration. A special register has none.
    pub declared_at: Option<Span>,
    /// Where the function first names it.
    pub first_use: Span,
}

/// What a name stands for.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Declaration<'m> {
    /// A register or a variable, of the module or of a body.
    Variable(Variable<'m>),
    /// A parameter or a result.
    Parameter(Variable<'m>),
    /// A function: its definition, if the module has that.
    Function(&'m Function),
    /// A label in the code.
    Label,
    /// The label of `.branchtargets`, `.calltargets` or `.callprototype`.
    Targets,
    /// A special register, such as `%tid`.
    SpecialRegister,
}

/// An operand, with what the manual says of it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct NamedOperand<'m> {
    /// Such as `d` or `a`.
    pub name: &'static str,
    /// The operand.
    pub operand: Operand<'m>,
    /// Whether the instruction reads it or, for an address, the memory there.
    pub is_read: bool,
    /// Whether the instruction writes it or, for an address, the memory there.
    pub is_written: bool,
}

impl Module<'_> {
    /// Resolves the names of its variables and functions.
    pub fn symbols(&self) -> Symbols<'_> {
        Symbols { module: self, header: sema::Header::of(self), globals: Globals::of(self) }
    }
}

impl<'m> Symbols<'m> {
    /// The variable or function of that name.
    pub fn find(&self, name: &[u8]) -> Option<Declaration<'m>> {
        Some(Declaration::of(self.globals.find(name)?.0.declaration))
    }

    /// Resolves the names in a function of the module, unless it is only declared.
    pub fn scope(&self, function: &'m Function) -> Option<Scope<'m>> {
        let (module, body) = (self.module, function.body()?);
        let names = Names::of(module, &self.globals, function, body);
        Some(Scope { module, header: self.header, body, names, typing: OnceCell::new() })
    }
}

impl<'m> Declaration<'m> {
    #[inline]
    fn of(declaration: sema::Declaration<'m>) -> Self {
        use sema::Declaration as Tree;
        match declaration {
            Tree::Variable(it) => Self::Variable(Variable::declared(it)),
            Tree::Parameter(it) | Tree::Result(it) => Self::Parameter(Variable::parameter(it)),
            Tree::Function(it) => Self::Function(it),
            Tree::Label(_) => Self::Label,
            Tree::BranchTargets(_) | Tree::CallTargets(_) | Tree::CallPrototype(_) => Self::Targets,
            Tree::Special(_) => Self::SpecialRegister,
        }
    }
}

impl<'m> Scope<'m> {
    #[inline]
    fn at(&self, index: usize) -> Symbol<'m> {
        let sema::Entity { declaration, declared_at, first_use, .. } = self.names.entities[index];
        Symbol { index, declaration: Declaration::of(declaration), declared_at, first_use }
    }

    /// All that the function refers to.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = Symbol<'m>> {
        (0..self.names.entities.len()).map(|index| self.at(index))
    }

    /// What an operand refers to, if it is a name that is declared.
    #[inline]
    pub fn symbol(&self, name: Operand) -> Option<Symbol<'m>> {
        self.names.id(name).map(|id| self.at(id.index()))
    }

    /// What a name in a directive or an initializer of the body refers to. For `label<N>` in
    /// `.branchtargets`, that is each label of the range.
    pub fn symbols_at(&self, name: Span) -> impl Iterator<Item = Symbol<'m>> {
        let references = &self.names.directive_references;
        let from = &references[references.partition_point(|it| it.0 < name)..];
        from.iter()
            .take_while(move |it| it.0 == name)
            .map(|&(_, EntityId(id))| self.at(id as usize))
    }

    /// Where a block declares a name for the second time.
    pub fn duplicates(&self) -> impl Iterator<Item = Span> {
        self.names.duplicates.iter().map(|duplicate| duplicate.second.name)
    }

    /// The operands of a valid instruction, from left to right. Both halves of `d|p` are there, and
    /// the parts of `[texture, coordinates]` follow the whole. Those of `call` are `results`,
    /// `callee`, `arguments` and `prototype`.
    pub fn operands(&self, instruction: Instruction<'m>) -> Vec<NamedOperand<'m>> {
        let typing = (self.typing)
            .get_or_init(|| Typing::of(self.module, &self.header, self.body, &self.names));
        let mut named = Vec::new();
        for (operand, expected) in typing.operands(instruction) {
            if matches!(expected.shape, Shape::Call) {
                return call_operands(instruction);
            }
            name_operand(operand, expected, &mut named);
        }
        named
    }

    /// The operand that has this name in [`Self::operands`].
    pub fn operand(&self, instruction: Instruction<'m>, name: &str) -> Option<Operand<'m>> {
        Some(self.operands(instruction).into_iter().find(|it| it.name == name)?.operand)
    }
}

impl<'m> NamedOperand<'m> {
    fn new(name: &'static str, operand: Operand<'m>, role: Role) -> Self {
        let is_read = matches!(role, Role::Read | Role::ReadWrite);
        Self { name, operand, is_read, is_written: matches!(role, Role::Write | Role::ReadWrite) }
    }
}

fn name_operand<'m>(operand: Operand<'m>, expected: &Expected, named: &mut Vec<NamedOperand<'m>>) {
    if !matches!(expected.shape, Shape::Pair(_)) {
        named.push(NamedOperand::new(expected.name, operand, expected.role));
    }
    if let Shape::Pair(parts) | Shape::Tuple(parts) = &expected.shape {
        operand.parts().zip(parts).for_each(|(part, it)| name_operand(part, it, named));
    }
}

fn call_operands(call: Instruction<'_>) -> Vec<NamedOperand<'_>> {
    let mut has_callee = false;
    let name = |operand: Operand<'_>| {
        let is_list = operand.kind() == OperandKind::List;
        let named = match (is_list, has_callee) {
            (true, false) => ("results", Role::Write),
            (false, false) => ("callee", Role::Read),
            (true, true) => ("arguments", Role::Read),
            (false, true) => ("prototype", Role::Refer),
        };
        has_callee |= !is_list;
        named
    };
    let names = call.operands().map(name);
    call.operands().zip(names).map(|(it, (name, role))| NamedOperand::new(name, it, role)).collect()
}
