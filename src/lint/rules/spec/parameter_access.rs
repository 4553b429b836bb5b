use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use crate::ast::{FunctionKind, Instruction, Operand, OperandKind, Variable};
use crate::isa::modifier::Space;
use crate::isa::schema::Allowed;
use crate::isa::signature::Expected;
use crate::isa::{Decoded, Op, StateSpace};
use crate::lint::rules::module::invalid_declaration::PARAMETER_LISTS;
use crate::lint::rules::module::unsupported_directive::since;
use crate::lint::rules::prelude::*;
use crate::sema::{Declaration, Entity};

pub const RULE: Rule = Rule {
    name: "parameter-access",
    group: Group::Spec,
    summary: "A `.param` variable that is used in a way that its role does not allow.",
    explanation: "\
A function can only read its parameters and only write its results. The `.param` variables in a \
body carry the arguments and results of a call: they have no address, and `ld.param` and `st.param` \
on them cannot be predicated. One can be read only after a call has returned into it, and it \
should not have the name of a parameter or result of the function that it is in.",
    bad: ".entry count(.param .u32 n)\n{\nst.param.u32 [n], 0;\n}\n",
    good: ".entry count(.param .u32 n)\n{\n.reg .u32 %n;\nld.param.u32 %n, [n];\n}\n",
    checks: &[Check::Function(check)],
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Load(Space),
    Store(Space),
    AddressOf,
    Call,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Parameter,
    Result,
    ForCall,
}

fn is_parameter_space(space: Space) -> bool {
    matches!(space, Space::Param | Space::ParamEntry | Space::ParamFunc)
}

fn use_by(decoded: &Decoded) -> Option<Use> {
    let takes_address =
        |it: &Expected| it.allows(Allowed::Symbol) || it.home == Some(StateSpace::Param);
    match decoded.op {
        Op::Ld(ld) => ld.space.filter(|&it| is_parameter_space(it)).map(Use::Load),
        Op::Call(_) => Some(Use::Call),
        Op::St(st) => st.space.filter(|&it| is_parameter_space(it)).map(Use::Store),
        _ => decoded
            .signatures
            .iter()
            .flat_map(|it| &it.operands)
            .any(takes_address)
            .then_some(Use::AddressOf),
    }
}

fn role_of(context: &FunctionContext, declaration: Declaration) -> Option<Role> {
    declaration.variable().filter(|variable| variable.specifiers.space == StateSpace::Param)?;
    Some(match declaration {
        Declaration::Result(_) => Role::Result,
        Declaration::Variable(_)
            if context.header.platform.version.is_none_or(|it| it >= PARAMETER_LISTS) =>
        {
            Role::ForCall
        }
        _ => Role::Parameter,
    })
}

fn check(context: &FunctionContext, report: &mut Report) {
    // What a fragment declares may be its own function's parameters.
    if context.function.kind == FunctionKind::Fragment {
        return;
    }
    let (prototype, mut received) = (&context.function.prototype, FxHashSet::default());
    let names = |list: &[Variable]| list.iter().map(|it| context.text(it.name)).collect();
    let header: LazyCell<[FxHashSet<&[u8]>; 2], _> =
        LazyCell::new(|| [names(&prototype.parameters), names(&prototype.results)]);
    let is_for_call =
        |it: &Entity| role_of(context, it.declaration).is_some_and(|it| it != Role::Parameter);
    // Every `mov` may take an address, which is harmless where there are only parameters.
    let may_misuse = context.names.entities.iter().any(is_for_call);
    let matters =
        |it: &Use| may_misuse || matches!(it, Use::Store(_) | Use::Load(Space::ParamFunc));
    let uses = context.body.select(|mnemonic| use_by(mnemonic.decoded.as_ref()?).filter(matters));
    for (instruction, usage) in uses {
        if usage == Use::Call {
            let results = instruction.operands().take(1).flat_map(Operand::descendants);
            received.extend(results.filter_map(|result| context.names.id(result)));
            continue;
        }
        let position = usize::from(matches!(usage, Use::Load(_)));
        let operand = match usage {
            Use::AddressOf => instruction.operands().last(),
            _ => instruction.operands().nth(position),
        };
        let Some(operand) = operand else { continue };
        let name = match operand.kind() {
            OperandKind::Name => operand,
            _ => operand.parts().next().unwrap_or(operand),
        };
        let Some(entity) = context.names.entity(name) else { continue };
        let role = role_of(context, entity.declaration);
        let is_direct = role == Some(Role::ForCall) && operand.kind() == OperandKind::Address;
        // `ptxas` tells the variables of the header by their names alone.
        let namesake = match usage {
            Use::Store(_) if is_direct && header[0].contains(context.text(name.span())) => Some((
                "has the name of a parameter of this function, so it cannot be written",
                "rename it",
            )),
            Use::Load(_) if is_direct && header[1].contains(context.text(name.span())) => {
                Some(("has the name of this function's result, so it cannot be read", "rename it"))
            }
            _ => None,
        };
        if let Some((problem, help)) =
            fault(context, instruction, operand, usage, role).or(namesake)
            && context.typing.signature(instruction).is_some()
        {
            let finding = report
                .error(name.span(), format!("{} {problem}", context.code(name.span())))
                .help(help);
            if let Some(declared_at) = entity.declared_at {
                finding.label(declared_at, "declared here");
            }
        } else if is_direct
            && matches!(usage, Use::Load(_))
            && context.names.id(name).is_some_and(|id| received.insert(id))
            && context.unit().is_some()
            && !context.is_partial()
        {
            let variable = context.code(name.span());
            report
                .warning(name.span(), format!("{variable} is not the result of an earlier call, so `ptxas` generates no code for this load"))
                .help("for scratch space, use a register or `.local` memory");
        }
    }
}

/// The rest of a sentence whose subject is the variable, and what would work.
fn fault(
    context: &FunctionContext,
    instruction: Instruction,
    operand: Operand,
    usage: Use,
    role: Option<Role>,
) -> Option<(&'static str, &'static str)> {
    let in_kernel = context.function.is_kernel();
    // `ptxas` looks through neither an index nor a bare offset.
    let is_direct = operand.kind() == OperandKind::Address || operand.is_plain_name();
    Some(match (usage, role) {
        (Use::Store(_), Some(Role::Parameter)) if is_direct => (
            "is a parameter, so it cannot be written",
            "load it into a register, or copy it to `.local` memory, and change the copy",
        ),
        (Use::Load(_), Some(Role::Result)) if is_direct => (
            "is the function's result, so it cannot be read",
            "keep the value in a register and store it before `ret`",
        ),
        (Use::Load(_) | Use::Store(_), Some(Role::ForCall)) if instruction.guard().is_some() => (
            "carries a call's argument or result, so an access to it cannot be predicated",
            "remove the predicate, or branch around the whole call",
        ),
        (Use::Load(Space::ParamEntry), Some(Role::ForCall)) => (
            "belongs to a call, but `.param::entry` is for the parameters of a kernel",
            "use `.param::func` or `.param`",
        ),
        (
            Use::Load(Space::ParamFunc) | Use::Store(Space::ParamFunc),
            None | Some(Role::Parameter),
        ) if in_kernel => (
            "does not belong to a call, which is all that `.param::func` can reach in a kernel",
            "read a kernel's parameters with `.param::entry` or `.param`",
        ),
        (Use::AddressOf, Some(Role::ForCall)) if is_direct => (
            "carries a call's argument or result, so it has no address",
            "access it with `ld.param` or `st.param`",
        ),
        (Use::AddressOf, Some(Role::Result))
            if !context.meets(operand.span(), since!(6, 0, 30).0) =>
        {
            (
                "is the function's result, whose address needs `.version 6.0` and `.target sm_30` or later",
                "write it with `st.param`",
            )
        }
        _ => return None,
    })
}
