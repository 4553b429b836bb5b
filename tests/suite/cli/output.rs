use serde_json::json;

use super::*;

#[test]
fn json_has_the_documented_fields_with_columns_in_characters() {
    let project = Project::with(&[]);
    for comment in ["/*é*/".as_bytes(), b"/*\xE9*/"] {
        let (before, after) = CLEAN.split_once("ret").unwrap();
        project.write("a.ptx", [before.as_bytes(), comment, b"rte", after.as_bytes()].concat());
        let findings = project.run("lint --output-format json").exits(1).json();
        let fields = ["path", "line", "column", "end_line", "end_column", "severity", "rule"]
            .map(|field| &findings[0][field]);
        assert_eq!(json!(fields), json!(["a.ptx", 7, 10, 7, 13, "error", "unknown-instruction"]));
        project.run("lint").says("7 │     /*é*/rte;\n  │          ^^^\n");
    }
    assert!(Project::with(&[("a.ptx", CLEAN)]).run("--output-format json").json().is_empty());
}

#[test]
fn every_format_shows_an_unformatted_file() {
    let project = Project::with(&[("a.ptx", MESSY)]);
    for (format, on_stdout) in
        [("human", false), ("concise", false), ("json", true), ("github", true), ("sarif", true)]
    {
        let ran = project.run(&format!("--check --output-format {format}")).exits(1);
        let text = if on_stdout { ran.stdout } else { ran.stderr };
        assert!(text.contains("a.ptx") && text.contains("unformatted"), "{format}: {text}");
    }
}

#[cfg(unix)]
#[test]
fn control_characters_never_come_out_raw() {
    let project = Project::with(&[(
        "a\x1b[2J\n::b,%.ptx",
        &CLEAN.replace("ret;", "\x1b[2J ret; // \x07\u{9b}\u{202e}"),
    )]);
    for format in ["human", "concise", "json", "github", "sarif"] {
        let ran = project.run(&format!("--check --output-format {format}")).exits(1);
        let text = ran.stdout + &ran.stderr;
        assert!(
            !text.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']) && !text.contains("\n::b"),
            "{format}: {text:?}"
        );
    }
    assert!(
        project.run("lint --output-format github").stdout.contains("%0A%3A%3Ab%2C%25.ptx,line=7")
    );
    assert_eq!(project.run("lint --output-format json").json()[0]["path"], "a\x1b[2J\n::b,%.ptx");
}

#[test]
fn human_output_is_bounded() {
    let project = Project::with(&[("a.ptx", &CLEAN.replace("ret;", &"rte; ".repeat(5000)))]);
    assert!(
        project.run("lint").exits(1).says("4950 more findings").says("5000 errors").stderr.len()
            < 50_000
    );
    assert_eq!(project.run("lint --output-format json").json().len(), 5000);
}

#[test]
fn colour_and_quiet_are_as_asked() {
    let project = Project::with(&[("a.ptx", &invalid()), ("b.ptx", CLEAN)]);
    project.run("lint --color always").says("\x1b[");
    assert!(!project.run("lint").stderr.contains('\x1b'));
    assert_eq!(project.run("--quiet b.ptx").exits(0).stderr, "");
}
