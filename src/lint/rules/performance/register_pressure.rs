use crate::ast::Instruction;
use crate::ast::item::DirectiveKind::{MaxNreg, MaxNtid, MinNctaPerSm, ReqNtid};
use crate::flow::{Flow, Origin, state_space};
use crate::isa::{DataType, Op, StateSpace};
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "register-pressure",
    group: Group::Performance,
    summary: "More values are needed at once than a thread has registers for.",
    explanation: "\
What does not fit is spilled to local memory. The limit comes from `setmaxnreg`, `.maxnreg`, or the \
size of a block together with `.minnctapersm`. Unless one of the first two asks for more, it is at \
most 128, past which a multiprocessor holds fewer than 512 threads.

The count is of 32-bit registers, in the order in which the code is written, without predicates, \
constants and kernel parameters. It is an estimate: `ptxas` reorders instructions and needs some \
registers of its own. `ptxas -v` gives the true figure.",
    bad: "\
.entry k(.param .u64 p)
.maxnreg 16
{
    .reg .b64 %p, %v<12>;
    ld.param.u64 %p, [p];
    ld.global.v4.u64 {%v0, %v1, %v2, %v3}, [%p];
    ld.global.v4.u64 {%v4, %v5, %v6, %v7}, [%p+32];
    ld.global.v4.u64 {%v8, %v9, %v10, %v11}, [%p+64];
    st.global.v4.u64 [%p+96], {%v0, %v1, %v2, %v3};
    st.global.v4.u64 [%p+128], {%v4, %v5, %v6, %v7};
    st.global.v4.u64 [%p+160], {%v8, %v9, %v10, %v11};
}
",
    good: "\
.entry k(.param .u64 p)
.maxnreg 16
{
    .reg .b64 %p, %v<4>;
    ld.param.u64 %p, [p];
    ld.global.v4.u64 {%v0, %v1, %v2, %v3}, [%p];
    st.global.v4.u64 [%p+96], {%v0, %v1, %v2, %v3};
    ld.global.v4.u64 {%v0, %v1, %v2, %v3}, [%p+32];
    st.global.v4.u64 [%p+128], {%v0, %v1, %v2, %v3};
    ld.global.v4.u64 {%v0, %v1, %v2, %v3}, [%p+64];
    st.global.v4.u64 [%p+160], {%v0, %v1, %v2, %v3};
}
",
    checks: &[Check::Function(check)],
};

const REGISTERS_IN_MULTIPROCESSOR: u64 = 1 << 16;
const MANY_REGISTERS: u64 = 128;

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.flow() else { return };
    let Some((needed, peak)) = peak(&flow) else { return };
    let limit = stated_limit(context);
    if needed <= limit.map_or(MANY_REGISTERS, |(limit, _)| limit) {
        return;
    }
    let name = context.function.name;
    let needs = format!("{} needs about {needed} registers at once", context.code(name));
    match limit {
        Some((limit, cause)) => report
            .warning(name, format!("{needs}, and may spill those past {limit}"))
            .label(cause, format!("this leaves {limit} for each thread")),
        None => report.warning(name, format!("{needs}, which leaves room for few warps")),
    }
    .label(peak.mnemonic_span(context.module.source), "the most are needed here")
    .help("unroll less, use smaller tiles, or work out values nearer to their use");
}

/// The most registers that are needed at once, and the first instruction that needs so many.
fn peak<'a>(flow: &Flow<'a>) -> Option<(u64, Instruction<'a>)> {
    let mut changes = vec![0i64; flow.body.statements.len() + 1];
    flow.live_ranges(|version, register, statements| {
        let register = flow.names.entities[register.index()].declaration.register();
        let Some(register) = register.filter(|it| it.specifiers.ty != DataType::Pred) else {
            return;
        };
        if !matches!(flow.origin(version), Origin::Write(it) if is_free(flow, it.instruction)) {
            // Narrow values are often packed in pairs, so this counts bytes.
            let bytes = register.element_size().max(2) as i64;
            changes[statements.start] += bytes;
            changes[statements.end] -= bytes;
        }
    });
    let (mut bytes, mut peak) = (0, None);
    for (index, change) in changes[..flow.body.statements.len()].iter().enumerate() {
        bytes += change;
        let needed = bytes.unsigned_abs().div_ceil(4);
        if peak.is_none_or(|(most, _)| needed > most) {
            peak = flow.body.instruction(index).map(|it| (needed, it)).or(peak);
        }
    }
    peak
}

/// Whether `ptxas` can fetch the result again wherever it is used.
fn is_free(flow: &Flow, write: Instruction) -> bool {
    let reads_register = flow.mentions_in(write).any(|it| {
        it.reads() && flow.names.entities[it.entity.index()].declaration.register().is_some()
    });
    !reads_register
        && match write.op() {
            Some(Op::Mov(_)) => true,
            Some(Op::Ld(ld)) => match ld.space.map(state_space) {
                Some(StateSpace::Param) => flow.function.is_kernel(),
                space => space == Some(StateSpace::Const),
            },
            _ => false,
        }
}

/// The registers that the function allows a thread, and where it says so.
fn stated_limit(context: &FunctionContext) -> Option<(u64, Span)> {
    let directive = |kind| {
        let directive = context.function.prototype.directive(kind)?;
        Some((
            directive.values.iter().map(|it| it.value).fold(1, u64::saturating_mul),
            directive.span,
        ))
    };
    let changes = context
        .body
        .select(|it| matches!(it.decoded.as_ref()?.op, Op::Setmaxnreg(_)).then_some(()))
        .filter_map(|(it, ())| Some((it.operands().next()?.int()?.unsigned_abs(), it.span())));
    changes.chain(directive(MaxNreg)).max().or_else(|| {
        let (threads, cause) = directive(ReqNtid).or_else(|| directive(MaxNtid))?;
        let (blocks, cause) = directive(MinNctaPerSm).unwrap_or((1, cause));
        let limit = REGISTERS_IN_MULTIPROCESSOR.checked_div(threads.saturating_mul(blocks))?;
        // They are handed out in eights.
        Some((limit / 8 * 8, cause)).filter(|_| limit <= MANY_REGISTERS)
    })
}
