//! The peak memory of a run follows the size of the text, not the numbers in it.

use std::io::Read;

use super::*;

/// The most that a run on a body of a few hundred kilobytes may take above one on an empty body.
const MOST_KIB: u64 = 48 << 10;

/// The peak of a run that has no finding, in KiB.
fn peak(body: &str) -> u64 {
    let project = Project::with(&[("a.ptx", &CLEAN.replace("ret;", body))]);
    let mut command = project.command(BINARY, "lint --quiet -j1 --output-format sarif");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    // The log comes last and is more than a pipe holds, so the process waits here with its work
    // done. What `wait4` reports would include the memory of this process.
    let (mut stdout, mut log) = (child.stdout.take().unwrap(), String::new());
    stdout.read_exact(&mut [0]).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    stdout.read_to_string(&mut log).unwrap();
    assert!(child.wait().unwrap().success(), "{}", log.lines().nth(1).unwrap_or_default());
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

fn growth(body: &str) -> u64 {
    peak(body).saturating_sub(peak("ret;"))
}

#[test]
fn the_measure_sees_a_large_input() {
    assert!(growth(&format!("/*{}*/", " ".repeat(64 << 20))) > MOST_KIB);
}

#[test]
fn a_huge_register_range_takes_no_memory() {
    let growth = growth(".reg .b32 %x<4000000000>; mov.u32 %x3999999999, 1;");
    assert!(growth < 8 << 10, "{growth} KiB");
}

#[test]
fn ranges_of_labels_take_memory_in_proportion_to_their_text() {
    let lists = (0..5000).map(|at| format!("t{at}: .branchtargets L<10000>;\n"));
    let growth =
        growth(&lists.chain((0..10_000).map(|at| format!("L{at}:\n"))).collect::<String>());
    assert!(growth < MOST_KIB, "{growth} KiB");
}
