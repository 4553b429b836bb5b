use super::*;

const FAULTY: &str =
    "void  f( ) {\n    asm(\"neg.s64 %0, %0;\" : \"+r\"(x));\n    asm(TEMPLATE);\n}\n";

#[test]
fn a_walk_takes_cpp_only_when_asked() {
    let project = Project::with(&[("a.ptx", CLEAN), ("src/b.cuh", FAULTY)]);
    project.run("").exits(0);
    project.run("--inline-asm").exits(1).says("b.cuh:2:18");
    project.write("ptxfmt.toml", "[lint]\ninline-asm = true");
    project.run("lint").exits(1).says("b.cuh:2:18");
}

#[test]
fn a_named_file_is_linted_counted_and_never_written() {
    let project = Project::with(&[("a.cu", FAULTY)]);
    for mode in ["", "--check", "--diff", "lint --fix --select all"] {
        let ran = project.run(&format!("{mode} a.cu")).exits(1).says("asm-constraint");
        let ran = ran.says("1 error; 1 asm statement checked, 1 asm statement skipped");
        assert_eq!((ran.stdout.as_str(), project.read("a.cu").as_str()), ("", FAULTY));
    }
}

#[test]
fn cpp_on_stdin_comes_back_unchanged() {
    let ran = Project::with(&[]).pipe("--stdin-filename a.cu -", FAULTY).says("asm-constraint");
    assert_eq!(ran.stdout, FAULTY);
}

#[test]
fn only_the_configuration_sets_a_version_or_a_target() {
    let source =
        "asm(\"wgmma.fence.sync.aligned;\");\nasm(\"shfl.up.b32 %0, %0, 1, 0;\" : \"+r\"(x));";
    let project = Project::with(&[("a.cu", source)]);
    let lines_with = |settings: &str| {
        project.write("ptxfmt.toml", format!("[lint]\n{settings}"));
        let mut findings = project.run("lint --output-format json a.cu").json();
        findings.retain(|it| it["severity"] == "error");
        findings.iter().map(|it| it["line"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(lines_with(""), [0; 0]);
    assert_eq!(lines_with("asm-version = '7.8'"), [1]);
    assert_eq!(lines_with("asm-target = 'sm_61'"), [1]);
    assert_eq!(lines_with("asm-version = '8.5'\nasm-target = 'sm_90a'"), [2]);
}

#[test]
fn python_and_rust_are_linted_and_never_written() {
    let files = [("a.py", "inline_ptx( 'membar.gpu;' )"), ("b.rs", "asm!( \"membar.gpu;\" );")];
    let project = Project::with(&files);
    for arguments in ["--inline-asm", "a.py b.rs", "lint --fix a.py b.rs"] {
        project.run(arguments).exits(1).says("a.py:1:20").says("b.rs:1:14");
        files.iter().for_each(|(name, text)| assert_eq!(project.read(name), *text));
    }
}
