//! Arithmetic on a number for each thread.

use std::borrow::Cow;
use std::ops::Range;

use super::lanes::{Bounds, Lanes, Numbers, Question, mix};
use super::threads::{MOST_THREADS, Threads};
use crate::ir::{Arithmetic, Comparison, Operator, Scalar};

impl Numbers {
    pub fn from_fn(threads: Range<usize>, value: impl FnMut(usize) -> u64) -> Self {
        Self::of(threads.start, threads.map(value).collect())
    }

    /// A thread that has not written the register gets an arbitrary number.
    #[inline]
    pub fn at(&self, thread: usize) -> u64 {
        self.common.wrapping_add(self.lanes.as_deref().map_or(0, |it| own_part(it, thread)))
    }

    /// The threads' own parts, unless they have none.
    #[inline]
    pub fn slice(&self, threads: &Range<usize>) -> Option<&[u64]> {
        slice(self.lanes.as_deref()?, threads)
    }

    #[inline]
    pub fn plus(&self, number: u64) -> Self {
        Self { common: self.common.wrapping_add(number), lanes: self.lanes.clone() }
    }

    #[inline]
    pub fn identity(&self) -> u64 {
        self.lanes.as_ref().map_or(self.common, |it| mix(self.common, it.digest))
    }

    /// The threads in which the lowest bit is set.
    pub fn true_in(&self, threads: &Threads) -> Threads {
        let flip = (self.common as u32 & 1).wrapping_neg();
        match self.lanes.as_deref().map(Lanes::odd) {
            Some(odd) => threads.masked(|warp| odd[warp] ^ flip),
            None if flip == 0 => Threads::none(),
            None => threads.clone(),
        }
    }

    /// Applies the arithmetic in each of the threads.
    #[inline]
    pub fn map(arithmetic: Arithmetic, inputs: [&Self; 4], threads: Range<usize>) -> Self {
        match inputs.iter().all(|it| it.lanes.is_none()) {
            true => Self::uniform(arithmetic.apply(inputs.map(|it| it.common))),
            false => Self::map_lanes(arithmetic, inputs, threads),
        }
    }

    /// Applies an operator, with a constant, to the unsigned words of the first so many threads.
    pub fn apply(&self, operator: Operator, constant: u64, threads: usize) -> Self {
        let (arithmetic, none) = (Arithmetic::new(operator, Scalar::unsigned(32)), Self::default());
        Self::map(arithmetic, [self, &Self::uniform(constant), &none, &none], 0..threads)
    }

    /// Puts the numbers of `threads` into `values`, which start at the first of them.
    pub fn copy_to(&self, threads: &Threads, values: &mut [u64]) {
        let (range, own) = (threads.range(), own_parts(self.lanes.as_deref(), &threads.range()));
        if threads.len() == range.len() {
            values.iter_mut().zip(&*own).for_each(|(it, own)| *it = own.wrapping_add(self.common));
        } else {
            let places = threads.iter().map(|it| it - range.start);
            places.for_each(|it| values[it] = own[it].wrapping_add(self.common));
        }
    }

    fn map_lanes(mut arithmetic: Arithmetic, inputs: [&Self; 4], threads: Range<usize>) -> Self {
        let (mut commons, lanes) =
            (inputs.map(|it| it.common), inputs.map(|it| it.lanes.as_deref()));
        let mut shift = 0;
        // Without the shared numbers, each pass of a loop asks the same question.
        if let Some(is_linear) = linear_inputs(arithmetic, inputs) {
            shift = arithmetic.apply(commons);
            commons = std::array::from_fn(|it| if is_linear[it] { 0 } else { commons[it] });
            if arithmetic.operator == Operator::Mul {
                // A factor keeps its meaning when the product counts as signed.
                commons = commons.map(|it| arithmetic.input.extend(it));
            }
            (arithmetic.input.is_signed, arithmetic.output.is_signed) = (true, true);
        }
        let question = Question::new(arithmetic, commons, lanes, &threads);
        let mut answer = Self::answer(question, || work_out(arithmetic, commons, lanes, threads));
        answer.common = answer.common.wrapping_add(shift);
        answer
    }
}

/// The inputs whose shared number can be taken through the arithmetic on its own.
#[inline]
fn linear_inputs(arithmetic: Arithmetic, [a, b, ..]: [&Numbers; 4]) -> Option<[bool; 4]> {
    let (is_linear, index, factor) = match (arithmetic.operator, &a.lanes, &b.lanes) {
        (Operator::Add | Operator::Sub | Operator::Neg, ..) => return Some([true; 4]),
        (Operator::Convert | Operator::Shl, _, None) => ([true, false, false, false], a, 0),
        (Operator::Mul, _, None) => ([true, false, true, false], a, b.common),
        (Operator::Mul, None, _) => ([false, true, true, false], b, a.common),
        _ => return None,
    };
    let (ty, signed) = (arithmetic.input, Scalar::signed(arithmetic.input.bits));
    let survives_widening = || {
        let Bounds { least, greatest, .. } =
            index.lanes.as_ref().map_or_else(Bounds::default, |it| it.bounds());
        let ends = [least, greatest].map(|it| ty.extend(index.common).wrapping_add(it as u64));
        ty.bits == 32
            && ty.extend(factor) == signed.extend(factor)
            && ends.iter().all(|&it| ty.extend(it) == it)
    };
    (arithmetic.output.bits <= ty.bits || survives_widening()).then_some(is_linear)
}

#[inline(never)]
fn work_out(
    arithmetic: Arithmetic,
    commons: [u64; 4],
    lanes: [Option<&Lanes>; 4],
    threads: Range<usize>,
) -> Numbers {
    // The commonest operators get a loop of their own, which the compiler can vectorize.
    macro_rules! specialised {
        ($($operator:expr),*) => {
            $(if arithmetic.operator == $operator {
                let fixed = Arithmetic { operator: $operator, ..arithmetic };
                return in_each(commons, lanes, threads, #[inline(always)] move |it| fixed.apply(it));
            })*
        };
    }
    use {Comparison::*, Operator::*};
    specialised!(Add, Sub, Mul, And, Or, Xor, Shl, Shr, Convert, Min, Max);
    specialised!(MulHi, Div, Rem, Not, Neg, PopCount, ExtractBits, InsertBits);
    specialised!(Compare(Eq), Compare(Ne), Compare(Lt), Compare(Le), Compare(Gt), Compare(Ge));
    in_each(commons, lanes, threads, move |it| arithmetic.apply(it))
}

#[inline(never)]
fn in_each(
    [a, b, c, d]: [u64; 4],
    [x, y, z, w]: [Option<&Lanes>; 4],
    threads: Range<usize>,
    apply: impl Fn([u64; 4]) -> u64,
) -> Numbers {
    let xs = own_parts(x, &threads);
    if y.is_none() && z.is_none() && w.is_none() {
        let values = xs.iter().map(|it| apply([it.wrapping_add(a), b, c, d]));
        return Numbers::of(threads.start, values.collect());
    }
    let [ys, zs, ws] = [y, z, w].map(|it| own_parts(it, &threads));
    let values = xs.iter().zip(&*ys).zip(&*zs).zip(&*ws).map(|(((x, y), z), w)| {
        apply([x.wrapping_add(a), y.wrapping_add(b), z.wrapping_add(c), w.wrapping_add(d)])
    });
    Numbers::of(threads.start, values.collect())
}

#[inline]
fn own_part(lanes: &Lanes, thread: usize) -> u64 {
    lanes.values.get(thread.wrapping_sub(lanes.first_thread)).copied().unwrap_or(0)
}

#[inline]
fn slice<'a>(lanes: &'a Lanes, threads: &Range<usize>) -> Option<&'a [u64]> {
    let start = threads.start.checked_sub(lanes.first_thread)?;
    lanes.values.get(start..start + threads.len())
}

fn own_parts<'a>(lanes: Option<&'a Lanes>, threads: &Range<usize>) -> Cow<'a, [u64]> {
    static ZEROS: [u64; MOST_THREADS] = [0; MOST_THREADS];
    let Some(lanes) = lanes else { return Cow::Borrowed(&ZEROS[..threads.len()]) };
    slice(lanes, threads)
        .map_or_else(|| threads.clone().map(|it| own_part(lanes, it)).collect(), Cow::Borrowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_numbers_that_are_taken_out_change_no_result() {
        let mut random = fastrand::Rng::with_seed(1);
        let (types, edges) = ([16, 32, 64], [0, 5, 1 << 15, 1 << 31, 1 << 32, u64::MAX]);
        for _ in 0..20_000 {
            let mut ty = || Scalar { bits: types[random.usize(..3)], is_signed: random.bool() };
            let (input, other) = (ty(), ty());
            let wide = Scalar { bits: (2 * input.bits).min(64), ..input };
            let (operator, output, count) = [
                (Operator::Add, input, 2),
                (Operator::Sub, input, 2),
                (Operator::Shl, input, 2),
                (Operator::Mul, input, 3),
                (Operator::Mul, wide, 3),
                (Operator::Convert, other, 1),
            ][random.usize(..6)];
            let inputs: [Numbers; 4] = std::array::from_fn(|index| {
                let (start, step) = (edges[random.usize(..6)], random.i64(-2..3) as u64);
                let value = |it| start.wrapping_add(step.wrapping_mul(it as u64));
                if index < count { Numbers::from_fn(0..8, value) } else { Numbers::default() }
            });
            let arithmetic = Arithmetic { operator, input, output };
            let result = Numbers::map(arithmetic, inputs.each_ref(), 2..7);
            for thread in 2..7 {
                let expected = arithmetic.apply(inputs.each_ref().map(|it| it.at(thread)));
                assert_eq!(output.extend(result.at(thread)), expected);
            }
        }
    }
}
