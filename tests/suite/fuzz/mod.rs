//! Seeded fuzz targets. `SKILLTAILOR_FUZZ_ITERATIONS` sets the number of seeds for each target.

mod patch_formats;
mod rules;
mod splice;
mod three_way_merge;

use std::{env, panic};

use fastrand::Rng;

const DEFAULT_ITERATIONS: u64 = 500;

/// Calls `run_iteration` once for each seed from 0, and reports the seed of a failure.
fn for_each_seed(run_iteration: impl Fn(&mut Rng) + panic::RefUnwindSafe) {
    let iterations = match env::var("SKILLTAILOR_FUZZ_ITERATIONS") {
        Ok(text) => text.parse().expect("SKILLTAILOR_FUZZ_ITERATIONS should be an integer"),
        Err(_) => DEFAULT_ITERATIONS,
    };
    for seed in 0..iterations {
        let result = panic::catch_unwind(|| run_iteration(&mut Rng::with_seed(seed)));
        assert!(result.is_ok(), "the fuzz target failed with seed {seed}");
    }
}
