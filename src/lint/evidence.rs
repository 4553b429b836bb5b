//! The faults that a run has shown, and the words that the rules share to describe them.

use rustc_hash::FxHashSet;

use super::callees::ModuleCallees;
use super::context::FunctionContext;
use super::rule::Report;
use crate::analysis::Analysis;
use crate::analysis::run::{self, Event, Fault, FaultKind, Launch};
use crate::diagnostic::{Finding, Severity};
use crate::ir::{Inst, InstId, Ir, Operation, Source};
use crate::source::Span;

/// The label at the kernel, on a fault in one of its callees.
const CALLED_HERE: &str = "when this kernel calls it";

#[derive(Default)]
pub struct Verdict {
    /// The kernel with its callees, if it has any that matter.
    pub(super) inlined: Option<Analysis>,
    faults: Vec<(Fault, Launch)>,
}

impl Verdict {
    pub(super) fn of(context: &FunctionContext) -> Self {
        let Some((own, unit)) = context.analysis().zip(context.unit()) else {
            return Self::default();
        };
        let is_loud = |it: &crate::ir::Operand| {
            matches!(it.source, Source::Function { is_known_to_be_silent: false, .. })
        };
        let calls = || {
            own.ir
                .landmarks()
                .filter(|it| it.operation() == Operation::Call)
                .any(|it| it.operands().iter().any(is_loud))
        };
        let inlines =
            context.function.is_kernel() && own.ir.has(|it| it == Operation::Call) && calls();
        let inlined =
            inlines.then(|| own.like(Ir::with_callees(unit, &ModuleCallees::of(context))));
        Self { faults: run::faults(inlined.as_ref().unwrap_or(own), &context.subject()), inlined }
    }
}

/// One fault, with what is needed to describe it.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    context: &'a FunctionContext<'a>,
    pub ir: &'a Ir,
    pub fault: &'a Fault,
    pub kind: FaultKind,
    pub launch: Launch,
}

impl<'a> FunctionContext<'a> {
    pub fn evidence(&'a self) -> impl Iterator<Item = Evidence<'a>> {
        let verdict = self.verdict();
        verdict.faults.iter().filter_map(move |(fault, launch)| {
            let ir = &verdict.inlined.as_ref().or(self.analysis())?.ir;
            Some(Evidence { context: self, ir, fault, kind: fault.kind, launch: *launch })
        })
    }
}

impl<'a> Evidence<'a> {
    pub fn inst(self) -> Inst<'a> {
        self.ir.inst(self.fault.at.inst)
    }

    pub fn mnemonic(self, inst: InstId) -> Span {
        self.ir.inst(inst).mnemonic_span(self.context.module.source)
    }

    /// The mnemonic of the instruction at fault, in backticks.
    pub fn name(self) -> String {
        self.context.code(self.mnemonic(self.fault.at.inst))
    }

    /// The shared address of an instruction or, failing that, its first address or its mnemonic.
    pub fn address(self, inst: InstId) -> Span {
        let accesses = self.ir.inst(inst).accesses();
        let shared = accesses.clone().find(|it| it.may_be_in(crate::isa::StateSpace::Shared));
        shared.or_else(|| accesses.clone().next()).map_or_else(|| self.mnemonic(inst), |it| it.span)
    }

    /// "thread 33", or "thread (1, 2)" in a block of several rows.
    pub fn thread(self, event: Event) -> String {
        match (self.launch.position(event.thread), self.launch.block) {
            ([x, ..], [_, 1, 1]) => format!("thread {x}"),
            ([x, y, _], [.., 1]) => format!("thread ({x}, {y})"),
            ([x, y, z], _) => format!("thread ({x}, {y}, {z})"),
        }
    }

    pub fn own_thread(self) -> String {
        self.thread(self.fault.at)
    }

    /// The variable, in backticks.
    pub fn variable(self) -> String {
        let name = |(id, _)| self.context.variable_name(&self.ir.variables[id as usize]);
        self.fault.location.map_or("shared memory".into(), name)
    }

    /// "byte 4 of `tile`".
    pub fn place(self) -> String {
        let offset = self.fault.location.map_or(String::new(), |it| format!("byte {} of ", it.1));
        offset + &self.variable()
    }

    /// Reports it with the launch that shows it.
    pub fn warn<'r>(self, report: &'r mut Report, span: Span, message: String) -> &'r mut Finding {
        let block = match self.launch.block {
            [x, 1, 1] => x.to_string(),
            [x, y, 1] => format!("{x} by {y}"),
            [x, y, z] => format!("{x} by {y} by {z}"),
        };
        let finding = report.warning(span, format!("{message} (in a block of {block})"));
        let (body, kernel) = (self.context.body.span, self.context.function.name);
        if !body.touches(span.start) {
            finding.label(kernel, CALLED_HERE);
        }
        finding
    }
}

/// The kernel through which a fault in a callee was found.
fn caller(finding: &Finding) -> Option<Span> {
    finding.labels.iter().find(|it| it.message == CALLED_HERE).map(|it| it.span)
}

/// The rule and the places of a finding, whichever of them comes first and whoever the caller is.
fn identity(finding: &Finding) -> (&'static str, Vec<Span>) {
    let labels = finding.labels.iter().filter(|it| it.message != CALLED_HERE);
    let mut places: Vec<Span> = labels.map(|it| it.span).chain([finding.span]).collect();
    places.sort_unstable();
    (finding.rule, places)
}

/// Of the findings of one kernel, drops those that only another call of the same callee adds.
pub(super) fn drop_repeated_calls(findings: &mut Vec<Finding>) {
    let mut seen = FxHashSet::default();
    findings.retain(|it| it.severity == Severity::Error || seen.insert(identity(it)));
}

/// Keeps one finding for a fault in a callee: its own or, failing that, that of the first kernel.
pub(super) fn drop_repeated_callers(findings: &mut Vec<Finding>) {
    let mut called: Vec<Finding> = findings.extract_if(.., |it| caller(it).is_some()).collect();
    if called.is_empty() {
        return;
    }
    let own: FxHashSet<_> = findings.iter().map(|it| (it.rule, it.span.start)).collect();
    let mut seen = FxHashSet::default();
    called.sort_by_key(caller);
    called.retain(|it| !own.contains(&(it.rule, it.span.start)) && seen.insert(identity(it)));
    findings.append(&mut called);
}

/// "lane 3", "lanes 16 to 31", "the lanes `0xaaaaaaaa`".
pub fn lanes(mask: u32) -> String {
    let (first, count) = (mask.trailing_zeros(), mask.count_ones());
    match count {
        1 => format!("lane {first}"),
        _ if first + count + mask.leading_zeros() == u32::BITS => {
            format!("lanes {first} to {}", first + count - 1)
        }
        _ => format!("the lanes `{mask:#010x}`"),
    }
}

#[cfg(test)]
mod tests;
