//! Putting a server's questions to the client, whichever era each speaks (P5, P6).

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use scopewell_policy::Question;
use scopewell_scope::Tenant;
use scopewell_store::{Outcome, random_id};
use serde_json::{Map, Value, json};
use tokio::sync::{Notify, oneshot};

use super::Request;
use super::forward::{Ending, Forwarding};
use super::outlet::Outlet;
use super::rounds::{STALE_STATE, Stage};
use crate::mcp::Failure;
use crate::pipeline::Record;

pub(super) const ANSWER_TIME: Duration = Duration::from_mins(10);
const CALLS_PER_USER: usize = 64;
const QUESTIONS_PER_CALL: usize = 32;
const PARKED_KEY: &str = "answer";

/// A request's or a question's id, under the credential's owner and the session that it belongs to.
type Address = (String, Option<String>, String);
type User = (Tenant, Option<String>);
type Cancellable = (Address, Arc<Notify>);

/// The calls in flight on this node, and what they wait for.
#[derive(Clone, Default)]
pub(super) struct Waiting(Arc<Tables>);

#[derive(Default)]
struct Tables {
    calls: Mutex<HashMap<User, Vec<Cancellable>>>,
    answers: Mutex<HashMap<(Tenant, Address), oneshot::Sender<Value>>>,
    parked: Mutex<HashMap<String, oneshot::Sender<(Request, Outlet)>>>,
}

/// A call's place among its user's, given back when it is dropped.
pub(super) struct Registration {
    waiting: Waiting,
    user: User,
    cancellation: Arc<Notify>,
}

impl Registration {
    pub(super) async fn cancelled(&self) {
        self.cancellation.notified().await;
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut calls = self.waiting.0.calls.lock();
        let mut own = calls.remove(&self.user).unwrap_or_default();
        own.retain(|(_, cancellation)| !Arc::ptr_eq(cancellation, &self.cancellation));
        calls.extend((!own.is_empty()).then(|| (self.user.clone(), own)));
    }
}

impl Request {
    fn user(&self) -> User {
        (self.admitted.event.tenant.clone(), self.admitted.event.user.clone())
    }

    fn address(&self, id: Option<&Value>) -> Address {
        (self.admitted.owner(), self.admitted.event.session.clone(), json!(id).to_string())
    }

    pub(super) fn register(&self) -> Result<Registration, Failure> {
        let (waiting, cancellation) = (self.upstream.waiting.clone(), Arc::new(Notify::new()));
        let mut calls = self.upstream.waiting.0.calls.lock();
        let own = calls.entry(self.user()).or_default();
        // An answer may always come, since it lets a waiting call end.
        let allowance = if self.message.params.contains_key("requestState") { 2 } else { 1 } * CALLS_PER_USER;
        if own.len() >= allowance {
            return Err(Failure::TooMany("calls are in flight; wait for one to end"));
        }
        own.push((self.address(self.message.id.as_ref()), Arc::clone(&cancellation)));
        Ok(Registration { waiting, user: self.user(), cancellation })
    }

    pub(super) fn cancel(&self, id: &Value) {
        let (calls, address) = (self.upstream.waiting.0.calls.lock(), self.address(Some(id)));
        let named = calls.get(&self.user()).into_iter().flatten().filter(|(own, _)| *own == address);
        named.for_each(|(_, cancellation)| cancellation.notify_one());
    }

    pub(super) fn deliver(&self, response: &Value) {
        let asker =
            self.upstream.waiting.0.answers.lock().remove(&(self.user().0, self.address(self.message.id.as_ref())));
        asker.map(|asker| asker.send(response.clone()));
    }
}

impl Forwarding {
    /// The client's answer, or null if it has none.
    pub(super) async fn ask(&mut self, question: Question) -> Result<Value, Failure> {
        self.approve(question.method, Record::Always).await?;
        let waiting = self.request.upstream.waiting.clone();
        if self.request.is_modern() {
            let (result, nonce) = self.request.input_required([(PARKED_KEY.to_owned(), question)], Stage::Parked)?;
            let (resume, resumed) = oneshot::channel();
            waiting.0.parked.lock().insert(nonce.clone(), resume);
            self.outlet.finish(self.request.reply(Ok(result))).await;
            let resumed = tokio::time::timeout(ANSWER_TIME, resumed).await;
            waiting.0.parked.lock().remove(&nonce);
            (self.request, self.outlet) = resumed.ok().and_then(Result::ok).ok_or(Failure::Cancelled)?;
            return Ok(self.request.input(PARKED_KEY).cloned().unwrap_or_default());
        }
        let id = Value::from(random_id("question").map_err(Failure::internal)?);
        let (key, (answer, answered)) = ((self.request.user().0, self.request.address(Some(&id))), oneshot::channel());
        waiting.0.answers.lock().insert(key.clone(), answer);
        let request = json!({"jsonrpc": "2.0", "id": id, "method": question.method, "params": question.params});
        let answered = async {
            self.outlet.send(request.to_string()).await?;
            tokio::select! {
                answered = tokio::time::timeout(ANSWER_TIME, answered) => Ok(answered.ok().and_then(Result::ok).unwrap_or_default()),
                () = self.registration.cancelled() => Err(Failure::Cancelled),
                () = self.outlet.closed() => Err(Failure::Cancelled),
            }
        };
        let answered = answered.await;
        waiting.0.answers.lock().remove(&key);
        answered
    }

    /// Gives this request, with its answer, to the call that waits for it.
    pub(super) fn hand_over(&mut self, nonce: &str) -> Result<Ending, Failure> {
        let parked = self.request.upstream.waiting.0.parked.lock().remove(nonce).ok_or(STALE_STATE)?;
        let outlet = std::mem::replace(&mut self.outlet, Outlet::new().0);
        parked.send((self.request.clone(), outlet)).map(|()| Ending::Handed).map_err(|(_, outlet)| {
            self.outlet = outlet;
            STALE_STATE
        })
    }

    /// A refusal is recorded, and its reason is for the server.
    async fn screen(&mut self, request: &Value) -> Result<Result<Question, &'static str>, Failure> {
        self.questions += 1;
        let Request { upstream, client, .. } = &self.request;
        let screened = match upstream.config.questions().screen(upstream.name.as_str(), request) {
            _ if self.questions > QUESTIONS_PER_CALL => return Err(unanswered("it asked too many questions")),
            Ok(question) if !client.can_answer(&question) => Err("the client cannot answer such a request"),
            screened => screened,
        };
        if let Err(reason) = screened {
            let (event, refusal) =
                (self.request.step("upstream/question"), Failure::Refused(Outcome::Denied, reason, String::new()));
            self.request
                .fail::<()>(event, refusal.clone())
                .await
                .or_else(|failure| if failure == refusal { Ok(()) } else { Err(failure) })?;
        }
        Ok(screened)
    }

    /// The answer to an older server's request, or why it has none.
    pub(super) async fn relay_question(&mut self, request: &Value) -> Result<Result<Value, &'static str>, Failure> {
        match self.screen(request).await? {
            Ok(question) => self.answer(question).await,
            Err(reason) => Ok(Err(reason)),
        }
    }

    fn needs_review(&self, question: &Question) -> bool {
        question.capability() == "sampling"
            && self.request.upstream.config.sampling.is_some_and(|sampling| sampling.review)
    }

    async fn answer(&mut self, question: Question) -> Result<Result<Value, &'static str>, Failure> {
        let (server, declined) = (self.request.upstream.name.to_string(), Ok(Err("the user declined")));
        if !self.needs_review(&question) {
            let answer = self.ask(question).await?;
            return if answer.is_null() { declined } else { Ok(Ok(answer)) };
        }
        let review = question.prompt_review(&server);
        if !self.request.client.can_answer(&review) {
            return Ok(Err("a person must review sampling, and the client cannot ask one"));
        }
        let Some(edited) = question.as_reviewed(&self.ask(review).await?) else { return declined };
        let sample = self.ask(edited).await?;
        if sample.is_null() || !Question::is_accepted(&self.ask(Question::sample_review(&server, &sample)).await?) {
            return declined;
        }
        Ok(Ok(sample))
    }

    /// Takes a modern server's `input_required`. Gives what to send it next, or else a result for a modern client to
    /// answer, for which nothing waits on this node.
    pub(super) async fn gather(&mut self, result: &Value) -> Result<Result<Map<String, Value>, Value>, Failure> {
        let (mut questions, state) = (Vec::new(), result.get("requestState").cloned());
        // A round with no question counts as one.
        self.questions += 1;
        for (key, request) in result.get("inputRequests").and_then(Value::as_object).into_iter().flatten() {
            questions.push((key.clone(), self.screen(request).await?.map_err(unanswered)?));
        }
        if self.questions > QUESTIONS_PER_CALL {
            return Err(unanswered("it asked too many questions"));
        } else if self.request.is_modern() && !questions.iter().any(|(_, question)| self.needs_review(question)) {
            let methods: Vec<_> = questions.iter().map(|(_, question)| question.method).collect();
            for method in if methods.is_empty() { vec!["upstream/question"] } else { methods } {
                self.approve(method, Record::Always).await?;
            }
            return Ok(Err(self.request.input_required(questions, Stage::Relayed(state))?.0));
        }
        let mut answers = Map::new();
        for (key, question) in questions {
            answers.insert(key, Question::reduce(&self.answer(question).await?.map_err(unanswered)?));
        }
        let state = state.map(|state| ("requestState".to_owned(), state));
        Ok(Ok(state.into_iter().chain([("inputResponses".to_owned(), answers.into())]).collect()))
    }
}

fn unanswered(reason: &'static str) -> Failure {
    Failure::Refused(Outcome::Denied, "question", format!("The server's request for input was not answered: {reason}."))
}
