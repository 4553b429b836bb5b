mod arguments;

use rustc_hash::FxHashMap;

use self::arguments::{Callee, representatives};
use super::unsupported_directive::since;
use crate::ast::{Function, Instruction, Operand, OperandKind, Variable};
use crate::isa::{DataType, Op};
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "invalid-call",
    group: Group::Spec,
    summary: "A `call` that does not match the function that it calls.",
    explanation: "\
A call is written `call (results), function, (arguments);`, and a call through a register names a \
`.callprototype`, a `.calltargets` list or a table of functions at its end. Each argument is a \
register, a constant or a `.param` variable of the body, with the size and alignment of its \
parameter. Use `_` for a result that is not needed.",
    bad: ".func f(.reg .b32 a)\n{\n}\n.entry k()\n{\ncall f, (1, 2);\n}\n",
    good: ".func f(.reg .b32 a)\n{\n}\n.entry k()\n{\ncall f, (1);\n}\n",
    checks: &[Check::Function(check)],
};

#[derive(Clone, Copy)]
struct Call<'m> {
    results: Option<Operand<'m>>,
    target: Operand<'m>,
    arguments: Option<Operand<'m>>,
    /// What says which functions a register may point to.
    promise: Option<Operand<'m>>,
}

/// The [`representatives`] of each `.calltargets` list that a call has named.
type Lists<'m> = FxHashMap<Option<Span>, Vec<&'m Function>>;

fn check(context: &FunctionContext, report: &mut Report) {
    let calls =
        context.body.select(|it| matches!(it.decoded.as_ref()?.op, Op::Call(_)).then_some(()));
    let mut lists = Lists::default();
    // One without operands has had its finding.
    for (instruction, ()) in calls.filter(|(it, ())| it.operands().next().is_some()) {
        match parts(instruction) {
            Ok(call) => check_call(context, report, call, &mut lists),
            Err(operand) if operand.selector().is_some() => {
                let span = operand.full_span();
                report.error(
                    span,
                    format!(
                        "{} is not a valid name: a name cannot contain `.`",
                        context.code(span)
                    ),
                );
            }
            Err(operand) => {
                report
                    .error(operand.full_span(), "this operand is out of place in a call")
                    .help("write `call (results), function, (arguments);`, with the parentheses");
            }
        }
    }
}

/// The error is the operand that has no place.
fn parts(instruction: Instruction) -> Result<Call, Operand> {
    let mut operands = instruction.operands().peekable();
    let is_list = |it: &Operand| it.kind() == OperandKind::List;
    let results = operands.next_if(is_list);
    let Some(target) = operands.next_if(|it| it.is_plain_name()) else {
        return Err(operands.next().or(results).expect("the call has an operand"));
    };
    let arguments = operands.next_if(is_list);
    let promise = operands.next_if(|it| it.is_plain_name());
    match operands.next() {
        None => Ok(Call { results, target, arguments, promise }),
        // Most likely a result without its parentheses.
        Some(_) if results.is_none() && arguments.is_none() && promise.is_some() => Err(target),
        Some(surplus) => Err(surplus),
    }
}

fn error_at(context: &FunctionContext, report: &mut Report, name: Operand, rest: &str, help: &str) {
    let finding =
        report.error(name.span(), format!("{} {rest}", context.code(name.span()))).help(help);
    if let Some(declared_at) = context.names.entity(name).and_then(|it| it.declared_at) {
        finding.label(declared_at, "declared here");
    }
}

fn check_call<'m>(
    context: &FunctionContext<'m>,
    report: &mut Report,
    call: Call,
    lists: &mut Lists<'m>,
) {
    // An undeclared name has its own finding.
    let Some(target) = context.names.declaration(call.target) else { return };
    let mut fail = |name, rest: &str, help| error_at(context, report, name, rest, help);
    match (target, call.promise) {
        (Declaration::Function(function), _) if function.is_kernel() => fail(
            call.target,
            "is a kernel, which cannot be called",
            "move the code into a `.func`, and call that from both kernels",
        ),
        (Declaration::Function(_), Some(surplus)) => fail(
            surplus,
            "cannot follow the name of a function",
            "arguments go in parentheses, and only a call through a register names a prototype",
        ),
        (Declaration::Function(function), None) => _ = against(context, report, call, function),
        _ if target.register().is_none() => fail(
            call.target,
            &format!("is a {}, which cannot be called", target.noun()),
            "call a `.func`, or a register that holds the address of one",
        ),
        (_, None) => fail(
            call.target,
            "is a register, so the call must end with the name of a prototype",
            "declare one first, as in `proto: .callprototype _ (.param .b32 _);`",
        ),
        (_, Some(promise)) => indirect(context, report, call, promise, lists),
    }
}

/// Whether the call suits `function`.
fn against(
    context: &FunctionContext,
    report: &mut Report,
    call: Call,
    function: &Function,
) -> bool {
    Callee { name: function.name, prototype: &function.prototype }.check(context, report, call)
}

fn indirect<'m>(
    context: &FunctionContext<'m>,
    report: &mut Report,
    call: Call,
    promise: Operand,
    lists: &mut Lists<'m>,
) {
    use DataType::*;
    let (Some(pointer), Some(entity)) =
        (context.names.entity(call.target), context.names.entity(promise))
    else {
        return;
    };
    if ![B32, U32, S32, B64, U64, S64].into_iter().any(|ty| pointer.register_kind.has(ty)) {
        let help = "a pointer to a function is a `.u64` or `.u32` register";
        return error_at(context, report, call.target, "cannot hold a function's address", help);
    }
    let function_at = |name| match context.globals.visible_at(context.module, name)?.declaration {
        Declaration::Function(function) => Some(function),
        _ => None,
    };
    let table = entity.declaration.variable().and_then(first_entry);
    match (entity.declaration, table.and_then(function_at)) {
        (Declaration::CallPrototype(prototype), _) => {
            let name = entity.declared_at.unwrap_or(promise.span());
            Callee { name, prototype }.check(context, report, call);
        }
        (Declaration::CallTargets(names), _) => {
            let functions = (lists.entry(entity.declared_at))
                .or_insert_with(|| representatives(names.iter().copied().filter_map(function_at)));
            functions.iter().all(|function| against(context, report, call, function));
        }
        (_, Some(function)) => {
            if since!(2, 1, 20).is_met(
                context,
                report,
                call.target.span(),
                "a call through a register",
            ) {
                against(context, report, call, function);
            }
        }
        _ if entity.declaration.register().is_some() && call.results.is_none() => error_at(
            context,
            report,
            promise,
            "is a register, but a call through a register ends with the name of a prototype",
            "arguments go in parentheses",
        ),
        (other, _) => error_at(
            context,
            report,
            promise,
            &format!("is a {}, which does not say what the call passes", other.noun()),
            "end with a `.callprototype`, a `.calltargets` list or an array of functions; results go in parentheses",
        ),
    }
}

/// The name that a table of functions starts with.
fn first_entry(table: &Variable) -> Option<Span> {
    let initializer = table.initializer.as_ref().filter(|_| !table.dimensions.is_empty())?;
    let name = initializer.addresses.first()?.name;
    initializer.shallowest?.span.touches(name.start).then_some(name)
}
