use super::phrases::calls_not_followed;
use super::unresolved_extern::needs_linking;
use super::unsupported_directive::since;
use crate::ast::item::{Item, Linkage};
use crate::ast::{Function, ItemKind, Variable};
use crate::diagnostic::Severity;
use crate::isa::{StateSpace, Suffix, Target};
use crate::lint::rules::prelude::*;
use crate::sema::Uses;

pub const RULE: Rule = Rule {
    name: "space-limit",
    group: Group::Spec,
    summary: "More parameters, shared memory or constants than there is room for.",
    explanation: "\
A kernel's parameters may take 4352 bytes, or 32764 from `.version 8.1` and `sm_70` on. The `.const` \
variables of a module may take 64 KiB.

A kernel's static shared memory, with that of the functions it calls, may take 48 KiB; more must be \
`.extern .shared` and requested at launch. Code for an `a` target may have all that the GPU has, and \
older PTX can be compiled for one. So this is an error only where no GPU has room, and otherwise a \
warning. It is a note if the module needs linking, since `ptxas` then leaves the limit to the linker.",
    bad: ".const .b8 table[70000];\n",
    good: ".global .b8 table[70000];\n",
    checks: &[Check::Module(parameters), Check::Module(shared), Check::Module(constants)],
};

const CONSTANT_BYTES: u64 = 64 << 10;
const PARAMETER_BYTES: u64 = 4352;
const LARGE_PARAMETER_BYTES: u64 = 32764;

fn bytes(variable: &Variable) -> u64 {
    variable.size().filter(|_| !variable.specifiers.ty.is_opaque()).unwrap_or(0)
}

/// Padding is left out, since `ptxas` may reorder the variables to avoid it.
fn total<'m>(variables: impl IntoIterator<Item = &'m Variable>) -> u64 {
    variables.into_iter().map(bytes).fold(0, u64::saturating_add)
}

fn defines(variable: &Variable, space: StateSpace) -> bool {
    variable.specifiers.space == space && variable.linkage() != Some(Linkage::Extern)
}

fn defined_in(items: &[Item], space: StateSpace) -> impl Iterator<Item = &Variable> {
    items.iter().filter_map(move |item| match &item.kind {
        ItemKind::Variable(variable) if defines(variable, space) => Some(variable),
        _ => None,
    })
}

fn kernels<'m>(context: &ModuleContext<'m>) -> impl Iterator<Item = &'m Function> {
    context.module.functions().filter(|it| it.is_kernel() && it.body.is_some())
}

/// The lowest limit that `size` is over and that the header does not lift.
fn parameter_limit(context: &ModuleContext, kernel: &Function, size: u64) -> u64 {
    [(256, since!(1, 5)), (PARAMETER_BYTES, since!(8, 1, 70))]
        .into_iter()
        .find(|&(limit, lifted)| size > limit && !context.meets(kernel.name, lifted.0))
        .map_or(LARGE_PARAMETER_BYTES, |(limit, _)| limit)
}

fn parameters(context: &ModuleContext, report: &mut Report) {
    for kernel in kernels(context).filter(|_| !context.header.is_newer()) {
        let parameters = &kernel.prototype.parameters;
        let size = parameters.iter().filter(|it| bytes(it) > 0).fold(0_u64, |end, it| {
            let start = end.checked_next_multiple_of(it.alignment()).unwrap_or(end);
            start.saturating_add(bytes(it))
        });
        let limit = parameter_limit(context, kernel, size);
        if size > limit
            && let Some(largest) = parameters.iter().max_by_key(|it| bytes(it))
        {
            let name = context.code(kernel.name);
            report
                .error(
                    largest.name,
                    format!("the parameters of {name} take {size} bytes, and the limit is {limit}"),
                )
                .help(match limit < LARGE_PARAMETER_BYTES && size <= LARGE_PARAMETER_BYTES {
                    true => format!(
                        "from `.version 8.1` and `.target sm_70` on, it is {LARGE_PARAMETER_BYTES}"
                    ),
                    false => "pass a pointer to the data instead".to_owned(),
                });
        }
    }
}

/// What `ptxas` allows when it generates code for `target`.
fn shared_limit(target: Target) -> u64 {
    match target {
        Target(120.., Suffix::Architecture) => 99 << 10,
        Target(_, Suffix::Architecture) => 227 << 10,
        _ => 48 << 10,
    }
}

/// The most that `ptxas` allows for any of the GPUs that a module for `target` runs on.
fn largest_shared_limit(target: Target) -> u64 {
    shared_limit(Target(target.0, Suffix::Architecture))
}

fn shared(context: &ModuleContext, report: &mut Report) {
    let Some(target) = context.header.platform.target else { return };
    let (module, limit) = (context.module, shared_limit(target));
    let own = |function| defined_in(Function::items(function), StateSpace::Shared);
    let of_callees = module.functions().filter(|it| !it.is_kernel()).flat_map(own);
    let elsewhere = total(defined_in(&module.items, StateSpace::Shared).chain(of_callees));
    // `ptxas` then leaves the limit to the linker.
    let is_for_linking = || module.functions().any(|it| needs_linking(context, it));
    let (mut uses, mut is_cut_short) = (None, false);
    for kernel in kernels(context).filter(|it| total(own(it)).saturating_add(elsewhere) > limit) {
        let (uses, is_linked) =
            uses.get_or_insert_with(|| (Uses::of(module, &context.globals), is_for_linking()));
        // A kernel's own variables count even if they are never used.
        let reach = uses.reach(kernel);
        if reach.is_none() && !std::mem::replace(&mut is_cut_short, true) {
            calls_not_followed(report, kernel);
        }
        let mut variables = reach.map(|it| it.variables).unwrap_or_default();
        variables.retain(|it| defines(it, StateSpace::Shared));
        variables.extend(own(kernel));
        variables.sort_by_key(|it| it.name);
        variables.dedup_by_key(|it| it.name);
        let size = total(variables.iter().copied());
        let Some(largest) =
            variables.into_iter().max_by_key(|it| bytes(it)).filter(|_| size > limit)
        else {
            continue;
        };
        let severity = match *is_linked {
            _ if size > largest_shared_limit(target) => Severity::Error,
            true => Severity::Note,
            false => Severity::Warning,
        };
        let name = context.code(kernel.name);
        report
            .add(
                severity,
                largest.name,
                format!(
                    "{name} has {size} bytes of static shared memory, and `{target}` allows {limit}"
                ),
            )
            .label(kernel.name, "the kernel")
            .help(
                "declare the array `.extern .shared` with no size, and request its bytes at launch",
            );
    }
}

fn constants(context: &ModuleContext, report: &mut Report) {
    let bodies = context.module.functions().map(Function::items);
    let lists = bodies.chain([&context.module.items[..]]);
    let variables: Vec<_> = lists.flat_map(|items| defined_in(items, StateSpace::Const)).collect();
    let size = total(variables.iter().copied());
    if size > CONSTANT_BYTES
        && let Some(largest) = variables.into_iter().max_by_key(|it| bytes(it))
    {
        report
            .error(largest.name, format!("the module has {size} bytes of `.const` data, and the limit is {CONSTANT_BYTES}"))
            .help("move large tables to `.global`, and read them with `ld.global.nc`");
    }
}
