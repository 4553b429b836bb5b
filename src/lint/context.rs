//! What rules can ask about a module and about one function.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::demands::Demands;
use crate::ast::{Body, Function, FunctionKind, Instruction, ItemKind, Module};
use crate::flow::{Analyses, Doubts, Flow};
use crate::isa::Deployment;
use crate::isa::gate::Demand;
use crate::lexer::words;
use crate::sema::operands::Typing;
use crate::sema::{Declaration, Declared, Globals, Header, Names};
use crate::source::Span;
use crate::wording;

/// How many faults of a module are explained in full, at least.
pub const MOST_EXPLAINED: usize = 2000;

pub struct ModuleContext<'m> {
    pub module: &'m Module<'m>,
    pub header: Header,
    pub globals: Globals<'m>,
    pub deployment: Deployment,
    pub demands: Option<&'m Demands>,
    debug_words: OnceLock<FxHashSet<Box<[u8]>>>,
}

impl<'m> ModuleContext<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self {
            module,
            header: Header::of(module),
            globals: Globals::of(module),
            deployment: Deployment::default(),
            demands: None,
            debug_words: OnceLock::new(),
        }
    }

    pub fn judging(mut self, deployment: Deployment, demands: Option<&'m Demands>) -> Self {
        if demands.is_some() {
            (self.header.platform.version, self.header.platform.target) = (None, None);
        }
        (self.deployment, self.demands) = (deployment, demands);
        self
    }

    /// Whether the header meets a demand that the text at `span` makes. Every error that depends
    /// on the version or the target asks here, which is how `requires` learns of it.
    #[inline]
    pub fn meets(&self, span: Span, demand: Demand) -> bool {
        if let Some(demands) = self.demands {
            demands.note([(span, demand)]);
        }
        self.header.platform.meets(demand)
    }

    /// Whether a `.section` or an `@@DWARF` line mentions `name`.
    pub fn is_in_debug_info(&self, name: &[u8]) -> bool {
        let collect = || {
            let items = self.module.all_items();
            let debug =
                items.filter(|it| matches!(it.kind, ItemKind::Section(_) | ItemKind::Dwarf));
            debug.flat_map(|it| words(self.text(it.span))).map(Box::from).collect()
        };
        self.debug_words.get_or_init(collect).contains(name)
    }

    #[inline]
    pub fn text(&self, span: Span) -> &'m [u8] {
        self.module.text(span)
    }

    /// The text of `span`, in backticks, for a message.
    pub fn code(&self, span: Span) -> String {
        wording::code(self.text(span))
    }
}

pub struct FunctionContext<'m> {
    outer: &'m ModuleContext<'m>,
    pub function: &'m Function,
    pub body: &'m Body,
    pub names: Names<'m>,
    pub typing: Typing<'m>,
    /// There are none for a function that is damaged or invalid.
    analyses: Option<Analyses>,
    /// For how many faults it may search for what was meant, which costs far more than finding them.
    pub most_explained: usize,
    explained_mnemonics: RefCell<FxHashSet<u32>>,
}

impl<'m> FunctionContext<'m> {
    /// There is none for a function without a body.
    pub fn new(outer: &'m ModuleContext<'m>, function: &'m Function) -> Option<Self> {
        Some(Self::with_body(outer, function, function.body()?))
    }

    /// `body` is that of `function`, and need not outlive the checks.
    pub fn with_body(outer: &'m ModuleContext<'m>, function: &'m Function, body: &'m Body) -> Self {
        let names = Names::of(outer.module, &outer.globals, function, body);
        let typing = Typing::of(outer.module, &outer.header, body, &names);
        let mut context = Self {
            outer,
            function,
            body,
            names,
            typing,
            analyses: None,
            most_explained: MOST_EXPLAINED,
            explained_mnemonics: RefCell::default(),
        };
        context.analyses = (!body.damaged && context.is_valid()).then(Analyses::default);
        context
    }

    /// Whether the mnemonic of `instruction` is among the first [`Self::most_explained`] to ask.
    pub fn may_explain(&self, instruction: Instruction) -> bool {
        let mut explained = self.explained_mnemonics.borrow_mut();
        explained.contains(&instruction.mnemonic)
            || (explained.len() < self.most_explained && explained.insert(instruction.mnemonic))
    }

    /// Whether `instruction` is among the first [`Self::most_explained`] whose operands do not fit.
    pub fn may_explain_operands(&self, instruction: Instruction) -> bool {
        let first_unexplained = self.typing.mismatches.get(self.most_explained);
        first_unexplained.is_none_or(|(other, _)| instruction.index < other.index)
    }

    /// The way to the flow analyses. There is none where they would build on an error.
    pub fn flow(&self) -> Option<Flow<'_>> {
        self.local_flow().filter(|_| !self.is_partial())
    }

    /// As [`Self::flow`], but also for an `asm` template that keeps its names to itself. It is for
    /// findings that hold whatever code comes before and after.
    pub fn local_flow(&self) -> Option<Flow<'_>> {
        let Self { outer, function, body, names, typing, analyses, .. } = self;
        let analyses = analyses.as_ref().filter(|_| self.owns_its_names())?;
        Some(Flow { module: outer.module, function, body, names, typing, analyses })
    }

    /// The flow, unless a quick survey has cleared the function of all these kinds of fault.
    pub fn flow_if(&self, doubts: Doubts) -> Option<Flow<'_>> {
        self.flow().and_then(|_| self.local_flow_if(doubts))
    }

    /// As [`Self::flow_if`], with the reach of [`Self::local_flow`].
    pub fn local_flow_if(&self, doubts: Doubts) -> Option<Flow<'_>> {
        self.local_flow().filter(|flow| flow.doubts().intersects(doubts))
    }

    /// Whether every use of the names that it declares is in sight.
    pub fn owns_its_names(&self) -> bool {
        let is_own =
            |it: &Declared| it.is_in_block() || matches!(it.declaration, Declaration::Parameter(_));
        !self.is_partial()
            || (self.module.template
                && !self.body.damaged
                && self.names.declared.iter().all(is_own))
    }

    fn is_valid(&self) -> bool {
        self.typing.mismatches.is_empty()
            && self.names.undeclared.is_empty()
            && self.names.duplicates.is_empty()
            && self.body.mnemonics.iter().all(|mnemonic| mnemonic.decoded.is_some())
    }

    /// Whether statements, declarations or uses may be missing, as after a syntax error.
    pub fn is_partial(&self) -> bool {
        self.body.damaged
            || self.module.damaged
            || self.names.is_cut_short
            || self.function.kind == FunctionKind::Fragment
    }
}

impl<'m> Deref for FunctionContext<'m> {
    type Target = ModuleContext<'m>;

    fn deref(&self) -> &Self::Target {
        self.outer
    }
}
