use crate::ast::item::DirectiveKind::{MaxNreg, MaxNtid, MinNctaPerSm, ReqNtid};
use crate::ast::item::{FunctionDirective, Prototype};
use crate::ast::{Operand, OperandKind};
use crate::isa::Decoded;
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "register-limit",
    group: Group::Spec,
    summary: "One instruction that needs more registers than the kernel's launch bounds leave.",
    explanation: "\
The fragments of a `wgmma`, `tcgen05.ld` or `tcgen05.st` must all be in registers at once, beside \
about twenty that `ptxas` keeps for itself. The limit is `.maxnreg`, or else a thread's share of the \
65,536 registers of a multiprocessor under `.maxntid` or `.reqntid` and `.minnctapersm`. \
`setmaxnreg` does not lift it. Use a smaller shape or a smaller block.",
    bad: "\
.version 8.6
.target sm_100a
.entry k() .maxnreg 32
{
    .reg .b32 a, r<16>;
    tcgen05.ld.sync.aligned.32x32b.x16.b32
        {r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12, r13, r14, r15}, [a];
}
",
    good: "\
.version 8.6
.target sm_100a
.entry k() .maxnreg 32
{
    .reg .b32 a, r<8>;
    tcgen05.ld.sync.aligned.32x32b.x8.b32 {r0, r1, r2, r3, r4, r5, r6, r7}, [a];
}
",
    checks: &[Check::Function(check)],
};

/// A multiprocessor has four of these, and each warp lives in one.
const REGISTERS_A_PARTITION: u64 = 16384;
const ALLOCATION_UNIT: u64 = 8;
const FEWEST_REGISTERS: u64 = 24;
const MOST_BLOCKS: u64 = 32;

/// What `ptxas` needs besides the fragments.
fn overhead(decoded: &Decoded) -> Option<u64> {
    match decoded.definition.name {
        "wgmma.mma_async" => Some(26 + u64::from(decoded.op.to_string().contains(".sp."))),
        "tcgen05.ld" | "tcgen05.st" => Some(18),
        "tcgen05.ld.red" => Some(19),
        _ => None,
    }
}

/// The registers of a thread, and the directive that sets them. `ptxas` ignores bounds that ask
/// for more than a multiprocessor holds.
fn limit(prototype: &Prototype, most_threads: u64) -> Option<(u64, Span)> {
    let product = |it: &FunctionDirective| {
        it.values.iter().fold(1, |all: u64, it| all.saturating_mul(it.value))
    };
    let stated =
        |kind| prototype.directive(kind).map(|it| (product(it), it.span)).filter(|it| it.0 > 0);
    let own = stated(MaxNreg).map(|(registers, span)| (registers.max(FEWEST_REGISTERS), span));
    let Some((threads, span)) =
        stated(ReqNtid).or(stated(MaxNtid)).filter(|it| it.0 <= most_threads)
    else {
        return own;
    };
    let warps = threads.div_ceil(32);
    let share = |blocks: u64, span| {
        let registers = REGISTERS_A_PARTITION / ((warps * blocks).div_ceil(4) * 32);
        (registers / ALLOCATION_UNIT * ALLOCATION_UNIT, span)
    };
    match stated(MinNctaPerSm).filter(|it| it.0 <= MOST_BLOCKS && it.0 * warps * 32 <= most_threads)
    {
        Some((blocks, span)) => own.into_iter().chain([share(blocks, span)]).min(),
        None => own.or(Some(share(1, span))),
    }
}

fn check(context: &FunctionContext, report: &mut Report) {
    let is_large = context.header.platform.target.is_some_and(|it| matches!(it.0, 90 | 100 | 103));
    let most_threads = if is_large { 2048 } else { 1024 };
    let Some((limit, bound)) = limit(&context.function.prototype, most_threads) else { return };
    let is_fragment = |it: &Operand| it.kind() == OperandKind::Vector;
    let mut needs =
        context.body.select(|it| overhead(it.decoded.as_ref()?)).map(|(it, overhead)| {
            let fragments = it.operands().filter(is_fragment).flat_map(Operand::parts);
            (it, overhead + fragments.count() as u64)
        });
    let first = needs.find(|&(it, need)| need > limit && context.typing.signature(it).is_some());
    if let Some((instruction, need)) = first {
        let message = format!("this instruction needs {need} registers, but a thread has {limit}");
        report
            .error(instruction.mnemonic_span(context.module.source), message)
            .label(bound, format!("this leaves {limit}"))
            .help("use a smaller shape, or bounds that leave more registers");
    }
}
