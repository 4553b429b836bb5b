//! What rules can ask about a module and about one function.

use std::cell::{OnceCell, RefCell};
use std::ops::Deref;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::callees::ModuleCallees;
use super::demands::Demands;
use super::evidence::Verdict;
use super::launch::{Commented, LaunchSources};
use crate::analysis::Analysis;
use crate::ast::{Body, Function, FunctionKind, Instruction, ItemKind, Module};
use crate::demangle::{last_part, plain_name};
use crate::ir::{self, Ir, Unit};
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
    pub(super) launch_sources: LaunchSources<'m>,
    debug_words: OnceLock<FxHashSet<Box<[u8]>>>,
    launches: OnceLock<Commented>,
    may_suppress: OnceLock<bool>,
}

impl<'m> ModuleContext<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self {
            module,
            header: Header::of(module),
            globals: Globals::of(module),
            deployment: Deployment::default(),
            demands: None,
            launch_sources: LaunchSources::default(),
            debug_words: OnceLock::new(),
            launches: OnceLock::new(),
            may_suppress: OnceLock::new(),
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

    pub(super) fn commented_launches(&self) -> &Commented {
        self.launches
            .get_or_init(|| self.launch_sources.commented(self.module, self.may_suppress()))
    }

    /// Whether the text may have a `// ptxfmt:` comment.
    pub(super) fn may_suppress(&self) -> bool {
        *self.may_suppress.get_or_init(|| super::suppress::may_suppress(self.module.source))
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
    is_valid: bool,
    analysis: OnceCell<Analysis>,
    verdict: OnceCell<Verdict>,
    /// Whether the analyses may skip work that cannot yield a finding.
    pub takes_shortcuts: bool,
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
            is_valid: false,
            analysis: OnceCell::new(),
            verdict: OnceCell::new(),
            takes_shortcuts: true,
            most_explained: MOST_EXPLAINED,
            explained_mnemonics: RefCell::default(),
        };
        context.is_valid = !body.damaged && context.has_no_error();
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

    /// What the IR is made from. There is none where it would build on an error.
    pub fn unit(&self) -> Option<Unit<'_>> {
        let Self { outer, function, body, names, typing, .. } = self;
        self.is_valid.then_some(Unit { module: outer.module, function, body, names, typing })
    }

    /// The way to the analyses, for a function that is whole and valid.
    pub fn analysis(&self) -> Option<&Analysis> {
        (!self.is_partial()).then(|| self.local_analysis())?
    }

    /// As [`Self::analysis`], but also for an `asm` template that keeps its names to itself. It is
    /// for findings that hold whatever code comes before and after.
    pub fn local_analysis(&self) -> Option<&Analysis> {
        let unit = self.unit().filter(|_| self.owns_its_names())?;
        let lower =
            || Analysis::of(Ir::lower(unit, &ModuleCallees::of(self)), self.takes_shortcuts);
        Some(self.analysis.get_or_init(lower))
    }

    pub(super) fn verdict(&self) -> &Verdict {
        self.verdict.get_or_init(|| Verdict::of(self))
    }

    /// Whether an analysis that some rule asked for has stopped short.
    pub fn is_checked_in_part(&self) -> bool {
        let inlined = self.verdict.get().and_then(|it| it.inlined.as_ref());
        self.analysis.get().into_iter().chain(inlined).any(Analysis::is_partial)
    }

    /// Whether a run has gone through its callees too.
    pub(super) fn has_followed_calls(&self) -> bool {
        self.verdict.get().is_some_and(|it| it.inlined.is_some())
    }

    /// In backticks, and as in C++ if it is mangled.
    pub fn variable_name(&self, variable: &ir::Variable) -> String {
        self.short_name(variable.name)
    }

    /// The name at `span` in backticks: `tile` for `_ZZ6kernelE4tile`.
    pub fn short_name(&self, span: Span) -> String {
        let plain = plain_name(self.text(span));
        plain.map_or_else(|| self.code(span), |it| wording::code(last_part(&it)))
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

    fn has_no_error(&self) -> bool {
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
