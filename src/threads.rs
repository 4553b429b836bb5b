//! Shares work among only as many threads as it is worth.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// As much as the main thread has on Linux, so that no file fares worse on another.
const STACK_BYTES: usize = 8 << 20;

/// The largest block that the allocator is led to keep for reuse.
const REUSED_BYTES: usize = 16 << 20;

/// glibc hands back the memory of each function, only to fault it in again for the next, until it
/// has freed a larger block. A second block then grows this thread's heap in one step.
pub fn ready_heap() {
    for bytes in [REUSED_BYTES, REUSED_BYTES / 2] {
        let mut block = Vec::<u8>::new();
        _ = block.try_reserve_exact(bytes);
        drop(std::hint::black_box(block));
    }
}

/// The size of the pool that the command has yet to start. A program that uses the library has its own.
static UNSTARTED: Mutex<Option<usize>> = Mutex::new(None);

/// Has the pool start once some work is worth it. With 0, it has a thread for each core.
pub fn start_on_demand(threads: usize) {
    *UNSTARTED.lock().unwrap_or_else(PoisonError::into_inner) = Some(threads);
}

/// Starts the pool, with this thread in it, unless that has been done.
pub fn start() -> io::Result<()> {
    let mut unstarted = UNSTARTED.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(wanted) = *unstarted else { return Ok(()) };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if wanted == 0 { cores() } else { wanted };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    (pool.start_handler(|_| ready_heap()).use_current_thread().build_global())
        .map_err(|cause| io::Error::other(format!("cannot start threads: {cause}")))?;
    *unstarted = None;
    Ok(())
}

/// Whether another thread can be had without starting it.
pub fn are_started() -> bool {
    UNSTARTED.lock().unwrap_or_else(PoisonError::into_inner).is_none()
}

/// `wanted` threads, or as many as there are.
pub fn worth_using(wanted: usize) -> usize {
    if wanted <= 1 || start().is_err() { 1 } else { wanted.min(rayon::current_num_threads()) }
}

/// Maps `items` on at most `threads` threads, each with one state for all the items that it takes.
pub fn map<T: Sync, S, R: Send>(
    items: &[T],
    threads: usize,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_turns = |_| {
        let (mut state, mut results) = (None, Vec::new());
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && let Some(item) = items.get(index)
        {
            results.push((index, work(state.get_or_insert_with(&new_state), item)));
        }
        results
    };
    let mut results = match threads.min(items.len()) {
        0 | 1 => take_turns(0),
        threads => (0..threads).into_par_iter().flat_map_iter(take_turns).collect(),
    };
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
