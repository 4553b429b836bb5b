//! Gets the verdict of `ptxas` on many cases. Starting it costs far more than checking one kernel.

use std::collections::BTreeMap;
use std::fs;

use rayon::prelude::*;

use super::case::Case;
use super::ptxas::{self, Failure};
use super::setting;

/// A case that `ptxas` has judged.
pub struct Verdict {
    pub case: Case,
    /// The message of `ptxas`, if it rejects the case.
    pub rejection: Option<String>,
    /// How ptxfmt differs, if it does.
    pub difference: Option<String>,
}

impl Verdict {
    pub fn new(case: Case, rejection: Option<String>) -> Self {
        let difference = match (case.error(), &rejection) {
            (Some(error), None) => Some(format!("false error: {case} => {}", error.message)),
            (None, Some(message)) => Some(format!("missed: {case} => {message}")),
            _ => None,
        };
        Self { case, rejection, difference }
    }
}

/// A verdict for each case, or none where `ptxas` crashes or hangs.
///
/// Up to `batch_size` cases share a module. One on which ptxfmt differs is asked again alone.
pub fn judge(cases: &[Case], batch_size: usize) -> Vec<Option<Verdict>> {
    let mut by_preamble = BTreeMap::<_, Vec<_>>::new();
    for numbered in cases.iter().enumerate() {
        by_preamble.entry(numbered.1.preamble()).or_default().push(numbered);
    }
    let batches: Vec<_> = by_preamble.values().flat_map(|it| it.chunks(batch_size)).collect();
    let confirm = |(index, rejection): Answer| {
        let case = &cases[index];
        // An error is also right where only the generation of code fails.
        let late = || case.error().and_then(|_| ptxas::compile_error(case, &case.module()));
        let verdict = Verdict::new(case.clone(), rejection.or_else(late));
        if verdict.difference.is_some() && batch_size > 1 {
            return (index, judge(&cases[index..=index], 1).remove(0));
        }
        (index, Some(verdict))
    };
    let found: Vec<_> = batches.into_par_iter().flat_map_iter(ask).map(confirm).collect();
    let mut verdicts: Vec<_> = cases.iter().map(|_| None).collect();
    found.into_iter().for_each(|(index, verdict)| verdicts[index] = verdict);
    verdicts
}

/// Judges the cases in the file that `ORACLE_CASES` names, one a line.
#[test]
#[ignore = "needs ptxas"]
fn ask_about_file() {
    let path: String = setting("CASES").expect("ORACLE_CASES should name a file");
    let text = fs::read_to_string(path).unwrap();
    let cases: Vec<Case> = text.lines().map(|line| line.parse().unwrap()).collect();
    let verdicts = judge(&cases, batch_size());
    let differences: Vec<_> =
        verdicts.into_iter().flatten().filter_map(|it| it.difference).collect();
    assert!(differences.is_empty(), "\n{}", differences.join("\n"));
}

pub fn batch_size() -> usize {
    setting("BATCH").unwrap_or(200)
}

/// The number of a case, and why it is rejected if it is.
type Answer = (usize, Option<String>);

/// Some errors hide others, so a case counts as valid only once its whole module passes.
fn ask(batch: &[(usize, &Case)]) -> Vec<Answer> {
    let (mut pending, mut answers) = (vec![batch.to_vec()], Vec::new());
    while let Some(mut batch) = pending.pop() {
        let Some(&(_, first)) = batch.first() else { continue };
        let (module, first_lines) = module_of(&batch);
        let complaints = match ptxas::check(first, &module) {
            Ok(()) => {
                answers.extend(batch.iter().map(|&(index, _)| (index, None)));
                continue;
            }
            Err(Failure::Rejected(complaints)) => complaints,
            Err(Failure::NoVerdict) => Vec::new(),
        };
        let mut rejected = BTreeMap::new();
        for complaint in complaints {
            let kernels = first_lines.partition_point(|&first| Some(first) <= complaint.line);
            if let Some(position) = kernels.checked_sub(1).or((batch.len() == 1).then_some(0)) {
                rejected.entry(batch[position].0).or_insert(complaint.message);
            }
        }
        batch.retain(|(index, _)| !rejected.contains_key(index));
        if !rejected.is_empty() {
            pending.push(batch);
        } else if batch.len() > 1 {
            pending.extend([batch.split_off(batch.len() / 2), batch]);
        }
        answers.extend(rejected.into_iter().map(|(index, message)| (index, Some(message))));
    }
    answers
}

/// One kernel for each case, and the line on which each starts.
fn module_of(batch: &[(usize, &Case)]) -> (String, Vec<usize>) {
    let mut module = batch[0].1.preamble();
    let (mut line, mut first_lines) = (module.lines().count() + 1, Vec::new());
    for (number, (_, case)) in batch.iter().enumerate() {
        let kernel = case.kernel(number);
        first_lines.push(line);
        line += kernel.lines().count();
        module += &kernel;
    }
    (module, first_lines)
}
