//! Parallel work on scoped threads.

use std::{panic, thread};

/// Starting a thread takes longer than reading fewer than this number of files.
const MIN_ITEMS_PER_THREAD: usize = 12;
const MIN_SYNCS_PER_THREAD: usize = 4;
const MAX_SYNC_THREADS: usize = 8;

/// Applies `transform` to each of `items` on up to one thread per CPU, and returns the results in
/// the order of `items`.
pub fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    transform: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    if items.len() < 2 * MIN_ITEMS_PER_THREAD {
        return items.iter().map(transform).collect();
    }
    let cpu_count = thread::available_parallelism().map_or(1, usize::from);
    map_chunks(items, items.len().div_ceil(cpu_count).max(MIN_ITEMS_PER_THREAD), transform)
}

/// Like [`map_in_parallel`], for a `transform` that syncs a file. Such a thread mostly waits, and
/// the file system can combine concurrent syncs, so the number of CPUs is not the limit.
pub(super) fn map_with_concurrent_syncs<T: Sync, R: Send>(
    items: &[T],
    transform: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    map_chunks(items, items.len().div_ceil(MAX_SYNC_THREADS).max(MIN_SYNCS_PER_THREAD), transform)
}

/// Applies `transform` to each of `items`, on one thread for every `chunk_size` items.
fn map_chunks<T: Sync, R: Send>(
    items: &[T],
    chunk_size: usize,
    transform: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let map_chunk = |chunk: &[T]| chunk.iter().map(&transform).collect::<Vec<R>>();
    let mut chunks = items.chunks(chunk_size);
    let first_chunk = chunks.next().unwrap_or_default();
    thread::scope(|scope| {
        let handles: Vec<_> = chunks.map(|chunk| scope.spawn(|| map_chunk(chunk))).collect();
        let mut results = map_chunk(first_chunk);
        for handle in handles {
            results.extend(handle.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        results
    })
}

/// Runs `task` while another thread runs `prefetch`, which caches results that `task` will need.
pub fn run_with_prefetch<R>(prefetch: impl FnOnce() + Send, task: impl FnOnce() -> R) -> R {
    thread::scope(|scope| {
        scope.spawn(prefetch);
        task()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_item_order() {
        for item_count in [0, 1, 24, 101] {
            let items: Vec<usize> = (0..item_count).collect();
            assert_eq!(map_in_parallel(&items, |item| *item), items);
            assert_eq!(map_with_concurrent_syncs(&items, |item| *item), items);
        }
    }
}
