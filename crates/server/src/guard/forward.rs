//! A request that goes to the server. Its intent is in the ledger before it is sent, and its outcome before the reply.

use std::sync::Arc;
use std::time::Duration;

use scopewell_catalogue::Section;
use scopewell_client::{Answer, Call, ClientError, Era, HeaderMap};
use scopewell_egress::http::HeaderName;
use scopewell_policy::{Permit, Question, clean};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::Request;
use super::asking::Registration;
use super::client::LOG_LEVEL_KEY;
use super::link::Link;
use super::outlet::Outlet;
use super::request::permit;
use super::results;
use super::rounds::{Round, Stage};
use crate::Outgoing;
use crate::mcp::{self, CAPABILITIES_KEY, Failure};
use crate::pipeline::Record;

/// After this a stream begins, whose keep-alives hold the client's connection open.
const SILENCE: Duration = Duration::from_secs(20);
/// A call's later notifications are still authorized, but only counted.
const RECORDED_NOTIFICATIONS: u64 = 100;
const MAX_TRACE_BYTES: usize = 512;

pub(super) struct Forwarding {
    pub(super) request: Request,
    pub(super) outlet: Outlet,
    pub(super) registration: Registration,
    pub(super) questions: usize,
    notifications: u64,
}

/// How a request that was not refused ends.
pub(super) enum Ending {
    Result(Value),
    /// Another task has taken the request over.
    Handed,
}

impl Request {
    pub(super) async fn forward(mut self) -> Outgoing {
        let registration = match self.register() {
            Ok(registration) => registration,
            Err(failure) => {
                let refusal = self.fail(self.admitted.event.clone(), failure).await;
                return self.reply(refusal);
            }
        };
        let ((mut outlet, outgoing), message) = (Outlet::new(), Arc::clone(&self.message));
        // On stdio the next message must not wait for this one.
        if self.mirrors.is_none() {
            outlet.begin_stream();
        }
        tokio::spawn(async move {
            let mut forwarding = Forwarding { request: self, outlet, registration, questions: 0, notifications: 0 };
            let answer = match forwarding.run().await {
                Ok(Ending::Handed) => return,
                Err(Failure::Cancelled) => return forwarding.outlet.begin_stream(),
                Ok(Ending::Result(result)) => Ok(result),
                Err(failure) => Err(failure),
            };
            drop(forwarding.registration);
            forwarding.outlet.finish(forwarding.request.reply(answer)).await;
        });
        outgoing.await.unwrap_or_else(|_| message.reply(Err(Failure::Internal)))
    }
}

impl Forwarding {
    async fn run(&mut self) -> Result<Ending, Failure> {
        let message = Arc::clone(&self.request.message);
        let link = self.request.link(|judge| permit(judge, &message).map(|_| true)).await?.ok_or(Failure::Internal)?;
        let (mut permit, round) = self.authorize(&link, None).await?;
        let mut carried = Map::new();
        match round {
            Some(Round { stage: Stage::Parked, nonce, .. }) => return self.hand_over(&nonce),
            Some(Round { stage: Stage::Relayed(state), .. }) => carried = self.request.carried_inputs(state),
            Some(Round { stage: Stage::Confirming, .. }) => {}
            None if permit.needs_confirmation && self.request.is_modern() => {
                return self
                    .request
                    .input_required([self.request.confirmation(&permit)], Stage::Confirming)
                    .map(|(result, _)| Ending::Result(result));
            }
            None if permit.needs_confirmation => {
                let answer = self.ask(self.request.confirmation(&permit).1).await;
                // A person may take minutes, in which the server or the caller's access may change.
                let link = self.request.link(|_| Ok(true)).await?.ok_or(Failure::Internal)?;
                permit = self.authorize(&link, Some(&answer.unwrap_or_default())).await?.0;
                return self.converse(link, &permit, carried).await;
            }
            None => carried = self.request.carried_inputs(None),
        }
        self.converse(link, &permit, carried).await
    }

    /// `confirmation` is what an older client's user said, once they have been asked.
    async fn authorize(
        &mut self,
        link: &Link,
        confirmation: Option<&Value>,
    ) -> Result<(Permit, Option<Round>), Failure> {
        let (asked, live) = (self.request.clone(), link.live());
        let round = asked.round();
        let event = confirmation.map_or_else(|| asked.admitted.event.clone(), |_| asked.step(asked.message.method()));
        let authorized = self.request.decide(event, Record::Always, Some(&live), |judge, event| {
            let (permit, round) = (permit(judge, &asked.message)?, round.clone()?);
            if let (Some(mirrors), [tool]) =
                (&asked.mirrors, judge.pinned.catalogue.named(Section::Tools, asked.tool()))
            {
                mcp::check_parameters(tool, &asked.message, mirrors)?;
            }
            let state = asked.confirmation_state(&permit, round.as_ref(), confirmation)?;
            if asked.message.method() == "resources/read" {
                event.target = Some(permit.uris.concat());
            }
            event.detail = Some(format!("rule {}{state}", permit.rule + 1));
            if round.is_none() && confirmation.is_none() {
                asked.upstream.charge(permit.rule, event)?;
            }
            Ok((permit, round))
        });
        authorized.await
    }

    async fn converse(
        &mut self,
        mut link: Arc<Link>,
        permit: &Permit,
        mut carried: Map<String, Value>,
    ) -> Result<Ending, Failure> {
        let config = Arc::clone(&self.request.upstream.config);
        let seconds =
            config.allow.get(permit.rule).and_then(|rule| rule.timeout_seconds).unwrap_or(config.timeout_seconds);
        let answer = loop {
            let result =
                match self.exchange(&mut link, permit, carried, Duration::from_secs(seconds.get().into())).await {
                    Ok(result) if result.get("resultType").is_some_and(|kind| kind == "input_required") => result,
                    answer => break answer,
                };
            match self.gather(&result).await {
                Ok(Ok(inputs)) => carried = inputs,
                Ok(Err(passed_on)) => return Ok(Ending::Result(passed_on)),
                Err(failure) => break Err(failure),
            }
        };
        let (message, event) = (Arc::clone(&self.request.message), self.request.step("upstream/result"));
        let unrecorded = self.notifications.saturating_sub(RECORDED_NOTIFICATIONS);
        let mut answer = answer.map(|mut result| {
            clean(&mut result);
            result
        });
        self.request
            .decide(event, Record::Always, None, |judge, event| {
                // The caller may have lost the right to it while the server worked.
                let permit = super::request::permit(judge, &message)?;
                let result = answer.as_mut().map_err(|failure| failure.clone())?;
                event.results = results::sift(judge, &permit, message.method(), result);
                event.detail = (unrecorded > 0).then(|| format!("{unrecorded} more notifications"));
                if result.get("isError") == Some(&Value::Bool(true)) {
                    (event.outcome, event.detail) =
                        (scopewell_store::Outcome::Error, Some("the tool failed".to_owned()));
                }
                Ok(())
            })
            .await?;
        answer.map(|result| Ending::Result(results::finish(result, permit)))
    }

    /// A request is sent again only if the server turns away whatever comes with that session or token.
    async fn exchange(
        &mut self,
        link: &mut Arc<Link>,
        permit: &Permit,
        carried: Map<String, Value>,
        within: Duration,
    ) -> Result<Value, Failure> {
        let mut answer = self.attempt(link, permit, &carried, within).await?;
        let is_expired = link.connection.session.is_some()
            && (answer.status == 404 || answer.status == 400 && answer.message.get("id").is_none_or(Value::is_null));
        let upstream = Arc::clone(&self.request.upstream);
        let seems_turned_away = is_expired || answer.status == 401;
        if let Some(credential) = upstream.links.credential().filter(|_| seems_turned_away) {
            credential.forget(self.request.admitted.token().as_deref());
        }
        // A tool may give these statuses too, after it has had effect.
        if seems_turned_away && link.is_turned_away().await {
            if is_expired {
                link.lose();
                *link = self.request.connect().await?;
            }
            let (message, event) = (Arc::clone(&self.request.message), self.request.step("upstream/retry"));
            self.request
                .decide(event, Record::Always, Some(&link.live()), |judge, _| super::request::permit(judge, &message))
                .await?;
            answer = self.attempt(link, permit, &carried, within).await?;
        }
        results::of(answer, &self.request.message)
            .map_err(|fault| fault.unwrap_or_else(|error| upstream.links.failure(&error)))
    }

    async fn attempt(
        &mut self,
        link: &Link,
        permit: &Permit,
        carried: &Map<String, Value>,
        within: Duration,
    ) -> Result<Answer, Failure> {
        let (upstream, message) = (Arc::clone(&self.request.upstream), Arc::clone(&self.request.message));
        let mut headers = upstream.links.headers(self.request.admitted.token().as_deref()).await?;
        link.headers.lock().clone_from(&headers);
        if let (Era::Modern, [tool]) =
            (link.connection.era, upstream.pinned()?.catalogue.named(Section::Tools, self.request.tool()))
        {
            headers.extend(mcp::parameter_headers(tool, &permit.params));
        }
        headers.extend(
            self.trace().filter_map(|(name, value)| Some((HeaderName::from_static(name), value.parse().ok()?))),
        );
        let (params, mut strays) = (self.params(link, permit, carried), link.join_callers());
        let (mut deadline, mut call) = (Instant::now() + within, None::<Call>);
        let (id, mut starting) = link.connection.begin(message.method(), params, &headers);
        let mut silence = std::pin::pin!(tokio::time::sleep(SILENCE));
        let failure = loop {
            let is_started = call.is_some();
            let heard = tokio::select! {
                started = &mut starting, if !is_started => match started {
                    Ok(started) => { call = Some(started); continue }
                    Err(error) => Err(error),
                },
                heard = next(call.as_mut(), &mut strays) => heard,
                () = &mut silence, if !self.outlet.is_streaming() => { self.outlet.begin_stream(); continue }
                () = tokio::time::sleep_until(deadline) => Err(ClientError::TooSlow(within.as_secs())),
                () = self.registration.cancelled() => break Failure::Cancelled,
                // In the older era a lost connection does not cancel.
                () = self.outlet.closed(), if self.request.is_modern() => break Failure::Cancelled,
            };
            match heard {
                Ok(Some(heard)) if heard.get("method").is_some() => {
                    let paused = Instant::now();
                    let is_question = heard.get("id").is_some();
                    if let Err(failure) = self.take(link, heard, &id).await {
                        break failure;
                    }
                    // A person's time is not the server's.
                    deadline += if is_question { paused.elapsed() } else { Duration::ZERO };
                }
                Ok(message) => {
                    let status = call.map_or(0, |call| call.status);
                    return Ok(Answer { status, headers: HeaderMap::new(), message: message.unwrap_or_default() });
                }
                Err(error) => {
                    if matches!(error, ClientError::Egress(_)) {
                        link.doubt_catalogue();
                    }
                    break upstream.links.failure(&error);
                }
            }
        };
        if link.connection.is_cancelled_by_message() {
            link.tell(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}))
                .await;
        }
        Err(failure)
    }

    /// Of the client's `_meta`, the server gets only what it needs for this call (P7).
    fn params(&self, link: &Link, permit: &Permit, carried: &Map<String, Value>) -> Value {
        let Request { message, client, upstream, .. } = &self.request;
        let trace = self.trace().map(|(name, value)| (name, value.into()));
        let mut meta: Vec<_> =
            trace.chain(message.meta("progressToken").map(|_| ("progressToken", Value::Null))).collect();
        let mut params = permit.params.as_object().cloned().unwrap_or_default();
        if link.connection.era == Era::Modern {
            meta.push((CAPABILITIES_KEY, client.capabilities_among(upstream.config.questions().offered())));
            meta.extend(
                client.log_level.clone().filter(|_| !link.is_shared).map(|level| (LOG_LEVEL_KEY, level.into())),
            );
            params.extend(carried.clone());
        }
        params.extend((!meta.is_empty()).then(|| ("_meta".to_owned(), Value::from_iter(meta))));
        params.into()
    }

    /// The message's own trace context, or else that of its HTTP request.
    fn trace(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let Request { message, mirrors, .. } = &self.request;
        let values = match (mcp::TRACE_FIELDS.map(|name| message.meta(name)?.as_str()), mirrors) {
            ([None, None], Some(mirrors)) => mirrors.trace.each_ref().map(Option::as_deref),
            (own, _) => own,
        };
        mcp::TRACE_FIELDS
            .into_iter()
            .zip(values)
            .filter_map(|(name, value)| Some((name, value.filter(|text| text.len() <= MAX_TRACE_BYTES)?)))
    }

    /// Takes a request or a notification that the server sends during the call `id`.
    async fn take(&mut self, link: &Link, mut heard: Value, id: &Value) -> Result<(), Failure> {
        let method = heard.get("method").and_then(Value::as_str).unwrap_or_default().to_owned();
        let token = self.request.message.meta("progressToken").cloned();
        match (method.as_str(), token) {
            ("ping", _) => link.respond(&heard, Ok(json!({}))).await,
            _ if heard.get("id").is_some() && link.is_shared => {
                link.respond(&heard, Err("a connection that users share carries no questions")).await;
            }
            _ if heard.get("id").is_some() => {
                let answer = self.relay_question(&heard).await?;
                link.respond(&heard, answer.map(|answer| Question::reduce(&answer))).await;
            }
            ("notifications/progress", Some(token)) if heard.pointer("/params/progressToken") == Some(id) => {
                heard.pointer_mut("/params/progressToken").into_iter().for_each(|own| *own = token.clone());
                self.notify(&method, &heard).await?;
            }
            ("notifications/message", _) if !link.is_shared && self.request.client.wants_log(&heard) => {
                self.notify(&method, &heard).await?
            }
            ("notifications/progress" | "notifications/message", _) => {}
            _ => link.hear(heard),
        }
        Ok(())
    }

    async fn notify(&mut self, method: &str, heard: &Value) -> Result<(), Failure> {
        self.notifications += 1;
        let record = if self.notifications <= RECORDED_NOTIFICATIONS { Record::Always } else { Record::IfRefused };
        self.approve(method, record).await?;
        let sent = self.outlet.send(mcp::notification(method, results::notice(heard), None)).await;
        if self.request.is_modern() { sent } else { Ok(()) }
    }

    /// Decides that the caller may still have what this call brings.
    pub(super) async fn approve(&mut self, method: &str, record: Record) -> Result<(), Failure> {
        let (message, event) = (Arc::clone(&self.request.message), self.request.step(method));
        self.request.decide(event, record, None, |judge, _| permit(judge, &message).map(drop)).await
    }
}

async fn next(call: Option<&mut Call>, strays: &mut mpsc::Receiver<Value>) -> Result<Option<Value>, ClientError> {
    tokio::select! {
        biased;
        Some(stray) = strays.recv() => Ok(Some(stray)),
        Some(heard) = async { Some(call?.next().await) } => heard,
        else => std::future::pending().await,
    }
}
