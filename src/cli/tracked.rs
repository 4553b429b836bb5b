//! Asks git which files it tracks, since `.gitignore` does not apply to those.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;

/// The files of each repository that has been asked about, relative to its root.
#[derive(Default)]
pub(super) struct Tracked(HashMap<PathBuf, Result<BTreeSet<PathBuf>, String>>);

impl Tracked {
    /// Whether git tracks the file at an absolute path, or any file in the folder there.
    pub fn covers(&mut self, path: &Path) -> Result<bool, String> {
        let Some(root) = repository(path.parent().unwrap_or(path)) else { return Ok(false) };
        let files = (self.0.entry(root.to_owned()))
            .or_insert_with(|| list(root).map_err(|cause| cause.to_string()));
        let relative = path.strip_prefix(root).unwrap_or(path);
        let from_here = (Bound::Included(relative), Bound::Unbounded);
        let next = files.as_ref()?.range::<Path, _>(from_here).next();
        Ok(next.is_some_and(|file| file.starts_with(relative)))
    }
}

/// The root of the innermost repository that a folder is in.
pub(super) fn repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

fn list(root: &Path) -> io::Result<BTreeSet<PathBuf>> {
    if root.join(".git").is_dir() && !root.join(".git/index").exists() {
        return Ok(BTreeSet::new());
    }
    // A repository may name a program as its monitor, and a hook's variables are for another root.
    let output = Command::new("git")
        .args(["-c", "core.fsmonitor=", "ls-files", "-z"])
        .current_dir(root)
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .output()?;
    if !output.status.success() {
        let complaint = output.stderr.lines().next().unwrap_or_default();
        return Err(io::Error::other(complaint.to_str_lossy()));
    }
    Ok(output.stdout.split_str("\0").map(|name| name.to_path_lossy().into_owned()).collect())
}
