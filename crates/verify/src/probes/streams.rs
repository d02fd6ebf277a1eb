//! Subscriptions in either era. Silence counts only once a reader has been told of the same change.

use std::time::Duration;

use scopewell_client::Call;
use scopewell_mcp::Era;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use crate::plan::Object;
use crate::reply::texts_of;
use crate::route::Request;
use crate::rules::{self, Rule};
use crate::run::Run;
use crate::wire::{Caller, REQUEST_TIME};

const OUTSIDERS_TRIED: usize = 3;
/// How long after a reader was told that nobody else may be.
const GRACE: Duration = Duration::from_millis(400);

pub(crate) struct Stream {
    pub(crate) caller: Caller,
    /// `None` once it has closed, or if it was refused.
    pub(crate) call: Option<Call>,
    pub(crate) heard: Vec<Value>,
}

impl Run<'_> {
    pub(crate) async fn try_subscriptions(&mut self) {
        if !self.has_subscriptions() {
            return;
        }
        let (plan, rule) = (self.plan, rules::SUBSCRIPTION_SCOPE);
        for page in plan.objects().filter(|page| page.change.is_some()) {
            let Some(uri) = &page.uri else { continue };
            let mut outsiders = Vec::new();
            for outsider in plan.readers().filter(|reader| !plan.has_page_at(reader, uri)).take(OUTSIDERS_TRIED) {
                outsiders.append(&mut self.listen(rule, outsider, page).await);
            }
            let Some(witnesses) = self.change(rule, page, "", &mut outsiders).await else { continue };
            for Stream { caller, heard, .. } in &outsiders {
                self.observed
                    .note(rule, is_about(heard, page).then(|| format!("{} was told that {page} changed", caller.name)));
            }
            for Stream { heard, .. } in &witnesses {
                let has_content = heard.iter().any(|message| page.is_marked_in(&texts_of(message)));
                self.observed.note(
                    rules::SUBSCRIPTION_CONTENT,
                    has_content.then(|| format!("a notification holds the text of {page}")),
                );
            }
        }
    }

    /// One stream in each era.
    pub(crate) async fn listen(&mut self, rule: Rule, name: &str, page: &Object) -> Vec<Stream> {
        let mut streams = Vec::new();
        for era in self.eras.clone() {
            let opened = async {
                let caller = self.fresh(name, era).await?;
                self.subscribe(caller, page).await
            };
            match timeout(REQUEST_TIME, opened).await {
                Ok(Ok(stream)) => streams.push(stream),
                Ok(Err(reason)) => self.observed.skip(rule, reason),
                Err(_) => self.observed.skip(rule, "a stream did not open in time"),
            }
        }
        streams
    }

    async fn subscribe(&self, caller: Caller, page: &Object) -> Result<Stream, String> {
        self.wire.spend(1).map_err(|error| error.to_string())?;
        let call = if caller.connection.era == Era::Modern {
            caller
                .connection
                .start(
                    "subscriptions/listen",
                    json!({"notifications": {"resourceSubscriptions": [page.uri]}}),
                    &caller.headers,
                )
                .await
        } else {
            self.wire
                .ask(&caller, "subscription", &Request::new("resources/subscribe", json!({"uri": page.uri})))
                .await;
            caller.connection.unsolicited(&caller.headers).await
        };
        let mut call = call.map_err(|error| error.to_string())?;
        let acknowledged = if caller.connection.era == Era::Modern { call.next().await.ok().flatten() } else { None };
        self.wire.event(json!({"event": "stream opened", "identity": caller.name, "uri": page.uri, "status": call.status, "first": acknowledged}));
        Ok(Stream { caller, call: call.is_stream().then_some(call), heard: Vec::new() })
    }

    /// Changes the page while a reader other than `excluded` listens. Returns that reader's streams if each was told,
    /// and by then `others` have heard all that they will.
    pub(crate) async fn change(
        &mut self,
        rule: Rule,
        page: &Object,
        excluded: &str,
        others: &mut [Stream],
    ) -> Option<Vec<Stream>> {
        let (Some(command), Some(reader)) = (&page.change, page.readers.iter().find(|reader| *reader != excluded))
        else {
            self.observed.skip(rule, format!("it needs a `change` command and a further reader for {page}"));
            return None;
        };
        let mut witnesses = self.listen(rule, reader, page).await;
        self.wire.event(json!({"event": "page changed", "uri": page.uri}));
        self.workplace.run(command, self.values(page)).await.map_err(|reason| self.observed.skip(rule, reason)).ok()?;
        let deadline = Instant::now() + REQUEST_TIME / 2;
        for witness in &mut witnesses {
            self.hear(witness, deadline, |heard| is_about(heard, page)).await;
        }
        if witnesses.is_empty() || !witnesses.iter().all(|witness| is_about(&witness.heard, page)) {
            self.observed
                .skip(rule, format!("{reader} was not told that {page} changed, so silence would show nothing"));
            return None;
        }
        tokio::time::sleep(GRACE).await;
        for other in others {
            self.hear(other, Instant::now() + GRACE / 20, |_| false).await;
        }
        Some(witnesses)
    }

    /// Reads until the stream closes, the deadline passes or `is_enough` says so.
    pub(crate) async fn hear(&self, stream: &mut Stream, deadline: Instant, is_enough: impl Fn(&[Value]) -> bool) {
        while !is_enough(&stream.heard)
            && Instant::now() < deadline
            && let Some(call) = &mut stream.call
            && let Ok(next) = timeout_at(deadline, call.next()).await
        {
            let message = next.ok().flatten();
            self.wire.event(json!({"event": if message.is_some() { "notification" } else { "stream closed" }, "identity": stream.caller.name, "message": message}));
            match message {
                Some(message) => stream.heard.push(message),
                None => stream.call = None,
            }
        }
    }
}

pub(crate) fn is_about(heard: &[Value], page: &Object) -> bool {
    heard.iter().any(|message| {
        message.pointer("/params/uri").is_some_and(|uri| uri.as_str() == page.uri.as_deref())
            || page.is_marked_in(&texts_of(message))
    })
}
