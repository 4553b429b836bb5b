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
    let isa = compile::directory(Path::new("isa")).unwrap_or_else(|message| {
        eprintln!("{message}");
        process::exit(1)
    });
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("tables.rs"), format!("{:?}", isa.tables))?;
    fs::write(Path::new(&out).join("typed.rs"), typed::variants(&isa))?;
    fs::write(Path::new(&out).join("operand_names.rs"), typed::operand_names(&isa))?;
    fs::write(Path::new(&out).join("effects.rs"), typed::effects(&isa))
}
