//! Each file in `tests/fixtures/lint` marks every finding on its line, as `//~ SEVERITY RULE`,
//! optionally followed by `: PART OF THE MESSAGE`. A first line `// select: NAMES` replaces the
//! default rules, and `// With --cuda X.Y` names a toolkit.

use ptxfmt::isa::Deployment;
use ptxfmt::{Finding, Selection};

use crate::support::{fixtures, line_of, select};

fn describe(finding: &Finding) -> String {
    format!("{} {}", format!("{:?}", finding.severity).to_lowercase(), finding.rule)
}

/// The marks that no finding meets, and the findings that have no mark.
pub fn disagreements(text: &str, lint: impl Fn(&[u8], Selection) -> Vec<Finding>) -> Vec<String> {
    let selected = text.lines().next().and_then(|line| line.strip_prefix("// select:"));
    let cuda =
        text.lines().next().and_then(|line| line.strip_prefix("// With --cuda ")?.parse().ok());
    let rules = selected.map_or_else(Selection::default, select);
    let mut findings =
        lint(text.as_bytes(), rules.for_deployment(Deployment { cuda, target: None }));
    let line = |finding: &Finding| line_of(text.as_bytes(), finding.span.start);
    let mut faults = Vec::new();
    for (number, code) in (1..).zip(text.lines()) {
        for mark in code.split("//~").skip(1).map(str::trim) {
            let (kind, part) = mark.split_once(": ").unwrap_or((mark, ""));
            let meets = |it: &Finding| {
                line(it) == number && describe(it) == kind && it.message.contains(part)
            };
            match findings.iter().position(meets) {
                Some(index) => drop(findings.remove(index)),
                None => faults.push(format!("{number}: missing {mark}")),
            }
        }
    }
    faults.extend(
        findings.iter().map(|it| format!("{}: surplus {}: {}", line(it), describe(it), it.message)),
    );
    faults
}

#[test]
fn findings_are_those_marked() {
    let mut faults = Vec::new();
    for path in fixtures("lint") {
        let found = disagreements(&std::fs::read_to_string(&path).unwrap(), ptxfmt::lint);
        faults.extend(found.iter().map(|fault| format!("{}:{fault}", path.display())));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
