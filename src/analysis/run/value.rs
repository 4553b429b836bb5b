//! What a register holds during a run, for all the threads that run together.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use super::symbols::TermId;
use super::threads::{LaneMasks, MOST_THREADS, MOST_WARPS, Threads, WARP};
use crate::ir::{Arithmetic, Comparison, Operator, VariableId};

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
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, it) | (it, Self::None) => it,
            _ => Self::Several,
        }
    }
}

/// One number, plus one for each thread. Only as many low bits count as its register has.
#[derive(Clone, Default)]
pub struct Numbers {
    pub common: u64,
    pub lanes: Option<Rc<Lanes>>,
}

pub struct Lanes {
    first_thread: usize,
    values: Vec<u64>,
    bounds: OnceCell<Bounds>,
    truth: OnceCell<Box<LaneMasks>>,
}

/// Of the low 32 bits, which is all that an offset has.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub least: i32,
    pub greatest: i32,
    /// The bits in which some differ.
    pub varying_bits: u32,
}

pub fn mix(one: u64, other: u64) -> u64 {
    let product = (one.rotate_left(23) ^ other).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}

impl Numbers {
    pub const fn uniform(common: u64) -> Self {
        Self { common, lanes: None }
    }

    fn of(first_thread: usize, values: Vec<u64>) -> Self {
        match values.first() {
            Some(&first) if values.iter().all(|&it| it == first) => Self::uniform(first),
            _ => {
                let lanes =
                    Lanes { first_thread, values, bounds: OnceCell::new(), truth: OnceCell::new() };
                Self { common: 0, lanes: Some(Rc::new(lanes)) }
            }
        }
    }

    pub fn from_fn(threads: Range<usize>, value: impl FnMut(usize) -> u64) -> Self {
        Self::of(threads.start, threads.map(value).collect())
    }

    /// A thread that has not written the register gets an arbitrary number.
    #[inline]
    pub fn at(&self, thread: usize) -> u64 {
        let own =
            self.lanes.as_ref().and_then(|it| it.values.get(thread.wrapping_sub(it.first_thread)));
        self.common.wrapping_add(own.copied().unwrap_or(0))
    }

    #[inline]
    pub fn slice(&self, threads: &Range<usize>) -> Option<&[u64]> {
        let lanes = self.lanes.as_ref()?;
        lanes
            .values
            .get(threads.start.checked_sub(lanes.first_thread)?..threads.end - lanes.first_thread)
    }

    pub fn plus(&self, number: u64) -> Self {
        Self { common: self.common.wrapping_add(number), lanes: self.lanes.clone() }
    }

    pub fn identity(&self) -> u64 {
        let samples = self.lanes.iter().flat_map(|it| it.values.iter().step_by(13).take(8));
        samples.fold(self.common, |all, &it| mix(all, it))
    }

    /// The threads in which the lowest bit is set.
    pub fn true_in(&self, threads: &Threads) -> Threads {
        let flip = (self.common as u32 & 1).wrapping_neg();
        let Some(lanes) = &self.lanes else { return threads.masked(|_| flip) };
        let truth = lanes.truth.get_or_init(|| {
            let mut masks = Box::new([0; MOST_WARPS]);
            for (thread, &value) in (lanes.first_thread..).zip(&lanes.values) {
                masks[thread / WARP % MOST_WARPS] |= (value as u32 & 1) << (thread % WARP);
            }
            masks
        });
        threads.masked(|warp| truth[warp] ^ flip)
    }

    pub fn bounds(&self, threads: &Threads) -> Bounds {
        fn scan(first: u64, values: impl Iterator<Item = u64>) -> Bounds {
            let start = Bounds { least: first as i32, greatest: first as i32, varying_bits: 0 };
            values.fold(start, |all, it| Bounds {
                least: all.least.min(it as i32),
                greatest: all.greatest.max(it as i32),
                varying_bits: all.varying_bits | (it ^ first) as u32,
            })
        }
        let shifted = |it: Bounds| Bounds {
            least: it.least.wrapping_add(self.common as i32),
            greatest: it.greatest.wrapping_add(self.common as i32),
            ..it
        };
        match (&self.lanes, self.slice(&threads.range()).filter(|it| it.len() == threads.len())) {
            (None, _) => shifted(scan(0, std::iter::empty())),
            (Some(lanes), Some(all)) if all.len() == lanes.values.len() => {
                shifted(*lanes.bounds.get_or_init(|| scan(all[0], all.iter().copied())))
            }
            _ => scan(self.at(threads.first()), threads.iter().map(|it| self.at(it))),
        }
    }

    /// Applies the arithmetic in each of the threads.
    pub fn map(arithmetic: Arithmetic, inputs: [&Self; 4], threads: Range<usize>) -> Self {
        let [a, b, c, d] = inputs;
        if inputs.iter().all(|it| it.lanes.is_none()) {
            return Self::uniform(arithmetic.apply([a.common, b.common, c.common, d.common]));
        }
        // The commonest operators get a loop of their own, which the compiler can vectorize.
        macro_rules! specialised {
            ($($operator:expr),*) => {
                $(if arithmetic.operator == $operator {
                    let fixed = Arithmetic { operator: $operator, ..arithmetic };
                    return Self::map_with(inputs, threads, #[inline(always)] move |it| fixed.apply(it));
                })*
            };
        }
        use {Comparison::*, Operator::*};
        specialised!(Add, Sub, Mul, And, Or, Xor, Shl, Shr, Convert, Min, Max);
        specialised!(Compare(Eq), Compare(Ne), Compare(Lt), Compare(Le), Compare(Gt), Compare(Ge));
        Self::map_with(inputs, threads, move |it| arithmetic.apply(it))
    }

    #[inline(never)]
    fn map_with(
        inputs: [&Self; 4],
        threads: Range<usize>,
        apply: impl Fn([u64; 4]) -> u64,
    ) -> Self {
        let [x, y, z, w] = inputs;
        let (a, b, c, d) = (x.common, y.common, z.common, w.common);
        let mut values = x.own(&threads).into_owned();
        if y.lanes.is_none() && z.lanes.is_none() && w.lanes.is_none() {
            values.iter_mut().for_each(|it| *it = apply([it.wrapping_add(a), b, c, d]));
        } else {
            let (ys, zs, ws) = (y.own(&threads), z.own(&threads), w.own(&threads));
            for (((it, y), z), w) in values.iter_mut().zip(&*ys).zip(&*zs).zip(&*ws) {
                *it = apply([
                    it.wrapping_add(a),
                    y.wrapping_add(b),
                    z.wrapping_add(c),
                    w.wrapping_add(d),
                ]);
            }
        }
        Self::of(threads.start, values)
    }

    /// The threads' own parts.
    fn own(&self, threads: &Range<usize>) -> Cow<'_, [u64]> {
        static ZEROS: [u64; MOST_THREADS] = [0; MOST_THREADS];
        match (&self.lanes, self.slice(threads)) {
            (None, _) => Cow::Borrowed(&ZEROS[..threads.len()]),
            (_, Some(all)) => Cow::Borrowed(all),
            _ => threads.clone().map(|it| self.at(it).wrapping_sub(self.common)).collect(),
        }
    }
}

impl Known {
    pub fn exact(numbers: Numbers) -> Self {
        Self { numbers, ..Self::default() }
    }

    pub fn is_uniform(&self) -> bool {
        self.numbers.lanes.is_none()
    }

    /// Its value, if that is the same in every thread and has no unknown part.
    pub fn constant(&self) -> Option<u64> {
        (self.is_uniform() && self.term == TermId::ZERO).then_some(self.numbers.common)
    }
}

impl Value {
    pub fn number(number: u64) -> Self {
        Self::Known(Known::exact(Numbers::uniform(number)))
    }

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

    pub fn home(&self) -> Home {
        match self {
            Self::Known(Known { home, .. }) | Self::Opaque(Opaque { home, .. }) => *home,
            Self::Undecided(_) => Home::None,
        }
    }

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
