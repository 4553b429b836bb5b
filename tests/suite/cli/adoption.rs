//! What a project needs that takes ptxfmt up late.

use serde_json::json;

use super::{Project, invalid};
use crate::support::{CLEAN, fixtures};

fn with_body(body: &str) -> String {
    CLEAN.replace("ret;", &format!("{body}\n    ret;"))
}

#[test]
fn the_selection_can_be_extended() {
    let project = Project::with(&[("a.ptx", &with_body(".reg .b32 a;\n    rte;"))]);
    let rules = |flags: &str| -> Vec<_> {
        let findings = project.run(&format!("lint --output-format json {flags}")).json();
        findings.iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect()
    };
    let both = ["unused-register", "unknown-instruction"];
    assert_eq!(rules(""), both[1..]);
    assert_eq!(rules("--extend-select unused-register"), both);
    assert_eq!(rules("--extend-select style --ignore unused-register"), both[1..]);
    project.write("ptxfmt.toml", "[lint]\nextend-select = ['unused-register']");
    assert_eq!(rules(""), both);
    assert_eq!(rules("--select spec"), both[1..]);
    project.write("ptxfmt.toml", "[lint]\nignore = ['style']");
    assert_eq!(rules("--extend-select style"), both);
    project.write("ptxfmt.toml", "[lint.per-file-ignores]\n'a.ptx' = ['style']");
    assert_eq!(rules("--extend-select style"), both[1..]);
}

#[test]
fn statistics_count_each_rule_over_all_files() {
    let unused = with_body(".reg .b32 a;");
    let project = Project::with(&[("a.ptx", &unused), ("b.ptx", &invalid()), ("c.ptx", &unused)]);
    let command = "lint --statistics --extend-select unused-register";
    let ran = project.run(command).exits(1).says("1 error, 2 warnings");
    assert_eq!(
        ran.stdout,
        "2  warning  unused-register (2 fixable)\n1  error    unknown-instruction\n"
    );
    assert_eq!(
        project.run(&format!("{command} --output-format json")).json()[0],
        json!({ "rule": "unused-register", "severity": "warning", "count": 2, "fixable": 2 })
    );
    assert_eq!(project.run("lint --statistics a.ptx").exits(0).stdout, "");
    project.run("lint --statistics --output-format sarif").exits(2);
}

#[test]
fn allows_go_after_above_or_within_a_line() {
    let body = ".reg .b32 a, b;\n  .reg .b32 c; // mine\n  brkpt; L: rte;";
    let project = Project::with(&[("a.ptx", &with_body(body).replace('\n', "\r\n"))]);
    let command = "lint --add-allows --extend-select style";
    project.run(command).exits(1).says("4 findings allowed, 1 error");
    let allowed = with_body(
        ".reg .b32 a, b; // ptxfmt: allow(unused-register)\n  \
         // ptxfmt: allow(unused-register)\n  .reg .b32 c; // mine\n  \
         brkpt; L: /* ptxfmt: allow(unused-label) */ rte;",
    );
    assert_eq!(project.read("a.ptx"), allowed.replace('\n', "\r\n"));
    project.run(command).exits(1).says("checked: 1 error");
}

#[test]
fn allows_leave_only_errors_and_formatted_files_stay_formatted() {
    let project = Project::with(&[]);
    for (index, path) in fixtures("lint").into_iter().enumerate() {
        project.write(format!("{index}.ptx"), std::fs::read(path).unwrap());
    }
    project.run("--no-lint");
    let rules = "--select all --ignore unused-suppression,invalid-suppression";
    project.run(&format!("lint --add-allows {rules}")).says("findings allowed");
    let left = project.run(&format!("--check --output-format json {rules}")).json();
    let is_unparsed = |path| left.iter().any(|it| it["path"] == path && it["rule"] == "syntax");
    for finding in &left {
        assert!(
            finding["severity"] == "error" || is_unparsed(finding["path"].clone()),
            "{finding}"
        );
    }
}

#[test]
fn fixes_keep_a_formatted_file_formatted_and_format_no_other() {
    let body = "bar.sync.sync       0;";
    let (formatted, messy) = (with_body(body), with_body(&format!(" {body}")));
    let project = Project::with(&[("a.ptx", &formatted), ("b.ptx", &messy)]);
    project.run("lint --fix").exits(0).says("2 findings fixed");
    assert_eq!(project.read("a.ptx"), with_body("bar.sync            0;"));
    assert_eq!(project.read("b.ptx"), with_body(" bar.sync       0;"));
}
