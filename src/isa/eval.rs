//! Evaluates the description's expressions on the modifiers of one mnemonic.

use super::schema::{Expr, Form, FormRule, MAX_FIELDS, Modifier, Operator};

/// The modifier in each field of an instruction.
#[derive(Clone, Copy, Default)]
pub struct Fields(pub [Option<Modifier>; MAX_FIELDS]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Absent,
    Number(i64),
    Modifier(Modifier),
}

impl Fields {
    pub fn get(&self, field: u8) -> Option<Modifier> {
        self.0[usize::from(field)]
    }

    pub fn present(&self) -> impl Iterator<Item = Modifier> {
        self.0.iter().flatten().copied()
    }

    /// Whether these are exactly the fields of an instance of `form`.
    pub fn fill(&self, form: &Form) -> bool {
        let fits = form.slots.iter().all(|slot| {
            self.get(slot.field).map_or(!slot.required, |value| slot.values.contains(&value))
        });
        fits && form.slots.iter().filter_map(|slot| self.get(slot.field)).count()
            == self.present().count()
            && self.broken_rules(form, false).next().is_none()
    }

    pub fn broken_rules<'a>(
        &'a self,
        form: &Form,
        manual_only: bool,
    ) -> impl Iterator<Item = &'static FormRule> + use<'a> {
        form.rules
            .0
            .iter()
            .filter(move |rule| rule.manual_only == manual_only && !self.holds(&rule.holds))
    }

    pub fn holds(&self, expr: &Expr) -> bool {
        !matches!(self.value(expr), Value::Absent | Value::Number(0))
    }

    pub fn number(&self, expr: &Expr) -> i64 {
        match self.value(expr) {
            Value::Absent => 0,
            Value::Number(number) => number,
            Value::Modifier(modifier) => nth_number(modifier, 1),
        }
    }

    pub fn modifier(&self, expr: &Expr) -> Option<Modifier> {
        match self.value(expr) {
            Value::Modifier(modifier) => Some(modifier),
            _ => None,
        }
    }

    pub fn value(&self, expr: &Expr) -> Value {
        let truth = |holds: bool| Value::Number(holds.into());
        let (operator, of) = match *expr {
            Expr::Number(number) => return Value::Number(number),
            Expr::Literal(modifier) => return Value::Modifier(modifier),
            Expr::Field(field) => return self.get(field).map_or(Value::Absent, Value::Modifier),
            Expr::Has(any) => return truth(self.present().any(|modifier| any.contains(&modifier))),
            Expr::Is(field, any) => {
                return truth(self.get(field).is_some_and(|modifier| any.contains(&modifier)));
            }
            Expr::Apply(operator, of) => (operator, of.0),
        };
        let (holds, number) =
            (|index: usize| self.holds(&of[index]), |index: usize| self.number(&of[index]));
        match operator {
            Operator::Not => truth(!holds(0)),
            Operator::And => truth(holds(0) && holds(1)),
            Operator::Or => truth(holds(0) || holds(1)),
            Operator::Implies => truth(!holds(0) || holds(1)),
            Operator::Equal => truth(self.value(&of[0]) == self.value(&of[1])),
            Operator::Less => truth(number(0) < number(1)),
            Operator::Plus => Value::Number(number(0) + number(1)),
            Operator::Minus => Value::Number(number(0) - number(1)),
            Operator::Times => Value::Number(number(0) * number(1)),
            Operator::Over => Value::Number(number(0).checked_div(number(1)).unwrap_or(0)),
            Operator::If => self.value(&of[if holds(0) { 1 } else { 2 }]),
            Operator::Bits => {
                Value::Number(self.modifier(&of[0]).map_or(0, |ty| ty.definition().bits.into()))
            }
            Operator::Num => Value::Number(
                self.modifier(&of[0]).map_or(1, |modifier| nth_number(modifier, number(1))),
            ),
        }
    }

    /// The modifier to point at, of those that `expr` asks about. A type is seldom the slip.
    pub fn blame(&self, expr: &Expr) -> Option<Modifier> {
        self.first_named(expr, |it| !it.is_type()).or_else(|| self.first_named(expr, |_| true))
    }

    fn first_named(&self, expr: &Expr, wanted: fn(&Modifier) -> bool) -> Option<Modifier> {
        match *expr {
            Expr::Number(_) | Expr::Literal(_) => None,
            Expr::Field(field) => self.get(field).filter(wanted),
            Expr::Is(field, any) => self.get(field).filter(|it| any.contains(it) && wanted(it)),
            Expr::Has(any) => self.present().find(|it| any.contains(it) && wanted(it)),
            Expr::Apply(_, of) => of.iter().find_map(|expr| self.first_named(expr, wanted)),
        }
    }
}

impl Expr {
    /// Whether it is the condition of a statement that has no `when` or `if`.
    pub fn is_always(&self) -> bool {
        matches!(self, Self::Number(1..))
    }
}

fn nth_number(modifier: Modifier, nth: i64) -> i64 {
    let mut numbers = modifier
        .name()
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok());
    usize::try_from(nth - 1).ok().and_then(|index| numbers.nth(index)).unwrap_or(1)
}
