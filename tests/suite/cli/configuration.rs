use super::*;

const TABS: &str = "[format]\nuse-tabs = true\n";

#[test]
fn the_nearest_file_applies_unless_one_is_given() {
    let project = Project::with(&[
        ("ptxfmt.toml", TABS),
        ("a/b/c.ptx", MESSY),
        ("d/ptxfmt.toml", ""),
        ("d/e.ptx", MESSY),
    ]);
    project.run("").exits(0);
    assert_eq!(
        (project.read("a/b/c.ptx"), project.read("d/e.ptx")),
        (CLEAN.replace("    ", "\t"), CLEAN.into())
    );
    project.run("--config d/ptxfmt.toml a").exits(0);
    assert_eq!(project.read("a/b/c.ptx"), CLEAN);
}

#[test]
fn a_file_saved_on_windows_reads_as_the_clean_one() {
    let marked = format!("\u{feff}# größe\r\n{}", TABS.replace('\n', "\r\n"));
    for saved in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [b"# gr\xF6\xDFe\n", TABS.as_bytes()].concat(),
    ] {
        let project = Project::with(&[]);
        project.write("ptxfmt.toml", saved);
        assert_eq!(project.pipe("-", MESSY).exits(0).stdout, CLEAN.replace("    ", "\t"));
    }
}

#[test]
fn a_fault_is_pointed_at_and_nothing_is_written() {
    for (line, cause) in [
        ("format.indent-widht = 2", "indent-width"),
        ("format.line-width = -1", "whole number"),
        ("lint.ignore = ['sepc']", "`spec`"),
        ("exclude = ['a[']", "a["),
    ] {
        let project =
            Project::with(&[("ptxfmt.toml", &format!("# Settings\n{line}\n")), ("a.ptx", MESSY)]);
        project.run("").exits(2).says("ptxfmt.toml:2:").says(cause);
        assert_eq!(project.read("a.ptx"), MESSY);
        assert_eq!(project.pipe("-", MESSY).exits(2).stdout, MESSY);
    }
}

#[test]
fn rules_are_chosen_for_each_file() {
    let project = Project::with(&[
        ("ptxfmt.toml", "[lint.per-file-ignores]\n'old/*' = ['spec']"),
        ("old/a.ptx", &invalid()),
        ("b.ptx", &invalid()),
    ]);
    project.run("lint old").exits(0);
    project.run("lint b.ptx").exits(1);
    for setting in ["lint.select = ['encoding']", "lint.ignore = ['unknown-instruction']"] {
        project.write("ptxfmt.toml", setting);
        project.run("lint").exits(0);
        project.run("lint --select spec").exits(1);
    }
}

#[test]
fn the_examples_pass_under_the_projects_own_configuration() {
    let mut command = Command::new(BINARY);
    Ran::of(command.current_dir(env!("CARGO_MANIFEST_DIR")).args(["--check", "examples"]), b"")
        .exits(0)
        .says("nothing to do");
}
