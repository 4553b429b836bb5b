//! Gives a thread's heap huge pages. Faulting in a large syntax tree page by page takes a fifth of
//! a run.

/// Less would not hold a whole huge page.
const FEWEST_BYTES: u64 = 4 << 20;
/// glibc keeps no larger block for reuse.
const MOST_BYTES: u64 = 30 << 20;

/// Asks for huge pages under the next `bytes` that this thread allocates. It is only a hint.
pub(super) fn expect(bytes: u64) {
    if bytes < FEWEST_BYTES {
        return;
    }
    let block = || std::hint::black_box(Vec::<u8>::with_capacity(bytes.min(MOST_BYTES) as usize));
    // Once it has freed a block of some size, glibc serves the next from the heap, and keeps it.
    drop(block());
    advise(block());
}

#[cfg(target_os = "linux")]
fn advise(mut block: Vec<u8>) {
    const LARGEST_PAGE: usize = 64 << 10;
    let (start, length) = (block.as_mut_ptr(), block.capacity() - 2 * LARGEST_PAGE);
    let first_page = start.wrapping_add(start.align_offset(LARGEST_PAGE));
    // SAFETY: the range lies in `block`, and this advice changes neither contents nor access.
    unsafe { libc::madvise(first_page.cast(), length, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: Vec<u8>) {}
