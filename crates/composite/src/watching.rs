//! What each member has to tell one stream.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::{BoxFuture, select_all, try_join_all};
use scopewell_gate::{Backend, Decision, Failure, Notice, Subscriptions, Watcher};
use scopewell_mcp::{Query, Section};
use scopewell_scope::Project;
use scopewell_store::Outcome;

use crate::members::{Members, is_page};

const RECHECK_PERIOD: Duration = Duration::from_secs(5);

pub(crate) struct CompositeWatcher {
    members: Members,
    lists: Vec<Section>,
    pages: Box<dyn Watcher>,
    servers: BTreeMap<Project, Box<dyn Watcher>>,
    /// The servers that had something for the caller when they were last told, and those that have now.
    told: Vec<Project>,
    seen: Option<Vec<Project>>,
    has_waited: bool,
}

impl CompositeWatcher {
    pub(crate) fn new(members: Members, decision: &mut Decision<'_>, lists: &[Section]) -> Result<Self, Failure> {
        let pages = members.docs.watch(decision, &mut lists.to_vec())?;
        let servers = BTreeMap::new();
        let mut watcher =
            Self { members, lists: lists.to_vec(), pages, servers, told: Vec::new(), seen: None, has_waited: false };
        watcher.told = watcher.follow_access(decision);
        Ok(watcher)
    }

    /// Watches just the servers that have a rule for the caller now, and names them.
    fn follow_access(&mut self, decision: &mut Decision<'_>) -> Vec<Project> {
        let mut servers = BTreeMap::new();
        for guard in self.members.guards() {
            if guard.has_rules_for(decision) {
                let known = self.servers.remove(guard.name());
                let watcher = known.or_else(|| guard.watch(decision, &mut self.lists.clone()).ok());
                servers.extend(watcher.map(|watcher| (guard.name().clone(), watcher)));
            }
        }
        decision.event.deployment = None;
        self.servers = servers;
        self.servers.keys().cloned().collect()
    }
}

impl Watcher for CompositeWatcher {
    fn notices(&mut self, decision: &mut Decision<'_>, subscriptions: &Subscriptions) -> Result<Vec<Notice>, Failure> {
        let seen = self.follow_access(decision);
        let mut of_pages = Subscriptions::new();
        let mut of_servers = BTreeMap::<Project, Subscriptions>::new();
        for (uri, fingerprint) in subscriptions {
            if is_page(uri) {
                of_pages.insert(uri.clone(), *fingerprint);
            } else if let Ok(guard) = self.members.only_one_for(decision, &Query::Read(uri.clone())) {
                of_servers.entry(guard.name().clone()).or_default().insert(uri.clone(), *fingerprint);
            } else {
                return Ok(vec![Notice::Lost(
                    vec![uri.clone()],
                    Failure::NoSuchResource(Outcome::Denied, String::new()),
                )]);
            }
        }
        let mut notices = self.pages.notices(decision, &of_pages)?;
        for (name, watcher) in &mut self.servers {
            // One server's fault is not the stream's.
            notices.extend(watcher.notices(decision, &of_servers.remove(name).unwrap_or_default()).unwrap_or_default());
        }
        if seen != self.told {
            notices.extend(self.lists.iter().map(|list| Notice::ListChanged(*list)));
        }
        self.seen = Some(seen);
        let mut announced = Vec::new();
        notices.retain(|notice| match notice {
            Notice::ListChanged(list) if announced.contains(list) => false,
            Notice::ListChanged(list) => {
                announced.push(*list);
                true
            }
            _ => true,
        });
        Ok(notices)
    }

    fn mark_told(&mut self) {
        if let Some(seen) = self.seen.take() {
            self.told = seen;
        }
        self.pages.mark_told();
        for watcher in self.servers.values_mut() {
            watcher.mark_told();
        }
    }

    fn wait(&mut self) -> BoxFuture<'_, Result<(), Failure>> {
        Box::pin(async move {
            let is_first = !std::mem::replace(&mut self.has_waited, true);
            let waits = self.servers.values_mut().map(|watcher| watcher.wait());
            // A stream is handed over after its first wait, when each server should be watching.
            if is_first {
                return try_join_all(waits).await.map(drop);
            }
            // A policy that is reloaded can give the caller a server, with no change to their access.
            let soon: BoxFuture<'_, _> = Box::pin(async {
                tokio::time::sleep(RECHECK_PERIOD).await;
                Ok(())
            });
            select_all(waits.chain([soon])).await.0
        })
    }
}
