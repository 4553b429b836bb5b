//! Replaces a file so that it is always whole, old or new.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use super::{interrupt, permissions};

/// Replaces `old` with `new` in the file at `path`, or in the one that it links to. Returns how
/// many other hard links the file had.
pub(super) fn replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<u64> {
    let target = fs::canonicalize(path)?;
    let metadata = fs::metadata(&target)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    // A rename needs only the folder's permission, so ask for the file's too.
    let original = File::options().write(true).open(&target)?;

    let _uninterrupted = interrupt::defer()?;
    let folder = target.parent().unwrap_or(&target);
    let mut replacement =
        (tempfile::Builder::new().prefix(".ptxfmt-").suffix(".tmp")).tempfile_in(folder).map_err(
            |cause| io::Error::other(format!("cannot write to its folder: {}", cause.kind())),
        )?;
    let file = replacement.as_file_mut();
    file.write_all(new)?;
    permissions::copy(&original, file)?;
    drop(original);
    file.sync_all()?;

    if holds(&target, old)? {
        replacement.persist(&target)?;
        Ok(other_links(&metadata))
    } else if holds(&target, new)? {
        // Another run was first.
        Ok(0)
    } else {
        Err(io::Error::other("the file changed while it was being formatted"))
    }
}

/// Compares contents, because a modification time can miss a change within the clock's tick.
fn holds(path: &Path, mut expected: &[u8]) -> io::Result<bool> {
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
    loop {
        let chunk = reader.fill_buf()?;
        let length = chunk.len();
        match expected.strip_prefix(chunk) {
            Some(rest) if length == 0 => return Ok(rest.is_empty()),
            Some(rest) => expected = rest,
            None => return Ok(false),
        }
        reader.consume(length);
    }
}

#[cfg(unix)]
fn other_links(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::nlink(metadata).saturating_sub(1)
}

#[cfg(not(unix))]
fn other_links(_: &Metadata) -> u64 {
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace_when_file_holds(current: &str) -> (io::Result<u64>, String) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.ptx");
        fs::write(&path, current).unwrap();
        let result = replace(&path, b"old", b"new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a temporary file is left");
        (result, fs::read_to_string(path).unwrap())
    }

    #[test]
    fn a_file_that_changed_meanwhile_is_kept() {
        for edited in ["odd", "ol", "older", ""] {
            let (result, text) = replace_when_file_holds(edited);
            assert!(result.unwrap_err().to_string().contains("changed while"));
            assert_eq!(text, edited);
        }
    }

    #[test]
    fn a_file_that_another_run_formatted_meanwhile_is_no_failure() {
        let (result, text) = replace_when_file_holds("new");
        assert_eq!((result.unwrap(), text.as_str()), (0, "new"));
    }
}
