//! Times each stage of the library on one core, as a multiple of a bare logos loop in the same run.
//!
//! `cargo bench --bench stages [-- FILE...]`

mod support;

use std::hint::black_box;

use ptxfmt::{Selection, Style};
use support::{bare, inputs, timing};

const BYTES: usize = 5 << 20;

fn row(name: &str, raw: &str) {
    let (text, style) = (&inputs::formatted(raw), &Style::default());
    let lint = |group| move || _ = black_box(ptxfmt::lint(text, Selection::named(group).unwrap()));
    let times = timing::race(
        9,
        &[
            &|| _ = black_box(bare::tokens(text)),
            &|| _ = black_box(ptxfmt::parse(text)),
            &|| _ = black_box(ptxfmt::check(text, style, Selection::none())),
            &|| _ = black_box(ptxfmt::check(text, style, Selection::default())),
            &|| _ = black_box(ptxfmt::format(raw.as_bytes(), style, Selection::none())),
            &lint("spec"),
            &lint("correctness"),
            &lint("suspicious"),
            &lint("style"),
            &lint("performance"),
        ],
    );
    let ratios: String =
        times[1..].iter().map(|time| format!(" {:.1} |", time / times[0])).collect();
    println!("| {name} | {:.0} |{ratios}", text.len() as f64 / 1e6 / times[0]);
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    println!(
        "| Input | logos, MB/s | parse | check, no rules | check | format | spec | correctness | suspicious | style | performance |"
    );
    println!("|---|{}", "--:|".repeat(10));
    let files: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    for path in &files {
        row(
            path.rsplit('/').next().unwrap_or(path),
            &String::from_utf8_lossy(&std::fs::read(path).unwrap()),
        );
    }
    for (name, make) in inputs::SHAPES.iter().filter(|_| files.is_empty()) {
        row(name, &make(BYTES));
    }
}
