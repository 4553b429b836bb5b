//! The unknown values that all threads share, such as parameters, and a guess for each.
//!
//! A branch follows the guesses, so the path of a run is one that some launch really takes. Where a
//! branch would rather go the other way, a guess is changed, if that keeps every earlier decision.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::super::Budget;
use crate::ir::{Arithmetic, Comparison, Operator};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TermId(pub u32);

impl TermId {
    pub const ZERO: Self = Self(0);
}

/// A term plus a constant.
pub type Sum = (TermId, u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Parameter,
    GridSize,
    /// The position of the block.
    Position,
    /// What is loaded from memory, or computed in a way that is not modelled.
    Loaded,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Symbol(Kind, u64),
    Apply(Arithmetic, [Sum; 4]),
}

struct Term {
    node: Node,
    value: u64,
    /// A bit for each symbol that it may depend on.
    symbols: u64,
    /// The value that a decision relies on.
    pinned: Option<u64>,
    /// Whether it depends on nothing but the position of the block.
    is_of_position: bool,
    /// For a symbol, how many searches in a row have found no other value for it.
    failures: u8,
}

/// A set of first guesses. A fault that depends on one has to show with each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guesses {
    BlockSize,
    /// The same, with data that is all ones.
    Ones,
    Large,
    Small,
}

/// Sizes and offsets are not negative, and far below this.
const LARGEST_GUESS: u64 = 1 << 22;
/// How many of a condition's symbols are tried, from the newest.
const MOST_TRIED: usize = 3;
/// After so many, earlier decisions have most likely left a symbol no room.
const MOST_FAILURES: u8 = 8;
const USUAL_TERMS: usize = 100;

pub struct Symbols {
    terms: Vec<Term>,
    ids: FxHashMap<Node, TermId>,
    symbols: Vec<TermId>,
    /// The bits of the symbols for the size of the grid.
    grid_sizes: u64,
    guesses: Guesses,
    block_size: u64,
}

impl Symbols {
    pub fn new(guesses: Guesses, block_size: usize) -> Self {
        let zero = Term {
            node: Node::Symbol(Kind::Position, 0),
            value: 0,
            symbols: 0,
            pinned: Some(0),
            is_of_position: true,
            failures: 0,
        };
        let mut terms = Vec::with_capacity(USUAL_TERMS);
        terms.push(zero);
        Self {
            terms,
            ids: FxHashMap::with_capacity_and_hasher(USUAL_TERMS, FxBuildHasher),
            symbols: Vec::new(),
            grid_sizes: 0,
            guesses,
            block_size: block_size as u64,
        }
    }

    pub fn symbol(&mut self, kind: Kind, identity: u64) -> TermId {
        let node = Node::Symbol(kind, identity);
        *self.ids.entry(node).or_insert_with(|| {
            // Unequal guesses tell apart what one guess for all would confuse.
            let variety = 1 + self.symbols.len() as u64 % 5;
            let value = match (kind, self.guesses) {
                (Kind::Position, _) | (Kind::Loaded, Guesses::BlockSize | Guesses::Ones) => 0,
                (Kind::Parameter | Kind::GridSize, Guesses::BlockSize | Guesses::Ones) => {
                    self.block_size
                }
                (Kind::Parameter | Kind::GridSize, Guesses::Large) => {
                    self.block_size * (1 + variety)
                }
                (Kind::Loaded, Guesses::Large) => 8 * variety,
                (_, Guesses::Small) => variety,
            };
            let (id, symbols) = (TermId(self.terms.len() as u32), 1 << (self.symbols.len() % 64));
            self.terms.push(Term {
                node,
                value,
                symbols,
                pinned: None,
                is_of_position: kind == Kind::Position,
                failures: 0,
            });
            self.symbols.push(id);
            self.grid_sizes |= if kind == Kind::GridSize { symbols } else { 0 };
            id
        })
    }

    pub fn apply(&mut self, arithmetic: Arithmetic, inputs: [Sum; 4]) -> TermId {
        let node = Node::Apply(arithmetic, inputs);
        *self.ids.entry(node).or_insert_with(|| {
            let of = inputs.map(|it| &self.terms[it.0.0 as usize]);
            let (symbols, is_of_position) = (
                of.iter().fold(0, |all, it| all | it.symbols),
                of.iter().all(|it| it.is_of_position),
            );
            let value = evaluate(&self.terms, arithmetic, &inputs);
            self.terms.push(Term {
                node,
                value,
                symbols,
                pinned: None,
                is_of_position,
                failures: 0,
            });
            TermId(self.terms.len() as u32 - 1)
        })
    }

    pub fn value(&self, term: TermId) -> u64 {
        self.terms[term.0 as usize].value
    }

    /// Gives the value of `term`, which no later guess will change.
    pub fn pin(&mut self, term: TermId) -> u64 {
        let term = &mut self.terms[term.0 as usize];
        *term.pinned.insert(term.value)
    }

    /// Whether `term` has its value in the first block of every launch.
    pub fn is_certain(&self, term: TermId) -> bool {
        let term = &self.terms[term.0 as usize];
        let mut positions =
            self.symbols.iter().map(|it| &self.terms[it.0 as usize]).filter(|it| it.is_of_position);
        term.symbols == 0
            || term.is_of_position
                && positions.all(|it| it.value == 0 || it.symbols & term.symbols == 0)
    }

    pub fn depends_on_grid_size(&self, term: TermId) -> bool {
        self.terms[term.0 as usize].symbols & self.grid_sizes != 0
    }

    /// The terms that `goal` is computed from, and itself, in order.
    fn chain(&self, goal: TermId) -> Vec<usize> {
        let (mut chain, mut pending) =
            (Vec::new(), std::collections::BinaryHeap::from([goal.0 as usize]));
        while let Some(index) = pending.pop() {
            if let (Node::Apply(_, inputs), true) =
                (&self.terms[index].node, chain.last() != Some(&index))
            {
                chain.push(index);
                pending.extend(inputs.iter().map(|it| it.0.0 as usize).filter(|&it| it != 0));
            }
        }
        chain.reverse();
        chain
    }

    /// Tries to change one guess so that a comparison comes out as `wanted`.
    pub fn prefer(&mut self, goal: TermId, wanted: bool, budget: &Budget) {
        let term = &self.terms[goal.0 as usize];
        if term.pinned.is_some() || (term.value == 1) == wanted {
            return;
        }
        let (relevant, newer) = (term.symbols, self.symbols.partition_point(|it| it.0 < goal.0));
        let is_free = |it: &&TermId| {
            let symbol = &self.terms[it.0 as usize];
            symbol.symbols & relevant != 0 && symbol.pinned.is_none()
        };
        let mut tried: SmallVec<[TermId; MOST_TRIED]> =
            self.symbols[..newer].iter().rev().filter(is_free).take(MOST_TRIED).copied().collect();
        tried.retain(|it| self.terms[it.0 as usize].failures < MOST_FAILURES);
        if tried.is_empty() {
            return;
        }
        // The first block is the one that every launch has.
        tried.sort_by_key(|it| self.terms[it.0 as usize].is_of_position);
        let chain = self.chain(goal);
        for symbol in tried {
            let (symbol, goal) = (symbol.0 as usize, goal.0 as usize);
            let bit = self.terms[symbol].symbols;
            let depends = |&it: &usize| self.terms[it].symbols & bit != 0;
            let mut dependents = Vec::with_capacity(self.terms.len() - symbol);
            dependents.extend((symbol + 1..self.terms.len()).filter(depends));
            let chain: Vec<usize> = chain.iter().copied().filter(depends).collect();
            let mut search = Search {
                terms: &mut self.terms,
                symbol,
                goal,
                wanted,
                chain: &chain,
                dependents: &dependents,
                first_sides: (0, 0),
                changed_until: goal,
                is_vetoed: false,
                steps: 0,
            };
            let (is_found, steps) = (search.run(), search.steps);
            let failures = &mut self.terms[symbol].failures;
            *failures = if is_found { 0 } else { *failures + 1 };
            if !budget.spend((steps + self.terms.len() - symbol) / 8) || is_found {
                return;
            }
        }
    }
}

#[inline]
fn evaluate(terms: &[Term], arithmetic: Arithmetic, [a, b, c, d]: &[Sum; 4]) -> u64 {
    let value = |&(term, number): &Sum| terms[term.0 as usize].value.wrapping_add(number);
    arithmetic.apply([value(a), value(b), value(c), value(d)])
}

/// A search for a value of one symbol.
struct Search<'a> {
    terms: &'a mut [Term],
    symbol: usize,
    goal: usize,
    wanted: bool,
    /// The terms on the way from the symbol to the goal, and all that depend on the symbol.
    chain: &'a [usize],
    dependents: &'a [usize],
    first_sides: (i64, i64),
    /// The last term that a trial has changed, and whether an earlier decision has ruled one out.
    changed_until: usize,
    is_vetoed: bool,
    steps: usize,
}

impl Search<'_> {
    fn run(&mut self) -> bool {
        let Node::Apply(arithmetic, _) = self.terms[self.goal].node else { return false };
        let (original, (a, b)) = (self.terms[self.symbol].value, self.sides());
        self.first_sides = (a, b);
        let gap = a.wrapping_sub(b) as u64;
        let is_ordering = matches!(arithmetic.operator, Operator::Compare(it) if !matches!(it, Comparison::Eq | Comparison::Ne));
        // Most conditions move one for one with their symbol.
        let linear = [original.wrapping_sub(gap), original.wrapping_add(gap)];
        if linear.into_iter().any(|it| self.try_near(it, 1))
            || !is_ordering && [b as u64, a as u64].into_iter().any(|it| self.fits(it))
        {
            return true;
        }
        for far in [0, LARGEST_GUESS] {
            let has_crossed = |it: &mut Self, value| {
                it.assign(value, it.chain);
                let (now_a, now_b) = it.sides();
                if is_ordering { it.is_met() } else { now_a.cmp(&now_b) != a.cmp(&b) }
            };
            let (mut near, mut far) = (original.min(LARGEST_GUESS), far);
            if has_crossed(self, far) {
                while near.abs_diff(far) > 1 {
                    let middle = near.midpoint(far);
                    *(if has_crossed(self, middle) { &mut far } else { &mut near }) = middle;
                }
                if self.try_near(far, 3) {
                    return true;
                }
            }
        }
        if self.try_near(original, 3) || self.try_near(2, 2) {
            return true;
        }
        let changed = self.dependents.partition_point(|&it| it <= self.changed_until);
        self.assign(
            original,
            if self.is_vetoed { &self.dependents[..changed] } else { self.chain },
        );
        false
    }

    fn sides(&self) -> (i64, i64) {
        let Node::Apply(arithmetic, [a, b, ..]) = self.terms[self.goal].node else { return (0, 0) };
        let signed = crate::ir::Scalar::signed(arithmetic.input.bits);
        let side = |(term, number): Sum| {
            signed.extend(self.terms[term.0 as usize].value.wrapping_add(number)) as i64
        };
        (side(a), side(b))
    }

    fn is_met(&self) -> bool {
        // A size that has gone below zero passes every unsigned test, but no host means it to.
        let is_unsigned = matches!(self.terms[self.goal].node, Node::Apply(it, _) if !it.input.is_signed && matches!(it.operator, Operator::Compare(it) if !matches!(it, Comparison::Eq | Comparison::Ne)));
        let (a, b) = self.sides();
        let wraps =
            is_unsigned && (a < 0 && self.first_sides.0 >= 0 || b < 0 && self.first_sides.1 >= 0);
        (self.terms[self.goal].value == 1) == self.wanted && !wraps
    }

    fn try_near(&mut self, value: u64, reach: u64) -> bool {
        let near = (1..=reach).flat_map(|it| [value.wrapping_add(it), value.wrapping_sub(it)]);
        std::iter::once(value).chain(near).any(|it| it <= LARGEST_GUESS && self.fits(it))
    }

    /// Whether `value` meets the goal, and keeps every pinned term as it is.
    fn fits(&mut self, value: u64) -> bool {
        self.assign(value, self.chain);
        if !self.is_met() {
            return false;
        }
        let dependents = self.dependents;
        let veto = dependents.iter().find(|&&it| {
            self.update(it);
            self.terms[it].pinned.is_some_and(|pinned| pinned != self.terms[it].value)
        });
        self.changed_until = self.changed_until.max(*veto.unwrap_or(&0));
        self.is_vetoed |= veto.is_some();
        veto.is_none()
    }

    /// Gives the symbol a value, and works `terms` out again.
    fn assign(&mut self, value: u64, terms: &[usize]) {
        self.terms[self.symbol].value = value;
        terms.iter().for_each(|&it| self.update(it));
    }

    #[inline]
    fn update(&mut self, index: usize) {
        if let Node::Apply(arithmetic, inputs) = &self.terms[index].node {
            self.terms[index].value = evaluate(self.terms, *arithmetic, inputs);
        }
        self.steps += 1;
    }
}
