//! The calls in flight on this node, and the answers and cancellations that they wait for.

use std::collections::HashMap;

use parking_lot::Mutex;
use scopewell_store::Store;
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::block_in_place;

use crate::counts::Counts;

#[derive(Default)]
pub(crate) struct Calls {
    pub(crate) by_user: Counts,
    /// By an address that names the caller, the session and the message's id.
    waiting: Mutex<HashMap<String, watch::Sender<Option<Value>>>>,
    /// Held from taking messages out of the store until they are delivered.
    collecting: Mutex<()>,
}

/// Where one message of the client's will arrive.
#[derive(Clone)]
pub(crate) struct Inbox(watch::Receiver<Option<Value>>);

impl Calls {
    pub(crate) fn wait_at(&self, address: String) -> Inbox {
        Inbox(self.waiting.lock().entry(address).or_default().subscribe())
    }

    /// Whether a call on this node was waiting for it.
    pub(crate) fn deliver(&self, address: &str, message: Value) -> bool {
        self.waiting.lock().remove(address).is_some_and(|waiting| waiting.send(Some(message)).is_ok())
    }

    /// Delivers what other nodes have received for this one's calls. If that fails, it is tried again soon.
    pub(crate) fn collect(&self, store: &Store) {
        let addresses: Vec<_> = {
            let mut waiting = self.waiting.lock();
            waiting.retain(|_, sender| !sender.is_closed());
            waiting.keys().cloned().collect()
        };
        if addresses.is_empty() {
            return;
        }
        block_in_place(|| {
            let _collecting = self.collecting.lock();
            for (address, message) in store.take_call_messages(addresses).unwrap_or_default() {
                self.deliver(&address, serde_json::from_str(&message).unwrap_or_default());
            }
        });
    }
}

impl Inbox {
    pub(crate) fn has_message(&self) -> bool {
        self.0.borrow().is_some()
    }

    /// It is safe to cancel.
    pub(crate) async fn receive(&mut self) -> Value {
        self.0.wait_for(Option::is_some).await.ok().and_then(|message| message.clone()).unwrap_or_default()
    }
}
