//! Files for the C preprocessor.

use super::{Project, Ran};

const HEADER: &str = ".version 8.5\n.target sm_90\n.address_size 64\n";

/// A formatted module. With one line of `top`, `body` starts on line 9.
fn module(top: &str, body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "{top}\n{HEADER}.visible .entry k()\n{{\n    .reg .b32 %r<4>;\n    .reg .f32 %f<4>;\n{body}}}\n"
    )
}

/// Each finding as `path:line rule`, and then its related places.
fn places(ran: &Ran) -> Vec<String> {
    let place = |it: &serde_json::Value| {
        format!("{}:{}", it["path"].as_str().unwrap().replace('\\', "/"), it["line"])
    };
    let describe = |it: &serde_json::Value| {
        let related =
            it["related"].as_array().unwrap().iter().map(|it| format!(" < {}", place(it)));
        format!("{} {}{}", place(it), it["rule"].as_str().unwrap(), related.collect::<String>())
    };
    ran.json().iter().map(describe).collect()
}

fn lint(project: &Project, arguments: &str) -> Vec<String> {
    places(&project.run(&format!("lint --select spec --output-format json {arguments}")))
}

fn lint_one(top: &str, body: &str) -> Vec<String> {
    lint(&Project::with(&[("k.ptx", &module(top, body))]), "")
}

#[test]
fn a_define_turns_off_no_check() {
    let found =
        lint_one("#define TILE 16", "mvo.u32 %r1, TILE;\nmov.u32 %q, TILE;\nmov.u32 %r1, TILE;");
    assert_eq!(found, ["k.ptx:9 unknown-instruction", "k.ptx:10 undeclared-name"]);
}

#[test]
fn macros_stand_in_mnemonics_and_names() {
    let top = "#define TYPE u32\n#define R(n) %r##n\n#define DIM x";
    assert_eq!(lint_one(top, "mov.TYPE R(1), %tid.DIM;\nadd.TYPE R(2), R(1), 1;"), [""; 0]);
}

#[test]
fn a_fault_that_every_use_has_is_the_macros() {
    for (top, body, rule) in [
        ("#define M(a) mvo.u32 a, 1;", "M(%r1)\nM(%r2)", "unknown-instruction"),
        ("#define M(a) mov.u32 a 1;", "M(%r1)\nM(%r2)", "syntax"),
        ("#define M(a) not.b64 a, 1;", "M(%r1)\nM(%r2)", "invalid-operand"),
        ("#define N", "mov.u32 %r1, N;\nadd.u32 %r2, N, 1;", "syntax"),
        ("#define N 1q8", "mov.u32 %r1, N;", "syntax"),
        ("#define M F(1, 2)\n#define F(a)", "M", "syntax"),
        ("#define T u33", "mov.T %r1, 1;\nmov.T %r2, 1;", "invalid-modifier"),
        ("#define N 1.5", "mov.u32 %r1, N;\nmov.u32 %r2, N;", "invalid-operand"),
    ] {
        let found = lint_one(top, body);
        assert!(found.len() == 1 && found[0].starts_with(&format!("k.ptx:1 {rule}")), "{found:?}");
        assert!(found[0].ends_with(&format!("< k.ptx:{}", 8 + top.lines().count())), "{found:?}");
    }
}

#[test]
fn a_fault_that_one_use_has_is_the_calls() {
    for (top, body) in [
        ("#define M(a) add.u32 a, a, 1;", "M(%r1)\nM(%f1)"),
        ("#define M(a) add.u32 a, a, 1;", "M(%r1)\nM(%q)"),
        ("#define M(a) add.u32 a, a, 1;", "M(%r1)\nM(%r1, 2)"),
        ("#define M(a) add.u32 %r1, a, 1;", "M(%r1)\nM()"),
        ("#define N 1.5", "mov.f32 %f1, N;\nmov.u32 %r1, N;"),
    ] {
        let found = lint_one(top, body);
        assert!(found.len() == 1 && found[0].starts_with("k.ptx:10 "), "{found:?}");
        assert!(found[0].ends_with("< k.ptx:1"), "{found:?}");
    }
}

#[test]
fn a_fault_in_a_header_is_reported_once_in_every_format() {
    let user = module("#include \"m.ptxh\"", "M(%r1)\nM(%r2)");
    let header = "#pragma once\n#define M(a) mvo.u32 a, 1;\n";
    let project = Project::with(&[("a.ptx", &user), ("b.ptx", &user), ("inc/m.ptxh", header)]);
    assert_eq!(lint(&project, "-I inc"), ["inc/m.ptxh:2 unknown-instruction < a.ptx:9"]);
    project.run("lint -Iinc").exits(1).says("m.ptxh:2:14").says("a.ptx:9:5").says("1 error");
    project.run("lint -Iinc --output-format concise").says("m.ptxh:2:14: error");
    let github = project.run("lint -Iinc --output-format github").stdout;
    assert!(github.contains("m.ptxh,line=2,") && github.contains("line 9 of a.ptx"), "{github}");
    assert!(project.run("lint -Iinc --output-format sarif").stdout.contains("\"inc/m.ptxh\""));
}

#[test]
fn a_missing_include_is_one_finding_that_names_the_setting() {
    let source =
        module("#include \"a.h\"\n#include <b.h>\n#if F(1)\n#endif", "M(%r1)\nmov.u32 %r1, N;");
    let project = Project::with(&[("k.ptx", &source)]);
    assert_eq!(lint(&project, ""), ["k.ptx:1 missing-include"]);
    project.run("lint").exits(1).says("-I DIR").says("include-paths");
}

#[test]
fn settings_come_from_flags_and_from_the_configuration() {
    let project =
        Project::with(&[("src/k.ptx", &module("#include <m.h>", "mov.u32 %r1, A + TILE;"))]);
    project.write("inc/m.h", "#define A 1\n");
    project.run("lint -I inc").exits(1).says("-D TILE=VALUE");
    project.run("lint -I inc -D TILE=4").exits(0);
    project
        .write("ptxfmt.toml", "[preprocessor]\ninclude-paths = [\"inc\"]\ndefines = [\"TILE\"]\n");
    project.run("lint").exits(0);
    project.run("lint -DTILE=[").exits(1);
    project.run("lint -D 1x").exits(2);

    project.write("src/k.ptx", module("", "mov.u32 %r1, TILE;"));
    project.run("lint").exits(0);
}

#[test]
fn an_unknown_name_in_capitals_gets_a_hint() {
    for (body, hint) in [
        ("mov.u32 %r1, SIZE*2;", "-D SIZE="),
        ("mov.TYPE %r1, 1;", "-D TYPE="),
        (".reg .b32 %q<COUNT>;", "-D COUNT="),
        ("SYNC\nret;", "-D SYNC="),
        ("LAOD(%r1, 4)", "did you mean the macro `LOAD`"),
    ] {
        Project::with(&[("k.ptx", &module("#define LOAD(a, b)", body))]).run("lint").says(hint);
    }
}

#[test]
fn included_names_are_walked_and_a_header_is_only_formatted() {
    let project = Project::with(&[
        ("ptxfmt.toml", "include = [\"*.ptxh\", \"*.ptx.in\"]\n"),
        ("step.ptxh", "\n\n\nM(%r1)\nmov.u33 %r1,SIZE*2;\n"),
        ("t.ptx.in", &module("#define A", "rte;")),
    ]);
    assert_eq!(lint(&project, ""), ["t.ptx.in:9 unknown-instruction"]);
    project.write("t.ptx.in", module("#define M(a)\n#define SIZE 2", "#include \"step.ptxh\""));
    project.write("u.ptx", project.read("t.ptx.in"));
    let found = places(&project.run("--select spec --output-format json t.ptx.in u.ptx step.ptxh"));
    assert_eq!(project.read("step.ptxh"), "M(%r1)\nmov.u33             %r1, SIZE * 2;\n");
    assert_eq!(found.len(), 1);
    assert!(found[0].starts_with("step.ptxh:"), "{found:?}");
}

#[test]
fn definitions_alone_are_a_header_only_under_a_guard() {
    let project = Project::with(&[
        ("a.ptx", "#pragma once\n#define A 1\n"),
        ("b.ptx", "#ifndef B\n#define B 1\n#endif // B\n"),
        ("cut.ptx", "#define A 1\n"),
    ]);
    assert_eq!(lint(&project, ""), ["cut.ptx:1 invalid-header"]);
    project.run("lint").exits(1).says("add it to `include`");
}

#[test]
fn files_as_people_save_them_expand_alike() {
    let source = module("#include \"m.h\" // é", "M(%r1)\nrte;");
    let header = "#define M(a) \\ \n    mov.u32 a, 1; // é\n#define LAST";
    for save in [|it: &str| it.replace('\n', "\r\n"), |it: &str| format!("\u{feff}{it}")] {
        let project = Project::with(&[("k.ptx", &save(&source)), ("m.h", &save(header))]);
        assert_eq!(lint(&project, ""), ["k.ptx:10 unknown-instruction"]);
    }
}

#[test]
fn a_broken_file_is_an_error_and_is_kept() {
    let whole = module("#define A 1", "mov.u32 %r1,A;\nret;");
    let unclosed = whole.replace("}\n", "");
    for text in [
        whole.replace("    ret;", "<<<<<<< HEAD\nret;\n=======\nexit;\n>>>>>>> b"),
        whole.replace("    ret;", "#if 0\n<<<<<<< HEAD\nret;\n=======\n>>>>>>> b\n#endif"),
        whole.replace("    ret;", "#if A\nret;"),
        whole.replace("    ret;", "#endif"),
        whole.replace("    ret;", "#pragma unroll"),
        whole.replace("    ret;", "#error stop"),
        whole.replace("    ret;", "/* ret;"),
        whole[..whole.find(",A").unwrap()].to_owned(),
        format!("#include \"gone.h\"\n{unclosed}"),
        unclosed,
    ] {
        let project = Project::with(&[("k.ptx", &text)]);
        for arguments in ["--check", "", "--no-lint", "lint --fix"] {
            project.run(arguments).exits(1).says("error[syntax]");
            assert_eq!(project.read("k.ptx"), text);
        }
    }
}

#[test]
fn runaway_expansion_is_an_error() {
    let doubling = (0..40).map(|n| format!("#define A{} A{n} A{n}\n", n + 1)).collect::<String>();
    let pasting = "#define D(a) a##a\n#define E(a) D(a)\n".to_owned()
        + &"E(".repeat(40)
        + "x"
        + &")".repeat(40);
    for (text, cause) in [
        (format!("{doubling}A40"), "million tokens"),
        (pasting, "MiB"),
        ("#include \"k.ptx\"\n".to_owned(), "nest only 200"),
        (format!("#define F(a) a\n{}{}", "F(".repeat(300), ")".repeat(300)), "nest only 200"),
        (format!("#if {}\n#endif\n", "(".repeat(100_000)), "nest only 200"),
    ] {
        Project::with(&[("k.ptx", &text)]).run("lint").exits(1).says(cause);
    }
}

#[cfg(unix)]
#[test]
fn no_file_outside_the_project_is_read() {
    let outside = Project::with(&[("secret", "password")]);
    let project = Project::with(&[(".git/config", "password")]);
    std::os::unix::fs::symlink(outside.path("secret"), project.path("link.h")).unwrap();
    assert!(project.command("mkfifo", "pipe.h").status().unwrap().success());
    let absolute = outside.path("secret").display().to_string();
    let climbing = format!("{}{absolute}", "../".repeat(20));
    for name in [&absolute, &climbing, "link.h", ".git/config", "pipe.h"] {
        project.write("k.ptx", module(&format!("#include \"{name}\""), "ret;"));
        let ran = project.run("lint").exits(1).says("warning[missing-include]");
        assert!(!ran.stderr.contains("password"));
    }
}

#[test]
fn comments_allow_findings_at_the_call_the_definition_or_the_include() {
    const ALLOW: &str = "// ptxfmt: allow(unknown-instruction)";
    let define = "#define M ret; rte; tre;";
    assert_eq!(lint_one(define, &format!("M {ALLOW}")), [""; 0]);
    assert_eq!(lint_one(define, &format!("{ALLOW}\nM")), [""; 0]);
    assert_eq!(
        lint_one(&format!("{ALLOW}\n{define}"), "M\nrte;"),
        ["k.ptx:11 unknown-instruction"]
    );
    assert_eq!(lint_one(define, &format!("M {ALLOW}\nM")).len(), 2);
    let project = Project::with(&[("m.h", "rte;\n")]);
    project.write("k.ptx", module("", &format!("#include \"m.h\" {ALLOW}")));
    assert_eq!(lint(&project, ""), [""; 0]);
}

#[test]
fn a_fix_edits_the_written_text_unless_another_branch_may_need_it() {
    let fix = |body: &str| {
        let project = Project::with(&[("k.ptx", &module("#define N 1 // one", body))]);
        project.run("lint --fix --select unused-register");
        project.read("k.ptx")
    };
    let fixed = fix("mov.u32 %r1,N;\n.reg .b32 IDLE;\nret;");
    assert!(
        !fixed.contains("IDLE") && fixed.contains("%r1,N;") && fixed.contains("// one"),
        "{fixed}"
    );
    assert!(fix("#ifdef X\nnot.b32 IDLE, 1;\n#endif\n.reg .b32 IDLE;").contains("32 IDLE;"));
}

#[test]
fn a_layout_that_would_change_the_expansion_is_not_written() {
    // The line after `QUOTE` goes into a string.
    let text = module("#define S(a) #a\n#define QUOTE S(", ".pragma QUOTE\nret ;\n);");
    let project = Project::with(&[("k.ptx", &text)]);
    project.run("--no-lint").exits(2).says("could have changed the program");
    assert_eq!(project.read("k.ptx"), text);

    let text = module("#define A", "mov.u32 %r1,__LINE__; mov.u32 %r2,__LINE__;");
    project.write("k.ptx", &text);
    project.run("--no-lint").exits(0);
    assert_eq!(project.read("k.ptx"), text);

    // Where lines break decides what these mean.
    for last in ["ROW(1) \\", "/\"} /* (\n"] {
        let text = format!(".target sm_90\n#include \"missing.h\"\n  {last}");
        project.write("k.ptx", &text);
        project.run("").exits(1).says("missing-include");
        assert_eq!(project.read("k.ptx"), text);
    }
}

#[test]
fn line_markers_name_the_place() {
    let body = "# 40 \"m.h\" 1\n\nrte;\n# 7 \"k.ptx\" 2\ntre;";
    let text = format!("# 1 \"k.ptx\"\n{HEADER}.entry k()\n{{\n{body}\n}}\n");
    let ran = Project::with(&[]).pipe("lint --output-format json -", &text);
    assert_eq!(places(&ran), ["m.h:41 unknown-instruction", "k.ptx:7 unknown-instruction"]);
}

#[test]
fn the_rule_keeps_its_name() {
    let text = module("// ptxfmt: allow-file(preprocessor)\n#define A 1\n#define A 2", "ret;");
    let project = Project::with(&[("k.ptx", &text)]);
    project.run("--check --extend-select preprocessor").exits(0);
    project.write("k.ptx", text.replace("allow-file", "and"));
    project.run("--check --extend-select preprocessor").exits(1).says("warning[preprocessor]");
    project
        .write("ptxfmt.toml", "[lint]\nselect = [\"suspicious\"]\nignore = [\"preprocessor\"]\n");
    project.run("--check").exits(0);
}

#[test]
fn layout_does_not_decide_whether_a_macro_may_close_a_block() {
    let formats = |end: &str| {
        let source = format!("#include \"absent.h\"\n{{\n{end}");
        let (style, rules) = (ptxfmt::Style::default(), ptxfmt::Selection::none());
        ptxfmt::format(source.as_bytes(), &style, rules).text.is_ok()
    };
    assert!(formats("ret; END // of the kernel") && formats("ret;\nEND\n"));
    assert!(formats(".loc 1 2 3\nEND\n") && formats("step(1)\nEND\n"));
    assert!(!formats("bra DONE;\n") && !formats("mov.u32 %r1, SIZE"));
    assert!(!formats("STEP; ret;") && !formats("STEP;\nret;\n"));
}
