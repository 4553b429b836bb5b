//! Evaluates an operand list of the description into the signatures of one mnemonic.

use super::data_type::{DataType, Kinds};
use super::eval::{Fields, Value};
use super::schema::{Allowed, Expr, Gate, List, Modifier, OperandDef, OperandOption, ShapeDef};
use super::signature::{AddressSpace, Expected, LAYER, Shape, Signature};
use super::state_space::StateSpace;

pub fn expand(
    operands: &[OperandDef],
    gate: Gate,
    warning: Option<&'static str>,
    fields: &Fields,
) -> impl Iterator<Item = Signature> {
    lists(operands, fields).into_iter().map(move |mut operands| {
        allow_unified(&mut operands);
        let mut operand_gates = Vec::new();
        operands.iter().for_each(|operand| operand.collect_gates(&mut operand_gates));
        let ordered = operands.iter().enumerate().find_map(|(lower, operand)| {
            let bound = operand.at_most?;
            Some((lower, operands.iter().position(|other| other.name == bound)?))
        });
        let has_only_scalars = operands.iter().all(|it| matches!(it.shape, Shape::Scalar));
        Signature { operands, gate, operand_gates, warning, ordered, has_only_scalars }
    })
}

/// `ptxas` takes `.unified` on the second operand, if the first address can be a global one.
fn allow_unified(operands: &mut [Expected]) {
    let first = operands.iter().find_map(|operand| match operand.shape {
        Shape::Address(space) => Some(space),
        _ => None,
    });
    if let (Some(AddressSpace::Generic | AddressSpace::In(StateSpace::Global)), [_, second, ..]) =
        (first, operands)
    {
        second.allowed |= 1 << Allowed::UnifiedAddress as u8;
    }
}

/// Every list that comes of taking or leaving the optional operands, shorter ones first.
fn lists(operands: &[OperandDef], fields: &Fields) -> Vec<Vec<Expected>> {
    let mut lists = vec![Vec::with_capacity(operands.len())];
    for operand in operands.iter().filter(|operand| fields.holds(&operand.when)) {
        let choices = choices(operand, fields);
        if let ([only], false) = (choices.as_slice(), operand.optional) {
            lists.iter_mut().for_each(|list| list.push(only.clone()));
            continue;
        }
        let extended = choices.iter().flat_map(|choice| {
            lists.iter().map(|list| [list, std::slice::from_ref(choice)].concat())
        });
        let extended: Vec<_> = extended.collect();
        if !operand.optional {
            lists.clear();
        }
        lists.extend(extended);
    }
    lists
}

fn choices(operand: &OperandDef, fields: &Fields) -> Vec<Expected> {
    let length = |expr| fields.number(expr).try_into().unwrap_or(0);
    let (shape, ty) = match &operand.shape {
        ShapeDef::Scalar(ty) => (Shape::Scalar, Some(ty)),
        ShapeDef::Vector(ty, count)
            if fields.value(count) == Value::Absent || length(count) == 1 =>
        {
            (Shape::Scalar, Some(ty))
        }
        ShapeDef::Vector(ty, count) => (Shape::Vector(length(count)), Some(ty)),
        ShapeDef::Fragment(ty, count) => (Shape::Fragment(length(count)), Some(ty)),
        ShapeDef::Address(space) => (Shape::Address(address_space(fields.modifier(space))), None),
        ShapeDef::Label => (Shape::Label, None),
        ShapeDef::Targets => (Shape::Targets, None),
        ShapeDef::Opaque(ty) => {
            // Only a handle in a register is gated, so the variable is a choice of its own.
            let either = expected(operand, Shape::Opaque(*ty), None, fields);
            return vec![
                either.clone(),
                Expected { kinds: Kinds::NONE, gate: List(&[]), ..either },
            ];
        }
        ShapeDef::Call => (Shape::Call, None),
        ShapeDef::Tuple(parts) => {
            return lists(parts, fields)
                .into_iter()
                .map(|parts| expected(operand, Shape::Tuple(parts), None, fields))
                .collect();
        }
        ShapeDef::Pair(parts) => {
            let pair = |mut parts: Vec<Expected>| match parts.len() {
                2 => Some(expected(operand, Shape::Pair(parts), None, fields)),
                _ => parts.pop(),
            };
            return lists(parts, fields).into_iter().filter_map(pair).collect();
        }
    };
    vec![expected(operand, shape, ty.and_then(|ty| fields.modifier(ty)), fields)]
}

fn address_space(modifier: Option<Modifier>) -> AddressSpace {
    match modifier.and_then(|modifier| modifier.name().split("::").next()) {
        Some("tmem") => AddressSpace::TensorMemory,
        name => name
            .and_then(|name| StateSpace::named(name.as_bytes()))
            .map_or(AddressSpace::Generic, AddressSpace::In),
    }
}

fn expected(operand: &OperandDef, shape: Shape, ty: Option<Modifier>, fields: &Fields) -> Expected {
    let home = if let Shape::Address(space) = shape { space.named() } else { None };
    let kinds = match shape {
        Shape::Address(AddressSpace::In(StateSpace::Local)) => Kinds::ADDRESSES.with(Kinds::INT),
        Shape::Address(_) => Kinds::ADDRESSES,
        Shape::Opaque(_) => [DataType::B64, DataType::U64, DataType::S64]
            .map(Kinds::of)
            .into_iter()
            .fold(Kinds::NONE, Kinds::with),
        _ => ty.map_or(Kinds::NONE, |ty| ty.definition().takes),
    };
    let mut expected = Expected {
        name: operand.name,
        key: super::OperandName::of(operand.name),
        role: operand.role,
        shape,
        ty,
        kinds,
        allowed: 0,
        ranges: Vec::new(),
        step: 1,
        last: None,
        layer: None,
        selectors: &[],
        must_negate: false,
        bytes: None,
        home,
        gate: List(&[]),
        at_most: None,
    };
    let (mut added, mut excluded) = (Kinds::NONE, Kinds::NONE);
    for option in operand.options.iter() {
        match *option {
            OperandOption::Allows(what) => expected.allowed |= 1 << what as u8,
            OperandOption::Also(kinds) => added = added.with(kinds),
            OperandOption::But(kinds) => excluded = excluded.with(kinds),
            OperandOption::Only(Kinds::NONE) => {
                (expected.kinds, expected.allowed) = (Kinds::NONE, 1 << Allowed::Sink as u8)
            }
            OperandOption::Only(kinds) => expected.kinds = kinds,
            OperandOption::AtMost(name) => expected.at_most = Some(name),
            OperandOption::Relaxed => {
                expected.kinds =
                    expected.kinds.with(ty.map_or(Kinds::NONE, |ty| ty.definition().relaxed))
            }
            OperandOption::Within(ranges) => {
                expected.ranges = ranges
                    .iter()
                    .map(|(low, high)| (fields.number(low), fields.number(high)))
                    .collect();
            }
            OperandOption::Since(gate) => expected.gate = gate,
            OperandOption::Home(space) => {
                expected.home = address_space(fields.modifier(&space)).named()
            }
            OperandOption::Last(low, high) => {
                let ranges = vec![(fields.number(&low), fields.number(&high))];
                expected.last = Some(Box::new(Expected { ranges, step: 1, ..expected.clone() }));
            }
            OperandOption::Layer(number) => {
                let ty = Modifier::named("u32");
                let kinds = Kinds::any_of(&[DataType::B32, DataType::U32, DataType::S32]);
                let kinds = kinds.with(Kinds::INT);
                let layer = Expected { name: LAYER, ty, kinds, ..expected.clone() };
                let position = usize::try_from(fields.number(&number) - 1).ok();
                expected.layer = position.map(|position| Box::new((position, layer)));
            }
            OperandOption::Step(step) => expected.step = fields.number(&step).max(1),
            OperandOption::Select(patterns) => expected.selectors = patterns.0,
            OperandOption::MustNegate => expected.must_negate = true,
            OperandOption::Bytes(bytes) => {
                expected.bytes = fields.number(&bytes).try_into().ok().filter(|&bytes| bytes > 0)
            }
        }
    }
    if has_fixed_integer_type(operand) {
        expected.allowed |= 1 << Allowed::Fixed as u8;
    }
    if expected.allows(Allowed::Fixed) {
        expected.kinds = expected.kinds.without(Kinds::of(DataType::F16x2));
    }
    if expected.is_written() && ty.is_some() {
        excluded = excluded.with(Kinds::CONSTANTS);
    }
    expected.kinds = expected.kinds.with(added).without(excluded);
    expected
}

/// Whether it is a count, a size, a mask or a predicate, whose type the description spells out.
fn has_fixed_integer_type(operand: &OperandDef) -> bool {
    let ShapeDef::Scalar(Expr::Literal(ty)) = operand.shape else { return false };
    DataType::named(ty.name().as_bytes())
        .is_some_and(|ty| Kinds::INTEGERS.has(ty) || ty == DataType::Pred)
}
