//! The command line, driven as a user drives it.

mod adoption;
mod commands;
mod configuration;
mod dumps;
#[cfg(unix)]
mod faults;
mod inline_asm;
#[cfg(target_os = "linux")]
mod memory;
mod modes;
mod only_ptx;
mod origins;
mod output;
mod preprocessor;
mod races;
mod walk;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::CLEAN;

const BINARY: &str = env!("CARGO_BIN_EXE_ptxfmt");
/// It formats as [`CLEAN`].
const MESSY: &str = ".version 8.5 .target sm_90 .address_size 64\n\n.visible .entry k() { ret ; }";

/// A formatted module with an unknown instruction on line 7.
fn invalid() -> String {
    CLEAN.replace("ret;", "rte;")
}

fn unparsable() -> String {
    MESSY.replace("ret ;", "ret [;")
}

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // It need not read its input.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn says(self, part: &str) -> Self {
        assert!(self.stderr.contains(part), "no {part:?} in:\n{}", self.stderr);
        self
    }

    fn json(&self) -> Vec<serde_json::Value> {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

struct Project(tempfile::TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .args(arguments.split_whitespace())
            .env_remove("CLICOLOR_FORCE");
        command
    }

    fn pipe(&self, arguments: &str, stdin: &str) -> Ran {
        Ran::of(&mut self.command(BINARY, arguments), stdin.as_bytes())
    }

    fn run(&self, arguments: &str) -> Ran {
        self.pipe(arguments, "")
    }
}
