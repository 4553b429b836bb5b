use serde_json::json;

use super::*;

#[test]
fn json_has_the_documented_fields_with_columns_in_characters() {
    let project = Project::with(&[]);
    for comment in ["/*é*/".as_bytes(), b"/*\xE9*/"] {
        let (before, after) = CLEAN.split_once("ret").unwrap();
        project.write("a.ptx", [before.as_bytes(), comment, b"rte", after.as_bytes()].concat());
        let findings =
            project.run("lint --ignore non-ascii-comment --output-format json").exits(1).json();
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

#[cfg(unix)]
#[test]
fn no_name_or_comment_becomes_a_workflow_command() {
    let text = MESSY.replace("ret ;", "rte ; /* ##[error]a ##vso[task.complete]b */");
    let names = ["::error::x.ptx", " ::stop-commands::y.ptx", "##[group]z.ptx"];
    let project = Project::with(&names.map(|name| (name, text.as_str())));
    for format in ["human", "concise", "github"] {
        let ran = project.run(&format!("--check --output-format {format}")).exits(1);
        assert!(!ran.stderr.lines().any(|line| line.trim_start().starts_with("::")), "{format}");
        let text = ran.stdout + &ran.stderr;
        assert!(!text.contains("##[") && !text.contains("##vso["), "{format}: {text}");
    }
    project.run("--check").says("./::error::x.ptx:1:");
    let misuse = Ran::of(project.command(BINARY, "").arg("--a\n::error::b"), b"").exits(2);
    assert!(!misuse.stderr.contains("\n::"), "{}", misuse.stderr);
}

#[test]
fn a_sarif_log_keeps_the_gravest_results_and_counts_the_rest() {
    let labels: String = (0..13_000).map(|number| format!("L{number}:\n")).collect();
    let warnings = CLEAN.replace("ret;", &labels);
    let project =
        Project::with(&[("a.ptx", &warnings), ("b.ptx", &warnings), ("c.ptx", &invalid())]);
    let ran = project.run("lint --select spec,unused-label --output-format sarif").exits(1);
    let log: serde_json::Value =
        serde_json::from_str(&ran.says("1001 findings left out").stdout).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.len(), 25_000);
    assert_eq!(
        (&results[0]["level"], &results[24_999]["level"]),
        (&json!("warning"), &json!("error"))
    );
    let notice = &log["runs"][0]["invocations"][0]["toolExecutionNotifications"][0];
    assert!(notice["message"]["text"].as_str().unwrap().starts_with("1001 findings left out"));
}

#[test]
fn the_language_server_takes_the_standard_arguments() {
    // Its input ends without a `shutdown`, for which the protocol has status 1.
    for arguments in ["lsp --stdio --clientProcessId=1", "lsp --clientProcessId 1"] {
        assert!(!Project::with(&[]).run(arguments).exits(1).stderr.contains("clientProcessId"));
    }
}
