//! Compiles the statements of one `op` into its fields and forms.

use super::cursor::{Cursor, Result, list};
use super::expr::{Scope, TRUE};
use super::names::{Names, alternative};
use super::schema::{
    Clause, Expr, Fact, FieldDef, Form, FormRule, List, MAX_FIELDS, Operator, Slot,
};

pub fn compile(
    statements: &[Cursor],
    names: &mut Names,
    literals: &mut Vec<(&'static str, Cursor)>,
) -> Result<(List<FieldDef>, List<Form>)> {
    let mut fields = Vec::new();
    let mut shared = Vec::new();
    let mut forms: Vec<(Vec<Slot>, Vec<Cursor>)> = Vec::new();
    for mut cursor in statements.iter().copied() {
        if cursor.keyword("form") {
            forms.push((slots(&mut cursor, &mut fields, names)?, Vec::new()));
        } else {
            forms.last_mut().map_or(&mut shared, |form| &mut form.1).push(cursor);
        }
    }
    if forms.is_empty() {
        forms.push((Vec::new(), Vec::new()));
    }
    let compiled = forms.into_iter().map(|(slots, own)| {
        let scope = Scope { names, fields: &fields, lets: Vec::new(), literals };
        form(scope, slots, &[shared.as_slice(), &own].concat())
    });
    let forms = compiled.collect::<Result<_>>()?;
    Ok((list(fields), list(forms)))
}

fn slots(cursor: &mut Cursor, fields: &mut Vec<FieldDef>, names: &mut Names) -> Result<Vec<Slot>> {
    let mut slots: Vec<Slot> = Vec::new();
    while !cursor.at_end() {
        let required = !cursor.eat("{");
        let in_name = cursor.eat("^");
        cursor.expect(".")?;
        let name = cursor.word()?;
        let (class, values) = if cursor.eat_adjacent("=") {
            (Some(names.class_of(name)), names.alternatives(cursor)?)
        } else {
            (None, vec![names.modifier(name)])
        };
        if !required {
            cursor.expect("}")?;
        }
        let field = fields.iter().position(|field| field.name == name).unwrap_or_else(|| {
            fields.push(FieldDef { name, class });
            fields.len() - 1
        });
        if fields[field].class != class {
            return cursor.fail(format!("`{name}` is both a flag and a field"));
        }
        if field >= MAX_FIELDS || slots.iter().any(|slot| usize::from(slot.field) == field) {
            return cursor.fail(format!("`{name}` is repeated, or one field too many"));
        }
        slots.push(Slot { field: field as u8, required, in_name, values: list(values) });
    }
    Ok(slots)
}

fn form(mut scope: Scope, slots: Vec<Slot>, statements: &[Cursor]) -> Result<Form> {
    let mut rest = Vec::new();
    for mut cursor in statements.iter().copied() {
        if cursor.keyword("let") {
            let name = cursor.word()?;
            cursor.expect("=")?;
            scope.lets.push((name, cursor));
        } else {
            rest.push(cursor);
        }
    }
    let (mut rules, mut clauses, mut tolerated) = (Vec::new(), Vec::new(), Vec::new());
    for cursor in &mut rest {
        let mut manual_only = cursor.keyword("manual");
        let mut when = None;
        if cursor.keyword("when") {
            when = Some(scope.expr(cursor)?);
            cursor.expect(":")?;
            manual_only |= cursor.keyword("manual");
        }
        match cursor.word()? {
            "rule" => {
                let holds = scope.expr(cursor)?;
                let holds = when
                    .map_or(holds, |when| Expr::Apply(Operator::Implies, list(vec![when, holds])));
                rules.push(FormRule { holds, message: cursor.string()?, manual_only });
            }
            "tolerates" if when.is_none() => tolerated.extend(scope.names.dotted(cursor)?),
            keyword => {
                let fact = fact(&mut scope, keyword, manual_only, cursor)?;
                clauses.push(Clause { when: when.unwrap_or(TRUE), fact });
            }
        }
        cursor.finish()?;
    }
    Ok(Form {
        slots: list(slots),
        rules: list(rules),
        clauses: list(clauses),
        tolerated: list(tolerated),
    })
}

fn fact(scope: &mut Scope, keyword: &str, manual_only: bool, cursor: &mut Cursor) -> Result<Fact> {
    Ok(match keyword {
        "needs" => Fact::Needs { gate: scope.names.gate(cursor)?, manual_only },
        _ if manual_only => return cursor.fail("only `rule` and `needs` can be `manual`"),
        "args" => Fact::Args {
            operands: scope.operands(cursor)?,
            gate: scope.names.optional_gate(cursor)?,
            warning: cursor.keyword("warns").then(|| cursor.string()).transpose()?,
        },
        "removed" => {
            let from = alternative(cursor)?;
            Fact::Removed { version: from.version, target: from.targets.first().copied() }
        }
        "deprecated" => Fact::Deprecated(cursor.string()?),
        "effects" => Fact::HasEffects(scope.names.effect_bits(cursor)?),
        _ => return cursor.fail(format!("`{keyword}` is not allowed here")),
    })
}
