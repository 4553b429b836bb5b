//! Each rule reports its bad example and not its good one, which has no error either.

use ptxfmt::{Finding, Rule, Severity};

use crate::support::select;

const HEADER: &str = ".version 9.0\n.target sm_100a\n.address_size 64\n";
const REGISTERS: &str = ".reg .pred %p<9>; .reg .b16 %h<9>; .reg .b32 %r<9>; .reg .b64 %rd<9>; \
                         .reg .f32 %f<9>; .reg .f64 %fd<9>;";

/// Gives an example the header, the kernel and the registers that it leaves out.
fn completed(example: &str) -> String {
    let has = |words: &[&str]| words.iter().any(|word| example.contains(word));
    if has(&[".version", ".target"]) {
        example.to_owned()
    } else if has(&[".entry", ".func", ".file"]) {
        format!("{HEADER}{example}")
    } else {
        format!("{HEADER}.entry k()\n{{\n{REGISTERS}\n{{\n{example}}}\n}}\n")
    }
}

fn findings(rule: &Rule, example: &str) -> Vec<Finding> {
    let rules = select("spec").union(select(rule.name));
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
