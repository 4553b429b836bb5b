//! Matches the arguments and results of a call with a prototype.

use rustc_hash::FxHashSet;

use super::super::phrases::type_of;
use super::Call;
use crate::ast::item::Prototype;
use crate::ast::{Function, Operand, OperandKind, Variable};
use crate::isa::{DataType, Kinds, StateSpace};
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;
use crate::source::Span;
use crate::wording::counted;

pub struct Callee<'m> {
    pub name: Span,
    pub prototype: &'m Prototype,
}

/// What is wrong with an argument or a result.
enum Misfit<'m> {
    /// It is no register, constant or `.param` variable.
    Kind,
    OwnParameter,
    Constant,
    Type(&'m Variable),
    Alignment(&'m Variable),
}

impl Callee<'_> {
    /// Whether the call suits it. Only the first fault is reported.
    pub fn check(&self, context: &FunctionContext, report: &mut Report, call: Call) -> bool {
        // A header that could not be read lacks some of its parameters.
        context.module.damaged
            || (self.list(context, report, call, true) && self.list(context, report, call, false))
    }

    fn list(
        &self,
        context: &FunctionContext,
        report: &mut Report,
        call: Call,
        is_results: bool,
    ) -> bool {
        let (list, formals, noun) = match is_results {
            true => (call.results, &self.prototype.results, "result"),
            false => (call.arguments, &self.prototype.parameters, "argument"),
        };
        let actuals = list.into_iter().flat_map(Operand::parts);
        let given = actuals.clone().count();
        let omits_unsized =
            given > 0 && matches!(&formals.get(given..), Some([last]) if last.is_unsized());
        let name = || context.code(self.name);
        if given != formals.len() && !omits_unsized {
            let (wanted, given) = (counted(formals.len(), noun), counted(given, noun));
            let verb = if is_results { "returns" } else { "takes" };
            let span = list.unwrap_or(call.target).span();
            let finding =
                report.error(span, format!("{} {verb} {wanted}, but the call has {given}", name()));
            finding.label(self.name, "declared here");
            if is_results && list.is_none() {
                finding.help("write `call (_), ...` to drop a result");
            }
            return false;
        }
        for (number, (actual, formal)) in (1..).zip(actuals.zip(formals)) {
            if let Some(misfit) = misfit(context, actual, formal, is_results) {
                describe(
                    context,
                    report,
                    &misfit,
                    actual,
                    formal,
                    &format!("{noun} {number} of {}", name()),
                );
                return false;
            }
            if is_results && actual.constant().is_some() {
                report.warning(actual.span(), "a constant cannot receive a result").help("use `_`");
            }
        }
        true
    }
}

/// Those of `functions` that ask something new of a call. One that suits them suits all.
pub fn representatives<'m>(functions: impl Iterator<Item = &'m Function>) -> Vec<&'m Function> {
    let (mut names, mut counts, mut slots) =
        (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    let asks_more = |function: &&'m Function| {
        let Prototype { results, parameters, .. } = &function.prototype;
        let mut is_new = counts.insert((results.len(), parameters.len()));
        for (position, it) in results.iter().chain(parameters).enumerate() {
            let (ty, vector) = (it.specifiers.ty, it.specifiers.vector);
            is_new |= slots.insert((
                parameters.len(),
                position,
                ty,
                vector,
                &it.dimensions,
                it.alignment(),
            ));
        }
        is_new
    };
    functions.filter(|it| names.insert(it.name)).filter(asks_more).collect()
}

fn misfit<'m>(
    context: &FunctionContext<'m>,
    actual: Operand,
    formal: &Variable,
    is_result: bool,
) -> Option<Misfit<'m>> {
    match actual.kind() {
        OperandKind::Sink if is_result => return None,
        OperandKind::Int | OperandKind::Single | OperandKind::Double => {
            return (!takes_constant(formal, actual.kind())).then_some(Misfit::Constant);
        }
        _ if !actual.is_plain_name() => return Some(Misfit::Kind),
        _ => {}
    }
    let declaration = context.names.declaration(actual)?;
    let Some(variable) = declaration.variable() else { return Some(Misfit::Kind) };
    match (variable.specifiers.space, declaration) {
        (StateSpace::Param, Declaration::Parameter(_) | Declaration::Result(_)) => {
            Some(Misfit::OwnParameter)
        }
        (StateSpace::Reg | StateSpace::Param, _) if !is_compatible(variable, formal) => {
            Some(Misfit::Type(variable))
        }
        (StateSpace::Reg | StateSpace::Param, _) => {
            // An alignment that is invalid has its own finding.
            let [own, wanted] = [variable, formal].map(Variable::alignment);
            (own != wanted && own.is_power_of_two() && wanted.is_power_of_two())
                .then_some(Misfit::Alignment(variable))
        }
        _ => Some(Misfit::Kind),
    }
}

fn takes_constant(formal: &Variable, kind: OperandKind) -> bool {
    let ty = formal.specifiers.ty;
    match kind {
        _ if !formal.dimensions.is_empty() => false,
        _ if formal.specifiers.vector > 1 => {
            kind != OperandKind::Single || formal.element_size() == 4
        }
        _ if Kinds::UNTYPED.has(ty) => true,
        OperandKind::Int => Kinds::INTEGERS.has(ty),
        _ => Kinds::FLOATS.has(ty) || (kind == OperandKind::Single && ty == DataType::F16x2),
    }
}

fn is_compatible(actual: &Variable, formal: &Variable) -> bool {
    let types = [actual, formal].map(|it| it.specifiers.ty);
    let is_untyped =
        |it: &Variable| Kinds::UNTYPED.has(it.specifiers.ty) || it.specifiers.vector > 1;
    let is_either_untyped = is_untyped(actual) || is_untyped(formal);
    match (&actual.dimensions[..], &formal.dimensions[..]) {
        ([], []) => {
            let bits = |it: &Variable| it.specifiers.ty.bits() * u32::from(it.specifiers.vector);
            bits(actual) == bits(formal)
                && (is_either_untyped
                    || types[0] == types[1]
                    || types.contains(&DataType::F16x2)
                    || types.iter().all(|&ty| Kinds::INTEGERS.has(ty)))
        }
        ([_], [_]) => {
            (is_either_untyped || types[0] == types[1])
                && (formal.is_unsized() || actual.size() == formal.size())
        }
        _ => false,
    }
}

fn describe(
    context: &FunctionContext,
    report: &mut Report,
    misfit: &Misfit,
    actual: Operand,
    formal: &Variable,
    slot: &str,
) {
    let span = actual.full_span();
    let (text, wanted) = (context.code(span), type_of(formal));
    let (message, variable) = match *misfit {
        Misfit::Kind => {
            report
                .error(
                    span,
                    format!("{slot} must be a plain register, a constant or a `.param` variable"),
                )
                .help("put the value in a register first");
            return;
        }
        Misfit::OwnParameter => {
            report
                .error(
                    span,
                    format!(
                        "{text} is in this function's own header, so it cannot be used in a call"
                    ),
                )
                .help("copy it through a register or a `.param` variable of the body");
            return;
        }
        Misfit::Constant => {
            (format!("{slot} is {wanted}, so it cannot be the constant {text}"), None)
        }
        Misfit::Type(it) => {
            (format!("{text} is {}, but {slot} is {wanted}", type_of(it)), Some(it))
        }
        Misfit::Alignment(it) => {
            let (own, wanted) = (counted(it.alignment(), "byte"), formal.alignment());
            (format!("{text} is aligned to {own}, but {slot} to exactly {wanted}"), Some(it))
        }
    };
    let finding = report.error(span, message).label(formal.name, "it must match this");
    if let Some(variable) = variable {
        finding.label(variable.name, "declared here");
    }
}
