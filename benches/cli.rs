//! Times the command line beside `ptxas` and `ptxlint`, which must be on the PATH.
//!
//! `cargo bench --bench cli [-- peers|interfaces|scale]`

mod support;

use std::fs;
use std::path::{Path, PathBuf};

use support::inputs;
use support::process::{self, Trial, race};

const BYTES: usize = 5 << 20;
const FINDINGS: usize = 100_000;

fn ptxfmt<'a>(flags: &str, path: &Path) -> Trial<'a> {
    Trial::new(env!("CARGO_BIN_EXE_ptxfmt"), flags, &[path])
}

fn write(folder: &Path, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

/// A folder of formatted files, with a hundred in each subfolder.
fn tree(folder: &Path, files: usize, bytes: impl Fn(usize) -> usize) -> Vec<PathBuf> {
    let text = |index| inputs::formatted(&inputs::compiled(bytes(index)));
    (0..files).map(|at| write(folder, &format!("{}/{at}.ptx", at / 100), text(at))).collect()
}

fn megabytes(path: &Path) -> f64 {
    fs::metadata(path).unwrap().len() as f64 / 1e6
}

fn peers(folder: &Path) {
    println!("| `--check` | MB | Wall, ms | `ptxas` CPU | `ptxas` wall | ptxlint wall | Peak MB |");
    println!("|---|{}", "--:|".repeat(6));
    let large = inputs::SHAPES.iter().map(|&(name, make)| (name, make(BYTES), 9));
    for (name, text, rounds) in large.chain([("small file", inputs::compiled(100), 101)]) {
        let path = &write(folder, "a.ptx", inputs::formatted(&text));
        let [ours, ptxas, ptxlint] = race(
            rounds,
            [ptxfmt("--check", path), Trial::ptxas(path), Trial::new("ptxlint", "", &[path])],
        );
        println!(
            "| {name} | {:.3} | {:.1} | {:.1}× | {:.1}× | {:.1}× | {:.0} |",
            megabytes(path),
            ours.wall * 1e3,
            ptxas.cpu / ours.cpu,
            ptxas.wall / ours.wall,
            ptxlint.wall / ours.wall,
            ours.peak_bytes / 1e6,
        );
    }
    let root = &folder.join("tree");
    let files = tree(root, 400, |index| 1000 << (index % 10));
    let files: Vec<&Path> = files.iter().map(PathBuf::as_path).collect();
    let [ours, ptxlint] = race(5, [ptxfmt("--check", root), Trial::new("ptxlint", "", &files)]);
    println!(
        "| 400 files | {:.3} | {:.1} | | | {:.1}× | {:.0} |\n",
        files.iter().copied().map(megabytes).sum::<f64>(),
        ours.wall * 1e3,
        ptxlint.wall / ours.wall,
        ours.peak_bytes / 1e6,
    );
}

fn interfaces(folder: &Path) {
    println!("| Command | Input | MB | Wall, ms | `ptxas` wall | Peak MB |");
    println!("|---|---|{}", "--:|".repeat(4));
    let row = |flags: &str, (input, text): (&str, &str), status: i32, ptxas_status: i32| {
        let (path, original) = (&folder.join("a.ptx"), &write(folder, "original.ptx", text));
        let restore = &|| _ = fs::copy(original, path).unwrap();
        let ours = match flags {
            "-" => Trial { stdin: Some(original), ..ptxfmt("", Path::new("-")) },
            _ => Trial { status, prepare: restore, ..ptxfmt(flags, path) },
        };
        let [ours, ptxas] =
            race(5, [ours, Trial { status: ptxas_status, ..Trial::ptxas(original) }]);
        println!(
            "| `{}` | {input} | {:.1} | {:.0} | {:.1}× | {:.0} |",
            format!("ptxfmt {flags}").trim_end(),
            megabytes(original),
            ours.wall * 1e3,
            ptxas.wall / ours.wall,
            ours.peak_bytes / 1e6,
        );
    };
    let raw = ("unformatted", &inputs::compiled(BYTES)[..]);
    for (flags, status) in [("", 0), ("-", 0), ("--check", 1), ("--diff", 1), ("lint", 0)] {
        row(flags, raw, status, 0);
    }
    row("lint --select all", raw, 1, 0);
    let faulty = ("100,000 errors", &inputs::faulty(FINDINGS)[..]);
    for format in ["human", "concise", "json", "github", "sarif"] {
        row(&format!("lint --output-format {format}"), faulty, 1, 255);
    }
    row("lint --fix --select unused-label", ("100,000 fixes", &inputs::fixable(FINDINGS)), 0, 0);
    println!();
}

fn scale(folder: &Path) {
    println!("| `--check` | Wall, ms | Peak MB |\n|---|--:|--:|");
    let row = |name: String, path: &Path| {
        let [ours] = race(3, [ptxfmt("--check", path)]);
        println!("| {name} | {:.0} | {:.0} |", ours.wall * 1e3, ours.peak_bytes / 1e6);
    };
    for bytes in [40_000_000, 400_000_000] {
        let path = &write(folder, "a.ptx", inputs::formatted(&inputs::compiled(bytes)));
        row(format!("one file of {:.0} MB", megabytes(path)), path);
    }
    for files in [5_000, 50_000] {
        let root = &folder.join(files.to_string());
        tree(root, files, |_| 100);
        row(format!("{files} small files"), root);
    }
    println!();
}

fn main() {
    if process::launch_if_asked() {
        return;
    }
    let wanted: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    for (name, table) in
        [("peers", peers as fn(&Path)), ("interfaces", interfaces), ("scale", scale)]
    {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            table(tempfile::tempdir().unwrap().path());
        }
    }
}
