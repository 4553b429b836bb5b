//! Runs `ptxas`.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use object::{Object, ObjectSection};
use wait_timeout::ChildExt;

use super::case::Case;
use crate::isa::{Suffix, Target, Version};

const TIMEOUT: Duration = Duration::from_secs(10);

/// Why `ptxas` gave no output.
pub enum Failure {
    /// There is at least one complaint.
    Rejected(Vec<Complaint>),
    /// It crashed or hung, which says nothing about the input.
    NoVerdict,
}

pub struct Complaint {
    pub line: Option<usize>,
    pub message: String,
}

/// Checks a module that has the header of `case`, without generating code.
pub fn check(case: &Case, module: &str) -> Result<(), Failure> {
    run(case, "compute", true, module.as_bytes()).map(drop)
}

/// The machine code of a module that has the header of `case`. Nothing is optimized away.
pub fn compile(case: &Case, module: &[u8]) -> Result<Vec<u8>, Failure> {
    let cubin = run(case, "sm", true, module)?;
    let cubin = object::File::parse(&*cubin).unwrap();
    let code = cubin.sections().filter(|section| section.name().unwrap().starts_with(".text"));
    Ok(code.flat_map(|section| section.data().unwrap()).copied().collect())
}

/// Why no code can be generated for a module, neither for linking nor as a whole program.
pub fn compile_error(case: &Case, module: &str) -> Option<String> {
    let error = |is_for_linking| match run(case, "sm", is_for_linking, module.as_bytes()) {
        Err(Failure::Rejected(mut complaints)) => Some(complaints.swap_remove(0).message),
        _ => None,
    };
    error(true).and_then(|_| error(false))
}

/// The architecture to ask for: `ptxas` has dropped the oldest ones, and renamed sm_101.
fn architecture(target: Target) -> Target {
    match target {
        Target(..75, _) => Target(75, Suffix::Portable),
        Target(101, suffix) => Target(110, suffix),
        _ => target,
    }
}

fn run(case: &Case, kind: &str, is_for_linking: bool, module: &[u8]) -> Result<Vec<u8>, Failure> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("in.ptx"), module).unwrap();
    let mut child = Command::new(env::var_os("PTXAS").unwrap_or("ptxas".into()))
        .args((is_for_linking && case.version >= Version(3, 1)).then_some("-c"))
        .arg(format!("-arch={}", architecture(case.target)).replace("sm", kind))
        .args(["-O0".into(), path("in.ptx"), "-o".into(), path("out")])
        .stdout(Stdio::null())
        .stderr(fs::File::create(path("log")).unwrap())
        .spawn()
        .expect("ptxas should be on PATH or in $PTXAS");
    if child.wait_timeout(TIMEOUT).unwrap().is_none() {
        child.kill().unwrap();
    }
    match child.wait().unwrap().code() {
        Some(0) => Ok(fs::read(path("out")).unwrap_or_default()),
        Some(_) => Err(rejection(&String::from_utf8_lossy(&fs::read(path("log")).unwrap()))),
        None => Err(Failure::NoVerdict),
    }
}

/// Reads lines such as `ptxas in.ptx, line 9; error   : Arguments mismatch`.
fn rejection(log: &str) -> Failure {
    let complaint = |text: &str| {
        let (place, message) = text.split_once(" : ")?;
        let number = place.split_once(", line ").and_then(|(_, rest)| rest.split_once(';'));
        matches!(place.split_whitespace().last()?, "error" | "fatal").then(|| Complaint {
            line: number.and_then(|(number, _)| number.parse().ok()),
            message: message.to_owned(),
        })
    };
    let complaints: Vec<_> = log.lines().filter_map(complaint).collect();
    match complaints.first() {
        Some(first) if !first.message.contains("Internal") => Failure::Rejected(complaints),
        _ => Failure::NoVerdict,
    }
}
