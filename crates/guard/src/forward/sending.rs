//! One trip to the server, and what it says before its answer.

use std::sync::Arc;
use std::time::Duration;

use scopewell_client::{Call, ClientError, HeaderMap, Received};
use scopewell_egress::http::HeaderName;
use scopewell_gate::{Failure, Record};
use scopewell_mcp::{
    CAPABILITIES_KEY, Era, LOG_LEVEL_KEY, Query, Section, declare_capabilities, framing, parameter_headers,
};
use scopewell_policy::{Permit, Question};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::Forwarding;
use crate::link::{Link, TurnedAway, parsed};
use crate::results::{self, Given, Response, permit};
use crate::supplies::Supplied;

enum Heard {
    /// A request or a notification.
    Said(Value),
    /// With the response, if there was one.
    End(Option<Received>),
}

impl Forwarding<'_> {
    /// A request is sent again only if the server turns away whatever comes with that session or token.
    pub(super) async fn send(&mut self, link: &mut Arc<Link>, permitted: &Permit) -> Result<Given, Failure> {
        let Self { upstream, query, .. } = *self;
        let mut answer = self.attempt(link, permitted).await?;
        if let Some(turned_away) =
            link.turns_away(answer.status, answer.message.as_ref().and_then(|message| message.id.as_ref()))
        {
            let refused = link.headers.lock().clone();
            // A tool may give these statuses too, after it has had effect. A listing has none.
            if link.turns_away_listing(query).await == Some(turned_away) {
                if turned_away == TurnedAway::Credential {
                    upstream.links.supplies().doubt(self.exchange.admitted.token().as_deref(), &refused);
                } else {
                    link.lose();
                    *link = upstream.links.connect_for(&self.exchange.admitted, &*upstream.pinned()?).await?;
                }
                let live = link.live();
                let retry =
                    self.exchange.decide(self.exchange.admitted.step("upstream/retry"), Record::Always, |decision| {
                        upstream.judge(decision, Some(&live), |judge| permit(judge, query))
                    });
                retry.await?;
                answer = self.attempt(link, permitted).await?;
            }
        }
        results::of(&answer, query, &upstream.links, &mut self.inspection)
    }

    async fn attempt(&mut self, link: &Link, permit: &Permit) -> Result<Response, Failure> {
        let seconds = u64::from(permit.timeout_seconds().unwrap_or(self.upstream.config.timeout_seconds).get());
        let headers = self.headers(link, permit).await?;
        let mut strays = link.join_callers();
        let mut deadline = Instant::now() + Duration::from_secs(seconds);
        let (id, mut starting) = link.forward(permit, &self.exchange.message, self.meta(link), &headers);
        let mut call = None::<Call>;
        let failure = loop {
            let is_started = call.is_some();
            let heard = tokio::select! {
                started = &mut starting, if !is_started => match started {
                    Ok(started) => { call = Some(started); continue }
                    Err(error) => Err(error),
                },
                heard = next(call.as_mut(), &mut strays) => heard,
                () = tokio::time::sleep_until(deadline) => Err(ClientError::TooSlow(seconds)),
                () = self.exchange.cancelled() => break Failure::Cancelled,
            };
            match heard {
                Ok(Heard::Said(heard)) => {
                    let paused = Instant::now();
                    let is_question = heard.get("id").is_some();
                    if let Err(failure) = self.hear(link, heard, &id).await {
                        break failure;
                    }
                    // A person's time is not the server's.
                    if is_question {
                        deadline += paused.elapsed();
                    }
                }
                Ok(Heard::End(message)) => return Ok(Response { status: call.map_or(0, |call| call.status), message }),
                Err(error) => {
                    if matches!(error, ClientError::Egress(_)) {
                        link.doubt_catalogue();
                    }
                    break self.upstream.links.failure(&error);
                }
            }
        };
        link.give_up_call(deadline);
        if link.is_cancelled_by_message() {
            link.tell(&framing::notification("notifications/cancelled", json!({"requestId": id}), None)).await;
        }
        Err(failure)
    }

    /// From now on, the secrets in them are looked for in all that the server says.
    async fn headers(&mut self, link: &Link, permit: &Permit) -> Result<HeaderMap, Failure> {
        let (links, admitted) = (&self.upstream.links, &self.exchange.admitted);
        let Supplied { value: mut headers, secrets } =
            links.supplies().headers(&admitted.event, admitted.token().as_deref()).await?;
        self.inspection.given = links.scrubber(&admitted.event, &secrets)?;
        self.inspection.treatment = permit.credentials_in_results();
        link.headers.lock().clone_from(&headers);
        if let (Era::Modern, Query::CallTool(call)) = (link.era(), self.query)
            && let [tool] = self.upstream.pinned_lately()?.catalogue.named(Section::Tools, &call.name)
        {
            headers.extend(parameter_headers(tool, permit.params().get("arguments")));
        }
        for (name, value) in &self.exchange.message.meta.trace {
            if let Ok(value) = value.parse() {
                headers.insert(HeaderName::from_static(name), value);
            }
        }
        Ok(headers)
    }

    /// Of the client's `_meta`, the server gets only what it needs for this call (P7).
    fn meta(&self, link: &Link) -> Map<String, Value> {
        let own = &self.exchange.message.meta;
        let client = &self.exchange.client;
        let mut meta: Map<_, _> =
            own.trace.iter().map(|(name, value)| ((*name).to_owned(), value.as_str().into())).collect();
        // The connection puts a token of its own here.
        if own.progress_token.is_some() {
            meta.insert("progressToken".to_owned(), Value::Null);
        }
        if link.era() == Era::Modern {
            let kinds = &self.upstream.config.questions().allowed() & &client.answers;
            meta.insert(CAPABILITIES_KEY.to_owned(), declare_capabilities(&kinds).into());
            if let Some(level) = client.log_level.filter(|_| !link.is_shared) {
                meta.insert(LOG_LEVEL_KEY.to_owned(), json!(level));
            }
        }
        meta
    }

    /// Takes a request or a notification that the server sends during the call `id`.
    async fn hear(&mut self, link: &Link, mut heard: Value, id: &Value) -> Result<(), Failure> {
        if let Some(params) = heard.get_mut("params") {
            self.inspection.redact(params);
        }
        let Self { upstream, query, .. } = *self;
        let method = heard.get("method").and_then(Value::as_str).unwrap_or_default();
        if method == "ping" || heard.get("id").is_some() {
            let answer = match method {
                "ping" => Ok(json!({})),
                _ if link.is_shared => Err("a connection that users share carries no questions"),
                _ => self.relay_question(&heard).await?.map(|answer| Question::reduce(&answer)),
            };
            link.respond(&heard, answer).await;
            return Ok(());
        }
        let mut params = results::notice(&heard);
        let is_wanted_log = !link.is_shared && self.exchange.client.wants_log(&params);
        match (method, &self.exchange.message.meta.progress_token, params.get_mut("progressToken")) {
            ("notifications/progress", Some(own), Some(token)) if token == id => token.clone_from(own),
            ("notifications/message", ..) if is_wanted_log => {}
            ("notifications/progress" | "notifications/message", ..) => return Ok(()),
            _ => {
                link.hear(heard);
                return Ok(());
            }
        }
        let notified = self.exchange.notify(method, |decision| {
            upstream.judge(decision, None, |judge| permit(judge, query))?;
            Ok(params.clone())
        });
        notified.await
    }
}

async fn next(call: Option<&mut Call>, strays: &mut mpsc::Receiver<Value>) -> Result<Heard, ClientError> {
    tokio::select! {
        biased;
        Some(stray) = strays.recv() => Ok(Heard::Said(stray)),
        Some(heard) = async { Some(call?.next_message().await) } => match heard? {
            Some(message) if message.method.is_some() => Ok(Heard::Said(parsed(&message))),
            response => Ok(Heard::End(response)),
        },
        else => std::future::pending().await,
    }
}
