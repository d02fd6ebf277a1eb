//! How far a publish or other long work has come, for whoever waits for it.

use std::fmt;
use std::sync::{Mutex, PoisonError};

#[derive(Debug, Default)]
pub struct Progress(Mutex<(&'static str, usize, usize)>);

impl Progress {
    /// Begins a stage of `total` steps.
    pub fn begin(&self, stage: &'static str, total: usize) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = (stage, 0, total);
    }

    pub fn step(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).1 += 1;
    }

    /// From 0 to 1, or nothing if the stage's length is not known.
    pub fn share_done(&self) -> Option<f64> {
        let (_, done, total) = *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        (total > 0).then(|| done.min(total) as f64 / total as f64)
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            (stage, _, 0) => write!(formatter, "{stage}…"),
            (stage, done, total) => write!(formatter, "{stage}: {done} of {total}"),
        }
    }
}
