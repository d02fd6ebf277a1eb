//! What a guarded server says of its own accord, for one stream. It carries no content but a URI or a log line (N1–N3).

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use scopewell_catalogue::{Catalogue, digest_of};
use scopewell_gate::{Decision, Failure, Notice, Subscriptions, Watcher};
use scopewell_identity::Token;
use scopewell_mcp::Section;
use scopewell_policy::{Judge, Scrubber, Treatment};
use scopewell_store::{Event, Outcome};
use serde_json::Value;
use tokio::sync::broadcast;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::inspection::Inspection;
use crate::link::Link;
use crate::results;
use crate::upstream::Upstream;

const CHECK_PERIOD: Duration = Duration::from_secs(1);

pub(crate) struct UpstreamWatcher {
    upstream: Arc<Upstream>,
    lists: Vec<Section>,
    /// What the client was last told about, and what it is about to be.
    told: View,
    seen: Option<View>,
    /// Nothing while no rule is for the caller, since the server is then not contacted.
    wanted: Option<Wanted>,
    connection: Option<(Arc<Link>, broadcast::Receiver<Value>)>,
    next_check: Instant,
    checking: Option<JoinHandle<Option<Arc<Link>>>>,
    /// The server's last notification. It is acted on only once the check that it caused has ended.
    heard: Option<Value>,
}

struct View {
    live: Option<Arc<Catalogue>>,
    /// A digest of what the caller can see of each of the lists.
    digests: Vec<String>,
}

#[derive(Clone)]
struct Wanted {
    /// It names the caller.
    event: Event,
    token: Option<Arc<Token>>,
    uris: Vec<String>,
}

impl UpstreamWatcher {
    pub(crate) fn new(upstream: Arc<Upstream>, judge: Judge<'_>, lists: &[Section]) -> Self {
        let lists = lists.to_vec();
        let told = View { live: None, digests: digests(judge, &lists) };
        let next_check = Instant::now();
        Self {
            upstream,
            lists,
            told,
            seen: None,
            wanted: None,
            connection: None,
            next_check,
            checking: None,
            heard: None,
        }
    }

    /// A change that only others can see is not announced.
    fn compare(
        &mut self,
        judge: Judge<'_>,
        live: &Arc<Catalogue>,
        given: Arc<Scrubber>,
        subscriptions: &Subscriptions,
    ) -> Vec<Notice> {
        let heard = self.heard.as_ref().unwrap_or(&Value::Null);
        let method = heard.get("method").and_then(Value::as_str).unwrap_or_default();
        let mut notices = Vec::new();
        if method == "notifications/message" && judge.has_rules() {
            let treatment = if judge.inspects_results() { Treatment::Redact } else { Treatment::Pass };
            let mut params = results::notice(heard);
            Inspection { given, treatment, has_redacted: false }.redact(&mut params);
            notices.push(Notice::Log(params));
        } else if method == "notifications/resources/updated"
            && let Some(Ok(permit)) = heard.pointer("/params/uri").and_then(Value::as_str).map(|uri| judge.read(uri))
            && subscriptions.contains_key(&permit.uris().concat())
        {
            notices.push(Notice::Updated(permit.uris().concat(), None));
        }
        let digests = digests(judge, &self.lists);
        // The server's own word is passed on only where it cannot tell of such a change.
        let is_unchanged = self.told.live.as_ref().is_some_and(|told| Arc::ptr_eq(told, live));
        for ((list, told), seen) in self.lists.iter().zip(&self.told.digests).zip(&digests) {
            if told != seen || (is_unchanged && method == list.changed_method()) {
                notices.push(Notice::ListChanged(*list));
            }
        }
        self.seen = Some(View { live: Some(Arc::clone(live)), digests });
        notices
    }

    /// Waits for the server's next notification, or for the time to check on it.
    async fn next_heard(&mut self) -> Result<Option<Value>, Failure> {
        let due = tokio::time::sleep_until(self.next_check);
        let Some((_, notifications)) = &mut self.connection else {
            due.await;
            return Ok(None);
        };
        tokio::select! {
            () = due => Ok(None),
            heard = notifications.recv() => heard.map(Some).map_err(|_| Failure::TooMany("notifications are unread")),
        }
    }
}

impl Watcher for UpstreamWatcher {
    fn notices(&mut self, decision: &mut Decision<'_>, subscriptions: &Subscriptions) -> Result<Vec<Notice>, Failure> {
        let upstream = Arc::clone(&self.upstream);
        let (has_rules, lost) = upstream.judge(decision, None, |judge| {
            let lost: Vec<_> = subscriptions.keys().filter(|uri| judge.read(uri).is_err()).cloned().collect();
            Ok((judge.has_rules(), lost))
        })?;
        if !lost.is_empty() {
            return Ok(vec![Notice::Lost(lost, Failure::NoSuchResource(Outcome::Denied, String::new()))]);
        }
        let uris: Vec<_> = subscriptions.keys().cloned().collect();
        // A subscription that was made through another node is watched from now, and not from the next check.
        if self.wanted.as_ref().is_some_and(|wanted| wanted.uris != uris) {
            self.next_check = Instant::now();
        }
        self.wanted =
            has_rules.then(|| Wanted { event: decision.event.clone(), token: decision.token().cloned(), uris });
        let live = match &self.connection {
            _ if !has_rules => Arc::<Catalogue>::default(),
            Some((link, _)) if self.checking.is_none() => link.live(),
            // Nothing is known of a server that is away, or not yet of one that is being checked.
            _ => return Ok(Vec::new()),
        };
        let given = match upstream.links.scrubber(decision.event, &[]) {
            Ok(given) => given,
            Err(_) if !has_rules => Arc::default(),
            Err(_) => return Ok(Vec::new()),
        };
        upstream.judge(decision, Some(&live), |judge| Ok(self.compare(judge, &live, given, subscriptions)))
    }

    fn mark_told(&mut self) {
        if let Some(seen) = self.seen.take() {
            self.told = seen;
            self.heard = None;
        }
    }

    /// Connecting can take long, so it runs on a task that outlasts a cancelled wait.
    fn wait(&mut self) -> BoxFuture<'_, Result<(), Failure>> {
        Box::pin(async move {
            if self.checking.is_none() {
                self.heard = self.next_heard().await?;
                self.next_check = Instant::now() + CHECK_PERIOD;
                self.checking = Some(tokio::spawn(check(Arc::clone(&self.upstream), self.wanted.clone())));
            }
            let Some(checking) = &mut self.checking else { return Ok(()) };
            let link = checking.await.unwrap_or_default();
            self.checking = None;
            let known = self.connection.take();
            let Some(link) = link else { return Ok(()) };
            let known = known.filter(|(known, _)| Arc::ptr_eq(known, &link));
            self.connection = known.or_else(|| Some((Arc::clone(&link), link.notices.subscribe())));
            Ok(())
        })
    }
}

/// The caller's connection, with its catalogue up to date and the server watching their resources.
async fn check(upstream: Arc<Upstream>, wanted: Option<Wanted>) -> Option<Arc<Link>> {
    let Wanted { event, token, uris } = wanted?;
    let link = upstream.links.connect(&event, token.as_ref(), &*upstream.pinned().ok()?).await.ok()?;
    for uri in uris {
        let _ = link.watch(&uri).await;
    }
    Some(link)
}

fn digests(judge: Judge<'_>, lists: &[Section]) -> Vec<String> {
    let digest = |list: &Section| {
        let templates = (*list == Section::Resources).then_some(Section::Templates);
        digest_of(&[*list].into_iter().chain(templates).flat_map(|section| judge.list(section)).cloned().collect())
    };
    lists.iter().map(digest).collect()
}
