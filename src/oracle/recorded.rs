//! Verdicts of `ptxas`, kept in a file so that they can be checked without it.
//!
//! A row is a whole case, so it stays true however the description or the generator changes.

use std::collections::HashSet;
use std::fs;

use rayon::prelude::*;

use super::agreement::sample;
use super::case::Case;
use super::instance::Subject;
use super::verdict::{Verdict, judge};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/ptxas_verdicts.txt");

const HEADING: &str = "\
# `ptxas` accepts (+) or rejects (-) each statement; `!` marks a known difference. See docs/ptxas.md.
";

struct Row {
    is_valid: bool,
    is_known_difference: bool,
    case: Case,
}

fn rows() -> Vec<Row> {
    let row = |line: &str| {
        let (mark, case) = line.split_once(' ').unwrap_or_default();
        assert!(matches!(mark, "+" | "-" | "+!" | "-!"), "`{line}` starts with no verdict");
        Row {
            is_valid: mark.starts_with('+'),
            is_known_difference: mark.ends_with('!'),
            case: case.parse().unwrap(),
        }
    };
    let text = fs::read_to_string(PATH).unwrap();
    text.lines().filter(|line| !line.starts_with('#')).map(row).collect()
}

#[test]
fn recorded_verdicts_hold() {
    let rows = rows();
    assert!(rows.len() > Subject::all().count(), "the verdicts are gone");
    let difference = |row: Row| {
        Verdict::new(row.case, (!row.is_valid).then(|| "`ptxas` rejects it".to_owned())).difference
    };
    let settled = rows.into_par_iter().filter(|row| !row.is_known_difference);
    let differences: Vec<_> = settled.filter_map(difference).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Asks about every row again, and adds a sample of each form that has no valid row.
#[test]
#[ignore = "needs ptxas"]
fn record() {
    let rows = rows();
    let is_covered = |subject: &Subject| {
        rows.iter().any(|row| row.is_valid && subject.takes(row.case.mnemonic()))
    };
    let added = Subject::all().filter(|it| !is_covered(it)).flat_map(|it| sample(it, 0, 1));
    let mut cases: Vec<_> = added.map(|(_, case)| case).collect();
    cases.extend(rows.into_iter().map(|row| row.case));
    let mut seen = HashSet::new();
    cases.retain(|case| seen.insert(case.clone()));
    cases.sort_by_cached_key(|case| (case.statement.clone(), case.version, case.target));

    let line = |verdict: Verdict| {
        let sign = if verdict.rejection.is_none() { '+' } else { '-' };
        let known = if verdict.difference.is_some() { "!" } else { "" };
        format!("{sign}{known} {}\n", verdict.case)
    };
    let lines: String = judge(&cases, 1).into_iter().flatten().map(line).collect();
    fs::write(PATH, format!("{HEADING}{lines}")).unwrap();
}
