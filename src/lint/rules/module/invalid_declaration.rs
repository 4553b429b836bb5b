use super::phrases::type_of;
use super::places::{Owner, Place, for_each_variable};
use super::unsupported_directive::{NO_BANKS, since};
use crate::ast::item::{AttributeKind, Linkage};
use crate::ast::{FunctionKind, ItemKind, Variable};
use crate::isa::gate::Demand;
use crate::isa::{DataType, StateSpace, TextureMode, Version};
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "invalid-declaration",
    group: Group::Spec,
    summary: "A variable or parameter whose space, type, size and place do not go together.",
    explanation: "\
Registers cannot be arrays, and predicates can only be registers. A vector has 2 or 4 elements and \
at most 128 bits. An alignment is a power of two. An array needs a size unless it is `.extern`, has \
an initializer, or is the last parameter of a device function. `.reg`, `.local` and `.param` \
variables belong in a function, and textures and surfaces outside.",
    bad: ".reg .b32 %x[4];\n",
    good: ".reg .b32 %x<4>;\n",
    checks: &[Check::Module(check)],
};

/// From this version on, the calling convention leaves no room for registers of the module.
const CALLING_CONVENTION: Version = Version(3, 0);
/// From this version on, a `.param` variable in a kernel's body is no parameter of the kernel.
pub const PARAMETER_LISTS: Version = Version(1, 4);
const WIDEST_VECTOR_BYTES: u64 = 16;
const LARGEST_ARGUMENT_ALIGNMENT: u64 = 128;
const LAST_BANK: u64 = 10;

struct Fault {
    span: Span,
    message: String,
    help: Option<String>,
}

type Checked = Result<(), Fault>;

#[cold]
fn fault(span: Span, message: impl Into<String>) -> Checked {
    Err(Fault { span, message: message.into(), help: None })
}

#[cold]
fn fault_with_help(span: Span, message: impl Into<String>, help: impl Into<String>) -> Checked {
    Err(Fault { span, message: message.into(), help: Some(help.into()) })
}

fn check(context: &ModuleContext, report: &mut Report) {
    let mut reported = None;
    for_each_variable(context.module, |place, variable| {
        let checked = space(context, place, variable)
            .and_then(|()| opaque(context, place, variable))
            .and_then(|()| shape(context, place, variable))
            .and_then(|()| size(context, place, variable))
            .and_then(|()| alignment(place, variable))
            .and_then(|()| qualifiers(context, place, variable));
        // The variables of one declaration share its specifiers.
        if let Err(fault) = checked
            && reported.replace(fault.span) != Some(fault.span)
        {
            report.error(fault.span, fault.message).help = fault.help;
        }
    });
    narrow_parameters(context, report);
    for item in context.module.all_items().filter(|it| matches!(it.kind, ItemKind::Nameless)) {
        report.warning(item.span, "this declaration has no name, so it declares nothing");
    }
}

/// `ptxas` notices these only when it generates a call.
fn narrow_parameters(context: &ModuleContext, report: &mut Report) {
    use DataType::{Pred, S8, S16, U8, U16};
    let functions = || context.module.functions().filter(|it| it.kind == FunctionKind::Device);
    // Either of these turns the calling convention off.
    if context.header.platform.version.is_none_or(|it| it < CALLING_CONVENTION)
        || functions().any(|it| it.prototype.results.len() > 1)
    {
        return;
    }
    for prototype in functions().map(|it| &it.prototype) {
        for variable in prototype.results.iter().chain(&prototype.parameters) {
            let (ty, space) = (variable.specifiers.ty, variable.specifiers.space);
            let is_scalar = variable.dimensions.is_empty() && variable.specifiers.vector == 1;
            if is_scalar
                && (matches!(ty, U8 | S8 | U16 | S16) || (ty, space) == (Pred, StateSpace::Reg))
            {
                report
                    .warning(
                        variable.specifiers.ty_span,
                        format!("`ptxas` cannot generate a call that passes or returns a `{ty}`"),
                    )
                    .help("widen it to 32 bits");
            }
        }
    }
}

fn space(context: &ModuleContext, place: Place, variable: &Variable) -> Checked {
    use StateSpace::{Global, Local, Param, Reg, Tex};
    let (space, span) = (variable.specifiers.space, variable.specifiers.space_span);
    let version = context.header.platform.version;
    let precedes = |limit| context.meets(span, Demand::Before(limit, None));
    // The first kernels declare their parameters in their bodies.
    let is_early = context.header.version.is_some_and(|it| it < PARAMETER_LISTS);
    match (place, space) {
        (Place::Module, Reg | Local) if precedes(CALLING_CONVENTION) => Ok(()),
        // Without a header, or after an error, these may be the start of a body.
        (Place::Module, Reg | Local | Param) if version.is_none() || context.module.damaged => {
            Ok(())
        }
        (Place::Module, Reg | Local | Param) => fault_with_help(
            span,
            format!("a `{space}` variable cannot be declared outside a function"),
            "move it into the function that uses it, or make it `.global`",
        ),
        (Place::Module, _) if space != Global && variable.linkage() == Some(Linkage::Common) => {
            fault(span, "only a `.global` variable can be `.common`")
        }
        (Place::Body(_), Tex) => {
            fault(span, "a `.tex` variable must be declared outside functions")
        }
        (Place::Body(function), Param)
            if is_early && function.kind != FunctionKind::Device && precedes(PARAMETER_LISTS) =>
        {
            Ok(())
        }
        (Place::Body(_), Param) if !context.meets(span, since!(2, 0).0) => {
            fault(span, "a `.param` variable in a body needs `.version 2.0`")
        }
        (Place::Module | Place::Body(_), _) => Ok(()),
        _ if place.is_kernel_parameter() && space != Param => {
            fault(span, format!("a kernel's parameter must be `.param`, not `{space}`"))
        }
        _ if !matches!(space, Reg | Param) => {
            fault(span, format!("a parameter or result must be `.param` or `.reg`, not `{space}`"))
        }
        (Place::Result { all: all @ [_, _, ..], .. }, Param) => fault_with_help(
            all.iter()
                .map(|it| &it.specifiers)
                .find(|it| it.space == Param)
                .map_or(span, |it| it.space_span),
            "a function with several results must return them all in `.reg`",
            "or return one `.param` array that holds them all",
        ),
        _ if context.text(variable.name) == b"_"
            && place.header_of().is_some_and(|it| !it.is_kernel()) =>
        {
            fault(variable.name, "`_` can stand for a name only in a `.callprototype`")
        }
        _ => Ok(()),
    }
}

fn opaque(context: &ModuleContext, place: Place, variable: &Variable) -> Checked {
    let (ty, span) = (variable.specifiers.ty, variable.specifiers.ty_span);
    if !ty.is_opaque() {
        return Ok(());
    }
    let is_allowed = match place {
        Place::Module => variable.specifiers.space == StateSpace::Global,
        _ => place.is_kernel_parameter() || !place.has_storage(),
    };
    if !is_allowed {
        fault(
            span,
            format!("a `{ty}` must be a `.global` outside functions, or a kernel's parameter"),
        )
    } else if variable.specifiers.vector > 1 {
        fault(span, format!("there are no vectors of `{ty}`"))
    } else if variable.linkage() == Some(Linkage::Common) {
        fault(span, format!("a `{ty}` cannot be `.common`"))
    } else if ty == DataType::Samplerref
        && context.header.platform.texture_mode == Some(TextureMode::Unified)
    {
        fault(span, "a `.samplerref` needs the `.target` option `texmode_independent`")
    } else {
        Ok(())
    }
}

fn shape(context: &ModuleContext, place: Place, variable: &Variable) -> Checked {
    let specifiers = &variable.specifiers;
    let (space, ty, span) = (specifiers.space, specifiers.ty, specifiers.ty_span);
    let (is_vector, is_array) = (specifiers.vector > 1, !variable.dimensions.is_empty());
    let name = || String::from_utf8_lossy(context.text(variable.name));
    let is_too_wide = specifiers.vector > 4 || variable.element_size() > WIDEST_VECTOR_BYTES;
    if is_vector && is_too_wide && !context.header.is_newer() {
        let message = format!(
            "a variable cannot be {}: a vector has 2 or 4 elements, and at most 128 bits",
            type_of(variable)
        );
        return fault_with_help(
            span,
            message,
            "list single registers instead, as in `{a, b, c, d}`",
        );
    }
    if !place.has_storage() {
        return Ok(());
    }
    match space {
        StateSpace::Reg if is_array => fault_with_help(
            variable.name,
            "a register cannot be an array",
            format!("`{}<N>` declares N registers; an array can be `.local`", name()),
        ),
        _ if ty == DataType::Pred && (space != StateSpace::Reg || is_vector) => fault_with_help(
            span,
            "`.pred` is only for single registers",
            "to keep a predicate elsewhere, turn it into a number with `selp`",
        ),
        StateSpace::Param if !is_array && (is_vector || ty == DataType::F16x2) => {
            let bytes = variable.element_size();
            fault_with_help(
                span,
                format!("a `.param` variable cannot be {}", type_of(variable)),
                format!("declare it as `.param .align {bytes} .b8 {}[{bytes}]`", name()),
            )
        }
        StateSpace::Tex if is_array || !matches!(ty, DataType::U32 | DataType::U64) => {
            fault(span, "a `.tex` variable must be one `.u32` or `.u64`")
        }
        _ => Ok(()),
    }
}

fn size(context: &ModuleContext, place: Place, variable: &Variable) -> Checked {
    let span = variable.name;
    match variable.dimensions[..] {
        [] => return Ok(()),
        [_, _, ..] if place.owner().is_some() => {
            return fault(span, "a parameter or result can have only one dimension");
        }
        [_, ref inner @ ..] if inner.contains(&0) => {
            return fault(span, "an inner dimension of an array cannot be 0");
        }
        _ if variable.size().is_some() => return Ok(()),
        _ => {}
    }
    let help = match place {
        _ if variable.linkage() == Some(Linkage::Extern) => return Ok(()),
        // An initializer that is no list has its own finding.
        _ if variable.initializer.as_ref().is_some_and(|it| it.lists.is_empty()) => return Ok(()),
        Place::Parameter { is_last: true, .. } if !place.is_kernel_parameter() => return Ok(()),
        Place::Parameter { .. } | Place::Result { .. } => {
            "only the last parameter of a device function may leave its size out"
        }
        _ if variable.specifiers.space == StateSpace::Shared => {
            "shared memory that is sized at launch is declared `.extern .shared`, outside functions"
        }
        _ => "only an array that is `.extern` or has initial values may leave its size out",
    };
    fault_with_help(span, format!("the array {} needs a size above 0", context.code(span)), help)
}

fn alignment(place: Place, variable: &Variable) -> Checked {
    let specifiers = &variable.specifiers;
    let pointed_to = specifiers.rare.as_ref().and_then(|rare| rare.pointer?.1);
    if let Some(odd) =
        specifiers.align.iter().chain(&pointed_to).find(|it| !it.value.is_power_of_two())
    {
        return fault(
            odd.span,
            format!("an alignment must be a power of two, and {} is not", odd.value),
        );
    }
    match specifiers.align {
        Some(align)
            if align.value > LARGEST_ARGUMENT_ALIGNMENT
                && specifiers.space == StateSpace::Param
                && place.has_storage()
                && !place.is_kernel_parameter() =>
        {
            let most = LARGEST_ARGUMENT_ALIGNMENT;
            fault(align.span, format!("what a call passes can be aligned to at most {most} bytes"))
        }
        _ => Ok(()),
    }
}

fn qualifiers(context: &ModuleContext, place: Place, variable: &Variable) -> Checked {
    let (Some(rare), space) = (&variable.specifiers.rare, variable.specifiers.space) else {
        return Ok(());
    };
    if matches!(place.owner(), Some(Owner::CallPrototype)) {
        return Ok(());
    }
    if let Some(span) = rare.hidden.filter(|_| !place.is_kernel_parameter()) {
        return fault(span, "`.hidden` is only for the parameters of a kernel");
    }
    if let Some((span, _)) = rare.pointer.filter(|_| !place.is_kernel_parameter()) {
        return match context.text(span).starts_with(b".ptr") {
            true => fault(span, "`.ptr` is only for the parameters of a kernel"),
            false => fault(span, "`.align` must come before the type"),
        };
    }
    if let Some(&(kind, span)) = rare.attributes.first().filter(|_| space != StateSpace::Global) {
        let name = if kind == AttributeKind::Managed { ".managed" } else { ".unified" };
        return fault(
            span,
            format!("only a `.global` variable can be `{name}`, not a `{space}` one"),
        );
    }
    let has_banks = context.header.platform.version.is_some_and(|it| it < NO_BANKS);
    match rare.bank.filter(|bank| bank.value > 0 && has_banks) {
        Some(bank) if bank.value > LAST_BANK => {
            fault(bank.span, format!("the constant banks are numbered 0 to {LAST_BANK}"))
        }
        Some(bank) if !variable.is_unsized() || variable.linkage() != Some(Linkage::Extern) => {
            fault(bank.span, "a bank other than 0 is only for an `.extern` array without a size")
        }
        _ => Ok(()),
    }
}
