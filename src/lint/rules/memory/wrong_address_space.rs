use rustc_hash::FxHashSet;

use crate::ast::{Instruction, Operand, OperandKind};
use crate::diagnostic::Finding;
use crate::flow::{Base, Doubts, Flow, Pointer};
use crate::isa::{Op, StateSpace};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "wrong-address-space",
    group: Group::Correctness,
    summary: "An address that is used in another state space than its own, or converted twice.",
    explanation: "\
`mov` gives the address of a variable within its state space. An instruction that names no space \
takes a generic address instead. `cvta` turns the first kind into the second, and `cvta.to` turns \
it back. Both are plain integers to `ptxas`, so it assembles any mix-up, and the access then goes \
to unrelated memory or faults.

Global addresses are the same in both forms, so they need no conversion.",
    bad: ".shared .u32 cell;\nmov.u64 %rd1, cell;\nst.u32 [%rd1], 0;\n",
    good: ".shared .u32 cell;\nmov.u64 %rd1, cell;\nst.shared.u32 [%rd1], 0;\n",
    checks: &[Check::Function(check)],
};

/// How far a label looks back for the instruction that made an address.
const LONGEST_TRAIL: usize = 16;

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(flow) = context.local_flow_if(Doubts::SPACE) else { return };
    // Code that asks where an address points has arms for the spaces that it is not in.
    let tests_spaces = context.body.has(|it| matches!(it.op, Op::Isspacep(_)));
    let (global, mut reported) = (global_arguments(&flow), FxHashSet::default());
    for instruction in flow.reachable_instructions() {
        for (operand, wanted, result) in uses(&flow, instruction) {
            let mut address = flow.value(operand);
            if address.pointer == Pointer::Unknown
                && address.index_is_natural
                && global.contains(&address.base)
            {
                address.pointer = Pointer::Generic(StateSpace::Global);
            }
            let is_wrong = match result {
                Some(result) if !tests_spaces => !address.pointer.converts(wanted, result),
                _ => !address.pointer.suits(wanted),
            };
            if is_wrong
                && !names_variable(&flow, operand)
                && reported.insert((address.base, address.pointer, wanted))
            {
                let span = operand.span();
                let finding = match result {
                    Some(result) => {
                        let subject = context.code(span);
                        let (message, help) = misconverted(&subject, address.pointer, result);
                        report.warning(span, message).help(help)
                    }
                    None => {
                        let (message, help) = misused(address.pointer, wanted);
                        report.warning(span, message).help(help)
                    }
                };
                label_source(&flow, operand, address.pointer, finding);
            }
        }
    }
}

/// An address, the space that it should be in, and what a `cvta` makes of it.
type Use<'a> = (Operand<'a>, Option<StateSpace>, Option<Pointer>);

fn uses<'a>(
    flow: &Flow<'a>,
    instruction: Instruction<'a>,
) -> impl Iterator<Item = Use<'a>> + use<'a> {
    let accesses = flow.accesses_in(instruction).map(|it| (it.address, it.demand.space, None));
    accesses.chain(conversion(instruction))
}

/// The arguments of a kernel that it treats somewhere as pointers to global memory.
fn global_arguments(flow: &Flow) -> FxHashSet<Base> {
    const GLOBAL: Option<StateSpace> = Some(StateSpace::Global);
    let uses = flow.reachable_instructions().flat_map(|it| uses(flow, it));
    let global = uses.filter(|it| it.1 == GLOBAL || it.2.and_then(Pointer::space) == GLOBAL);
    let is_kernel = flow.function.is_kernel();
    let addresses = global.map(|it| flow.value(it.0)).filter(|it| it.index_is_natural);
    addresses.map(|it| it.base).filter(|it| is_kernel && matches!(it, Base::Argument(..))).collect()
}

fn conversion(it: Instruction) -> Option<Use> {
    let (wanted, result) = Pointer::converted_by(it.op()?)?;
    Some((it.operands().nth(1)?, wanted, Some(result)))
}

/// `ptxas` converts or checks the address of a variable that is named in place.
fn names_variable(flow: &Flow, operand: Operand) -> bool {
    let name = operand.descendants().find(|it| it.kind() == OperandKind::Name);
    name.and_then(|it| flow.names.declaration(it)).is_some_and(|it| it.register().is_none())
}

fn noun(pointer: Pointer) -> String {
    match pointer {
        Pointer::In(space) => format!("a `{space}` address"),
        Pointer::Generic(space) => format!("a generic address of `{space}` memory"),
        Pointer::Unknown => "a generic address".into(),
    }
}

fn misused(pointer: Pointer, wanted: Option<StateSpace>) -> (String, String) {
    let needed = noun(wanted.map_or(Pointer::Unknown, Pointer::In));
    let help = match (pointer, wanted) {
        (Pointer::In(space), None) => {
            format!("add `{space}` to the instruction, or convert the address with `cvta{space}`")
        }
        (Pointer::Generic(space), Some(wanted)) if space == wanted => {
            format!("use the address from before `cvta`, or convert it back with `cvta.to{space}`")
        }
        (Pointer::In(space), _) => format!("access it as `{space}`"),
        _ => "leave the state space out, so that the access is generic".into(),
    };
    (format!("this is {}, but the instruction takes {needed}", noun(pointer)), help)
}

fn misconverted(subject: &str, pointer: Pointer, result: Pointer) -> (String, String) {
    match (pointer.space(), result.space()) {
        (Some(from), Some(to)) if from != to => (
            format!("{subject} is {}, but it is converted as `{to}`", noun(pointer)),
            format!("only `{from}` fits this address"),
        ),
        _ => (
            format!("{subject} is already {}, so converting it spoils it", noun(pointer)),
            "remove this conversion, and use the address as it is".into(),
        ),
    }
}

fn label_source<'a>(
    flow: &Flow<'a>,
    operand: Operand<'a>,
    pointer: Pointer,
    finding: &mut Finding,
) {
    let has_it = |it: &Operand<'a>| flow.value(*it).pointer == pointer;
    let first = operand.descendants().find_map(|it| flow.writer(it));
    let trail = std::iter::successors(first, |it| flow.writer(it.operands().skip(1).find(has_it)?));
    if let Some(source) = trail.take(LONGEST_TRAIL).last().filter(|_| has_it(&operand)) {
        finding.label(source.span(), format!("this gives {}", noun(pointer)));
    }
}
