//! One MCP request, as its backend has it. Each message that it sends is one decision in the ledger.

use std::sync::Arc;
use std::time::Duration;

use scopewell_mcp::{ClientProfile, Message, MirroredHeaders, QuestionKind, Reply, framing};
use scopewell_scope::Purpose;
use scopewell_store::{Event, Session, random_id};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::Backend;
use crate::calls::Inbox;
use crate::counts::Counted;
use crate::decision::{Admitted, Decision, Record};
use crate::failure::Failure;
use crate::outgoing::{Outgoing, Part};

const CALLS_PER_USER: usize = 64;
const BACKLOG: usize = 64;
const READING_TIME: Duration = Duration::from_secs(30);
/// A call's later notifications are still authorized, but only counted.
const RECORDED_NOTIFICATIONS: u64 = 100;

/// An admitted request for a backend, and the only way to its client.
pub struct Exchange {
    pub admitted: Admitted,
    pub message: Message,
    /// `None` where the transport has none.
    pub headers: Option<MirroredHeaders>,
    pub client: ClientProfile,
    pub(crate) session: Option<Session>,
    pub(crate) backend: Arc<dyn Backend>,
    call: Option<Call>,
    notifications: u64,
}

/// What a request has while it is passed on to another server.
struct Call {
    parts: mpsc::Sender<Part>,
    cancellation: Inbox,
    _counted: Counted,
}

/// Proof that a reply is in the ledger, or that another exchange has taken the request over.
#[must_use]
pub struct Answered(Option<Reply>);

impl Exchange {
    /// For a person to answer a question.
    pub const ANSWER_TIME: Duration = Duration::from_mins(10);

    pub(crate) fn new(
        admitted: Admitted,
        backend: Arc<dyn Backend>,
        mut message: Message,
        headers: Option<MirroredHeaders>,
    ) -> Self {
        let said = std::mem::take(&mut message.meta.client);
        let client = if message.is_modern() {
            said
        } else {
            ClientProfile { revision: said.revision, ..ClientProfile::default() }
        };
        Self { admitted, message, headers, client, session: None, backend, call: None, notifications: 0 }
    }

    /// A step that sends nothing to the client. See [`Admitted::decide`].
    pub async fn decide<T>(
        &mut self,
        event: Event,
        record: Record,
        mut act: impl FnMut(&mut Decision<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let backend = &self.backend;
        let decided = self.admitted.decide(Purpose::Serve, event, record, |decision| {
            backend.admit(decision)?;
            act(decision)
        });
        decided.await
    }

    /// The step that makes the reply.
    pub async fn reply(
        &mut self,
        event: Event,
        act: impl FnMut(&mut Decision<'_>) -> Result<Reply, Failure>,
    ) -> Result<Answered, Failure> {
        Ok(Answered(Some(self.decide(event, Record::Always, act).await?)))
    }

    /// Sends a notification about this call, with the parameters that `act` gives.
    pub async fn notify(
        &mut self,
        method: &str,
        act: impl FnMut(&mut Decision<'_>) -> Result<Value, Failure>,
    ) -> Result<(), Failure> {
        self.notifications += 1;
        let record = if self.unrecorded_notifications() == 0 { Record::Always } else { Record::IfRefused };
        let params = self.decide(self.admitted.step(method), record, act).await?;
        let sent = self.send(Part::Message(framing::notification(method, params, None).to_string())).await;
        // In the older era a lost connection does not cancel.
        if self.message.is_modern() { sent } else { Ok(()) }
    }

    /// How many of this call's notifications the log lacks.
    pub fn unrecorded_notifications(&self) -> u64 {
        self.notifications.saturating_sub(RECORDED_NOTIFICATIONS)
    }

    /// Asks a client of the older era, with the parameters that `act` gives. The answer may come to any node. It is
    /// null if the client gives none.
    pub async fn ask(
        &mut self,
        kind: QuestionKind,
        act: impl FnMut(&mut Decision<'_>) -> Result<Value, Failure>,
    ) -> Result<Value, Failure> {
        let params = self.decide(self.admitted.step(kind.method()), Record::Always, act).await?;
        let id = Value::from(random_id("question").map_err(Failure::internal)?);
        let address = self.address("answer", Some(&id));
        let gate = &self.admitted.gate;
        let may_span_nodes = self.may_span_nodes();
        if may_span_nodes {
            block_in_place(|| gate.store.expect_call_message(self.admitted.tenant(), &address, Self::ANSWER_TIME))
                .map_err(Failure::internal)?;
        }
        let mut answer = gate.calls.wait_at(address);
        self.send(Part::Message(framing::request(&id, kind.method(), params).to_string())).await?;
        let call = self.call.as_mut().ok_or(Failure::Cancelled)?;
        let answer = tokio::select! {
            answer = timeout(Self::ANSWER_TIME, answer.receive()) => answer.unwrap_or_default(),
            _ = call.cancellation.receive() => return Err(Failure::Cancelled),
            () = call.parts.closed() => return Err(Failure::Cancelled),
        };
        // The answer may have overtaken a cancellation that came to another node.
        if may_span_nodes {
            gate.calls.collect(&gate.store);
        }
        if call.cancellation.has_message() { Err(Failure::Cancelled) } else { Ok(answer) }
    }

    /// Completes when the client has given the call up. It is safe to cancel.
    pub async fn cancelled(&mut self) {
        let Some(call) = &mut self.call else { return std::future::pending().await };
        tokio::select! {
            _ = call.cancellation.receive() => {}
            () = call.parts.closed(), if self.message.is_modern() => {}
        }
    }

    /// Replies with a modern client's questions, and waits for the request that brings its answers. That request then
    /// takes this one's place.
    pub async fn reply_and_wait(&mut self, questions: Answered, next: oneshot::Receiver<Self>) -> Result<(), Failure> {
        let outgoing = self.conclude(Ok(questions)).await;
        let _ = self.send(Part::Reply(Box::new(outgoing))).await;
        // Its stream ends here, but it still counts as a call of its user's.
        let _counted = self.call.take().map(|call| call._counted);
        let Ok(Ok(next)) = timeout(Self::ANSWER_TIME, next).await else { return Err(Failure::Cancelled) };
        *self = Self { notifications: self.notifications, ..next };
        Ok(())
    }

    /// Gives this request to the exchange that waits for it, if that still does.
    pub fn hand_over(&mut self, waiting: oneshot::Sender<Self>) -> Option<Answered> {
        let left = Self::new(self.admitted.clone(), Arc::clone(&self.backend), Message::default(), None);
        match waiting.send(std::mem::replace(self, left)) {
            Ok(()) => Some(Answered(None)),
            Err(unwanted) => {
                *self = unwanted;
                None
            }
        }
    }

    /// Makes it a call in flight, and returns where its messages will arrive.
    pub(crate) fn begin_call(&mut self) -> Result<mpsc::Receiver<Part>, Failure> {
        // An answer may always come, since it lets a waiting call end.
        let most = if self.message.request_state.is_some() { 2 * CALLS_PER_USER } else { CALLS_PER_USER };
        let calls = &self.admitted.gate.calls;
        let user = self.admitted.event.user.as_deref().unwrap_or_default();
        let user = format!("{} {} {user}", self.admitted.tenant(), self.upstream_name());
        let counted =
            calls.by_user.take(user, most).ok_or(Failure::TooMany("calls are in flight; wait for one to end"))?;
        let address = self.address("cancel", self.message.id.as_ref());
        // One that is there already was meant for an earlier call with this id.
        if self.may_span_nodes() {
            block_in_place(|| self.admitted.gate.store.discard_call_message(self.admitted.tenant(), &address))
                .map_err(Failure::internal)?;
        }
        let cancellation = calls.wait_at(address);
        let (parts, receiver) = mpsc::channel(BACKLOG);
        self.call = Some(Call { parts, cancellation, _counted: counted });
        Ok(receiver)
    }

    /// A call that was cancelled gets no reply.
    pub(crate) async fn end_call(mut self, answered: Result<Answered, Failure>) {
        let is_cancelled = matches!(answered, Err(Failure::Cancelled));
        let outgoing = self.conclude(answered).await;
        // The call stops counting first, since its client may send the next as soon as it has the reply.
        if let Some(parts) = self.call.take().map(|call| call.parts)
            && !is_cancelled
        {
            let _ = parts.send_timeout(Part::Reply(Box::new(outgoing)), READING_TIME).await;
        }
    }

    /// What is sent for a request's end. A failure is recorded here if it has not been.
    pub(crate) async fn conclude(&mut self, answered: Result<Answered, Failure>) -> Outgoing {
        let mut failure = match answered {
            Ok(Answered(Some(reply))) => return self.result(reply),
            Ok(Answered(None)) => return Outgoing::accepted(),
            Err(failure) => failure,
        };
        if !self.admitted.has_logged(&failure) {
            let refused = self.decide(self.admitted.event.clone(), Record::Always, |_| Err::<(), _>(failure.clone()));
            failure = Box::pin(refused).await.err().unwrap_or(failure);
        }
        match failure {
            // A model can read a tool's result, and mend its call.
            Failure::Refused(_, _, text) if self.message.method.as_deref() == Some("tools/call") => {
                self.result(Reply::tool_error(text))
            }
            failure => Outgoing::refusal(&self.message, &failure),
        }
    }

    pub(crate) fn result(&self, reply: Reply) -> Outgoing {
        Outgoing::result(&self.message, reply, || self.backend.server_info())
    }

    /// Where the call that waits for the message with this id is found. Only its own caller can name it.
    pub(crate) fn address(&self, kind: &str, id: Option<&Value>) -> String {
        let session = &self.admitted.event.session;
        serde_json::json!([kind, id, self.admitted.tenant(), self.admitted.owner(), self.upstream_name(), session])
            .to_string()
    }

    /// Whether the client's next message about this call may come to another node.
    pub(crate) fn may_span_nodes(&self) -> bool {
        self.session.is_some() && self.headers.is_some()
    }

    fn upstream_name(&self) -> &str {
        self.backend.relay_name().unwrap_or_default()
    }

    async fn send(&self, part: Part) -> Result<(), Failure> {
        let call = self.call.as_ref().ok_or(Failure::Cancelled)?;
        call.parts.send_timeout(part, READING_TIME).await.map_err(|_| Failure::Cancelled)
    }
}
