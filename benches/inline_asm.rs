//! Times the work on C++ sources on one core, as a multiple of a bare logos loop in the same run.
//!
//! `cargo bench --bench inline_asm [-- FOLDER...]`

mod support;

// The scanner is private, so it is compiled in here.
#[allow(dead_code)]
#[path = "../src/inline_asm"]
mod inline_asm {
    mod literal;
    pub mod scanner;
    mod statement;
    pub mod token;
}

use std::fmt::Write;
use std::hint::black_box;

use inline_asm::scanner::scan;
use inline_asm::token::Token;
use logos::Logos;
use ptxfmt::{self as source, Selection, isa};
use support::timing;

const EXTENSIONS: [&str; 8] = ["cu", "cuh", "c", "cc", "cpp", "h", "hpp", "inl"];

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

fn files_under(folder: &str) -> Vec<Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    entries
        .filter(|it| {
            it.path().extension().is_some_and(|it| EXTENSIONS.iter().any(|&known| it == known))
        })
        .map(|it| std::fs::read(it.path()).unwrap())
        .collect()
}

fn row(name: &str, files: &[Vec<u8>]) {
    let rules = Selection::default();
    let sum =
        |work: &dyn Fn(&[u8]) -> usize| files.iter().map(|it| work(black_box(it))).sum::<usize>();
    let checked = |text: &[u8]| ptxfmt::lint_inline_asm(text, rules, None, None).checked;
    let times = timing::race(
        9,
        &[
            &|| _ = black_box(sum(&|text| Token::lexer(text).count())),
            &|| _ = black_box(sum(&|text| black_box(scan(text)).statements.len())),
            &|| _ = black_box(sum(&checked)),
        ],
    );
    let (megabytes, statements) = (sum(&<[u8]>::len) as f64 / 1e6, sum(&checked));
    let (speed, scan, lint) = (megabytes / times[0], times[1] / times[0], times[2] / times[0]);
    println!("| {name} | {megabytes:.1} | {statements} | {speed:.0} | {scan:.2} | {lint:.2} |");
}

fn main() {
    println!("| Input | MB | Statements checked | logos, MB/s | scan | scan and lint |");
    println!("|---|{}", "--:|".repeat(5));
    let folders: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    folders.iter().for_each(|folder| row(folder, &files_under(folder)));
    if folders.is_empty() {
        row("asm in 1 function of 20", &vec![header(20); 50]);
        row("asm in every function", &vec![header(1); 50]);
    }
}
