//! Compiles expressions over an instruction's modifiers.

use super::cursor::{Cursor, Result, list};
use super::names::Names;
use super::schema::{Expr, FieldDef, Operator};

pub const TRUE: Expr = Expr::Number(1);

/// The names that the statements of one form see.
pub struct Scope<'a> {
    pub names: &'a mut Names,
    pub fields: &'a [FieldDef],
    /// Each `let` and its unparsed value, which is compiled where it is used.
    pub lets: Vec<(&'static str, Cursor)>,
    /// Names that were taken for modifiers, to be checked once all forms are known.
    pub literals: &'a mut Vec<(&'static str, Cursor)>,
}

fn apply(operator: Operator, arguments: &[Expr]) -> Expr {
    Expr::Apply(operator, list(arguments.to_vec()))
}

impl Scope<'_> {
    pub fn expr(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        let left = self.disjunction(cursor)?;
        Ok(if cursor.eat("->") {
            apply(Operator::Implies, &[left, self.expr(cursor)?])
        } else {
            left
        })
    }

    fn disjunction(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        let left = self.conjunction(cursor)?;
        Ok(if cursor.keyword("or") {
            apply(Operator::Or, &[left, self.disjunction(cursor)?])
        } else {
            left
        })
    }

    fn conjunction(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        let left = self.comparison(cursor)?;
        Ok(if cursor.keyword("and") {
            apply(Operator::And, &[left, self.conjunction(cursor)?])
        } else {
            left
        })
    }

    fn comparison(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        if cursor.keyword("not") {
            return Ok(apply(Operator::Not, &[self.comparison(cursor)?]));
        }
        let left = self.sum(cursor)?;
        let Some(sign) =
            ["==", "!=", "<=", ">=", "<", ">"].into_iter().find(|sign| cursor.eat(sign))
        else {
            return Ok(left);
        };
        let right = self.sum(cursor)?;
        let positive = match sign {
            "==" | "!=" => apply(Operator::Equal, &[left, right]),
            "<" | ">=" => apply(Operator::Less, &[left, right]),
            _ => apply(Operator::Less, &[right, left]),
        };
        Ok(if matches!(sign, "==" | "<" | ">") {
            positive
        } else {
            apply(Operator::Not, &[positive])
        })
    }

    pub fn sum(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        self.chain(cursor, [("+", Operator::Plus), ("-", Operator::Minus)], Self::product)
    }

    fn product(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        self.chain(cursor, [("*", Operator::Times), ("/", Operator::Over)], Self::atom)
    }

    fn chain(
        &mut self,
        cursor: &mut Cursor,
        signs: [(&str, Operator); 2],
        operand: fn(&mut Self, &mut Cursor) -> Result<Expr>,
    ) -> Result<Expr> {
        let mut left = operand(self, cursor)?;
        while let Some((_, operator)) =
            signs.into_iter().find(|(sign, _)| !cursor.sees("->") && cursor.eat(sign))
        {
            left = apply(operator, &[left, operand(self, cursor)?]);
        }
        Ok(left)
    }

    pub fn atom(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        if cursor.eat("(") {
            let inner = self.expr(cursor)?;
            return cursor.expect(")").map(|()| inner);
        }
        if cursor.eat("-") {
            return Ok(apply(Operator::Minus, &[Expr::Number(0), self.atom(cursor)?]));
        }
        if cursor.eat(".") {
            return Ok(Expr::Has(list(self.mentioned(cursor)?)));
        }
        let word = cursor.word()?;
        if word == "if" {
            let condition = self.expr(cursor)?;
            cursor.expect("then")?;
            let then = self.expr(cursor)?;
            cursor.expect("else")?;
            return Ok(apply(Operator::If, &[condition, then, self.expr(cursor)?]));
        }
        if matches!(word, "bits" | "num") && cursor.eat_adjacent("(") {
            let of = self.expr(cursor)?;
            let nth = if cursor.eat(",") { self.expr(cursor)? } else { Expr::Number(1) };
            cursor.expect(")")?;
            return Ok(if word == "bits" {
                apply(Operator::Bits, &[of])
            } else {
                apply(Operator::Num, &[of, nth])
            });
        }
        let value = self.name(word, cursor)?;
        if cursor.sees("==") || !cursor.eat_adjacent("=") {
            return Ok(value);
        }
        let values = self.mentioned(cursor)?;
        Ok(match value {
            Expr::Field(field) => Expr::Is(field, list(values)),
            Expr::Literal(_) => return cursor.fail(format!("`{word}` is not a field")),
            _ => values.iter().fold(Expr::Number(0), |any, &candidate| {
                apply(
                    Operator::Or,
                    &[any, apply(Operator::Equal, &[value, Expr::Literal(candidate)])],
                )
            }),
        })
    }

    fn mentioned(&mut self, cursor: &mut Cursor) -> Result<Vec<super::schema::Modifier>> {
        let modifiers = self.names.alternatives(cursor)?;
        self.literals.extend(
            modifiers.iter().map(|&modifier| (self.names.definition(modifier).name, *cursor)),
        );
        Ok(modifiers)
    }

    fn name(&mut self, word: &'static str, cursor: &Cursor) -> Result<Expr> {
        if let Some(number) = word
            .strip_prefix("0x")
            .map_or(word.parse().ok(), |hex| i64::from_str_radix(hex, 16).ok())
        {
            return Ok(Expr::Number(number));
        }
        if let Some(index) = self.lets.iter().rposition(|binding| binding.0 == word) {
            // Hidden while it is compiled, so that a `let` cannot refer to itself.
            let binding = self.lets.remove(index);
            let mut body = binding.1;
            let value = self.expr(&mut body)?;
            self.lets.insert(index, binding);
            return body.finish().map(|()| value);
        }
        if let Some(index) = self.fields.iter().position(|field| field.name == word) {
            return Ok(Expr::Field(index as u8));
        }
        self.literals.push((word, *cursor));
        Ok(Expr::Literal(self.names.modifier(word)))
    }
}
