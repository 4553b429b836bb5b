use super::advice::Advice;
use super::invalid_operand::nouns;
use super::{TOLERATED, advice, raise_header};
use crate::ast::{FunctionKind, Instruction};
use crate::diagnostic::{Finding, Severity};
use crate::isa::gate::{Demand, Lack, Shortfall};
use crate::isa::schema::{Alternative, Gate, List};
use crate::isa::signature::Signature;
use crate::isa::{Decoded, Edit, Op, Remark, Suffix, Target, Version};
use crate::lint::rules::prelude::*;
use crate::sema::Declaration;
use crate::sema::operands::would_fit;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "unsupported-feature",
    group: Group::Spec,
    summary: "A feature that the module's `.version` or `.target` does not have.",
    explanation: "\
Targets are not simply ordered. A feature of `sm_90a` exists on that target alone, and one of \
`sm_100f` on the `a` and `f` targets of its family. Some features are also removed, such as \
`shfl` without `.sync`. Where only the manual sets the limit, this is a warning.",
    bad: ".version 8.0\n.target sm_90\n.entry k()\n{\n    wgmma.fence.sync.aligned;\n}\n",
    good: ".version 8.0\n.target sm_90a\n.entry k()\n{\n    wgmma.fence.sync.aligned;\n}\n",
    checks: &[
        Check::Function(instructions),
        Check::Function(special_registers),
        Check::Function(function_addresses),
        Check::Function(note_demands),
    ],
};

/// Reports that `feature` falls short, and points at the directive to change.
pub fn unsupported<'r>(
    context: &ModuleContext,
    report: &'r mut Report,
    severity: Severity,
    span: Span,
    feature: &str,
    shortfall: &Shortfall,
) -> &'r mut Finding {
    let finding = report.add(severity, span, format!("{feature} {}", shortfall.predicate));
    let (directive, label) = match shortfall.lacks {
        Lack::Target => (context.header.target_span, "the target is set here"),
        Lack::Version => (context.header.version_span, "the version is set here"),
    };
    if let Some(directive) = directive {
        finding.label(directive, label);
    }
    advise_header(context, finding, &[shortfall.demand]);
    finding
}

/// Offers the header that meets all of `demands`, in place of any earlier offer.
fn advise_header(context: &ModuleContext, finding: &mut Finding, demands: &[Demand]) {
    (finding.help, finding.fix) = (None, None);
    if let Some(advice) = raise_header::advice(context, demands) {
        advice.give(finding);
    }
    if finding.severity == Severity::Warning {
        finding.help(TOLERATED);
    }
}

/// All that an instruction asks of the header, so that one change to it is enough.
fn demands_of(
    context: &FunctionContext,
    instruction: Instruction,
    severity: Severity,
) -> Vec<Demand> {
    let own = instruction.decoded().into_iter().flat_map(|it| &it.requirements).map(|it| it.demand);
    let own = own.filter(|it| severity != Severity::Error || !matches!(it, Demand::ManualGate(_)));
    let signature = context.typing.signature(instruction).into_iter();
    let of_operands =
        signature.flat_map(|it| it.operand_gates.iter().map(|it| it.1).chain([it.gate]));
    own.chain(of_operands.map(Demand::Gate)).collect()
}

/// What to write in place of an instruction that has been removed.
fn successor(
    context: &FunctionContext,
    instruction: Instruction,
    decoded: &Decoded,
) -> Option<Advice> {
    let described = decoded.remarks.iter().find_map(|remark| match *remark {
        Remark::Deprecated(advice) => Some(advice.to_owned()),
        Remark::Bank => Some("write plain `.const`".to_owned()),
        _ => None,
    });
    let mut mendings = advice::fitting(context, instruction);
    mendings.retain(|it| described.is_none() || matches!(it.edit, Edit::Add(_)));
    match (described, advice::describe(context, instruction, mendings)) {
        (Some(help), mended) => Some(Advice { help, fix: mended.and_then(|it| it.fix) }),
        (None, mended) => mended,
    }
}

fn instructions(context: &FunctionContext, report: &mut Report) {
    let (platform, source) = (context.header.platform, context.module.source);
    let is_manual = |demand| matches!(demand, Demand::ManualGate(_));
    let unmet = context.body.select(|mnemonic| {
        let decoded = mnemonic.decoded.as_ref()?;
        let unmet = decoded
            .requirements
            .iter()
            .filter_map(|it| Some((it, platform.shortfall(it.demand)?.lacks)));
        Some((decoded, unmet.min_by_key(|&(it, lacks)| (is_manual(it.demand), lacks))?.0))
    });
    for (instruction, (decoded, requirement)) in unmet {
        let Some(shortfall) = platform.shortfall(requirement.demand) else { continue };
        let feature = match requirement.blame {
            Some(modifier) => format!("`{}` with `.{}`", decoded.definition.name, modifier.name()),
            None => nouns::instruction(instruction),
        };
        let severity =
            if is_manual(requirement.demand) { Severity::Warning } else { Severity::Error };
        let finding = unsupported(
            context,
            report,
            severity,
            instruction.modifier_span(source, requirement.blame),
            &feature,
            &shortfall,
        );
        if !matches!(requirement.demand, Demand::Before(..)) {
            advise_header(context, finding, &demands_of(context, instruction, severity));
        } else if let Some(advice) = successor(context, instruction, decoded) {
            advice.give(finding);
        }
    }
    for &(instruction, signature) in &context.typing.gated {
        let Some((decoded, (operand, gate))) =
            instruction.decoded().zip(signature.unmet_gate(platform))
        else {
            continue;
        };
        let Some(shortfall) = platform.shortfall(Demand::Gate(gate)) else { continue };
        if decoded.requirements.iter().all(|it| is_manual(it.demand) || platform.meets(it.demand)) {
            let name = decoded.definition.name;
            let feature = match operand {
                Some(operand) => format!("`{name}` with the operand `{operand}`"),
                None => format!("`{name}` with these operands"),
            };
            let finding = unsupported(
                context,
                report,
                Severity::Error,
                instruction.span(),
                &feature,
                &shortfall,
            );
            advise_header(context, finding, &demands_of(context, instruction, Severity::Error));
        }
    }
}

/// Tells `requires` what [`instructions`] would ask, once for each distinct operand list.
fn note_demands(context: &FunctionContext, _: &mut Report) {
    let Some(demands) = context.demands else { return };
    let (mut last_signatures, mut made) = (vec![None; context.body.mnemonics.len()], Vec::new());
    for instruction in context.body.instructions() {
        let Some(decoded) = instruction.decoded() else { continue };
        let signature = least_gated_signature(context, instruction);
        let this = Some(signature.map(std::ptr::from_ref));
        if std::mem::replace(&mut last_signatures[instruction.mnemonic as usize], this) == this {
            continue;
        }
        let own = decoded.requirements.iter().map(|it| it.demand);
        let enforced = own.filter(|it| !matches!(it, Demand::ManualGate(_)));
        let gates = signature.into_iter().flat_map(gates_of).map(Demand::Gate);
        made.extend(enforced.chain(gates).map(|demand| (instruction.span(), demand)));
    }
    demands.note(made);
}

fn gates_of(signature: &Signature) -> impl Iterator<Item = Gate> {
    let gates = signature.operand_gates.iter().map(|it| it.1).chain([signature.gate]);
    gates.filter(|gate| !gate.is_empty())
}

/// Operands may fit several lists. A texture's name also fits the one for a handle in a register.
fn least_gated_signature<'m>(
    context: &FunctionContext<'m>,
    instruction: Instruction<'m>,
) -> Option<&'m Signature> {
    let chosen = context.typing.signature(instruction)?;
    if gates_of(chosen).next().is_none() {
        return Some(chosen);
    }
    let fitting = instruction.decoded()?.signatures.iter().filter(|&it| {
        it.unmet_gate(context.header.platform).is_none()
            && would_fit(context.module, &context.names, instruction, std::slice::from_ref(it))
    });
    [chosen].into_iter().chain(fitting).min_by_key(|it| gates_of(it).count())
}

fn special_registers(context: &FunctionContext, report: &mut Report) {
    for entity in &context.names.entities {
        if let Declaration::Special(special) = entity.declaration
            && !context.meets(entity.first_use, Demand::Gate(special.gate))
            && let Some(shortfall) = context.header.platform.shortfall(Demand::Gate(special.gate))
        {
            unsupported(
                context,
                report,
                Severity::Error,
                entity.first_use,
                &context.code(entity.first_use),
                &shortfall,
            );
        }
    }
}

/// What it takes to use the name of a function for its address.
fn address_gate(kind: FunctionKind) -> Gate {
    const fn since(version: Version, targets: &'static [Target]) -> Alternative {
        Alternative { version, targets: List(targets), texture_mode: None }
    }
    const KERNEL: Gate = List(&[since(Version(3, 1), &[Target(35, Suffix::Portable)])]);
    const DEVICE: Gate = List(&[since(Version(2, 1), &[])]);
    if kind == FunctionKind::Kernel { KERNEL } else { DEVICE }
}

fn function_addresses(context: &FunctionContext, report: &mut Report) {
    let platform = context.header.platform;
    if platform.passes(address_gate(FunctionKind::Kernel)) && context.demands.is_none() {
        return;
    }
    let moves = context.body.select(|mnemonic| {
        mnemonic.decoded.as_ref().filter(|decoded| matches!(decoded.op, Op::Mov(_)))
    });
    for (operand, _) in moves.flat_map(|(it, _)| context.typing.operands(it)) {
        if let Some(Declaration::Function(function)) = context.names.declaration(operand)
            && operand.is_plain_name()
            && let demand = Demand::Gate(address_gate(function.kind))
            && !context.meets(operand.span(), demand)
            && let Some(shortfall) = platform.shortfall(demand)
        {
            let feature = format!("taking the address of {}", context.code(operand.span()));
            unsupported(context, report, Severity::Error, operand.span(), &feature, &shortfall);
        }
    }
}
