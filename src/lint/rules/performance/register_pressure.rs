use crate::analysis::{Analysis, Base};
use crate::ast::item::DirectiveKind;
use crate::ir::{Inst, Ir, Memory, Operation, RegisterId};
use crate::isa::{OperandName, StateSpace};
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

const MANY_REGISTERS: u64 = 128;

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(analysis) = context.analysis() else { return };
    let Some((needed, peak)) = peak(analysis) else { return };
    let limit = stated_limit(context, &analysis.ir);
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
fn peak(analysis: &Analysis) -> Option<(u64, Inst<'_>)> {
    let bytes = |(id, register): (RegisterId, &crate::ir::Register)| {
        let mut writers = analysis.definitions().writers(id);
        let is_free =
            register.bits == 1 || writers.all(|it| is_free(analysis, analysis.ir.inst(it)));
        // Narrow values are often packed in pairs, so this counts bytes.
        if is_free { 0 } else { u64::from(register.bits / 8).max(2) }
    };
    let (weights, mut peak) = (Vec::from_iter((0..).zip(&analysis.ir.registers).map(bytes)), None);
    analysis.liveness()?.visit(&analysis.ir, &weights, |inst, _, bytes| {
        if peak.is_none_or(|(most, _)| bytes.div_ceil(4) >= most) {
            peak = Some((bytes.div_ceil(4), inst));
        }
    });
    peak
}

/// Whether `ptxas` can fetch the result again wherever it is used.
fn is_free(analysis: &Analysis, write: Inst) -> bool {
    let is_fixed = |it: &crate::ir::Access| {
        let is_parameter = matches!(analysis.fact(it.address).base, Base::Variable(id) if analysis.ir.variables[id as usize].is_kernel_parameter);
        is_parameter || it.memory == Memory::In(StateSpace::Const)
    };
    write.inputs().all(|it| it.1.register().is_none())
        && matches!(write.operation(), Operation::Move(_) | Operation::Load(_))
        && write.accesses().all(is_fixed)
}

/// The registers that the function allows a thread, and where it says so.
fn stated_limit(context: &FunctionContext, ir: &Ir) -> Option<(u64, Span)> {
    let changes = ir.landmarks().filter(|it| it.operation() == Operation::SetRegisterCount);
    let changes = changes.filter_map(|it| {
        Some((it.named(OperandName::Count)?.constant()?.unsigned_abs(), it.span()))
    });
    let stated = changes.chain(context.directive_total(DirectiveKind::MaxNreg)).max();
    stated.or_else(|| context.registers_by_block_size().filter(|it| it.0 <= MANY_REGISTERS))
}
