//! Times the command line on real compiler output, beside `ptxas` and ptxlint.
//!
//! `cargo bench --bench cli [-- libraries|memory|commands]`

mod support;

use std::fs;
use std::path::{Path, PathBuf};

use support::inputs::{self, FOLDER, Library};
use support::process::{self, Trial, race};

fn ptxfmt<'a>(flags: &str, paths: &[&Path]) -> Trial<'a> {
    Trial::new(Path::new(env!("CARGO_BIN_EXE_ptxfmt")), flags, paths)
}

/// A run that may have findings.
fn lenient(trial: Trial) -> Trial {
    Trial { statuses: &[0, 1], ..trial }
}

fn write(folder: &Path, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::write(&path, text).unwrap();
    path
}

fn megabytes(path: &Path) -> f64 {
    inputs::size(path) as f64 / 1e6
}

/// How many times cheaper `--check` is than its peers, once the file is formatted.
fn ratios(folder: &Path, file: &Path) -> [f64; 3] {
    let path = &[&*write(folder, "a.ptx", inputs::formatted(file))];
    let [spec, default, ptxas, ptxlint] = race(
        7,
        [
            ptxfmt("--check --select spec", path),
            lenient(ptxfmt("--check", path)),
            Trial::ptxas(path[0]),
            lenient(Trial::new(&FOLDER.join("bin/ptxlint"), "", path)),
        ],
    );
    [ptxas.cpu / spec.cpu, ptxas.cpu / default.cpu, ptxlint.wall / default.wall]
}

fn libraries(folder: &Path) {
    let row = |name: &str, files: &[[f64; 3]], summary: fn(Vec<f64>) -> f64| {
        let column = |at: usize| summary(files.iter().map(|ratios| ratios[at]).collect());
        println!("| {name} | {:.1}× | {:.1}× | {:.1}× |", column(0), column(1), column(2));
    };
    let mean = |all: Vec<f64>| (all.iter().map(|it| it.ln()).sum::<f64>() / all.len() as f64).exp();
    println!("| `--check` | `spec`, `ptxas` CPU | Default, `ptxas` CPU | Default, ptxlint wall |");
    println!("|---|--:|--:|--:|");
    let mut all = Vec::new();
    for library in Library::all() {
        let files: Vec<_> = library.sample().iter().map(|file| ratios(folder, file)).collect();
        row(&library.name, &files, mean);
        all.extend(files);
    }
    row(&format!("**Mean of {} files**", all.len()), &all, mean);
    row("**Worst file**", &all, |all| all.into_iter().fold(f64::INFINITY, f64::min));
    row("A `-G` build", &[ratios(folder, &FOLDER.join("debug.ptx"))], mean);
}

fn memory(folder: &Path) {
    println!("| Largest file of | MB | Peak MB, `spec` | Peak MB, default |\n|---|--:|--:|--:|");
    for Library { name, files } in Library::all() {
        let largest = files.iter().max_by_key(|it| inputs::size(it)).unwrap();
        let path = &[&*write(folder, "a.ptx", inputs::formatted(largest))];
        let trials = ["--check --select spec", "--check"].map(|flags| lenient(ptxfmt(flags, path)));
        let [spec, default] = race(3, trials).map(|cost| cost.peak_bytes / 1e6);
        println!("| {name} | {:.1} | {spec:.0} | {default:.0} |", megabytes(path[0]));
    }
}

fn commands(folder: &Path) {
    let original = &*inputs::typical(2_000_000);
    let text = fs::read_to_string(original).unwrap();
    let copy = &*folder.join("copy.ptx");
    let formatted = &*write(folder, "formatted.ptx", inputs::formatted(original));
    let with_macro = format!("#define BRANCH bra\n{}", text.replace(" bra ", " BRANCH "));
    let with_macro = &*write(folder, "macro.ptx", with_macro);
    let faulty = &*write(folder, "faulty.ptx", text.replace(".s64", ".s32"));
    let restore = &|| _ = fs::copy(original, copy).unwrap();

    println!("| On {:.1} MB | Wall, ms | `ptxas` CPU | Peak MB |", megabytes(original));
    println!("|---|--:|--:|--:|");
    for (name, trial) in [
        ("`ptxfmt`, rewriting every line", Trial { prepare: restore, ..ptxfmt("", &[copy]) }),
        ("`ptxfmt -`", Trial { stdin: Some(original), ..ptxfmt("-", &[]) }),
        ("`ptxfmt --diff`", ptxfmt("--diff", &[original])),
        ("`ptxfmt lint`", ptxfmt("lint", &[original])),
        ("`ptxfmt lint --select all`", ptxfmt("lint --select all", &[original])),
        ("`ptxfmt lint`, through the preprocessor", ptxfmt("lint", &[with_macro])),
        ("`ptxfmt lint`, with each `.s64` made `.s32`", ptxfmt("lint", &[faulty])),
        ("`ptxfmt requires`", ptxfmt("requires", &[original])),
        ("`ptxfmt compare`, with its formatted text", ptxfmt("compare", &[original, formatted])),
    ] {
        let [ours, ptxas] = race(5, [lenient(trial), Trial::ptxas(original)]);
        let (wall, ratio, peak) = (ours.wall * 1e3, ptxas.cpu / ours.cpu, ours.peak_bytes / 1e6);
        println!("| {name} | {wall:.0} | {ratio:.1}× | {peak:.0} |");
    }
}

fn main() {
    if process::launch_if_asked() {
        return;
    }
    let wanted: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    for (name, table) in
        [("libraries", libraries as fn(&Path)), ("memory", memory), ("commands", commands)]
    {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            table(tempfile::tempdir().unwrap().path());
            println!();
        }
    }
}
