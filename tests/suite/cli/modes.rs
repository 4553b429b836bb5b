use super::*;

#[test]
fn formats_in_place_and_leaves_other_files_alone() {
    let project = Project::with(&[("a.ptx", MESSY), ("b/c.ptx", CLEAN), ("d.txt", MESSY)]);
    let modified = || fs::metadata(project.path("b/c.ptx")).unwrap().modified().unwrap();
    let before = modified();
    project.run("").exits(0).says("2 files checked: 1 reformatted\n");
    assert_eq!(
        (project.read("a.ptx"), project.read("d.txt"), modified()),
        (CLEAN.into(), MESSY.into(), before)
    );
}

#[test]
fn findings_are_located_in_the_new_text() {
    let project = Project::with(&[("a.ptx", &MESSY.replace("ret", "rte"))]);
    project.run("--check a.ptx").exits(1).says("a.ptx:3:23");
    project.run("a.ptx").exits(1).says("a.ptx:7:5");
    assert_eq!(project.read("a.ptx"), invalid());
}

#[test]
fn a_syntax_error_leaves_the_file_and_stops_no_other() {
    let project = Project::with(&[("a.ptx", &unparsable()), ("b.ptx", MESSY)]);
    project.run("--no-lint").exits(1).says("error[syntax]").says("1 left untouched");
    assert_eq!((project.read("a.ptx"), project.read("b.ptx")), (unparsable(), CLEAN.into()));
}

#[test]
fn check_and_lint_write_nothing() {
    let project = Project::with(&[("a.ptx", MESSY), ("b.ptx", CLEAN), ("c.ptx", &invalid())]);
    project.run("--check a.ptx").exits(1).says("a.ptx:1:13: warning[unformatted]");
    project.run("--check b.ptx").exits(0);
    project.run("--check c.ptx").exits(1);
    project.run("--check --no-lint c.ptx").exits(0);
    project.run("lint a.ptx").exits(0);
    project.run("--quiet lint a.ptx").exits(0);
    assert_eq!(project.read("a.ptx"), MESSY);
}

#[test]
fn diff_is_unified_and_shows_changed_line_endings() {
    let project = Project::with(&[
        ("a.ptx", &CLEAN.replace("    ret", "ret")),
        ("b.ptx", &CLEAN.replace("ret;\n", "ret;\r\n")),
    ]);
    let expected = "--- a/a.ptx\n+++ b/a.ptx\n@@ -4,5 +4,5 @@\n \n .visible .entry k()\n {\n-ret;\n+    ret;\n }\n";
    assert_eq!(project.run("--diff a.ptx").exits(1).stdout, expected);
    assert!(project.run("--diff b.ptx").stdout.contains("@@ line endings: CRLF -> LF\n"));
    assert!(project.run("--diff --color always b.ptx").stdout.contains("ret;\\r"));
}

#[test]
fn stdin_is_a_filter() {
    let project = Project::with(&[
        ("ptxfmt.toml", "exclude = ['vendor/']\nformat.indent-width = 4"),
        ("two/ptxfmt.toml", "format.indent-width = 2"),
    ]);
    let filtered = project.pipe("-", MESSY).exits(0);
    assert_eq!((filtered.stdout.as_str(), filtered.stderr.as_str()), (CLEAN, ""));
    assert_eq!(project.pipe("-", &invalid()).exits(0).says("rte").stdout, invalid());
    assert_eq!(project.pipe("-", &unparsable()).exits(1).stdout, unparsable());
    assert_eq!(project.pipe("- --stdin-filename vendor/a.ptx", MESSY).exits(0).stdout, MESSY);
    assert_eq!(
        project.pipe("- --stdin-filename two/a.ptx", MESSY).stdout,
        CLEAN.replace("    ", "  ")
    );
    assert_eq!(project.pipe("--check -", MESSY).exits(1).stdout, "");
    project.pipe("--check -", CLEAN).exits(0);
}

#[test]
fn fix_applies_what_is_certain() {
    let project = Project::with(&[("a.ptx", &CLEAN.replace("ret;", "ret;; rte;"))]);
    project.run("lint --fix").exits(1).says("1 finding fixed");
    assert_eq!(project.read("a.ptx"), CLEAN.replace("ret;", "ret; rte;"));
}

#[test]
fn select_replaces_the_default_rules_and_ignore_takes_from_them() {
    let project = Project::with(&[("a.ptx", &invalid())]);
    project.run("lint --select invalid-operand,correctness").exits(0);
    project.run("lint --select spec").exits(1);
    project.run("lint --ignore unknown-instruction").exits(0);
    project.run("lint --select spce").exits(2).says("did you mean `spec`?");
}

#[test]
fn a_note_fails_no_run() {
    Project::with(&[("a.ptx", &CLEAN.replace("8.5", "9.9"))])
        .run("--check")
        .exits(0)
        .says("note[newer-version]");
}

#[test]
fn misuse_writes_nothing() {
    let project = Project::with(&[("a.ptx", MESSY)]);
    for arguments in
        ["--chek", "check a.ptx", "- a.ptx", "--check lint", "--jobs many", "--config none.toml"]
    {
        project.run(arguments).exits(2).says("error");
    }
    assert_eq!(project.read("a.ptx"), MESSY);
}

#[test]
fn it_documents_itself() {
    let project = Project::with(&[]);
    for (arguments, part) in [
        ("--version", "PTX ISA 9.5"),
        ("explain", "invalid-operand"),
        ("explain invalid-operand", "Good:"),
        ("explain shfl.sync", "a butterfly exchange"),
        ("explain ld.global.nc", "`.target sm_32`"),
        ("explain ld.f32.cg", "ld.cg.f32 d, [a]"),
        ("explain wgmma", "wgmma.mma_async"),
        ("completions bash", "--stdin-filename"),
        ("man", ".SH COMMANDS"),
        ("schema", "per-file-ignores"),
    ] {
        assert!(project.run(arguments).exits(0).stdout.contains(part), "{arguments}");
    }
    project.run("explain ld.glbal").exits(2).says("did you mean `.global`?");
}

#[test]
fn a_comment_is_not_moved_to_where_ptxas_rejects_it() {
    let padding = "// padding\n".repeat(740);
    let source = format!("{}{padding}{CLEAN}", "\n".repeat(200))
        .replace(".version", &format!("// {}\n.version", "é".repeat(40)));
    let project = Project::with(&[("a.ptx", &source)]);
    for arguments in ["", "--no-lint", "--diff"] {
        project.run(arguments).exits(1).says("left as it is").says("a.ptx:941:1");
    }
    assert_eq!(project.read("a.ptx"), source);
    assert_eq!(project.pipe("-", &source).exits(0).stdout, source);
}
