//! Links the binary so that it starts quickly. Loading and relocating it would otherwise take longer
//! than checking a small file.
//!
//! A static glibc cannot safely load name services, so the binary must look up no user or host.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// The libraries that Rust's standard library names on Linux.
const SYSTEM_LIBRARIES: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];
/// The static archives that do the same work.
const ARCHIVES: [&str; 8] = ["gcc_eh", "gcc", "util", "rt", "pthread", "m", "dl", "c"];

pub fn for_quick_start(out: &Path) -> io::Result<()> {
    let variable = |key: &str| env::var(key).unwrap_or_default();
    let is_plain_build = variable("TARGET") == variable("HOST")
        && variable("CARGO_ENCODED_RUSTFLAGS").is_empty()
        && variable("RUSTC_LINKER").is_empty();
    if !is_plain_build || !variable("TARGET").ends_with("-linux-gnu") {
        return Ok(());
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");

    // A package cannot ask for `crt-static`, so linker scripts stand in for the shared libraries.
    let Some(archives) = ARCHIVES.map(archive).into_iter().collect::<Option<String>>() else {
        return Ok(());
    };
    for name in SYSTEM_LIBRARIES {
        fs::write(out.join(format!("lib{name}.so")), format!("GROUP({archives})"))?;
    }
    println!("cargo::rustc-link-arg-bins=-static");
    println!("cargo::rustc-link-arg-bins=-L{}", out.display());
    Ok(())
}

/// The quoted path of a static archive. Some distributions package them apart.
fn archive(name: &str) -> Option<String> {
    let answer = Command::new("cc").arg(format!("-print-file-name=lib{name}.a")).output().ok()?;
    let path = String::from_utf8(answer.stdout).ok()?;
    path.starts_with('/').then(|| format!("\"{}\" ", path.trim_end()))
}
