//! Shares work among only as many threads as it is worth.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// `wanted` threads, or as many as there are. The pool is not started for one.
pub fn worth_using(wanted: usize) -> usize {
    if wanted <= 1 { 1 } else { wanted.min(rayon::current_num_threads()) }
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
