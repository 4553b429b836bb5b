//! Whatever goes wrong, each file is whole, old or new, and no temporary file is left.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;

use super::*;

const NOBODY: u32 = 65534;

impl Project {
    fn entries(&self) -> usize {
        fs::read_dir(self.path("")).unwrap().count()
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), Permissions::from_mode(mode)).unwrap();
    }

    fn shell(&self, script: &str) -> Ran {
        Ran::of(self.command("sh", "-c").args([script, BINARY]), b"")
    }
}

/// A large text and what it formats as.
fn large() -> (String, String) {
    (
        MESSY.replace("ret ;", &"ret ;".repeat(20_000)),
        CLEAN.replace("    ret;\n", &"    ret;\n".repeat(20_000)),
    )
}

#[test]
fn a_write_keeps_the_link_and_the_mode() {
    let project = Project::with(&[("real", MESSY)]);
    project.set_mode("real", 0o751);
    symlink("real", project.path("a.ptx")).unwrap();
    project.run("a.ptx").exits(0);
    assert!(project.path("a.ptx").is_symlink());
    assert_eq!(
        (project.read("real"), fs::metadata(project.path("real")).unwrap().mode() & 0o777),
        (CLEAN.into(), 0o751)
    );
}

#[test]
fn a_write_that_finds_no_room_keeps_the_file() {
    let project = Project::with(&[("a.ptx", &large().0), ("b.ptx", MESSY)]);
    project.shell("ulimit -f 8; exec \"$0\"").exits(2).says("a.ptx: not written");
    assert!(project.read("a.ptx") == large().0);
    assert_eq!((project.read("b.ptx"), project.entries()), (CLEAN.into(), 2));
}

#[test]
fn a_read_only_file_is_kept() {
    let project = Project::with(&[("a.ptx", MESSY)]);
    project.set_mode("a.ptx", 0o444);
    project.run("").exits(2).says("read-only");
    assert_eq!(project.read("a.ptx"), MESSY);
}

/// An ACL as Linux stores it: the owner and the user 1234 may write, and the group may only read.
#[cfg(target_os = "linux")]
fn access_list() -> Vec<u8> {
    let entries = [(1_u16, 6_u16, !0_u32), (2, 6, 1234), (4, 4, !0), (16, 6, !0), (32, 4, !0)];
    let bytes = |(tag, rights, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    [2, 0, 0, 0].into_iter().chain(entries.into_iter().flat_map(bytes)).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_keeps_the_acl_and_the_extended_attributes_and_adds_none() {
    const ACL: &str = "system.posix_acl_access";
    let project = Project::with(&[("a.ptx", MESSY), ("b.ptx", MESSY)]);
    let [a, b, folder] = ["a.ptx", "b.ptx", ""].map(|name| project.path(name));
    let set = xattr::set(&a, "user.tag", b"kept")
        .and_then(|()| xattr::set(&a, ACL, &access_list()))
        .and_then(|()| xattr::set(&folder, "system.posix_acl_default", &access_list()));
    if let Err(cause) = set {
        return eprintln!("skipped: this file system has no ACLs ({cause})");
    }
    project.run("").exits(0).says("2 reformatted");
    assert_eq!(xattr::get(&a, "user.tag").unwrap().unwrap(), b"kept");
    assert_eq!(xattr::get(&a, ACL).unwrap(), Some(access_list()));
    assert_eq!(xattr::get(&b, ACL).unwrap(), None);
}

#[test]
fn the_owner_is_kept_or_else_the_file_is() {
    let project = Project::with(&[("a.ptx", MESSY)]);
    if chown(project.path("a.ptx"), Some(1234), Some(5678)).is_err() {
        return eprintln!("skipped: only root can make a file of another owner");
    }
    project.shell("cp \"$0\" ptxfmt").exits(0);
    project.set_mode("a.ptx", 0o666);
    project.set_mode("", 0o777);
    let mut command = project.command(project.path("ptxfmt").to_str().unwrap(), "a.ptx");
    Ran::of(command.uid(NOBODY), b"").exits(2).says("owner and group could not be kept");
    assert_eq!((project.read("a.ptx"), project.entries()), (MESSY.into(), 2));

    project.run("a.ptx").exits(0);
    let metadata = fs::metadata(project.path("a.ptx")).unwrap();
    assert_eq!((project.read("a.ptx"), metadata.uid(), metadata.gid()), (CLEAN.into(), 1234, 5678));
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_that_is_ignored_stays_so() {
    let (old, new) = large();
    let project = Project::with(&[("a.ptx", MESSY), ("b.ptx", &old)]);
    let script = "trap '' HUP; \"$0\" -j1 --no-lint & while kill -s HUP $! && grep -qv ') Z' /proc/$!/stat; do :; done; wait $!";
    project.shell(script).exits(0);
    assert!(project.read("b.ptx") == new);
}

#[test]
fn a_file_in_a_read_only_folder_is_kept() {
    let project = Project::with(&[("a.ptx", MESSY)]);
    // Root may write anywhere, so it runs a copy that another user can reach.
    let is_root = fs::metadata(project.path("a.ptx")).unwrap().uid() == 0;
    project.shell("cp \"$0\" ptxfmt").exits(0);
    project.set_mode("a.ptx", 0o666);
    project.set_mode("", 0o555);
    let mut command = project.command(project.path("ptxfmt").to_str().unwrap(), "a.ptx");
    let ran = Ran::of(if is_root { command.uid(NOBODY) } else { &mut command }, b"");
    project.set_mode("", 0o755);
    ran.exits(2).says("cannot write to its folder");
    assert_eq!((project.read("a.ptx"), project.entries()), (MESSY.into(), 2));
}

#[test]
fn a_kill_in_mid_write_leaves_whole_files() {
    let (old, new) = large();
    for signal in ["KILL", "TERM", "HUP", "QUIT"] {
        let names = ["a.ptx", "b.ptx", "c.ptx", "d.ptx"];
        let project = Project::with(&names.map(|name| (name, old.as_str())));
        let mut child = project.command(BINARY, "--no-lint --quiet").spawn().unwrap();
        while project.entries() == names.len() && child.try_wait().unwrap().is_none() {}
        if child.try_wait().unwrap().is_none() {
            project.shell(&format!("kill -s {signal} {}", child.id()));
        }
        child.wait().unwrap();
        assert!(names.iter().all(|name| [&old, &new].contains(&&project.read(name))));
        assert!(signal == "KILL" || project.entries() == names.len());
    }
}

#[test]
fn two_runs_at_once_both_succeed() {
    let (old, new) = large();
    let project = Project::with(&[("a.ptx", &old), ("b.ptx", &old)]);
    let runs = [(); 2].map(|()| project.command(BINARY, "--no-lint --quiet").spawn().unwrap());
    assert!(runs.map(|mut run| run.wait().unwrap().success()) == [true; 2]);
    assert!(project.read("a.ptx") == new && project.read("b.ptx") == new && project.entries() == 2);
}

#[test]
fn a_hard_link_keeps_the_old_text_and_that_is_said() {
    let project = Project::with(&[("a.ptx", MESSY)]);
    fs::hard_link(project.path("a.ptx"), project.path("other")).unwrap();
    project.run("").exits(0).says("hard-linked");
    assert_eq!((project.read("a.ptx"), project.read("other")), (CLEAN.into(), MESSY.into()));
}

#[test]
fn loops_and_fifos_are_skipped_in_a_walk_and_refused_by_name() {
    let project = Project::with(&[("a.ptx", MESSY)]);
    symlink(".", project.path("folder")).unwrap();
    symlink("loop.ptx", project.path("loop.ptx")).unwrap();
    project.shell("mkfifo pipe.ptx").exits(0);
    project.run("").exits(0).says("1 file checked: 1 reformatted; 2 paths skipped");
    project.run("loop.ptx").exits(2).says("loop.ptx: ");
    project.run("pipe.ptx").exits(2).says("not a regular file");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let project = Project::with(&[("a.ptx", &large().0)]);
    let mut child = project
        .command(BINARY, "--diff")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(2), &b""[..]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_need_not_be_utf8() {
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"gr\xF6\xDFe.ptx");
    let project = Project::with(&[]);
    project.write(name, MESSY);
    assert_eq!(project.run("--check --output-format json").exits(1).json().len(), 1);
    assert!(project.run("--diff").stdout.starts_with("--- \"a/gr\\366\\337e.ptx\""));
    project.run("").exits(0);
    assert_eq!(project.read(name), CLEAN);
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let project = Project::with(&[]);
    fs::File::create(project.path("a.ptx")).unwrap().set_len(3 << 30).unwrap();
    project.run("").exits(2).says("larger than the limit");
}
