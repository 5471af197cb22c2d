//! A thread-safe cache that is not locked while a value is computed.

use std::{
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use foldhash::HashMap;

/// Locks `mutex` and ignores poisoning, because a cache stays valid after a thread has panicked.
pub fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A map that computes the value for each key at most once.
#[derive(Debug)]
pub struct OnceMap<K, V> {
    cells: Mutex<HashMap<K, Arc<OnceLock<V>>>>,
}

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        Self { cells: Mutex::default() }
    }
}

impl<K: Clone + Eq + Hash, V: Clone> OnceMap<K, V> {
    /// Returns the value for `key` if it has been computed. Does not wait for a computation.
    pub fn get(&self, key: &K) -> Option<V> {
        lock_mutex(&self.cells).get(key)?.get().cloned()
    }

    /// Returns the value for `key`, and calls `compute` if no value is cached.
    ///
    /// A thread that requests the same `key` during `compute` waits for that result instead of
    /// repeating the work. Requests for other keys do not wait.
    pub fn get_or_compute(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(lock_mutex(&self.cells).entry(key).or_default());
        cell.get_or_init(compute).clone()
    }

    /// Returns a copy of each entry whose computation has finished.
    pub fn list_entries(&self) -> Vec<(K, V)> {
        let cells = lock_mutex(&self.cells);
        cells.iter().filter_map(|(key, cell)| Some((key.clone(), cell.get()?.clone()))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn map_is_unlocked_during_computation() {
        let map = OnceMap::default();
        let value = map.get_or_compute("outer", || {
            assert_eq!((map.get(&"outer"), map.list_entries()), (None, Vec::new()));
            map.get_or_compute("inner", || 1) + 1
        });
        assert_eq!((value, map.get_or_compute("outer", || 0)), (2, 2));
    }
}
