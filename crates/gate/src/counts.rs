//! How many of something each user has at once.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

/// By whatever tells one user from another.
#[derive(Clone, Default)]
pub(crate) struct Counts(Arc<Mutex<HashMap<String, usize>>>);

/// One of a user's, until it is dropped.
pub(crate) struct Counted {
    counts: Counts,
    user: String,
}

impl Counts {
    /// Nothing, if the user has `most` already.
    pub(crate) fn take(&self, user: String, most: usize) -> Option<Counted> {
        let mut counts = self.0.lock();
        let count = counts.entry(user.clone()).or_default();
        if *count >= most {
            return None;
        }
        *count += 1;
        Some(Counted { counts: self.clone(), user })
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        let mut counts = self.counts.0.lock();
        match counts.get_mut(&self.user) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(counts.remove(&self.user)),
        }
    }
}
