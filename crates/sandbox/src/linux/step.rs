//! A system call's error says little without the step that it was for.

use std::fmt::Display;
use std::io;

pub(super) trait Step<T> {
    /// `step` is written to follow "cannot".
    fn step(self, step: impl Display) -> io::Result<T>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step(self, step: impl Display) -> io::Result<T> {
        self.map_err(|error| io::Error::other(format!("cannot {step}: {error}")))
    }
}
