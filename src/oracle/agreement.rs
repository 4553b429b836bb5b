//! Whether ptxfmt reports an error on just the statements that `ptxas` rejects.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::case::Case;
use super::instance::Subject;
use super::near_miss::Change;
use super::ptxas::{self, Failure};
use super::setting;

/// The share of valid statements that may get an error, and of invalid ones that may get none.
const MOST_FALSE: f64 = 0.005;
const MOST_MISSED: f64 = 0.01;

const NEAR_MISSES_PER_ROUND: usize = 4;

/// A case that `ptxas` has judged.
pub struct Labelled {
    pub change: Change,
    pub case: Case,
    /// The message of `ptxas`, if it rejects the case.
    pub rejection: Option<String>,
}

impl Labelled {
    /// How ptxfmt differs, if it does.
    pub fn difference(&self) -> Option<String> {
        match (self.case.error(), &self.rejection) {
            (Some(error), None) => Some(format!("false error: {} => {}", self.case, error.message)),
            (None, Some(message)) => Some(format!("missed: {} => {message}", self.case)),
            _ => None,
        }
    }
}

/// In each round, a valid statement of each form and a few near misses of it.
pub fn sample(subjects: &[Subject], seed: u64, rounds: usize) -> Vec<Labelled> {
    let cases_of = |subject: &Subject| {
        let (mut dice, mut cases) = (subject.dice(seed), Vec::new());
        for _ in 0..rounds {
            let instance = subject.instance(&mut dice);
            cases.push((Change::Nothing, instance.case()));
            let near_misses = (0..NEAR_MISSES_PER_ROUND).map(|_| instance.near_miss(&mut dice));
            cases.extend(near_misses.map(|(change, instance)| (change, instance.case())));
        }
        let mut seen = HashSet::new();
        cases.retain(|(_, case)| seen.insert(case.clone()));
        cases
    };
    let label = |(change, case)| {
        let rejection = match ptxas::check(&case) {
            Ok(()) => None,
            Err(Failure::Rejected(message)) => Some(message),
            Err(Failure::NoVerdict) => return None,
        };
        Some(Labelled { change, case, rejection })
    };
    subjects.par_iter().flat_map_iter(cases_of).filter_map(label).collect()
}

#[derive(Clone, Copy, Default)]
struct Tally {
    count: u32,
    wrong: u32,
}

#[test]
#[ignore = "needs ptxas"]
fn verdicts_agree_with_ptxas() {
    let (seed, rounds) = (setting("SEED").unwrap_or(0), setting("ROUNDS").unwrap_or(4));
    let mut rows = BTreeMap::<Change, [Tally; 2]>::new();
    let mut totals = [Tally::default(); 2];
    for labelled in sample(&Subject::chosen(), seed, rounds) {
        let difference = labelled.difference().inspect(|difference| println!("{difference}"));
        let column = usize::from(labelled.rejection.is_some());
        for tallies in [rows.entry(labelled.change).or_default(), &mut totals] {
            tallies[column].count += 1;
            tallies[column].wrong += u32::from(difference.is_some());
        }
    }
    println!("changed      valid  false errors  invalid  missed");
    let rows = rows.into_iter().map(|(change, tallies)| (format!("{change:?}"), tallies));
    for (name, [valid, invalid]) in rows.chain([("Total".to_owned(), totals)]) {
        let Tally { count, wrong } = invalid;
        println!("{name:<10} {:>7} {:>13} {count:>8} {wrong:>7}", valid.count, valid.wrong);
    }
    let [false_errors, missed] = totals.map(|it| f64::from(it.wrong) / f64::from(it.count));
    assert!(false_errors <= MOST_FALSE, "too many false errors");
    assert!(missed <= MOST_MISSED, "too many misses");
}
