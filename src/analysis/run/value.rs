//! What a register holds during a run, for all the threads that run together.

use std::rc::Rc;

use super::lanes::{Numbers, mix};
use super::symbols::TermId;
use crate::ir::{Arithmetic, Operator, VariableId};

#[derive(Clone)]
pub enum Value {
    Known(Known),
    Opaque(Opaque),
    /// A predicate on unknown values, which is decided only when a branch says which way it prefers.
    Undecided(Rc<Condition>),
}

/// A term in the unknown values that all threads share, plus a number for each thread.
#[derive(Clone, Default)]
pub struct Known {
    pub term: TermId,
    pub numbers: Numbers,
    /// Whether the numbers follow from a guess.
    pub is_guess: bool,
    pub home: Home,
}

#[derive(Clone)]
pub struct Opaque {
    /// The same for values that are computed alike. For a predicate, the lowest bit negates it.
    pub identity: u64,
    pub origin: Origin,
    /// What it would be for made-up data. Only a value that leads to an address has this.
    pub guess: Option<Numbers>,
    pub home: Home,
}

/// Why a value is opaque, from the least to the most doubtful.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// It is the same in every thread, and nothing needs to know more.
    Uniform,
    /// It comes from the input, so any thread may have any value.
    Data,
    /// It comes from the input and the thread's number, so the threads cannot all have one value.
    IndexedData,
    Unmodelled,
    /// Another thread may have written it as a signal.
    Signal,
}

pub enum Condition {
    Compare(Arithmetic, Known, Known),
    /// With the depth of the tree.
    Logic(Operator, Value, Value, u8),
}

/// The variable that an address was computed from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Home {
    #[default]
    None,
    Variable(VariableId),
    Several,
}

impl Home {
    #[inline]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, it) | (it, Self::None) => it,
            _ => Self::Several,
        }
    }
}

impl Known {
    #[inline]
    pub fn exact(numbers: Numbers) -> Self {
        Self { numbers, ..Self::default() }
    }

    #[inline]
    pub fn is_uniform(&self) -> bool {
        self.numbers.lanes.is_none()
    }

    /// Its value, if that is the same in every thread and has no unknown part.
    #[inline]
    pub fn constant(&self) -> Option<u64> {
        (self.is_uniform() && self.term == TermId::ZERO).then_some(self.numbers.common)
    }
}

impl Value {
    #[inline]
    pub fn number(number: u64) -> Self {
        Self::Known(Known::exact(Numbers::uniform(number)))
    }

    #[inline]
    pub fn opaque(identity: u64, origin: Origin) -> Self {
        Self::Opaque(Opaque { identity, origin, guess: None, home: Home::None })
    }

    pub fn identity(&self) -> u64 {
        match self {
            Self::Known(it) => {
                let variable = if let Home::Variable(id) = it.home { 1 + u64::from(id) } else { 0 };
                mix(u64::from(it.term.0) << 32 | variable, it.numbers.identity())
            }
            Self::Opaque(it) => it.identity,
            Self::Undecided(it) => match &**it {
                Condition::Compare(_, a, b) => mix(
                    mix(a.term.0.into(), b.term.0.into()),
                    mix(a.numbers.identity(), b.numbers.identity()),
                ),
                Condition::Logic(_, a, b, _) => mix(a.identity(), b.identity()),
            },
        }
    }

    /// The origin of an opaque value that is computed from this one alone.
    pub fn origin(&self) -> Origin {
        match self {
            Self::Known(it) if it.is_uniform() => Origin::Uniform,
            Self::Known(_) => Origin::Unmodelled,
            Self::Opaque(it) => it.origin,
            Self::Undecided(it) => match &**it {
                Condition::Compare(_, a, b) if a.is_uniform() && b.is_uniform() => Origin::Uniform,
                Condition::Compare(..) => Origin::Unmodelled,
                Condition::Logic(_, a, b, _) => a.origin().max(b.origin()),
            },
        }
    }

    /// Whether some part of it is opaque.
    pub fn is_opaque(&self) -> bool {
        match self {
            Self::Known(_) => false,
            Self::Opaque(_) => true,
            Self::Undecided(it) => {
                matches!(&**it, Condition::Logic(_, a, b, _) if a.is_opaque() || b.is_opaque())
            }
        }
    }

    #[inline]
    pub fn home(&self) -> Home {
        match self {
            Self::Known(Known { home, .. }) | Self::Opaque(Opaque { home, .. }) => *home,
            Self::Undecided(_) => Home::None,
        }
    }

    #[inline]
    pub fn plus(self, number: u64) -> Self {
        match self {
            _ if number == 0 => self,
            Self::Known(it) => Self::Known(Known { numbers: it.numbers.plus(number), ..it }),
            Self::Opaque(it) => {
                let guess = it.guess.map(|it| it.plus(number));
                Self::Opaque(Opaque { identity: mix(it.identity, number), guess, ..it })
            }
            Self::Undecided(_) => self,
        }
    }
}
