//! Times things in turn, so that noise falls on all of them alike.

use std::hint::black_box;
use std::time::Instant;

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

/// The median seconds of each job.
pub fn race(rounds: usize, jobs: &[&dyn Fn()]) -> Vec<f64> {
    let rounds: Vec<Vec<f64>> = (0..rounds).map(|_| jobs.iter().map(seconds).collect()).collect();
    (0..jobs.len()).map(|job| median(rounds.iter().map(|round| round[job]).collect())).collect()
}
