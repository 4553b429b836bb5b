//! Only PTX is ever written, whatever a shell's `*` brings in.

use super::*;

/// Each of these parses as PTX, or has something that looks fixable.
const OTHERS: &[(&str, &str)] = &[
    ("a.rb", "def f(x):\n    # if empty\n    if not x:\n        return 0\n"),
    ("ci.yml", "on:\n  push:\n"),
    ("run.sh", "# if it fails\nfor f in a b; do\n  echo $f;;\ndone\n"),
    ("Makefile", "# include the rest\nall:\n\tcc a.c\n"),
    ("table.csv", "a;;b;\n"),
    ("loop.js", "for (;;) { step(); }\n"),
    ("style.css", ".version { color: red;; }\n"),
    ("start.s", "  .version \"01.01\"\n"),
    ("notes.txt", "\u{feff}"),
    ("blank", "\n\n\n"),
];

#[test]
fn any_other_named_file_gets_one_finding_and_keeps_its_bytes() {
    let project = Project::with(OTHERS);
    let names: Vec<&str> = OTHERS.iter().map(|(name, _)| *name).collect();
    for mode in ["", "--no-lint", "--check", "lint", "lint --fix --select all"] {
        let arguments = format!("{mode} --output-format json {}", names.join(" "));
        let findings = project.run(&arguments).exits(1).json();
        assert_eq!(findings.iter().map(|it| &it["path"]).collect::<Vec<_>>(), names, "{mode}");
        assert!(findings.iter().all(|it| it["message"].as_str().unwrap().contains("not PTX")));
        for (name, text) in OTHERS {
            assert_eq!(project.read(name), *text, "{mode}");
        }
    }
    assert_eq!(project.run("--diff ci.yml").exits(1).stdout, "");
}

#[test]
fn the_name_or_the_first_directive_shows_ptx() {
    let banner = "// A banner.\n# 1 \"k.cu\"\n";
    let project =
        Project::with(&[("k.s", &format!("\u{feff}{banner}{MESSY}")), ("f.PTX", "ret ;")]);
    project.run("--no-lint k.s f.PTX").exits(0).says("2 reformatted");
    assert_eq!(project.read("k.s"), format!("{banner}{CLEAN}"));
}

#[test]
fn the_name_of_stdin_counts_if_there_is_one() {
    let yaml = "on:\n  push:\n";
    assert_eq!(filter("- --stdin-filename ci.yml", yaml).exits(1).stdout, yaml);
    assert_eq!(filter("- --stdin-filename k.s", MESSY).exits(0).stdout, CLEAN);
    assert_eq!(filter("-", "ret ;").exits(0).stdout.trim(), "ret;");
}

fn filter(arguments: &str, stdin: &str) -> Ran {
    Project::with(&[]).pipe(arguments, stdin)
}

#[test]
fn nothing_is_fixed_while_a_syntax_error_would_remain() {
    let broken = CLEAN.replace("ret;", "for (;;) ret;;");
    let project = Project::with(&[("a.ptx", &broken)]);
    project.run("lint --fix").exits(1).says("error[syntax]");
    assert_eq!(project.read("a.ptx"), broken);
}
