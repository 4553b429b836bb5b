//! Spreads files over threads, with bounded memory and results in order.

use std::cmp::Reverse;
use std::io;

use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::threads;

/// The most bytes in flight, unless one file is larger. A batch's output is held until it is done.
const BATCH_BYTES: u64 = 64 << 20;
/// What opening a file costs, as the bytes that could be checked meanwhile.
const BYTES_A_FILE: u64 = 4 << 10;
/// Less work than this is done before threads could start.
const FEWEST_PARALLEL_BYTES: u64 = 64 << 10;

/// Readies the threads, of which this is one, and says whether files of these sizes are worth
/// spreading over them.
pub(super) fn start_threads(
    jobs: Option<u16>,
    sizes: impl Iterator<Item = u64>,
) -> io::Result<bool> {
    threads::ready_heap();
    threads::start_on_demand(jobs.map_or(0, usize::from));
    let (files, total) = sizes.fold((0, 0), |(files, total), size| (files + 1, total + cost(size)));
    let is_worth_it = files > 1 && total >= FEWEST_PARALLEL_BYTES;
    if is_worth_it {
        threads::start()?;
    }
    Ok(is_worth_it)
}

fn cost(size: u64) -> u64 {
    size.min(BATCH_BYTES) + BYTES_A_FILE
}

/// Consecutive runs of `items` that each fit in memory together.
pub(super) fn batches<T>(mut items: &[T], size: impl Fn(&T) -> u64) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut total = 0;
        let fitting = items.iter().take_while(|item| {
            total += cost(size(item));
            total <= BATCH_BYTES
        });
        items.split_off(..fitting.count().max(1))
    })
}

/// Maps a batch in parallel. The largest go first, so that none is left to run alone at the end.
pub(super) fn map<T: Sync, R: Send>(
    batch: &[T],
    size: impl Fn(&T) -> u64,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut order: Vec<usize> = (0..batch.len()).collect();
    order.sort_by_key(|&index| Reverse(size(&batch[index])));
    let mut results: Vec<_> =
        order.into_iter().par_bridge().map(|index| (index, work(&batch[index]))).collect();
    results.sort_by_cached_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_keep_the_order_and_the_cap() {
        let third = BATCH_BYTES / 3;
        let sizes = [1, third, third, third, BATCH_BYTES * 9, 2, 3];
        let batches: Vec<_> = batches(&sizes, |&size| size).collect();
        assert_eq!(batches, [&sizes[..3], &sizes[3..4], &sizes[4..5], &sizes[5..]]);
    }

    #[test]
    fn results_are_in_the_order_of_the_batch() {
        assert_eq!(map(&[2, 9, 1, 5], |&size| size, |size| size * 10), [20, 90, 10, 50]);
    }
}
