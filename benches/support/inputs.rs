//! Real compiler output, which `benches/fetch` obtains once.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

/// Smaller files time little but the start of a process, and larger ones keep `ptxas` too long.
const SAMPLED_BYTES: std::ops::Range<u64> = 300_000..5_000_000;
const SAMPLED_FILES: usize = 4;

pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let default = || Path::new(env!("CARGO_TARGET_TMPDIR")).join("inputs");
    let folder = env::var_os("PTXFMT_BENCH_INPUTS").map_or_else(default, PathBuf::from);
    let fetch = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/fetch");
    assert!(Command::new(fetch).arg(&folder).status().unwrap().success(), "{fetch} failed");
    folder
});

pub fn size(path: &Path) -> u64 {
    fs::metadata(path).unwrap().len()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

pub struct Library {
    pub name: String,
    pub files: Vec<PathBuf>,
}

impl Library {
    pub fn all() -> Vec<Self> {
        let library = |folder: &PathBuf| Self {
            name: folder.file_name().unwrap().display().to_string(),
            files: entries(folder),
        };
        entries(&FOLDER.join("libraries")).iter().map(library).collect()
    }

    /// A few files, evenly spaced in the order of their names.
    pub fn sample(&self) -> Vec<PathBuf> {
        let fitting: Vec<_> =
            self.files.iter().filter(|it| SAMPLED_BYTES.contains(&size(it))).collect();
        let count = SAMPLED_FILES.min(fitting.len());
        (0..count).map(|at| fitting[(2 * at + 1) * fitting.len() / (2 * count)].clone()).collect()
    }
}

/// The file of cuBLAS whose size is nearest to `bytes`.
pub fn typical(bytes: u64) -> PathBuf {
    let files = entries(&FOLDER.join("libraries/cublas"));
    files.into_iter().min_by_key(|it| size(it).abs_diff(bytes)).unwrap()
}

pub fn formatted(path: &Path) -> Vec<u8> {
    let text = fs::read(path).unwrap();
    let formatted = ptxfmt::format(&text, &ptxfmt::Style::default(), ptxfmt::Selection::none());
    formatted.text.expect("the input is valid").unwrap_or(text)
}
