//! Questions that had no good match wait here, so that no reply waits for their storing and their order is lost.

use std::collections::HashMap;

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use scopewell_store::{GapRun, Store, Unanswered, UnansweredBatch};

#[derive(Default)]
pub(crate) struct UnansweredQueue {
    waiting: Mutex<HashMap<(Tenant, GapRun), UnansweredBatch>>,
    /// A node that is closing must not end before a write that has begun.
    writing: Mutex<()>,
}

impl UnansweredQueue {
    pub(crate) fn add(&self, tenant: &Tenant, run: GapRun, question: Unanswered) {
        self.waiting.lock().entry((tenant.clone(), run)).or_default().add(question);
    }

    /// It blocks. What cannot be written is lost, since it is only a count.
    pub(crate) fn write_to(&self, store: &Store) {
        let _writing = self.writing.lock();
        let waiting = std::mem::take(&mut *self.waiting.lock());
        for ((tenant, run), batch) in waiting {
            if let Err(error) = store.keep_gaps(&tenant, run, batch) {
                tracing::warn!("some unanswered questions were not kept: {error}");
            }
        }
    }
}
