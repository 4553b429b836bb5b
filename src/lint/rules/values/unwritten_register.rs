use crate::ast::{Instruction, Operand, OperandKind};
use crate::flow::{Doubts, Flow, Mention, Taint, Undefined};
use crate::isa::{Effects, Op, StateSpace};
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;

pub const RULE: Rule = Rule {
    name: "unwritten-register",
    group: Group::Correctness,
    summary: "A register that no path has written reaches an address, a store or a branch.",
    explanation: "\
A register holds nothing until an instruction writes it, and `ptxas` may give it any value or \
drop the code that depends on it. The usual causes are a slip in the name, an accumulator that is \
never set to zero, and a write in the other arm of a branch.

Compilers copy, pack and pass on unwritten registers harmlessly, so those uses are not reported. \
Nor is a register that at least one path writes, or a result that is proper on some path, which \
`unwritten-on-one-path` reports.",
    bad: ".shared .u32 n;\nld.shared.u32 %r1, [n];\nadd.u32 %r3, %r2, 1;\nst.shared.u32 [n], %r3;\n",
    good: ".shared .u32 n;\nld.shared.u32 %r1, [n];\nadd.u32 %r3, %r1, 1;\nst.shared.u32 [n], %r3;\n",
    checks: &[Check::Function(|context, report| check(context, true, report))],
};

/// Reports either the faults that spoil a result on every path, or the others.
pub(super) fn check(context: &FunctionContext, sure: bool, report: &mut Report) {
    let Some(flow) = context.local_flow_if(Doubts::UNWRITTEN) else { return };
    let mut undefined = flow.undefined();
    let mut is_reported = vec![false; context.names.entities.len()];
    let passes: &[bool] = if sure { &[true] } else { &[true, false] };
    for (instruction, is_sure) in
        passes.iter().flat_map(|&pass| flow.reachable_instructions().map(move |it| (it, pass)))
    {
        // One slip may leave a whole fragment unwritten.
        let mut is_first = is_sure == sure;
        for read in flow.mentions_in(instruction).filter(Mention::reads) {
            if undefined.taint(read) == Taint::None || undefined.is_on_every_path(read) != is_sure {
                continue;
            }
            let Some(outcome) = outcome(&flow, &undefined, read) else { continue };
            for cause in undefined.causes(read) {
                let is_new = !std::mem::replace(&mut is_reported[cause.entity.index()], true);
                if is_new && std::mem::take(&mut is_first) {
                    describe(context, &flow, cause, (read, outcome), report);
                }
            }
        }
    }
}

/// What the value does there, if that matters.
fn outcome<'a>(flow: &Flow<'a>, undefined: &Undefined, read: Mention<'a>) -> Option<&'static str> {
    const ACTING: Effects = Effects::STORE
        .union(Effects::ATOMIC)
        .union(Effects::ASYNC)
        .union(Effects::VOLATILE)
        .union(Effects::BARRIER)
        .union(Effects::FENCE)
        .union(Effects::BRANCH)
        .union(Effects::RETURN)
        .union(Effects::EXIT);
    let (instruction, effects) = (read.instruction, read.instruction.effects());
    let whole = instruction.operands().take_while(|it| it.index <= read.operand.index).last();
    let Some(whole) = whole else {
        let matters = effects.intersects(ACTING | Effects::LOAD | Effects::CALL);
        return matters.then_some("it decides whether this runs");
    };
    let is_copy = undefined.taint(read) == Taint::Copied;
    let is_used = |it: Operand| {
        it.index == read.operand.index
            || it.parts().next().is_some_and(|it| it.index == read.operand.index)
    };
    match whole.kind() {
        // The later coordinates of a texture may only fill up their vector.
        OperandKind::Address | OperandKind::Index => whole
            .parts()
            .any(|it| is_used(it) || !is_copy)
            .then_some("it is used as an address here"),
        _ if writes_result(flow, instruction)
            && undefined.taint_of_results(instruction) == Taint::Computed =>
        {
            Some("it reaches the result here")
        }
        _ if read.writes() || !effects.intersects(ACTING) => None,
        _ if is_copy
            && (is_padding(instruction, whole, read.operand)
                || is_passed_on(flow, instruction)) =>
        {
            None
        }
        _ if effects.intersects(Effects::STORE | Effects::ATOMIC) => Some("it reaches memory here"),
        _ => Some("it is used here"),
    }
}

fn writes_result(flow: &Flow, instruction: Instruction) -> bool {
    let target = instruction.operands().next().and_then(|it| flow.names.declaration(it));
    match target {
        // An operand of an `asm` statement.
        Some(Declaration::Parameter(_)) => flow.module.template,
        _ => matches!(target, Some(Declaration::Result(_))),
    }
}

/// Whether it is the fourth element of a stored vector of three.
fn is_padding(instruction: Instruction, vector: Operand, element: Operand) -> bool {
    matches!(instruction.op(), Some(Op::St(_)))
        && vector.parts().count() == 4
        && vector.parts().last().is_some_and(|it| it.index == element.index)
}

/// Whether it stores an argument, a result, or a variable on the stack.
fn is_passed_on(flow: &Flow, instruction: Instruction) -> bool {
    flow.accesses_in(instruction).any(|access| {
        let space = access.demand.space.or_else(|| flow.value(access.address).pointer.space());
        matches!(space, Some(StateSpace::Param | StateSpace::Local))
    })
}

#[cold]
fn describe(
    context: &FunctionContext,
    flow: &Flow,
    cause: Mention,
    (read, outcome): (Mention, &str),
    report: &mut Report,
) {
    let (span, name) = (cause.operand.span(), context.code(cause.operand.span()));
    let write = flow.mentions_of(cause.entity).find(Mention::writes);
    let finding = match write {
        Some(_) => report.warning(span, format!("{name} is read before anything has written it")),
        None => report.warning(span, format!("{name} is read, but nothing ever writes it")),
    };
    if read.instruction.index != cause.instruction.index {
        finding.label(read.operand.span(), outcome);
    }
    if let Some(write) = write.filter(|it| it.instruction.index != cause.instruction.index) {
        finding.label(write.operand.span(), "this write does not come first on any path");
    }
    finding.help(format!("give {name} a value first, or read the register that was meant"));
}
