//! Reads a source into memory, up to the size limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::engine::MAX_SOURCE_BYTES;

pub(super) fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > MAX_SOURCE_BYTES as u64 {
        let message = format!("larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(())
}

/// Reads to the end, or to one byte past the size limit.
pub(super) fn read_to_limit(reader: impl Read, expected: usize) -> io::Result<Vec<u8>> {
    let mut source = Vec::new();
    source.try_reserve_exact(expected + 1)?;
    reader.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut source)?;
    Ok(source)
}

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    check_size(size)?;
    let contents = read_to_limit(file, size as usize)?;
    check_size(contents.len() as u64)?;
    Ok(contents)
}
