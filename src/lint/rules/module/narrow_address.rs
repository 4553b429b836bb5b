use crate::ast::{FunctionKind, Instruction, ItemKind, Operand, OperandKind};
use crate::diagnostic::Severity;
use crate::isa::gate::Demand;
use crate::isa::signature::{AddressSpace, Shape};
use crate::isa::{Cuda, DataType, Decoded, Deployment, Op, StateSpace, Suffix, Target};
use crate::lint::rules::prelude::*;
use crate::sema::Entity;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "narrow-address",
    group: Group::Spec,
    summary: "A global or generic address of 32 bits.",
    explanation: "\
`.address_size 32` makes a 32-bit module. No code for `sm_90` or later can be 32-bit, so there it is \
an error. For older targets it is a warning, since `ptxas` took it until CUDA 12.0. Under `--cuda`, \
that release decides.

One 32-bit register that stands for a global or generic address has the same effect. `ptxas` notices \
only when it generates code, so that is a warning unless `--cuda` or `--target` says what the code is \
for. An offset into shared, local or constant memory may have 32 bits, if the instruction names that \
space.",
    bad: "ld.global.u32 %r1, [%r2];\n",
    good: "ld.global.u32 %r1, [%rd2];\n",
    checks: &[Check::Module(of_header), Check::Function(of_function)],
};

const FIRST_WITHOUT: Target = Target(90, Suffix::Portable);

fn add(context: &ModuleContext, report: &mut Report, span: Span, what: &str, help: &str) {
    let Deployment { cuda, target: gpu } = context.deployment;
    let is_late = !context.meets(span, Demand::below(FIRST_WITHOUT))
        || gpu.is_some_and(|gpu| gpu.provides(FIRST_WITHOUT));
    let is_stated = context.header.address_size == Some(32) || cuda.is_some() || gpu.is_some();
    let since = || format!("{what}, which `ptxas` rejects since CUDA 12.1");
    let finding = match cuda.map(Cuda::takes_32_bit_modules) {
        _ if is_late => {
            let severity = if is_stated { Severity::Error } else { Severity::Warning };
            report.add(
                severity,
                span,
                format!("{what}, which no code for `sm_90` or later can have"),
            )
        }
        None => report.warning(span, since()),
        Some(false) => report.error(span, since()),
        Some(true) => return,
    };
    finding.help(help);
}

fn of_header(context: &ModuleContext, report: &mut Report) {
    for item in context.module.items.iter().filter(|_| context.header.address_size == Some(32)) {
        if let ItemKind::AddressSize(size) = item.kind {
            let help = "use `.address_size 64`, and 64-bit registers for pointers";
            return add(context, report, size.span, "this module has 32-bit addresses", help);
        }
    }
}

#[derive(Clone, Copy)]
enum Use {
    /// The position of the operand.
    Access(usize),
    Conversion,
    Move,
}

/// `ptxas` widens the addresses of the instructions that it expands into others, such as copies.
fn use_by(decoded: &Decoded) -> Option<Use> {
    let operands = &decoded.signatures[0].operands;
    let is_narrow = || operands[0].ty.is_some_and(|ty| ty.definition().bits == 32);
    match decoded.definition.name {
        _ if matches!(decoded.op, Op::Prefetch(it) if it.tensormap) => None,
        "cvta" | "cvta.to" => is_narrow().then_some(Use::Conversion),
        "mov" => is_narrow().then_some(Use::Move),
        "ld" | "ldu" | "st" | "atom" | "red" | "prefetch" | "prefetchu" | "applypriority"
        | "discard" | "multimem.ld_reduce" | "multimem.st" | "multimem.red" => wide(decoded),
        name if name.starts_with("mbarrier.") => wide(decoded),
        _ => None,
    }
}

fn wide(decoded: &Decoded) -> Option<Use> {
    use AddressSpace::{Generic, In};
    let mut shapes = decoded.signatures[0].operands.iter().map(|it| &it.shape);
    shapes
        .position(|it| matches!(it, Shape::Address(Generic | In(StateSpace::Global))))
        .map(Use::Access)
}

fn is_global(entity: &Entity) -> bool {
    let specifiers = entity.declaration.variable().map(|it| &it.specifiers);
    specifiers.is_some_and(|it| it.space == StateSpace::Global && !it.ty.is_opaque())
}

fn of_function(context: &FunctionContext, report: &mut Report) {
    let size = context.header.address_size;
    if size == Some(32) || context.function.kind == FunctionKind::Fragment {
        return;
    }
    let names_global = context.names.entities.iter().any(is_global);
    let is_wanted = |it: &Use| names_global || !matches!(it, Use::Move);
    let uses = context.body.select(|it| use_by(it.decoded.as_ref()?).filter(is_wanted));
    let faults = uses.filter_map(|(instruction, usage)| fault(context, instruction, usage));
    // A module that states no size is most likely 32-bit throughout.
    for (span, what, help) in faults.take(if size.is_some() { usize::MAX } else { 1 }) {
        add(context, report, span, &what, help);
    }
}

fn fault(
    context: &FunctionContext,
    instruction: Instruction,
    usage: Use,
) -> Option<(Span, String, &'static str)> {
    let whole = |what: &str, help| {
        let span = instruction.mnemonic_span(context.module.source);
        (span, format!("{} {what}", context.code(span)), help)
    };
    let base = |operand: Operand<'_>| context.names.entity(operand.parts().next()?);
    let fault = match usage {
        Use::Access(position) => {
            let address = instruction.operands().nth(position)?;
            let kind =
                base(address).filter(|_| address.kind() == OperandKind::Address)?.register_kind;
            [DataType::B32, DataType::U32, DataType::S32].into_iter().find(|&ty| kind.has(ty))?;
            let span = address.parts().next()?.span();
            let what = format!("{} is a global or generic address of 32 bits", context.code(span));
            (span, what, "use a 64-bit register or, for shared memory, write `.shared`")
        }
        Use::Conversion => whole("takes a generic address to have 32 bits", "use `.u64`"),
        Use::Move => {
            let value = instruction.operands().nth(1)?;
            let variable = match value.kind() {
                OperandKind::Index => base(value),
                _ => context.names.entity(value).filter(|_| value.is_plain_name()),
            };
            variable.filter(|it| is_global(it))?;
            whole("gives a global address of 32 bits", "use `mov.u64`")
        }
    };
    context.typing.signature(instruction).map(|_| fault)
}
