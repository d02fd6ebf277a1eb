//! What a serving process does for the log besides writing it: signing it, indexing it, pruning it and pushing it.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use scopewell_egress::http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use scopewell_egress::{Client, Destination, Limits, SecretSource, without_secrets};
use scopewell_problem::Problem;
use scopewell_store::{Actor, ExportFormat, Store, StoreError};
use serde::Deserialize;
use tokio::task::block_in_place;
use url::Url;

const CHECKPOINT_PERIOD: Duration = Duration::from_secs(60);
const INDEX_PERIOD: Duration = Duration::from_secs(10);
const PRUNE_PERIOD: Duration = Duration::from_hours(1);
const PUSH_PERIOD: Duration = Duration::from_secs(2);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(60);
const PUSH_LIMITS: Limits = Limits { time: Duration::from_secs(30), bytes: 1 << 20 };

/// The `[audit.push]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PushConfig {
    pub url: Url,
    #[serde(default)]
    pub format: ExportFormat,
    #[serde(default)]
    pub headers: BTreeMap<String, SecretSource>,
}

/// Starts tasks that last as long as the runtime.
pub fn keep_log(
    store: &Arc<Store>,
    actor: &Actor,
    retention_days: Option<NonZeroU16>,
    push: Option<&PushConfig>,
) -> Result<(), Problem> {
    let signer = Arc::clone(store);
    tokio::spawn(every(CHECKPOINT_PERIOD, move || signer.checkpoint().map(drop)));
    let indexer = Arc::clone(store);
    tokio::spawn(every(INDEX_PERIOD, move || indexer.index_log()));
    if let Some(days) = retention_days {
        let store = Arc::clone(store);
        let actor = actor.clone();
        let kept = SignedDuration::from_hours(24 * i64::from(days.get()));
        tokio::spawn(every(PRUNE_PERIOD, move || store.prune(&actor, None, Timestamp::now() - kept).map(drop)));
    }
    if let Some(push) = push {
        tokio::spawn(keep_pushing(Pusher::new(store, actor, push)?));
    }
    Ok(())
}

async fn every(period: Duration, work: impl Fn() -> Result<(), StoreError>) {
    loop {
        if let Err(error) = block_in_place(&work) {
            tracing::warn!("{error}");
        }
        tokio::time::sleep(period).await;
    }
}

async fn keep_pushing(pusher: Pusher) {
    let mut pause = PUSH_PERIOD;
    loop {
        let pushed = pusher.push().await.inspect_err(|problem| tracing::warn!("{problem}; it will be tried again"));
        pause = if pushed.is_ok() { PUSH_PERIOD } else { LONGEST_RETRY_PAUSE.min(pause * 2) };
        tokio::time::sleep(pause).await;
    }
}

/// Sends every event at least once. The place in the log moves only after the receiver has accepted a batch.
pub struct Pusher {
    store: Arc<Store>,
    config: PushConfig,
    client: Client,
}

impl Pusher {
    /// It fails if a header's secret is missing.
    pub fn new(store: &Arc<Store>, actor: &Actor, config: &PushConfig) -> Result<Self, Problem> {
        store.record(actor.event("audit/push", None))?;
        let client = Client::naming(Destination::of(&config.url));
        let pusher = Self { store: Arc::clone(store), config: config.clone(), client };
        pusher.headers().map(|_| pusher)
    }

    /// Returns how many events it sent.
    pub async fn push(&self) -> Result<usize, Problem> {
        let url = &self.config.url;
        let mut sent = 0;
        while let Some(mut batch) = block_in_place(|| self.store.unsent(&without_secrets(url)))? {
            let mut body = Vec::new();
            sent += batch.events.len();
            self.config.format.write(&mut body, batch.events.drain(..)).map_err(failed)?;
            let reply =
                self.client.exchange(Method::POST, url, self.headers()?, body, PUSH_LIMITS).await.map_err(failed)?;
            if !reply.status.is_success() {
                return Err(failed(format_args!("the receiver answered {}", reply.status)));
            }
            block_in_place(|| self.store.mark_sent(&batch))?;
        }
        Ok(sent)
    }

    fn headers(&self) -> Result<HeaderMap, Problem> {
        let media_type = if self.config.format == ExportFormat::Csv { "text/csv" } else { "application/x-ndjson" };
        let mut headers = HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static(media_type))]);
        for (name, source) in &self.config.headers {
            headers.insert(
                HeaderName::try_from(name).map_err(failed)?,
                source.read().map_err(failed)?.parse().map_err(failed)?,
            );
        }
        Ok(headers)
    }
}

fn failed(cause: impl std::fmt::Display) -> Problem {
    Problem::new(
        format!("cannot push the log: {cause}"),
        "check [audit.push]; nothing is lost, and the next push resumes here",
    )
}
