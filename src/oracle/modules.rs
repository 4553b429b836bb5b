//! Small modules with the verdicts of `ptxas`, for declarations, scopes, calls and directives.

use rayon::prelude::*;

use super::case::Case;
use super::ptxas::{self, Failure};
use crate::{Selection, Severity, lint};

const ROWS: &str = include_str!("../../tests/fixtures/ptxas_modules.txt");

/// Fails unless `accepts` agrees with each row. It is given the row's header and its whole module.
fn compare(accepts: impl Fn(&Case, &str) -> bool + Sync) {
    let differs = |row: &&str| {
        let (mark, case) = row.split_once(' ').unwrap();
        assert!(matches!(mark, "+" | "-"), "`{row}` starts with no verdict");
        let case: Case = case.parse().unwrap();
        let module =
            format!(".version {}\n.target {}\n{}\n", case.version, case.target, case.statement);
        accepts(&case, &module) != (mark == "+")
    };
    let differences: Vec<_> =
        ROWS.par_lines().filter(|row| !row.starts_with('#')).filter(differs).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn errors_are_reported_where_ptxas_rejected() {
    let rules = Selection::named("spec").unwrap();
    compare(|_, module| {
        lint(module.as_bytes(), rules).iter().all(|it| it.severity != Severity::Error)
    });
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_gives_the_recorded_verdicts() {
    compare(|case, module| match ptxas::check(case, module) {
        Ok(()) => true,
        Err(Failure::Rejected(_)) => false,
        Err(Failure::NoVerdict) => panic!("`ptxas` gave no verdict on {case}"),
    });
}
