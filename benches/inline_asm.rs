//! Times the work on host sources on one core, as a multiple of a search for `asm` in the same run.
//!
//! `cargo bench --bench inline_asm [-- FOLDER...]`

mod support;

use std::fmt::Write;
use std::hint::black_box;

use memchr::memmem;
use ptxfmt::{Host, Selection};
use support::timing;

/// A header of functions, of which one in `period` wraps an instruction.
fn header(period: usize) -> Vec<u8> {
    let mut text = String::from("// A header for measuring.\n#pragma once\n\n");
    for index in 1..=400 {
        let body = match index % period {
            0 => {
                "asm volatile(\"{\\n\\t.reg .pred p;\\n\\tsetp.ne.b32 p, %5, 0;\\n\\t\"\n        \
                 \"@p ld.global.v4.u32 {%0, %1, %2, %3}, [%4];\\n}\"\n        \
                 : \"+r\"(tile[0]), \"+r\"(tile[1]), \"+r\"(tile[2]), \"+r\"(tile[3])\n        \
                 : \"l\"(from), \"r\"(static_cast<int>(wanted)));"
            }
            _ => {
                "for (int i = 0; wanted && i < Tile::size; ++i) {\n        tile[i] = from[i];\n    }"
            }
        };
        let _ = write!(
            text,
            "/// Loads a tile, unless it is out of bounds.\ntemplate <typename Tile>\n\
             __device__ inline void load_{index}(Tile &tile, const uint32_t *from, bool wanted) {{\n    \
             static_assert(Tile::size == 4, \"four words\");\n    {body}\n}}\n\n"
        );
    }
    text.into_bytes()
}

fn files_under(folder: &str, host: Host) -> Vec<Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let host_of = |path: &std::path::Path| Host::of_extension(path.extension()?.to_str()?);
    entries
        .filter(|it| it.file_type().is_file() && host_of(it.path()) == Some(host))
        .map(|it| std::fs::read(it.path()).unwrap())
        .collect()
}

/// One row for the files that have statements, and one for the others.
fn rows(name: &str, host: Host, files: Vec<Vec<u8>>) {
    let lint = |text: &[u8]| ptxfmt::lint_host(host, text, Selection::default(), None, None);
    let (with, without): (Vec<_>, Vec<_>) = files.into_iter().partition(|text| {
        let report = lint(text);
        report.checked + report.skipped > 0
    });
    for files in [with, without].into_iter().filter(|files| !files.is_empty()) {
        let sum = |work: &dyn Fn(&[u8]) -> usize| {
            files.iter().map(|it| work(black_box(it))).sum::<usize>()
        };
        let times = timing::race(
            9,
            &[&|| _ = black_box(sum(&|text| memmem::find_iter(text, "asm").count())), &|| {
                _ = black_box(sum(&|text| lint(text).findings.len()))
            }],
        );
        let (megabytes, checked) = (sum(&<[u8]>::len) as f64 / 1e6, sum(&|it| lint(it).checked));
        let (speed, ratio) = (megabytes / times[1], times[1] / times[0]);
        println!("| {name} | {host:?} | {megabytes:.1} | {checked} | {speed:.0} | {ratio:.1} |");
    }
}

fn main() {
    println!("| Input | Host | MB | Statements checked | MB/s | Times a search |");
    println!("|---|---|{}", "--:|".repeat(4));
    let folders: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    for folder in &folders {
        for host in [Host::Cpp, Host::Python, Host::Rust] {
            rows(folder, host, files_under(folder, host));
        }
    }
    if folders.is_empty() {
        rows("no asm", Host::Cpp, vec![header(usize::MAX); 50]);
        rows("asm in 1 function of 20", Host::Cpp, vec![header(20); 50]);
        rows("asm in every function", Host::Cpp, vec![header(1); 50]);
    }
}
