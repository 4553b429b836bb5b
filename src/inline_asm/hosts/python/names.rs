//! The calls of a Python module, and what its names are bound to.

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_body};
use ruff_python_ast::{AnyNodeRef as Node, Expr, ExprCall, Operator, Stmt, StmtIf};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Function, span_of};
use crate::source::Span;

/// A tree that is deeper is not read. Python itself stops at 200 nested brackets.
const MOST_NESTED: usize = 256;

/// Where something stands.
#[derive(Clone, Copy, Default)]
pub struct Place<'a> {
    pub scope: usize,
    /// The innermost branch of an `if` around it within its scope, and that `if`.
    pub branch: Option<(Span, &'a StmtIf)>,
    /// Whether a loop, a `try` or a `match` stands between it and that branch or its scope.
    is_in_doubt: bool,
    is_in_loop: bool,
}

pub struct Call<'a> {
    pub node: &'a ExprCall,
    pub function: Function,
    pub place: Place<'a>,
    /// Whether it is a statement of its own.
    pub is_discarded: bool,
}

#[derive(Clone, Copy)]
pub struct Binding<'a> {
    /// Only an assignment to the name alone has one.
    pub value: Option<&'a Expr>,
    /// For a `+=`, where it starts. The value is then added to what the name is there.
    pub added_at: Option<u32>,
    /// Where it takes effect.
    pub at: u32,
    pub place: Place<'a>,
}

impl Binding<'_> {
    /// Whether it runs once whenever `branch` does.
    pub fn is_directly_in(&self, branch: Span) -> bool {
        !self.place.is_in_doubt && self.place.branch.is_some_and(|own| own.0 == branch)
    }
}

/// What a name stands for at one place.
pub enum Meaning<'n, 'a> {
    Bound(Binding<'a>),
    /// It depends on which branch of this `if` was taken. The bindings are in order.
    Chosen(&'a StmtIf, &'n [Binding<'a>]),
}

#[derive(Default)]
pub struct Names<'a> {
    pub calls: Vec<Call<'a>>,
    /// Where each `return` is, in order.
    pub returns: Vec<u32>,
    pub is_too_deep: bool,
    /// For each scope but the module's, which is 0, the one in which its other names are sought.
    parents: Vec<usize>,
    classes: FxHashSet<usize>,
    bindings: FxHashMap<(usize, &'a str), Vec<Binding<'a>>>,
    /// The names that some `global` or `nonlocal` may rebind.
    shared: FxHashSet<&'a str>,
    aliases: FxHashMap<&'a str, Function>,
    /// The nodes around the one that is visited, each with the place of its children.
    path: Vec<(Node<'a>, Place<'a>)>,
}

/// The extent of each branch, with its test.
pub fn branches(node: &StmtIf) -> impl Iterator<Item = Span> {
    let end = node.body.last().map_or(span_of(node), span_of);
    std::iter::once(span_of(node).to(end)).chain(node.elif_else_clauses.iter().map(span_of))
}

impl<'a> Names<'a> {
    pub fn of(module: &'a [Stmt]) -> Self {
        let mut names = Self::default();
        walk_body(&mut names, module);
        names
    }

    pub fn meaning(&self, name: &'a str, mut scope: usize, at: u32) -> Option<Meaning<'_, 'a>> {
        let own = scope;
        let bindings = loop {
            match self.bindings.get(&(scope, name)) {
                _ if self.shared.contains(name) => return None,
                Some(bindings) => break &bindings[..],
                None => scope = self.parents[scope.checked_sub(1)?],
            }
        };
        let before =
            if scope == own { bindings.partition_point(|it| it.at <= at) } else { bindings.len() };
        let last = *bindings[..before].last()?;
        if bindings.len() == 1 {
            return Some(Meaning::Bound(last));
        }
        // A loop may come round from a later binding, and a function may be called between two.
        let is_rebound = bindings.get(before).is_some_and(|next| next.place.is_in_loop);
        match last.place.branch {
            _ if last.place.is_in_doubt || is_rebound => None,
            Some((branch, node)) if !branch.touches(at) => {
                let is_all = scope == own || bindings[0].at > span_of(node).start;
                (is_all && !span_of(node).touches(at))
                    .then_some(Meaning::Chosen(node, &bindings[..before]))
            }
            _ => (scope == own).then_some(Meaning::Bound(last)),
        }
    }

    fn bind(&mut self, name: &'a str, binding: Binding<'a>) {
        self.bindings.entry((binding.place.scope, name)).or_default().push(binding);
    }

    fn note(&mut self, node: Node<'a>, parent: Option<Node<'a>>, place: Place<'a>) {
        let start = span_of(&node).start;
        let name = match node {
            Node::ExprName(name) if !name.ctx.is_load() => {
                let (value, at) = match parent {
                    Some(Node::StmtAssign(it)) => (Some(&*it.value), span_of(it).end),
                    Some(Node::StmtAnnAssign(it)) if it.value.is_none() => return,
                    Some(Node::StmtAnnAssign(it)) => (it.value.as_deref(), span_of(it).end),
                    Some(Node::StmtAugAssign(it)) if it.op == Operator::Add => {
                        (Some(&*it.value), span_of(it).end)
                    }
                    _ => (None, start),
                };
                let added_at = matches!(parent, Some(Node::StmtAugAssign(_))).then_some(start);
                return self.bind(&name.id, Binding { value, added_at, at, place });
            }
            Node::ExprCall(call) => {
                let name = match &*call.func {
                    Expr::Name(name) => name.id.as_str(),
                    Expr::Attribute(attribute) => attribute.attr.as_str(),
                    _ => return,
                };
                let function = Function::named(name).or(self.aliases.get(name).copied());
                let is_discarded = matches!(parent, Some(Node::StmtExpr(_)));
                let call =
                    function.map(|function| Call { node: call, function, place, is_discarded });
                return self.calls.extend(call);
            }
            Node::StmtReturn(it) => return self.returns.push(span_of(it).end),
            Node::StmtGlobal(it) => {
                return self.shared.extend(it.names.iter().map(|it| it.as_str()));
            }
            Node::StmtNonlocal(it) => {
                return self.shared.extend(it.names.iter().map(|it| it.as_str()));
            }
            Node::Alias(alias) => {
                let name = alias.asname.as_ref().unwrap_or(&alias.name);
                self.aliases.extend(Function::named(&alias.name).map(|it| (name.as_str(), it)));
                Some(name)
            }
            Node::Parameter(it) => Some(&it.name),
            Node::StmtFunctionDef(it) => Some(&it.name),
            Node::StmtClassDef(it) => Some(&it.name),
            Node::ExceptHandlerExceptHandler(it) => it.name.as_ref(),
            Node::PatternMatchAs(it) => it.name.as_ref(),
            Node::PatternMatchStar(it) => it.name.as_ref(),
            Node::PatternMatchMapping(it) => it.rest.as_ref(),
            _ => None,
        };
        if let Some(name) = name {
            self.bind(name.as_str(), Binding { value: None, added_at: None, at: start, place });
        }
    }

    fn place_within(
        &mut self,
        node: Node<'a>,
        parent: Option<Node<'a>>,
        place: Place<'a>,
    ) -> Place<'a> {
        let in_branch =
            |span, node| Place { branch: Some((span, node)), is_in_doubt: false, ..place };
        match (node, parent) {
            (Node::StmtIf(it), _) => in_branch(branches(it).next().unwrap_or_default(), it),
            (Node::ElifElseClause(clause), Some(Node::StmtIf(it))) => {
                in_branch(span_of(clause), it)
            }
            (Node::StmtFor(_) | Node::StmtWhile(_), _) => {
                Place { is_in_doubt: true, is_in_loop: true, ..place }
            }
            (Node::StmtTry(_) | Node::StmtMatch(_), _) => Place { is_in_doubt: true, ..place },
            (
                Node::StmtFunctionDef(_)
                | Node::StmtClassDef(_)
                | Node::ExprLambda(_)
                | Node::ExprGenerator(_)
                | Node::ExprListComp(_)
                | Node::ExprSetComp(_)
                | Node::ExprDictComp(_),
                _,
            ) => {
                // A method does not see the names of its class.
                let is_in_class = self.classes.contains(&place.scope);
                self.parents.push(if is_in_class {
                    self.parents[place.scope - 1]
                } else {
                    place.scope
                });
                self.classes.extend(node.is_stmt_class_def().then_some(self.parents.len()));
                Place { scope: self.parents.len(), ..Place::default() }
            }
            _ => place,
        }
    }
}

impl<'a> SourceOrderVisitor<'a> for Names<'a> {
    fn enter_node(&mut self, node: Node<'a>) -> TraversalSignal {
        let (parent, place) =
            self.path.last().map_or_else(Default::default, |it| (Some(it.0), it.1));
        self.note(node, parent, place);
        let within = self.place_within(node, parent, place);
        self.path.push((node, within));
        self.is_too_deep |= self.path.len() > MOST_NESTED;
        if self.path.len() > MOST_NESTED {
            TraversalSignal::Skip
        } else {
            TraversalSignal::Traverse
        }
    }

    fn leave_node(&mut self, _: Node<'a>) {
        self.path.pop();
    }
}
