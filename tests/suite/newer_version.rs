//! A `.version` past the tables excuses what is unknown, and nothing else.

use ptxfmt::{Finding, Selection, Severity};

fn errors(version: &str, items: &str) -> Vec<Finding> {
    let source = format!(".version {version}\n.target sm_90\n.address_size 64\n{items}");
    let mut findings = ptxfmt::lint(source.as_bytes(), Selection::default());
    findings.retain(|finding| finding.severity == Severity::Error);
    findings
}

#[test]
fn a_version_more_than_one_major_ahead_is_an_error_and_excuses_nothing() {
    let items = ".entry k() { .reg .b32 r; addd.u32 r, 1, 1; }";
    assert_eq!(errors("10.9", items), []);
    for version in ["11.0", "12.4", "85.0"] {
        let rules: Vec<_> = errors(version, items).iter().map(|it| it.rule).collect();
        assert_eq!(rules, ["invalid-header", "unknown-instruction"], "{version}");
    }
    assert_eq!(errors("12.4", items)[0].fix.as_ref().unwrap().replacement, "8.4");
}

#[test]
fn what_never_closes_is_an_error() {
    for (items, cause) in [
        (".novel 1 /* open\n.entry k() {}", "comment is never closed"),
        (".entry k() .novel /* open {}", "comment is never closed"),
        (".novel \"open\n.entry k() {}", "string is never closed"),
        (".novel { a = 1;\n.entry k() {}", "`{` is never closed"),
        (".entry k() { .novel { a = 1; ret; }", "`{` is never closed"),
        (".novel 1;\n.entry k() {}}", "`}` closes nothing"),
    ] {
        let found = errors("10.0", items);
        assert!(matches!(&found[..], [only] if only.message.contains(cause)), "{items}: {found:?}");
    }
}

#[test]
fn an_unknown_directive_may_have_a_body() {
    for items in [
        ".novel name\n{\n    a = 1;\n    b { c; }\n}\n.entry k() { ret; }",
        ".entry k()\n{\n    .novel { a = 1; b = 2; }\n    ret;\n}",
    ] {
        assert_eq!(errors("10.0", items), [], "{items}");
    }
}
