//! The reference for one instruction, as an editor and `ptxfmt explain` show it.

use super::decode::{Decoded, Remark, Split};
use super::eval::Fields;
use super::explain::noun;
use super::follow::modifiers_between;
use super::gate::{Demand, Platform, describe_lowest};
use super::meaning::meaning;
use super::mnemonic::Mnemonic;
use super::schema::{Expr, Fact, Form, Modifier, Slot};
use super::signature::{AddressSpace, Expected, Shape, Signature};
use super::target::{Suffix, Target, Version};
use super::{Kinds, StateSpace};

pub enum Block {
    /// Sentences, with code in backticks.
    Prose(String),
    /// Modifiers or instructions, and what each means.
    Terms(Vec<(String, String)>),
    Ptx(String),
    Notation(String),
}

/// `operands` is the list that is in use, if that is known. A mnemonic that is not whole gets the
/// forms that it could become, and the modifiers that could follow.
pub fn reference(mnemonic: &Mnemonic, operands: Option<&Signature>) -> Option<Vec<Block>> {
    let split = Split::of(&mnemonic.text)?;
    let (op, mut blocks) = (split.op, Vec::new());
    let written: Vec<Modifier> = split.words.iter().filter_map(|it| Modifier::named(it)).collect();
    let term = |modifier: Modifier| Some((format!(".{}", modifier.name()), meaning(op, modifier)?));
    let forms: Vec<&Form> = match &mnemonic.decoded {
        Some(decoded) => {
            let documented = decoded.signatures.iter().filter(|it| it.warning.is_none());
            let lists = operands.map_or_else(|| documented.collect(), |it| vec![it]);
            let mut usages: Vec<_> = lists
                .iter()
                .map(|it| format!("{} {it}", decoded.op).trim_end().to_owned())
                .collect();
            usages.dedup();
            blocks.extend([Block::Ptx(usages.join("\n")), Block::Prose(op.summary.into())]);
            blocks.push(Block::Terms(terms_in_use(decoded)));
            let mut demands: Vec<_> = decoded.requirements.iter().map(|it| it.demand).collect();
            if let Some(list) = operands {
                let gates = list.operand_gates.iter().map(|(_, gate)| *gate);
                demands.extend(gates.chain([list.gate]).map(Demand::Gate));
            }
            blocks.extend(needs(&demands).into_iter().chain(decline(decoded)).map(Block::Prose));
            vec![decoded.form]
        }
        None => {
            blocks.extend([
                Block::Ptx(mnemonic.text.replace(' ', "")),
                Block::Prose(op.summary.into()),
            ]);
            let known = written.iter().copied().filter(|it| op.modifiers().contains(it));
            blocks.push(Block::Terms(known.filter_map(term).collect()));
            let taken = |form: &Form| {
                written
                    .iter()
                    .filter(|it| form.slots.iter().any(|slot| slot.values.contains(it)))
                    .count()
            };
            let most = op.forms.iter().map(taken).max();
            let forms: Vec<_> =
                op.forms.0.iter().filter(|form| Some(taken(form)) == most).collect();
            blocks.extend(needs(&least_demands(&forms, &written)).map(Block::Prose));
            forms
        }
    };
    blocks.push(Block::Prose(if forms.len() == 1 { "Form:" } else { "Forms:" }.into()));
    let notations: Vec<String> = forms.iter().map(|form| op.notation(form)).collect();
    blocks.push(Block::Notation(notations.join("\n")));
    if mnemonic.decoded.is_none() {
        let next = modifiers_between(&split, &[]).into_iter();
        let next = next.filter(|(it, noun)| !it.is_type() && noun != "shape");
        let terms: Vec<_> = next.filter_map(|(it, _)| term(it)).collect();
        if !terms.is_empty() {
            blocks.extend([Block::Prose("What can be added:".into()), Block::Terms(terms)]);
        }
    }
    blocks.retain(|block| !matches!(block, Block::Terms(terms) if terms.is_empty()));
    Some(blocks)
}

/// Where an instruction has several of a kind, such as types, each is given its role.
fn terms_in_use(decoded: &Decoded) -> Vec<(String, String)> {
    let (op, canonical) = (decoded.definition, decoded.op.to_string());
    let mut slots = decoded.form.slots.iter();
    let modifiers = canonical[op.name.len()..].split('.').filter_map(Modifier::named);
    let placed: Vec<_> = modifiers
        .filter_map(|it| Some((it, slots.find(|slot| slot.values.contains(&it))?)))
        .collect();
    let class = |field: u8| op.fields[usize::from(field)].class;
    let terms = placed.iter().filter_map(|&(modifier, slot)| {
        let peers = placed.iter().filter(|it| class(it.1.field) == class(slot.field));
        let has_role = class(slot.field).is_some() && peers.count() > 1;
        let role = if has_role { format!("the {}: ", noun(op, slot)) } else { String::new() };
        Some((format!(".{}", modifier.name()), role + &meaning(op, modifier)?))
    });
    terms.collect()
}

/// An operand with its type: `d: .f32`, `[a]: .global`.
pub fn typed_operand(expected: &Expected) -> String {
    format!("{}: {}", expected.to_string().replace('…', "..."), kind(expected))
}

fn kind(expected: &Expected) -> String {
    let all =
        |parts: &[Expected], separator| parts.iter().map(kind).collect::<Vec<_>>().join(separator);
    match (&expected.shape, expected.ty) {
        (Shape::Address(AddressSpace::In(StateSpace::Reg) | AddressSpace::Generic), _) => {
            "generic address".into()
        }
        (Shape::Address(AddressSpace::In(space)), _) => format!("{space} address"),
        (Shape::Address(AddressSpace::TensorMemory), _) => "tensor memory address".into(),
        (Shape::Tuple(parts), _) => format!("[{}]", all(parts, ", ")),
        (Shape::Pair(parts), _) => all(parts, "|"),
        (Shape::Label, _) => "label".into(),
        (Shape::Targets, _) => ".branchtargets".into(),
        (Shape::Opaque(ty), _) => ty.to_string(),
        _ if expected.is_discarded() => "_".into(),
        (_, Some(ty)) if expected.kinds.meets(Kinds::REGISTERS) => format!(".{}", ty.name()),
        (_, Some(_)) => "constant".into(),
        (_, None) => "(results), function, (arguments)".into(),
    }
}

/// What the form that asks for least asks for with the `written` modifiers, whatever its others.
fn least_demands(forms: &[&Form], written: &[Modifier]) -> Vec<Demand> {
    let of_form = forms.iter().map(|form| {
        let mut fields = Fields::default();
        for modifier in written {
            let is_open =
                |slot: &&Slot| slot.values.contains(modifier) && fields.get(slot.field).is_none();
            if let Some(slot) = form.slots.iter().find(is_open) {
                fields.0[usize::from(slot.field)] = Some(*modifier);
            }
        }
        let is_certain =
            |when: &Expr| when.is_always() || (fields.holds(when) && fields.blame(when).is_some());
        let clauses = form.clauses.iter().filter(|clause| is_certain(&clause.when));
        let gates = clauses.filter_map(|clause| match clause.fact {
            Fact::Needs { gate, manual_only: true } => Some(Demand::ManualGate(gate)),
            Fact::Needs { gate, .. } => Some(Demand::Gate(gate)),
            _ => None,
        });
        gates
            .chain(fields.present().map(|it| Demand::Gate(it.definition().gate)))
            .collect::<Vec<_>>()
    });
    of_form
        .min_by_key(|demands| first_versions(demands, false).into_iter().min())
        .unwrap_or_default()
}

/// The versions and targets that meet `demands`, in a sentence.
pub fn needs(demands: &[Demand]) -> Option<String> {
    let enforced = word(&first_versions(demands, false))?;
    Some(match word(&first_versions(demands, true)).filter(|manual| *manual != enforced) {
        Some(manual) => format!("Needs {enforced}. The manual asks for {manual}."),
        None => format!("Needs {enforced}."),
    })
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

fn decline(decoded: &Decoded) -> Vec<String> {
    let mut sentences = Vec::new();
    for requirement in &decoded.requirements {
        if let Demand::Before(version, target) = requirement.demand {
            let platform = Platform { version: Some(version), target, ..Platform::default() };
            let removal = platform.shortfall(requirement.demand);
            sentences.extend(removal.map(|removal| format!("It {}.", removal.predicate)));
        }
    }
    for remark in &decoded.remarks {
        if let Remark::Deprecated(advice) = remark {
            sentences.push(format!("Deprecated: {advice}."));
        }
    }
    sentences
}
