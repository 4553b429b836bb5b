//! Whether ptxfmt reports an error on just the statements that `ptxas` rejects.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::case::Case;
use super::instance::Subject;
use super::near_miss::Change;
use super::setting;
use super::verdict::{batch_size, judge};

/// The share of valid statements that may get an error, and of invalid ones that may get none.
const MOST_FALSE: f64 = 0.003;
const MOST_MISSED: f64 = 0.005;

const NEAR_MISSES_PER_ROUND: usize = 7;

/// In each round, a valid statement of the form and a few near misses of it.
pub fn sample(subject: Subject, seed: u64, rounds: usize) -> Vec<(Change, Case)> {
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
}

#[derive(Clone, Copy, Default)]
struct Tally {
    count: u32,
    wrong: u32,
}

#[test]
#[ignore = "needs ptxas"]
fn verdicts_agree_with_ptxas() {
    let (seed, rounds) = (setting("SEED").unwrap_or(0), setting("ROUNDS").unwrap_or(10));
    let subjects = Subject::chosen();
    let numbered_sample = |(form, &subject)| {
        sample(subject, seed, rounds).into_iter().map(move |(change, case)| ((form, change), case))
    };
    let (origins, cases): (Vec<(usize, Change)>, Vec<_>) =
        subjects.par_iter().enumerate().flat_map_iter(numbered_sample).unzip();
    let verdicts = judge(&cases, batch_size());

    let mut rows = BTreeMap::<Change, [Tally; 2]>::new();
    let (mut totals, mut confirmed) = ([Tally::default(); 2], vec![false; subjects.len()]);
    for (&(form, change), verdict) in origins.iter().zip(&verdicts) {
        let Some(verdict) = verdict else { continue };
        if let Some(difference) = &verdict.difference {
            println!("{change:?}, {difference}");
        }
        confirmed[form] |= change == Change::Nothing && verdict.rejection.is_none();
        let column = usize::from(verdict.rejection.is_some());
        for tallies in [rows.entry(change).or_default(), &mut totals] {
            tallies[column].count += 1;
            tallies[column].wrong += u32::from(verdict.difference.is_some());
        }
    }
    let unjudged = verdicts.iter().filter(|verdict| verdict.is_none()).count();
    println!("{} forms, {} statements, {unjudged} without a verdict", subjects.len(), cases.len());
    println!("changed      valid  false errors  invalid  missed");
    let rows = rows.into_iter().map(|(change, tallies)| (format!("{change:?}"), tallies));
    for (name, [valid, invalid]) in rows.chain([("Total".to_owned(), totals)]) {
        let Tally { count, wrong } = invalid;
        println!("{name:<10} {:>7} {:>13} {count:>8} {wrong:>7}", valid.count, valid.wrong);
    }

    for (subject, is_confirmed) in subjects.iter().zip(confirmed) {
        assert!(is_confirmed, "`ptxas` accepts no statement of {}", subject.name());
    }
    let [false_errors, missed] = totals.map(|it| f64::from(it.wrong) / f64::from(it.count));
    assert!(false_errors <= MOST_FALSE, "too many false errors");
    assert!(missed <= MOST_MISSED, "too many misses");
}
