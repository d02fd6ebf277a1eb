//! Readers who keep asking while a test does harm, and the check of all that they were told.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use super::{BILLING, Client, Installation, wait_until};

#[derive(Default)]
pub(crate) struct Load {
    served: AtomicUsize,
    refused: AtomicUsize,
    is_over: AtomicBool,
}

impl Load {
    /// No reply may be wrong, each that gave the page must be in the log, and the log must verify. Each client's
    /// requests must be those of the user `load`.
    pub(crate) fn during(installation: &Installation, clients: &[Client], harm: impl FnOnce(&Self)) {
        let load = Self::default();
        let right = clients[0].read(BILLING).text;
        assert!(right.contains("Invoices come monthly"));
        let next = AtomicUsize::new(0);
        let work = |client: &Client| {
            let mut misses = Vec::new();
            while !load.is_over.load(SeqCst) {
                // Every other request names a page of its own, by which its event is known.
                let miss = format!("docs://handbook/v2/en/page-{}", next.fetch_add(1, SeqCst));
                for uri in [BILLING, &miss] {
                    match client.try_request("resources/read", serde_json::json!({"uri": uri})) {
                        Ok(reply) if reply.status == 200 && uri == BILLING => {
                            assert_eq!(reply.text, right);
                            load.served.fetch_add(1, SeqCst);
                        }
                        Ok(reply) if reply.status == 200 => misses.push(miss.clone()),
                        other => {
                            assert!(
                                other.iter().all(|reply| reply.status >= 500 && !reply.text.contains("Invoices")),
                                "{other:?}"
                            );
                            load.refused.fetch_add(1, SeqCst);
                            std::thread::sleep(std::time::Duration::from_millis(5));
                        }
                    }
                }
            }
            misses
        };
        let misses: Vec<_> = std::thread::scope(|threads| {
            let workers: Vec<_> = clients.iter().map(|client| threads.spawn(|| work(client))).collect();
            let harmed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                load.await_service();
                harm(&load);
                load.await_service();
            }));
            load.is_over.store(true, SeqCst);
            harmed.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
        });
        let mut logged = HashMap::<_, usize>::new();
        for mut event in installation.events("--user load") {
            *logged.entry(event["target"].take()).or_default() += 1;
        }
        assert!(logged[&BILLING.into()] > load.served.load(SeqCst));
        misses.into_iter().for_each(|uri| assert!(logged.contains_key(&uri.as_str().into()), "{uri} has no event"));
        installation.run("audit verify");
    }

    pub(crate) fn await_service(&self) {
        let before = self.served.load(SeqCst);
        wait_until(|| self.served.load(SeqCst) > before + 50);
    }

    pub(crate) fn await_refusal(&self) {
        let before = self.refused.load(SeqCst);
        wait_until(|| self.refused.load(SeqCst) > before);
    }
}
