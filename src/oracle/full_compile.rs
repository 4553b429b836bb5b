//! Whether ptxfmt reports the statements that pass `ptxas`'s check but fail when it generates code.

use rayon::prelude::*;

use super::agreement::sample;
use super::instance::Subject;
use super::verdict::{Verdict, batch_size, judge};
use super::{ptxas, setting};
use crate::{Selection, Severity, lint};

/// The share of the statements that pass the check which may fail to compile unreported.
const MOST_MISSED: f64 = 0.01;

#[test]
#[ignore = "needs ptxas"]
fn what_only_a_full_compile_rejects_is_reported() {
    let (seed, rounds) = (setting("SEED").unwrap_or(0), setting("ROUNDS").unwrap_or(1));
    let samples = Subject::chosen().into_iter().flat_map(|subject| sample(subject, seed, rounds));
    let cases: Vec<_> = samples.map(|(_, case)| case).collect();
    let verdicts = judge(&cases, batch_size()).into_iter().flatten();
    let passed: Vec<_> = verdicts.filter(|verdict| verdict.rejection.is_none()).collect();

    let failure = |Verdict { case, .. }: &Verdict| {
        let message = ptxas::compile_error(case, &case.module())?;
        let findings = lint(case.module().as_bytes(), Selection::named("spec").unwrap());
        let is_reported = findings.iter().any(|it| it.severity != Severity::Note);
        Some((!is_reported).then(|| format!("missed: {case} => {message}")))
    };
    let failures: Vec<Option<String>> = passed.par_iter().filter_map(failure).collect();
    let missed = failures.iter().flatten().inspect(|it| println!("{it}")).count();
    let (passed, failed) = (passed.len(), failures.len());
    println!("{passed} statements pass the check, {failed} fail to compile, {missed} are missed");
    assert!(missed as f64 <= MOST_MISSED * passed as f64, "too many misses");
}
