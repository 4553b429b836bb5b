//! Writes the typed variants, as calls of the macros in `src/isa/op.rs`.

use std::collections::BTreeSet;

use super::compile::Isa;
use super::schema::{Fact, OpDef, OperandDef, ShapeDef};

const KEYWORDS: &[&str] = &[
    "async", "box", "const", "final", "gen", "in", "loop", "match", "mod", "move", "ref", "type",
    "use",
];

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['.', ':', '_']).filter(|word| !word.is_empty())
}

/// `shared::cta` becomes `SharedCta`. An underscore keeps numbers apart and off the front.
fn upper_camel(name: &str) -> String {
    let mut camel = String::new();
    for word in words(name) {
        let follows_letter = camel.ends_with(|c: char| c.is_ascii_alphabetic());
        if word.starts_with(|c: char| c.is_ascii_digit()) && !follows_letter {
            camel.push('_');
        }
        camel += &(word[..1].to_uppercase() + &word[1..]);
    }
    camel
}

fn snake(name: &str) -> String {
    let snake = words(name).collect::<Vec<_>>().join("_").to_lowercase();
    match snake {
        _ if KEYWORDS.contains(&snake.as_str()) => format!("r#{snake}"),
        _ if snake.starts_with(|c: char| c.is_ascii_digit()) => format!("_{snake}"),
        _ => snake,
    }
}

fn class_name(class: &str) -> String {
    match class {
        "ty" => "Type".to_owned(),
        "op" => "Operation".to_owned(),
        "vec" => "Vector".to_owned(),
        _ => upper_camel(class),
    }
}

pub fn variants(isa: &Isa) -> String {
    let mut members = vec![BTreeSet::new(); isa.names.classes.len()];
    for op in isa.tables.ops.iter() {
        for slot in op.forms.iter().flat_map(|form| form.slots.0) {
            if let Some(class) = op.fields[usize::from(slot.field)].class {
                let named = slot
                    .values
                    .iter()
                    .map(|value| (isa.tables.modifiers[usize::from(value.0)].name, value.0));
                members[usize::from(class)].extend(named);
            }
        }
    }
    let mut code = String::from("classes! {\n");
    for (class, members) in isa.names.classes.iter().zip(members) {
        let variants =
            members.iter().map(|(name, id)| format!("{} {name:?} {id},", upper_camel(name)));
        code += &format!("{} {{ {} }}\n", class_name(class), variants.collect::<String>());
    }
    code += "}\nops! {\n";
    for (index, op) in isa.tables.ops.iter().enumerate() {
        let fields: String =
            (0..op.fields.len()).map(|field| typed_field(isa, op, field)).collect();
        code += &format!(
            "{index} {} {:?} {:?} {{ {fields} }}\n",
            upper_camel(op.name),
            op.name,
            op.summary
        );
    }
    code + "}\n"
}

fn typed_field(isa: &Isa, op: &OpDef, index: usize) -> String {
    let field = op.fields[index];
    let is_required = |slots: &[super::schema::Slot]| {
        slots.iter().any(|slot| usize::from(slot.field) == index && slot.required)
    };
    let (ty, doc) = match field.class.map(|class| class_name(isa.names.classes[usize::from(class)]))
    {
        None => ("bool".to_owned(), format!("Whether `.{}` is present.", field.name)),
        Some(class) if op.forms.iter().all(|form| is_required(&form.slots)) => {
            (format!("modifier::{class}"), format!("The `{}` modifier.", field.name))
        }
        Some(class) => (
            format!("Option<modifier::{class}>"),
            format!("The `{}` modifier, if any.", field.name),
        ),
    };
    format!("{index} {} {doc:?}: {ty},", snake(field.name))
}

pub fn effects(isa: &Isa) -> String {
    let constant = |(bit, (name, meaning)): (usize, &(&str, &str))| {
        format!("#[doc = {meaning:?}] const {} = 1 << {bit};\n", name.to_uppercase())
    };
    format!(
        "effects! {{\n{}}}\n",
        isa.names.effects.iter().enumerate().map(constant).collect::<String>()
    )
}

pub fn operand_names(isa: &Isa) -> String {
    fn collect(operands: &[OperandDef], names: &mut BTreeSet<&'static str>) {
        for operand in operands {
            names.insert(operand.name);
            if let ShapeDef::Tuple(parts) | ShapeDef::Pair(parts) = &operand.shape {
                collect(parts, names);
            }
        }
    }
    let mut names = BTreeSet::new();
    for clause in isa.tables.ops.iter().flat_map(|op| op.forms.0).flat_map(|it| it.clauses.0) {
        if let Fact::Args { operands, .. } = &clause.fact {
            collect(operands, &mut names);
        }
    }
    let variants = names.iter().map(|name| format!("{} {name:?},", upper_camel(name)));
    format!("operand_names! {{ {} }}\n", variants.collect::<String>())
}
