//! Writes forms and operand lists as the manual does: `d, [a], {b0, b1}`.

use std::fmt;

use super::schema::{Fact, Form, OpDef, OperandDef, ShapeDef, Slot};
use super::signature::{Expected, Shape, Signature};

fn joined(parts: &[Expected], separator: &str) -> String {
    parts.iter().map(Expected::to_string).collect::<Vec<_>>().join(separator)
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&joined(&self.operands, ", "))
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name;
        match &self.shape {
            Shape::Vector(length) | Shape::Fragment(length) => match length {
                0 | 1 => write!(f, "{{{name}}}"),
                2 => write!(f, "{{{name}0, {name}1}}"),
                _ => write!(f, "{{{name}0, …, {name}{}}}", length - 1),
            },
            Shape::Address(_) => write!(f, "[{name}]"),
            Shape::Tuple(parts) => {
                let unbracketed = |part: &Expected| match part.shape {
                    Shape::Address(_) => part.name.to_owned(),
                    _ => part.to_string(),
                };
                write!(f, "[{}]", parts.iter().map(unbracketed).collect::<Vec<_>>().join(", "))
            }
            Shape::Pair(parts) => f.write_str(&joined(parts, "|")),
            _ => f.write_str(name),
        }
    }
}

/// A slot with more values than this is written by its name, and its values on a line below.
const MOST_IN_LINE: usize = 2;

impl OpDef {
    /// One form, with what is optional in braces: `add{.sat}.ty d, a, b`.
    pub fn notation(&self, form: &Form) -> String {
        let values = |slot: &Slot, separator| {
            let names = slot.values.iter().map(|value| format!(".{}", value.name()));
            names.collect::<Vec<_>>().join(separator)
        };
        let (mut text, mut legend) = (self.name.to_owned(), String::new());
        for slot in form.slots.iter() {
            let mut shown = values(slot, "|");
            if slot.values.len() > if slot.required { 1 } else { MOST_IN_LINE } {
                shown = format!(".{}", self.fields[usize::from(slot.field)].name);
                legend += &format!("\n    {shown} = {}", values(slot, " "));
            }
            text += &if slot.required { shown } else { format!("{{{shown}}}") };
        }
        let operands = form.clauses.iter().find_map(|clause| match clause.fact {
            Fact::Args { operands, .. } if !operands.is_empty() => Some(outline(&operands, ", ")),
            _ => None,
        });
        operands.into_iter().fold(text, |text, operands| text + " " + &operands) + &legend
    }
}

/// Operands whose lengths are not known yet, with `?` after those that may be absent.
fn outline(operands: &[OperandDef], separator: &str) -> String {
    let outline_one = |operand: &OperandDef| {
        let is_certain = operand.when.is_always() && !operand.optional;
        let shown = match operand.shape {
            ShapeDef::Address(_) => format!("[{}]", operand.name),
            ShapeDef::Tuple(parts) => {
                format!("[{}]", outline(&parts, ", ").replace(['[', ']'], ""))
            }
            ShapeDef::Pair(parts) => outline(&parts, "|"),
            _ => operand.name.to_owned(),
        };
        shown + if is_certain { "" } else { "?" }
    };
    operands.iter().map(outline_one).collect::<Vec<_>>().join(separator)
}
