//! Small modules with the verdicts of `ptxas`, for declarations, scopes, calls and directives.

use rayon::prelude::*;

use super::case::Case;
use super::ptxas::{self, Failure};
use crate::{Selection, Severity, lint};

const ROWS: &str = include_str!("../../tests/fixtures/ptxas_modules.txt");
/// What comes between a module and the finding that it gets.
const FINDING: &str = " //~ ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mark {
    Accepted,
    /// It passes the check, but no code can be generated for it.
    FailsToCompile,
    Rejected,
}

struct Row {
    /// Without the finding.
    text: &'static str,
    mark: Mark,
    case: Case,
}

impl Row {
    /// A comment is no row.
    fn read(line: &'static str) -> Option<Self> {
        let text = line.split_once(FINDING).map_or(line, |(text, _)| text);
        let (mark, case) = text.split_once(' ').unwrap();
        let mark = match mark {
            "+" => Mark::Accepted,
            "~" => Mark::FailsToCompile,
            "-" => Mark::Rejected,
            "#" => return None,
            _ => panic!("`{line}` starts with no verdict"),
        };
        Some(Self { text, mark, case: case.parse().unwrap() })
    }

    fn module(&self) -> String {
        let Case { version, target, statement, .. } = &self.case;
        format!(".version {version}\n.target {target}\n{statement}\n")
    }

    /// The row with the first of its gravest findings, which has to suit the verdict.
    fn with_finding(&self) -> Result<String, String> {
        let mut findings = lint(self.module().as_bytes(), Selection::named("spec").unwrap());
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        match (self.mark, findings.first().map(|it| (it.severity, it))) {
            (Mark::Accepted, None | Some((Severity::Note | Severity::Warning, _))) => {
                Ok(self.text.into())
            }
            (Mark::Rejected, Some((Severity::Error, it)))
            | (Mark::FailsToCompile, Some((Severity::Error | Severity::Warning, it))) => {
                Ok(format!("{}{FINDING}{}: {}", self.text, it.rule, it.message))
            }
            (_, found) => Err(format!("{} => {:?}", self.text, found.map(|it| &it.1.message))),
        }
    }
}

#[test]
fn each_rejected_module_gets_its_recorded_finding() {
    let line = |line| Row::read(line).map_or(Ok(line.to_owned()), |row| row.with_finding());
    let (lines, differences): (Vec<_>, Vec<_>) = ROWS
        .par_lines()
        .map(line)
        .partition_map(|it| it.map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left));
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    let recorded = snapbox::file!["../../tests/fixtures/ptxas_modules.txt"].raw();
    snapbox::assert_data_eq!(lines.join("\n") + "\n", recorded);
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_gives_the_recorded_verdicts() {
    let differs = |row: &Row| {
        let (case, module) = (&row.case, row.module());
        row.mark
            != match ptxas::check(case, &module) {
                Ok(()) if ptxas::compile_error(case, &module).is_some() => Mark::FailsToCompile,
                Ok(()) => Mark::Accepted,
                Err(Failure::Rejected(_)) => Mark::Rejected,
                Err(Failure::NoVerdict) => panic!("`ptxas` gave no verdict on {case}"),
            }
    };
    let rows = ROWS.par_lines().filter_map(Row::read);
    let differences: Vec<_> = rows.filter(differs).map(|row| row.text).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
