//! Reads a source into memory, up to the size limit.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::MmapMut;

use crate::engine::MAX_SOURCE_BYTES;

const HUGE_PAGE: usize = 2 << 20;

pub(super) enum Contents {
    Heap(Vec<u8>),
    /// Faulting in small pages takes longer than reading a large file into them.
    HugePages(MmapMut, usize),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::HugePages(pages, length) => &pages[..*length],
        }
    }
}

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

pub(super) fn read(path: &Path) -> io::Result<Contents> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    check_size(size)?;
    let contents = match size as usize {
        size if size < HUGE_PAGE / 8 => Contents::Heap(read_to_limit(file, size)?),
        size => read_large(file, size)?,
    };
    check_size(contents.len() as u64)?;
    Ok(contents)
}

fn read_large(mut reader: impl Read, expected: usize) -> io::Result<Contents> {
    let mut pages = MmapMut::map_anon((expected + 1).next_multiple_of(HUGE_PAGE))?;
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    let mut length = 0;
    while length < pages.len() {
        match reader.read(&mut pages[length..])? {
            0 => return Ok(Contents::HugePages(pages, length)),
            more => length += more,
        }
    }
    // The file has grown since it was measured.
    read_to_limit(pages.chain(reader), length).map(Contents::Heap)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_file_is_read_whole_whatever_size_was_expected() {
        let bytes: Vec<u8> = (0..=u8::MAX).cycle().take(HUGE_PAGE + 7).collect();
        for expected in [1, bytes.len(), 2 * bytes.len()] {
            assert!(*read_large(&bytes[..], expected).unwrap() == bytes);
        }
    }
}
