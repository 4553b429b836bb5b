//! Measures whole commands.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use super::inputs::FOLDER;
use super::timing::median;

/// A child's peak memory starts at its parent's, so a fresh copy of the benchmark starts each one.
const LAUNCH: &str = "--launch";

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
    pub peak_bytes: f64,
}

/// A command, the statuses that it may end with, and what to do before each run.
pub struct Trial<'a> {
    pub words: Vec<String>,
    pub statuses: &'a [i32],
    pub stdin: Option<&'a Path>,
    pub prepare: &'a dyn Fn(),
}

impl Trial<'_> {
    pub fn new(program: &Path, flags: &str, paths: &[&Path]) -> Self {
        let flags = flags.split_whitespace().map(String::from);
        let flags = [program.display().to_string()].into_iter().chain(flags);
        let words = flags.chain(paths.iter().map(|path| path.display().to_string())).collect();
        Self { words, statuses: &[0], stdin: None, prepare: &|| () }
    }

    /// `ptxas`, which only checks the file.
    pub fn ptxas(path: &Path) -> Self {
        const OLDEST: u32 = 75;
        let text = std::fs::read_to_string(path).unwrap();
        let target = text.split_once(".target sm_").unwrap().1;
        let target = target.split(|it: char| !it.is_alphanumeric()).next().unwrap();
        let is_old = target.parse().is_ok_and(|number: u32| number < OLDEST);
        let architecture = if is_old { &OLDEST.to_string() } else { target };
        let flags = format!("-c -arch=compute_{architecture} -o /dev/null");
        Self::new(&FOLDER.join("cuda/nvidia/cu13/bin/ptxas"), &flags, &[path])
    }

    fn run(&self) -> Cost {
        (self.prepare)();
        let stdin = self.stdin.map_or(Stdio::null(), |path| File::open(path).unwrap().into());
        let mut launcher = Command::new(std::env::current_exe().unwrap());
        let output = launcher.arg(LAUNCH).args(&self.words).stdin(stdin).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        let numbers: Vec<f64> = report.split_whitespace().flat_map(str::parse).collect();
        let [status, wall, cpu, peak_bytes] = numbers[..] else {
            panic!("cannot run `{}`", self.words[0]);
        };
        assert!(self.statuses.contains(&(status as i32)), "{:?} gave {status}", self.words);
        Cost { wall, cpu, peak_bytes }
    }
}

/// The median cost of each trial, when they run in turn.
pub fn race<const N: usize>(rounds: usize, trials: [Trial; N]) -> [Cost; N] {
    let rounds: Vec<_> = (0..rounds).map(|_| trials.each_ref().map(Trial::run)).collect();
    std::array::from_fn(|trial| {
        let of = |part: fn(Cost) -> f64| median(rounds.iter().map(|it| part(it[trial])).collect());
        Cost { wall: of(|it| it.wall), cpu: of(|it| it.cpu), peak_bytes: of(|it| it.peak_bytes) }
    })
}

/// Runs one command and prints its cost, if this process was started for that.
pub fn launch_if_asked() -> bool {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [flag, program, arguments @ ..] = &words[..] else { return false };
    if flag == LAUNCH {
        let mut command = Command::new(program);
        command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null());
        let start = Instant::now();
        let used = command.spawn().and_then(|child| child.wait4()).unwrap();
        let (wall, cpu) = (start.elapsed(), used.rusage.utime + used.rusage.stime);
        let (status, peak) = (used.status.code().unwrap_or(-1), used.rusage.maxrss);
        println!("{status} {} {} {peak}", wall.as_secs_f64(), cpu.as_secs_f64());
    }
    flag == LAUNCH
}
