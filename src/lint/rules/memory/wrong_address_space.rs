use rustc_hash::FxHashSet;

use crate::analysis::{Analysis, Base, Pointer};
use crate::ir::{Memory, Operation};
use crate::isa::StateSpace;
use crate::lint::rules::prelude::*;
use crate::source::Span;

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

/// An operand that is taken for an address.
struct Use {
    operand: u32,
    span: Span,
    /// There is none for a generic address.
    wanted: Option<StateSpace>,
    /// What a `cvta` makes of it.
    result: Option<Pointer>,
}

fn all_uses(analysis: &Analysis) -> impl Iterator<Item = Use> {
    let accesses =
        analysis.addresses().filter(|it| it.0.memory != Memory::Tensor).map(|(it, _)| {
            let wanted = if let Memory::In(space) = it.memory { Some(space) } else { None };
            Use { operand: it.address, span: it.span, wanted, result: None }
        });
    let conversions = analysis.ir.landmarks().filter_map(|inst| {
        let (wanted, result) = match inst.operation() {
            Operation::ToGeneric(space) => (Some(space), Pointer::Generic(space)),
            Operation::FromGeneric(space) => (None, Pointer::In(space)),
            _ => return None,
        };
        let (operand, it) =
            inst.inputs().next().filter(|_| analysis.ir.cfg.is_reachable(inst.block()))?;
        Some(Use { operand, span: it.span, wanted, result: Some(result) })
    });
    conversions.chain(accesses)
}

/// Global addresses are the same in both forms, and the kernel's parameters lie among them.
fn suits(pointer: Pointer, it: &Use, tests_spaces: bool) -> bool {
    let is_global = |space| matches!(space, StateSpace::Global);
    match (pointer, it.wanted, it.result.filter(|_| !tests_spaces).and_then(Pointer::space)) {
        (Pointer::Unknown, ..) => true,
        (Pointer::Generic(StateSpace::Param), None, Some(StateSpace::Global)) => true,
        (Pointer::In(space), None, to) => is_global(space) && to.is_none_or(is_global),
        (Pointer::Generic(space), None, to) => to.is_none_or(|it| it == space),
        (Pointer::In(space), Some(wanted), _) => space == wanted,
        (Pointer::Generic(space), Some(wanted), _) => {
            is_global(wanted) && matches!(space, StateSpace::Global | StateSpace::Param)
        }
    }
}

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(analysis) = context.local_analysis() else { return };
    // Code that asks where an address points has arms for the spaces that it is not in.
    let tests_spaces = analysis.ir.has(|it| matches!(it, Operation::IsInSpace(_)));
    let (mut global, mut reported) = (None, FxHashSet::default());
    for it in all_uses(analysis) {
        // `ptxas` converts or checks the address of a variable that is named in place.
        if analysis.ir.operand(it.operand).register().is_none() {
            continue;
        }
        let address = analysis.fact(it.operand);
        let as_global = Pointer::Generic(StateSpace::Global);
        let pointer = match (address.pointer, address.base) {
            (Pointer::Unknown, Base::Argument(..))
                if address.is_natural
                    && !suits(as_global, &it, tests_spaces)
                    && global
                        .get_or_insert_with(|| global_arguments(analysis))
                        .contains(&address.base) =>
            {
                as_global
            }
            (pointer, _) => pointer,
        };
        if suits(pointer, &it, tests_spaces) || !reported.insert((address.base, pointer, it.wanted))
        {
            continue;
        }
        let (message, help) = match it.result {
            Some(result) => misconverted(&context.code(it.span), pointer, result),
            None => misused(pointer, it.wanted),
        };
        let finding = report.warning(it.span, message).help(help);
        let has_it = |&index: &u32| analysis.fact(index).pointer == pointer;
        let trail = std::iter::successors(analysis.writer(it.operand), |it| {
            analysis.writer(it.inputs().map(|it| it.0).find(has_it)?)
        });
        if let Some(source) = trail.take(LONGEST_TRAIL).last().filter(|_| has_it(&it.operand)) {
            finding.label(source.span(), format!("this gives {}", noun(pointer)));
        }
    }
}

/// The arguments of a kernel that it treats somewhere as pointers to global memory.
fn global_arguments(analysis: &Analysis) -> FxHashSet<Base> {
    const GLOBAL: Option<StateSpace> = Some(StateSpace::Global);
    let global = all_uses(analysis)
        .filter(|it| it.wanted == GLOBAL || it.result.and_then(Pointer::space) == GLOBAL);
    global
        .map(|it| analysis.fact(it.operand))
        .filter(|it| it.is_natural)
        .map(|it| it.base)
        .collect()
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
