//! Compiles `isa/*.isa` into the tables and typed variants that `src/isa` includes.

use std::path::Path;
use std::{env, fs, process};

mod compile;
mod cursor;
mod expr;
mod form;
mod names;
mod operand;
mod typed;

// The library reads what the compiler only writes, so parts of these are unused here.
#[allow(dead_code)]
#[path = "../src/isa/data_type.rs"]
mod data_type;
#[allow(dead_code)]
#[path = "../src/isa/schema.rs"]
mod schema;
#[allow(dead_code)]
#[path = "../src/isa/target.rs"]
mod target;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=isa");
    link_for_quick_start();
    let isa = compile::directory(Path::new("isa")).unwrap_or_else(|message| {
        eprintln!("{message}");
        process::exit(1)
    });
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("tables.rs"), format!("{:?}", isa.tables))?;
    fs::write(Path::new(&out).join("typed.rs"), typed::variants(&isa))?;
    fs::write(Path::new(&out).join("effects.rs"), typed::effects(&isa))
}

/// Relocating the tables of a position-independent binary takes longer than checking a small file.
fn link_for_quick_start() {
    let is = |key: &str, value: &str| env::var(key).is_ok_and(|actual| actual == value);
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
