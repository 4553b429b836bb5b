//! `requires`, `compare`, and the flags and keys for a toolkit and a GPU.

use super::{MESSY, Project, invalid, unparsable};
use crate::support::CLEAN;

#[test]
fn requires_answers_for_each_module_that_it_can_read() {
    let copying = CLEAN.replace("ret;", "cp.async.wait_all;");
    let project = Project::with(&[("a.ptx", &copying), ("b.ptx", &invalid())]);
    let ran = project.run("requires --output-format json").exits(1).says("`rte`");
    let [answer] = &ran.json()[..] else { panic!("{}", ran.stdout) };
    assert_eq!([&answer["path"], &answer["version"], &answer["cuda"]], ["a.ptx", "7.0", "11.0"]);
    assert_eq!([&answer["targets"][0], &answer["version_for_own_target"]], ["sm_80", "7.8"]);
    assert_eq!(answer["version_forced_by"]["line"], 7);

    let saved_oddly = format!("\u{feff}{}", copying.replace('\n', "\r\n"));
    let text = project.pipe("requires -", &saved_oddly).exits(0).stdout;
    assert!(
        text.contains("sm_80 and later\n") && text.contains(":7: cp.async.wait_all;\n"),
        "{text}"
    );
    project.run("requires --output-format sarif").exits(2);
}

#[test]
fn compare_exits_as_diff_does() {
    let longer = CLEAN.replace("ret;", "bar.sync 0;\n    ret;");
    let project =
        Project::with(&[("a", CLEAN), ("b", &longer), ("c", &unparsable()), ("none", "")]);
    assert_eq!(project.pipe("compare a -", MESSY).exits(0).stdout, "");
    let diff = "--- a\n+++ b\n@@ -5 +5 @@ k\n .visible .entry k\n {\n+    bar.sync            0;\n     \
                ret;\n }\n1 instruction added, 0 removed; changes in 1 function\n";
    assert_eq!(project.run("compare a b").exits(1).stdout, diff);
    let json = project.run("compare --output-format json b a").exits(1).json();
    assert_eq!([&json[0]["removed"], &json[0]["lines"][0]["old_line"]], [1, 7]);
    assert!(project.run("compare none a").exits(1).stdout.contains("+.version 8.5\n"));
    project.run("compare a c").exits(2).says("c: not compared");
    project.run("compare a missing").exits(2).says("missing: ");
    project.write("ptxfmt.toml", "\n[format]\nindent = 3\n");
    project.run("compare a b").exits(2).says("ptxfmt.toml:3:1: unknown field");
}

#[test]
fn the_flags_take_the_place_of_the_keys() {
    let config = "[lint]\ncuda = \"12.4\"\ntarget = \"sm_89\"\n";
    let project = Project::with(&[("a.ptx", CLEAN), ("ptxfmt.toml", config)]);
    project.run("--check").exits(1).says("CUDA 12.4 takes").says("an `sm_89` GPU").says("2 errors");
    project.run("lint --cuda 12.5 --select spec").exits(1).says("1 error");
    project.run("--cuda 12.5 --target sm_120").exits(0);
    project.run("--cuda 8.4").exits(2).says("came with 12.4");
    project.run("--target sm_91").exits(2);
}

#[test]
fn inline_assembly_is_held_to_them_too() {
    let source = "void f() { asm volatile(\"wgmma.fence.sync.aligned;\" ::: \"memory\"); }\n";
    let project = Project::with(&[("a.cu", source)]);
    project.run("lint --cuda 12.0 --target sm_90a a.cu").exits(0);
    project.run("lint --cuda 11.8 a.cu").exits(1).says("`.version 8.0`");
    project.run("lint --target sm_89 a.cu").exits(1).says("sm_90a");
    project.write("ptxfmt.toml", "[lint]\nasm-target = \"sm_90a\"\ntarget = \"sm_90\"\n");
    project.run("lint a.cu").exits(0);
    project.run("lint --target sm_100 a.cu").exits(1);
}

#[test]
fn both_commands_go_through_the_preprocessor() {
    let user = format!("#include \"wait.h\"\n{}", CLEAN.replace("ret;", "WAIT; ret;"));
    let project = Project::with(&[
        ("a.ptx", &user),
        ("inc/wait.h", "\n#define WAIT cp.async.wait_all\n"),
        ("plain.ptx", &CLEAN.replace("ret;", "cp.async.wait_all; ret;")),
    ]);
    assert_eq!(
        project.run("requires --output-format json -I inc a.ptx").json()[0]["version"],
        "7.0"
    );
    project.run("requires a.ptx").exits(1).says("wait.h");
    project.run("compare -I inc a.ptx plain.ptx").exits(0);
    project.run("compare a.ptx plain.ptx").exits(2).says("wait.h");
    project.run("compare inc/wait.h inc/wait.h").exits(2).says("is a header");
}

#[test]
fn both_commands_take_each_module_of_a_dump() {
    let dump = |modules: &[&str]| {
        let banner = "\nFatbin ptx code:\n================\narch = sm_90\n\n";
        modules.iter().map(|module| format!("{banner}{module}")).collect::<String>()
    };
    let other = CLEAN.replace("k()", "other()").replace("ret;", "cp.async.wait_all;");
    let project = Project::with(&[("a.ptx", &dump(&[CLEAN, &other]))]);
    let answers = project.run("requires --output-format json").exits(0).json();
    assert_eq!([&answers[0]["version"], &answers[1]["version"]], ["2.3", "7.0"]);
    assert_eq!([&answers[1]["module"], &answers[1]["version_forced_by"]["line"]], [2, 25]);
    project.pipe("compare a.ptx -", &dump(&[&other, CLEAN])).exits(0);
    let lost = project.pipe("compare a.ptx -", &dump(&[CLEAN])).exits(1).stdout;
    assert!(lost.contains("@@ -23 +0 @@ other\n"), "{lost}");
}
