//! What the ISA description says of an instruction.

use crate::isa::gate::{Demand, Platform, describe_lowest};
use crate::isa::schema::{Fact, OpDef};
use crate::isa::{Decoded, Mnemonic, Remark, Split, Suffix, Target, Version};
use crate::lsp::markup::Markup;
use crate::lsp::occurrences::Index;
use crate::lsp::places::{Place, Places};
use crate::sema::operands::Typing;
use crate::source::Span;

/// Describes the mnemonic at `offset`, and says where it is.
pub fn describe(index: &Index, offset: u32, markup: &mut Markup) -> Option<Span> {
    let (span, mnemonic) = mnemonic_at(index, offset)?;
    let op = Split::of(&mnemonic.text)?.op;
    if let Some(decoded) = &mnemonic.decoded {
        let usages = decoded.signatures.iter().map(|it| format!("{} {it}", decoded.op));
        markup.code("ptx", usages.collect::<Vec<_>>().join("\n").trim_end());
    }
    markup.prose(op.summary);
    match &mnemonic.decoded {
        Some(decoded) => {
            let mut demands: Vec<_> = decoded.requirements.iter().map(|it| it.demand).collect();
            demands.extend(operand_demands(index, span).unwrap_or_default());
            describe_needs(&demands, markup);
            describe_decline(decoded, markup);
        }
        None => describe_needs(&least_demands(op), markup),
    }
    let forms: Vec<String> = op.forms.iter().map(|form| op.notation(form)).collect();
    markup.prose(if forms.len() == 1 { "Form:" } else { "Forms:" });
    markup.code("text", &forms.join("\n"));
    Some(span)
}

fn mnemonic_at(index: &Index, offset: u32) -> Option<(Span, Mnemonic)> {
    let mut parts: Vec<Span> = Vec::new();
    for token in Places::around(index.module, offset).filter(|token| !token.kind.is_trivia()) {
        if token.place != Place::Mnemonic || token.kind.is_word() {
            if token.span.start > offset || parts.last().is_some_and(|last| last.end >= offset) {
                break;
            }
            parts.clear();
        }
        parts.extend((token.place == Place::Mnemonic).then_some(token.span));
    }
    let span = parts.first()?.to(*parts.last()?);
    let text: Vec<u8> = parts.iter().flat_map(|&part| index.module.text(part)).copied().collect();
    span.touches(offset).then(|| (span, Mnemonic::new(&text)))
}

/// What the operands of the instruction at `span` ask of the version and the target.
fn operand_demands(index: &Index, span: Span) -> Option<Vec<Demand>> {
    let (function, body) = (index.module.functions()).find_map(|it| {
        Some((it, it.body.as_ref().filter(|body| body.span.touches(span.end))?.unpacked()))
    })?;
    let instruction = body.instructions().find(|it| it.span().touches(span.end))?;
    let typing = Typing::of(index.module, &index.header, body, &index.names(function, body));
    let signature = typing.signature(instruction)?;
    let gates = signature.operand_gates.iter().map(|(_, gate)| *gate);
    Some(gates.chain([signature.gate]).map(Demand::Gate).collect())
}

/// What the form that asks for least asks for, whatever its modifiers.
fn least_demands(op: &OpDef) -> Vec<Demand> {
    let of_form = op.forms.iter().map(|form| {
        let clauses = form.clauses.iter().filter(|clause| clause.when.is_always());
        let gates = clauses.filter_map(|clause| match clause.fact {
            Fact::Needs { gate, manual_only } => Some(match manual_only {
                true => Demand::ManualGate(gate),
                false => Demand::Gate(gate),
            }),
            _ => None,
        });
        gates.collect::<Vec<_>>()
    });
    of_form
        .min_by_key(|demands| first_versions(demands, false).into_iter().min())
        .unwrap_or_default()
}

pub fn describe_needs(demands: &[Demand], markup: &mut Markup) {
    let Some(enforced) = word(&first_versions(demands, false)) else { return };
    markup.prose(match word(&first_versions(demands, true)).filter(|manual| *manual != enforced) {
        Some(manual) => format!("Needs {enforced}. The manual asks for {manual}."),
        None => format!("Needs {enforced}."),
    });
}

fn word(first_versions: &[(Version, Target)]) -> Option<String> {
    let (lowest, _) = *first_versions.iter().min()?;
    let targets = |version: Version| {
        // "sm_32 or later" holds even of a version that is older than sm_32.
        let is_limited_by_age = |&(first, target): &(Version, Target)| {
            target.1 == Suffix::Portable && target.since() == Some(first)
        };
        let passing = first_versions.iter().filter(|it| it.0 <= version || is_limited_by_age(it));
        let passing: Vec<Target> = passing.map(|it| it.1).collect();
        match Target::all().next().is_some_and(|(oldest, _)| passing.contains(&oldest)) {
            true => "any target".to_owned(),
            false => describe_lowest(passing),
        }
    };
    let (at_first, at_last) = (targets(lowest), targets(Version::LATEST));
    let widening = (at_first != at_last).then(|| format!("; in later versions, {at_last}"));
    Some(format!("`.version {lowest}` or later, and {at_first}{}", widening.unwrap_or_default()))
}

/// Each target that can pass the gates, after the lowest version in which it does.
fn first_versions(demands: &[Demand], with_manual: bool) -> Vec<(Version, Target)> {
    let gates = demands.iter().filter_map(|demand| match *demand {
        Demand::Gate(gate) => Some(gate),
        Demand::ManualGate(gate) => with_manual.then_some(gate),
        Demand::Before(..) => None,
    });
    let named = gates.clone().flat_map(|gate| gate.0).map(|way| way.version);
    let first_version = |(target, since): (Target, Version)| {
        let passes = |&version: &Version| {
            let platform =
                Platform { version: Some(version), target: Some(target), ..Platform::default() };
            version >= since && gates.clone().all(|gate| platform.passes(gate))
        };
        Some((named.clone().chain([since]).filter(passes).min()?, target))
    };
    Target::all().filter_map(first_version).collect()
}

fn describe_decline(decoded: &Decoded, markup: &mut Markup) {
    for requirement in &decoded.requirements {
        if let Demand::Before(version, target) = requirement.demand {
            let platform = Platform { version: Some(version), target, ..Platform::default() };
            let removal = platform.shortfall(requirement.demand);
            removal.inspect(|removal| markup.prose(format!("It {}.", removal.predicate)));
        }
    }
    for remark in &decoded.remarks {
        if let Remark::Deprecated(advice) = remark {
            markup.prose(format!("Deprecated: {advice}."));
        }
    }
}
