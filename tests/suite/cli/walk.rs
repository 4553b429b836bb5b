use super::*;

fn reported(project: &Project, arguments: &str) -> Vec<String> {
    let findings = project.run(&format!("--check --output-format json {arguments}")).json();
    findings.iter().map(|finding| finding["path"].as_str().unwrap().replace('\\', "/")).collect()
}

#[test]
fn it_honours_gitignore_unless_told_not_to() {
    let project = Project::with(&[
        (".gitignore", "build/"),
        ("build/a.ptx", MESSY),
        (".cache/b.ptx", MESSY),
        ("src/c.ptx", MESSY),
    ]);
    assert_eq!(reported(&project, ""), ["src/c.ptx"]);
    assert_eq!(reported(&project, "--no-ignore"), [".cache/b.ptx", "build/a.ptx", "src/c.ptx"]);
    assert_eq!(reported(&project, "build/a.ptx"), ["build/a.ptx"]);
}

#[test]
fn it_says_why_it_found_nothing() {
    Project::with(&[("a.txt", MESSY)])
        .run("")
        .exits(0)
        .says("no files found: none has a name that ends in .ptx");
    Project::with(&[(".gitignore", "*.ptx"), ("a.ptx", MESSY)])
        .run("")
        .exits(0)
        .says("ignored by .gitignore");
}

#[test]
fn named_ptx_is_taken_whatever_its_extension_unless_excluded() {
    let project = Project::with(&[
        ("ptxfmt.toml", "exclude = ['gen/**', '*.min.ptx']"),
        ("a.s", MESSY),
        ("gen/b.ptx", MESSY),
        ("c.min.ptx", MESSY),
    ]);
    assert_eq!(reported(&project, "a.s gen/b.ptx ./c.min.ptx a.s"), ["a.s"]);
}

#[test]
fn a_missing_path_stops_all_writing_but_no_check() {
    let text = MESSY.replace("ret ;", "ret;;");
    let project = Project::with(&[("a.ptx", MESSY), ("b.ptx", &text)]);
    for arguments in ["stats a.ptx", "a.ptx none.ptx", ". a.ptx/none", "lint --fix b.ptx none"] {
        project.run(arguments).exits(2).says("no file is written");
    }
    assert_eq!((project.read("a.ptx"), project.read("b.ptx")), (MESSY.into(), text));
    project.run("--check none.ptx a.ptx").exits(2).says("none.ptx").says("unformatted");
}

#[test]
fn the_order_does_not_depend_on_threads() {
    let project = Project::with(&[]);
    let names: Vec<String> = (100..200).map(|number| format!("{number}.ptx")).collect();
    for (index, name) in names.iter().enumerate() {
        project.write(name, format!("{MESSY}\n{}", "// padding\n".repeat(index * 37 % 500)));
    }
    assert_eq!(reported(&project, "--jobs 8"), names);
    assert_eq!(reported(&project, "--jobs 1"), names);
}

#[cfg(unix)]
#[test]
fn the_users_own_ignore_file_counts_only_with_a_home() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("git")).unwrap();
    fs::write(folder.path().join("git/ignore"), "a.ptx").unwrap();
    fs::write(folder.path().join("a.ptx"), MESSY).unwrap();
    let mut command = Command::new(BINARY);
    command.arg("--check").current_dir(&folder).env_clear().env("XDG_CONFIG_HOME", folder.path());
    Ran::of(&mut command, b"").exits(1);
    Ran::of(command.env("HOME", folder.path()), b"").exits(0);
}

/// A repository that ignores all PTX and `build/`, but tracks some of it. There is none without git.
fn repository() -> Option<Project> {
    let files = ["a.ptx", "b.ptx", "build/c.ptx", "build/d.ptx", "build-old/e.ptx", "sub/f.ptx"];
    let project = Project::with(&files.map(|name| (name, MESSY)));
    project.write(".gitignore", "*.ptx\nbuild*/\n!d.ptx\n");
    for arguments in ["init", "add -f a.ptx build/c.ptx", "init sub", "-C sub add f.ptx"] {
        let mut git = project.command("git", arguments);
        assert!(
            git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").output().ok()?.status.success()
        );
    }
    project.write("sub/.gitignore", "*.ptx\n");
    Some(project)
}

#[test]
fn a_tracked_file_is_never_ignored() {
    let Some(project) = repository() else { return eprintln!("skipped: there is no git") };
    assert_eq!(reported(&project, ""), ["a.ptx", "build/c.ptx", "sub/f.ptx"]);
    assert_eq!(reported(&project, "sub"), ["sub/f.ptx"]);
}

#[cfg(unix)]
#[test]
fn without_git_an_ignored_file_of_a_repository_does_not_pass_unseen() {
    let project =
        Project::with(&[(".git/index", ""), (".gitignore", "*.ptx\nout/"), ("out/a", "")]);
    let run = || Ran::of(project.command(BINARY, "--check").env("PATH", project.path("none")), b"");
    run().exits(0).says("git could not be asked");
    project.write("a.ptx", MESSY);
    run().exits(2).says("a.ptx: .gitignore lists it, and git cannot say");
}

#[test]
fn the_findings_under_a_newer_version_do_not_depend_on_threads() {
    let kernels = |name: &str| -> String {
        let body = "    ret;\n".repeat(100);
        (0..100).map(|at| format!(".entry {name}{at}()\n{{\n{body}}}\n")).collect()
    };
    let (first, second) = (kernels("a"), kernels("b"));
    for (middle, end) in [
        (format!(".novel\n{{\n{}}}\n", kernels("c")), ""),
        (".novel { a; }\n".into(), "ret;\n"),
        (".novel\n{\n    a;\n".into(), ""),
    ] {
        let text = format!(".version 10.0\n.target sm_90\n{first}{middle}{second}{end}");
        let project = Project::with(&[("a.ptx", &text)]);
        let [one, two] = ["-j1", "-j2"].map(|jobs| project.run(&format!("--diff {jobs}")));
        assert!((one.code, one.stdout, one.stderr) == (two.code, two.stdout, two.stderr), "{end}");
    }
}
