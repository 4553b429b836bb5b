//! What surrounds the run of a block: stated launches, the summary, callees and source positions.

use super::{Project, Ran};

const HEADER: &str = ".version 8.5\n.target sm_90\n.address_size 64\n";
/// `blas::fill<4>(float*)`.
const MANGLED: &str = "_ZN4blas4fillILi4EEEvPf";
const BANNER: &str = "\nFatbin ptx code:\n================\narch = sm_90\n\n";
const DEFINE: &str = "#define UNUSED 1\n";
const PARTLY: &str = "checked only in part";

/// Each thread stores a word at its own number, so more than 64 overrun `tile`.
fn filling(name: &str, comment: &str) -> String {
    format!(
        "{comment}\n.entry {name}()\n{{\n.reg .b32 %t, %a;\n.shared .align 4 .b8 tile[256];\n\
         mov.u32 %t, %tid.x;\nmov.u32 %a, tile;\nmad.lo.u32 %a, %t, 4, %a;\n\
         st.shared.u32 [%a], %t;\n}}\n"
    )
}

/// The same module as it is, through the preprocessor, and in a dump.
fn forms(items: &str) -> [String; 3] {
    ["", DEFINE, BANNER].map(|start| format!("{start}{HEADER}{items}"))
}

fn lint(settings: &str, source: &str) -> Ran {
    Project::with(&[("ptxfmt.toml", settings), ("k.ptx", source)]).run("lint k.ptx")
}

#[test]
fn a_launch_is_stated_by_the_ptx_name_or_the_plain_one() {
    for source in forms(&filling(MANGLED, "")) {
        lint("", &source).exits(0);
        for name in [MANGLED, "'blas::fill'", "fill"] {
            let settings = format!("[launch.{name}]\nblock = [128]");
            lint(&settings, &source).exits(1).says("`tile`").says("in a block of 128");
        }
        lint("launch.fill.block = [64, 1]", &source).exits(0);
        lint("launch.blas.block = [128]\nlaunch.'other::fill'.block = [128]", &source).exits(0);
        lint(&format!("launch.fill.block = [128]\nlaunch.{MANGLED}.block = [64]"), &source)
            .exits(0);
    }
}

#[test]
fn a_stated_launch_holds_in_every_mode() {
    for source in forms(&filling("k", "")) {
        for mode in ["--check", "--diff", "lint --fix", ""] {
            let files = [("ptxfmt.toml", "launch.k.block = [128]"), ("k.ptx", &source)];
            Project::with(&files).run(&format!("{mode} k.ptx")).exits(1).says("in a block of 128");
        }
    }
}

#[test]
fn a_comment_wins_over_the_configuration_and_holds_for_one_kernel() {
    let items = filling("first", "// ptxfmt: block(96) as the host does") + &filling("second", "");
    for source in forms(&items) {
        lint("launch.first.block = [64]", &source).says("in a block of 96").says(": 1 warning");
    }
    for source in forms(&filling("k", "/* ptxfmt: block(64) */")) {
        lint("launch.k.block = [128]", &source).exits(0);
    }
}

#[test]
fn dynamic_shared_memory_has_the_stated_size() {
    let kernel = |comment| {
        let kernel = filling("k", comment).replace(".shared .align 4 .b8 tile[256];", "");
        format!(".extern .shared .align 4 .b8 tile[];\n{kernel}")
    };
    for source in forms(&kernel("// ptxfmt: block(128)")) {
        lint("", &source).exits(0);
        lint("launch.k.dynamic-shared = 512", &source).exits(0);
        lint("launch.k.dynamic-shared = 508", &source).exits(1).says("thread 127");
    }
    for source in forms(&kernel("// ptxfmt: block(128), dynamic-shared(508)")) {
        lint("launch.k.dynamic-shared = 512", &source).exits(1).says("thread 127");
    }
}

#[test]
fn only_the_comments_that_the_preprocessor_passes_count() {
    let comment = "#ifdef WIDE\n// ptxfmt: block(128)\n#endif\n#define N 1 // ptxfmt: block(96)";
    let project = Project::with(&[
        ("k.ptx", &format!("{HEADER}#include \"k.h\"\n")),
        ("k.h", &filling("k", comment)),
    ]);
    project.run("lint k.ptx").exits(0);
    project.run("lint k.ptx -DWIDE").exits(1).says("in a block of 128");
}

#[test]
fn a_malformed_launch_is_pointed_at() {
    let form = "write a launch as";
    for (text, cause) in [
        ("block()", form),
        ("block(128", form),
        ("block 128", form),
        ("block(16 x 16)", form),
        ("blok(128)", form),
        ("block(128) dynamic_shared(4)", form),
        ("dynamic-shared(1, 2)", form),
        ("dynamic-shared(-1)", form),
        ("block(0)", "1 to 1024 threads"),
        ("block(64, 64)", "1 to 1024 threads"),
        ("block(1, 1, 1, 1)", "one to three sides"),
    ] {
        for source in forms(&filling("k", &format!("// ptxfmt: {text}"))) {
            lint("", &source).exits(1).says("invalid-suppression").says(cause).says(": 1 warning");
        }
    }
    lint("", &forms(&filling("k", "// ptxfmt: block sizes are guessed"))[0]).exits(0);
    for (setting, cause) in [
        ("block = 128", "such as [256]"),
        ("block = [64, 64]", "1 to 1024 threads"),
        ("block = []", "one to three sides"),
        ("dynamic-shared = -1", "-1"),
        ("grid = [1]", "`block`"),
    ] {
        let ran = lint(&format!("[launch.k]\n{setting}"), &forms(&filling("k", ""))[0]);
        ran.exits(2).says("ptxfmt.toml:2:").says(cause);
    }
}

#[test]
fn the_summary_counts_what_is_checked_in_part_and_the_run_passes() {
    // Another module's function may hold a barrier.
    let kernel = |name| filling(name, "").replace("}\n", "call elsewhere;\nbar.sync 0;\n}\n");
    let items = format!(".extern .func elsewhere();\n{}{}", kernel("a"), kernel("b"));
    for source in forms(&(items + &filling("whole", ""))) {
        let project = Project::with(&[("k.ptx", &source)]);
        for mode in ["lint", "lint --fix", "lint --add-allows", "", "--check"] {
            project.run(&format!("{mode} k.ptx")).exits(0).says(&format!("; 2 functions {PARTLY}"));
        }
        assert!(!project.run("lint --select spec k.ptx").stderr.contains(PARTLY));
        project.write("more.ptx", &source);
        project.run("lint").exits(0).says(&format!("; 4 functions {PARTLY}"));
        if source.starts_with(BANNER) {
            lint("", &source.repeat(3)).exits(0).says(&format!("; 6 functions {PARTLY}"));
        }
    }
}

#[test]
fn an_access_behind_a_flag_counts_as_checked_in_part() {
    let kernel = |access| {
        format!(
            "{HEADER}.shared .align 4 .b32 flag, data;\n.entry k()\n{{\n.reg .b32 %v;\n\
             .reg .pred %p;\nld.acquire.cta.shared.u32 %v, [flag];\nsetp.eq.u32 %p, %v, 0;\n\
             @%p bra DONE;\n{access}\nDONE:\nbar.sync 0;\nst.shared.u32 [flag], 1;\n}}\n"
        )
    };
    lint("", &kernel("st.shared.u32 [data], 1;")).says(&format!("1 function {PARTLY}"));
    assert!(!lint("", &kernel("")).stderr.contains(PARTLY));
}

/// A `tile` as nvcc names it, and a function in which thread 0 writes what the others read.
const RACING: &str = ".shared .align 4 .b32 _ZZ4sharevE4tile;\n.global .b32 out;\n\
    .func share()\n{\n.reg .b32 %t;\n.reg .pred %p;\nmov.u32 %t, %tid.x;\nsetp.eq.u32 %p, %t, 0;\n\
    .loc 1 4 5\n@%p st.shared.u32 [_ZZ4sharevE4tile], %t;\n\
    .loc 1 9 3\nld.shared.u32 %t, [_ZZ4sharevE4tile];\nst.global.u32 [out], %t;\n}\n\
    .file 1 \"k.cu\"\n";

fn callers(items: &str, body: &str) -> String {
    format!("{HEADER}{items}.entry a() {{ {body} }}\n.entry b() {{ {body} ret; }}\n")
}

#[test]
fn a_fault_in_a_callee_is_reported_once() {
    let source = callers(RACING, "call share; bar.sync 0; call share;");
    let ran = lint("", &source).exits(1).says("of `tile`").says(": 1 warning");
    assert!(ran.stderr.contains(".entry a()") && !ran.stderr.contains(".entry b()"));

    // This one shows whoever calls it.
    let parting = ".func meet()\n{\n.reg .b32 %t;\n.reg .pred %p;\nmov.u32 %t, %laneid;\n\
        setp.eq.u32 %p, %t, 0;\n@%p bar.sync 0;\nbar.sync 1;\n}\n";
    let ran = lint("", &callers(parting, "call meet;")).says("divergent-barrier");
    assert!(!ran.says(": 1 warning").stderr.contains("when this kernel calls it"));
}

#[test]
fn every_format_gives_the_source_of_both_sides_of_a_race() {
    let project = Project::with(&[("k.ptx", &callers(RACING, "call share;"))]);
    let run = |format| project.run(&format!("lint --output-format {format}")).exits(1);
    for format in ["human", "concise", "github", "sarif"] {
        let Ran { stdout, stderr, .. } = run(format);
        let text = stdout + &stderr;
        assert!(
            ["shared-race", "k.cu:4:5", "k.cu:9:3"].iter().all(|it| text.contains(it)),
            "{text}"
        );
    }
    let finding = &run("json").json()[0];
    assert_eq!(finding["source"][0]["line"], 9);
    let mut related = finding["related"].as_array().unwrap().iter();
    assert!(related.any(|it| it["source"][0]["line"] == 4), "{finding}");
}
