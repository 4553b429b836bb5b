use std::path::{Path, PathBuf};

use ptxfmt::Selection;

/// The files under `tests/fixtures/FOLDER`, in order.
pub fn fixtures(folder: &str) -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(folder);
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().map(Result::unwrap);
    let files: Vec<_> = entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path())
        .collect();
    assert!(!files.is_empty(), "no fixtures in {folder}");
    files
}

/// The rules and groups in a comma-separated list.
pub fn select(names: &str) -> Selection {
    names
        .split(',')
        .map(|name| Selection::named(name.trim()).unwrap())
        .fold(Selection::none(), Selection::union)
}

/// The line of an offset, from 1.
pub fn line_of(source: &[u8], offset: u32) -> usize {
    1 + source[..offset as usize].iter().filter(|&&byte| byte == b'\n').count()
}

/// A module that is formatted and has no finding.
pub const CLEAN: &str =
    ".version 8.5\n.target sm_90\n.address_size 64\n\n.visible .entry k()\n{\n    ret;\n}\n";
