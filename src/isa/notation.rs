//! Writes operand lists as the manual does: `d, [a], {b0, b1}`.

use std::fmt;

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
