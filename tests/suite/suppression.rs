//! `allow` comments beyond what a fixture can mark.

use ptxfmt::{Selection, Style};

use crate::support::{fixtures, select};

fn rules_reported(text: &str, rules: Selection) -> Vec<&'static str> {
    ptxfmt::lint(text.as_bytes(), rules).iter().map(|it| it.rule).collect()
}

#[test]
fn formatting_changes_no_finding() {
    let mut changed = 0;
    for path in fixtures("lint/style") {
        let source = std::fs::read(&path).unwrap();
        let formatted = ptxfmt::format(&source, &Style::default(), select("all"));
        let messages = |findings: Vec<ptxfmt::Finding>| -> Vec<_> {
            findings.into_iter().map(|it| (it.rule, it.message)).collect()
        };
        changed += usize::from(formatted.text.unwrap().is_some());
        let before = messages(ptxfmt::lint(&source, select("all")));
        assert_eq!(before, messages(formatted.findings), "{}", path.display());
    }
    assert!(changed > 0);
}

#[test]
fn a_trailing_comment_covers_the_last_statement_of_its_line() {
    let text = "vote.any.pred %p, %p; vote.all.pred %p, %p; // ptxfmt: allow(deprecated-feature)\n";
    let findings = ptxfmt::lint(text.as_bytes(), select("deprecated-feature"));
    assert_eq!(findings.iter().map(|it| it.span.start).collect::<Vec<_>>(), [0]);
}

#[test]
fn syntax_errors_stay() {
    let text =
        "// ptxfmt: allow-file(all, spec)\n.version 8.0\n.target sm_90\n.entry k() { ret }\n";
    assert_eq!(rules_reported(text, select("all")), ["syntax"]);
}

#[test]
fn errors_of_other_rules_can_be_allowed() {
    let text = ".version 8.0\n.target sm_90\n.entry k() { frobnicate; }\n";
    assert_eq!(rules_reported(text, Selection::default()), ["unknown-instruction"]);
    let allowed = format!("{text}// ptxfmt: allow-file(spec)\n");
    assert!(rules_reported(&allowed, Selection::default()).is_empty());
}

#[test]
fn an_idle_group_does_not_hide_itself() {
    let text = "ret; // ptxfmt: allow(style)\n";
    assert_eq!(rules_reported(text, select("style")), ["unused-suppression"]);
}
