//! Each rule reports its bad example and not its good one, which has no error either.

use ptxfmt::{Finding, Rule, Severity};

use crate::programs::completed;
use crate::support::select;

fn findings(rule: &Rule, example: &str) -> Vec<Finding> {
    let rules = select("spec").union(select(rule.name));
    let cuda = example.lines().find_map(|line| line.strip_prefix("// With --cuda ")?.parse().ok());
    let rules = rules.for_deployment(ptxfmt::isa::Deployment { cuda, target: None });
    if rule.name.starts_with("asm-") {
        let report = ptxfmt::lint_inline_asm(example.as_bytes(), rules, None, None);
        assert!(report.checked > 0 && report.skipped == 0, "{}", rule.name);
        return report.findings;
    }
    ptxfmt::lint(completed(example).as_bytes(), rules)
}

#[test]
fn bad_examples_are_reported() {
    for rule in ptxfmt::rules() {
        let found = findings(rule, rule.bad);
        assert!(found.iter().any(|it| it.rule == rule.name), "{}: {found:#?}", rule.name);
    }
}

#[test]
fn good_examples_are_not() {
    for rule in ptxfmt::rules() {
        let mut found = findings(rule, rule.good);
        found.retain(|it| it.rule == rule.name || it.severity == Severity::Error);
        assert!(found.is_empty(), "{}: {found:#?}", rule.name);
    }
}

#[test]
fn each_name_selects_one_rule() {
    let mut seen = ptxfmt::Selection::none();
    for rule in ptxfmt::rules() {
        assert_ne!(seen.union(select(rule.name)), seen, "{}", rule.name);
        seen = seen.union(select(rule.name));
    }
}
