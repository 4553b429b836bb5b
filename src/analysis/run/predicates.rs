//! Compares the values of a run, and combines the outcomes.

use std::rc::Rc;

use super::lanes::{Numbers, mix};
use super::machine::Machine;
use super::symbols::{Guesses, TermId};
use super::threads::Threads;
use super::value::{Condition, Home, Known, Opaque, Origin, Value};
use crate::ir::{Arithmetic, Comparison, Operator, Scalar};

/// A deeper predicate is decided on the spot.
const DEEPEST_CONDITION: u8 = 8;

/// A comparison of unsigned 32-bit values.
pub fn test(comparison: Comparison) -> Arithmetic {
    Arithmetic {
        operator: Operator::Compare(comparison),
        input: Scalar::unsigned(32),
        output: Scalar::PREDICATE,
    }
}

impl Machine<'_> {
    pub fn compare(
        &mut self,
        comparison: Arithmetic,
        a: &Value,
        b: &Value,
        threads: &Threads,
    ) -> Value {
        if let (Value::Known(a), Value::Known(b)) = (a, b) {
            // The term cancels, unless a sum overflows.
            let cancels = a.term == b.term && matches!(comparison.operator, Operator::Compare(_));
            if !cancels && (a.term, b.term) != (TermId::ZERO, TermId::ZERO) {
                return Value::Undecided(Rc::new(Condition::Compare(
                    comparison,
                    a.clone(),
                    b.clone(),
                )));
            }
            let input = Scalar {
                is_signed: comparison.input.is_signed || a.term != TermId::ZERO,
                ..comparison.input
            };
            let none = Numbers::default();
            let numbers = self.map(
                Arithmetic { input, ..comparison },
                [&a.numbers, &b.numbers, &none, &none],
                threads,
            );
            return Value::Known(Known {
                is_guess: a.is_guess || b.is_guess,
                ..Known::exact(numbers)
            });
        }
        // Conditions that only differ in how they are put get one identity.
        let (Operator::Compare(relation) | Operator::CompareFloats(relation, _)) =
            comparison.operator
        else {
            return self.unmodelled();
        };
        let (x, y) = (a.identity(), b.identity());
        let (identity, is_negated) = match relation {
            Comparison::Eq | Comparison::Ne => {
                (mix(x.min(y), !x.max(y)), relation == Comparison::Ne)
            }
            Comparison::Lt | Comparison::Ge => (mix(x, y), relation == Comparison::Ge),
            Comparison::Gt | Comparison::Le => (mix(y, x), relation == Comparison::Le),
        };
        let is_ordering = !matches!(relation, Comparison::Eq | Comparison::Ne);
        let origin = |it: &Value| match (it, it.origin()) {
            (Value::Known(_), Origin::Unmodelled) | (_, Origin::IndexedData) => {
                if is_ordering {
                    Origin::Data
                } else {
                    Origin::Unmodelled
                }
            }
            (_, origin) => origin,
        };
        // The run that confirms a fault on made-up data also has to agree with that data.
        let guesses = (self.attempt.guesses == Guesses::Ones)
            .then(|| self.guess_of(a).zip(self.guess_of(b)))
            .flatten();
        let none = Numbers::default();
        Value::Opaque(Opaque {
            identity: identity << 1 | u64::from(is_negated),
            origin: origin(a).max(origin(b)).max(Origin::Data),
            guess: guesses.map(|(a, b)| {
                self.map(comparison, [&a, &b, &none, &none], threads).plus(is_negated.into())
            }),
            home: Home::None,
        })
    }

    pub fn negate(&mut self, value: Value, threads: &Threads) -> Value {
        match value {
            Value::Known(it) => Value::Known(Known { numbers: it.numbers.plus(1), ..it }),
            Value::Opaque(it) => Value::Opaque(Opaque { identity: it.identity ^ 1, ..it }),
            Value::Undecided(_) => self.logic(Operator::Xor, value, Value::number(1), threads),
        }
    }

    pub fn logic(&mut self, operator: Operator, a: Value, b: Value, threads: &Threads) -> Value {
        let constant = |it: &Value| match it {
            Value::Known(it) if !it.is_guess => it.constant().map(|it| it & 1 == 1),
            _ => None,
        };
        let depth = |it: &Value| match it {
            Value::Undecided(it) => {
                if let Condition::Logic(.., depth) = **it {
                    depth
                } else {
                    0
                }
            }
            _ => 0,
        };
        match (operator, constant(&a), constant(&b)) {
            (Operator::And, Some(true), _) | (Operator::Or | Operator::Xor, Some(false), _) => {
                return b;
            }
            (Operator::And, _, Some(true)) | (Operator::Or | Operator::Xor, _, Some(false)) => {
                return a;
            }
            (Operator::And | Operator::Or, Some(_), _) => return a,
            (Operator::And | Operator::Or, _, Some(_)) => return b,
            (Operator::Xor, _, Some(true)) if !matches!(a, Value::Undecided(_)) => {
                return self.negate(a, threads);
            }
            _ => {}
        }
        let depth = depth(&a).max(depth(&b)) + 1;
        if let (Value::Known(a), Value::Known(b)) = (&a, &b) {
            let (a, b, none) = (self.pinned(a), self.pinned(b), Numbers::default());
            let numbers = self.map(
                Arithmetic::new(operator, Scalar::PREDICATE),
                [&a.numbers, &b.numbers, &none, &none],
                threads,
            );
            return Value::Known(Known {
                is_guess: a.is_guess || b.is_guess,
                ..Known::exact(numbers)
            });
        }
        let whole = Value::Undecided(Rc::new(Condition::Logic(operator, a, b, depth)));
        match depth > DEEPEST_CONDITION {
            true => self
                .decided(&whole, threads)
                .map_or_else(|| Value::opaque(whole.identity(), whole.origin()), Value::Known),
            false => whole,
        }
    }
}
