//! A request to a guarded server. Each step that gives or does something is one decision in the ledger.

use std::collections::BTreeSet;
use std::sync::Arc;

use scopewell_catalogue::{Catalogue, Section};
use scopewell_policy::{Judge, Permit, Pinned, Principal, Refusal};
use scopewell_scope::{Grant, Project};
use scopewell_store::{Event, Outcome, Session};
use serde_json::Value;

use super::client::Client;
use super::link::Link;
use super::upstream::Upstream;
use crate::Outgoing;
use crate::mcp::{Era, Failure, Message, Mirrors};
use crate::oauth::Token;
use crate::pipeline::{Admitted, Record};

static NO_SCOPES: BTreeSet<String> = BTreeSet::new();

#[derive(Clone)]
pub(crate) struct Request {
    pub(super) admitted: Admitted,
    pub(super) upstream: Arc<Upstream>,
    pub(super) message: Arc<Message>,
    pub(super) session: Option<Session>,
    pub(super) client: Client,
    pub(super) mirrors: Option<Arc<Mirrors>>,
}

impl Request {
    pub(crate) async fn handle(
        mut admitted: Admitted,
        name: &Project,
        message: Message,
        session: Result<Option<Session>, Failure>,
        mirrors: Option<Mirrors>,
    ) -> Outgoing {
        let upstream = admitted.node.upstreams.get(name).cloned();
        let checked = message
            .era
            .clone()
            .and(session)
            .and_then(|session| Ok((upstream.clone().ok_or(Failure::NoSuchRoute)?, session)));
        match checked {
            Ok((upstream, session)) => {
                let client = Client::of(&message, session.as_ref());
                let (message, mirrors) = (Arc::new(message), mirrors.map(Arc::new));
                let mut request = Self { admitted, upstream, message, session, client, mirrors };
                request.describe();
                request.answer().await
            }
            // Whoever may not use a server is not told that it exists, not even by the kind of error.
            Err(failure) => {
                let token = admitted.token();
                let refusal = admitted.decide(admitted.event.clone(), Record::Always, |grant, _, _| {
                    let is_theirs =
                        upstream.as_ref().is_some_and(|upstream| upstream.is_open_to(grant, token.as_deref()));
                    Err(if is_theirs { failure.clone() } else { Failure::NoSuchRoute })
                });
                message.reply(refusal.await)
            }
        }
    }

    /// Names that are pinned are logged as they are. The rest are a client's own words.
    fn describe(&mut self) {
        let Admitted { node, event, .. } = &mut self.admitted;
        let pinned = self.upstream.pinned().ok();
        let named = |section, text: &str| {
            let is_pinned = pinned.as_ref().is_some_and(|pinned| !pinned.catalogue.named(section, text).is_empty());
            if is_pinned { text.to_owned() } else { node.store.keyed_hash(text) }
        };
        let section = if self.message.method() == "prompts/get" { Section::Prompts } else { Section::Tools };
        event.project = Some(self.upstream.name.to_string());
        event.tool = self.message.text("name").map(|name| named(section, name));
        event.target = match (self.message.text("uri"), self.message.params.get("arguments")) {
            (Some(uri), _) => Some(named(Section::Resources, uri)),
            (None, arguments) => arguments.map(|arguments| node.store.keyed_hash(&arguments.to_string())),
        };
    }

    pub(super) fn is_modern(&self) -> bool {
        self.message.era == Ok(Era::Modern)
    }

    /// An event for a later step of this request.
    pub(super) fn step(&self, method: &str) -> Event {
        Event { method: method.to_owned(), time: jiff::Timestamp::now(), ..self.admitted.event.clone() }
    }

    /// With no `live` catalogue, the server is taken to be as it was pinned.
    pub(super) async fn decide<T>(
        &mut self,
        event: Event,
        record: Record,
        live: Option<&Catalogue>,
        mut act: impl FnMut(Judge<'_>, &mut Event) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (upstream, token) = (&self.upstream, self.admitted.token());
        self.admitted
            .decide(event, record, |grant, _, event| {
                let user = event.user.clone().unwrap_or_default();
                upstream.judge(grant, token.as_deref(), &user, live, |judge| {
                    event.deployment = Some(judge.pinned.digest.clone());
                    act(judge, event)
                })
            })
            .await
    }

    /// Records that the request fails, unless its caller has lost access, which then is the failure.
    pub(super) async fn fail<T>(&mut self, event: Event, failure: Failure) -> Result<T, Failure> {
        self.decide(event, Record::Always, None, |_, _| Err(failure.clone())).await
    }

    /// The caller's connection. The server is contacted only for a caller whom `is_needed` allows now.
    pub(super) async fn link(
        &mut self,
        mut is_needed: impl FnMut(Judge<'_>) -> Result<bool, Failure>,
    ) -> Result<Option<Arc<Link>>, Failure> {
        let ready =
            self.upstream.pinned().ok().and_then(|pinned| self.upstream.links.ready(&self.admitted.event, &pinned));
        if ready.is_some()
            || !self.decide(self.admitted.event.clone(), Record::IfRefused, None, |judge, _| is_needed(judge)).await?
        {
            return Ok(ready);
        }
        match self.connect().await {
            Ok(link) => Ok(Some(link)),
            Err(failure) => self.fail(self.admitted.event.clone(), failure).await,
        }
    }

    pub(super) async fn connect(&self) -> Result<Arc<Link>, Failure> {
        let (token, pinned) = (self.admitted.token(), self.upstream.pinned()?);
        self.upstream.links.connect(&self.admitted.event, token.as_deref(), &pinned).await
    }

    pub(super) fn reply(&self, answer: Result<Value, Failure>) -> Outgoing {
        let pinned = self.upstream.pinned().ok().filter(|_| self.is_modern());
        self.message.reply_as(pinned.as_deref().and_then(server_info), answer)
    }
}

impl Upstream {
    fn is_open_to(&self, grant: &Grant, token: Option<&Token>) -> bool {
        self.tenants.contains(grant.tenant())
            && grant.standing_at(&self.name).is_some()
            && self.links.credential().is_none_or(|credential| credential.suits(token))
    }

    pub(super) fn judge<T>(
        &self,
        grant: &Grant,
        token: Option<&Token>,
        user: &str,
        live: Option<&Catalogue>,
        act: impl FnOnce(Judge<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let standing = grant.standing_at(&self.name).filter(|_| self.is_open_to(grant, token));
        let ((is_member, groups), pinned) = (standing.ok_or(Failure::NoSuchRoute)?, self.pinned()?);
        let scopes = token.map_or(&NO_SCOPES, |token| &token.scopes);
        let principal = Principal { tenant: grant.tenant().as_str(), user, is_member, groups, scopes };
        act(Judge { rules: &self.config.allow, pinned: &pinned, live: live.unwrap_or(&pinned.catalogue), principal })
    }
}

pub(super) fn server_info(pinned: &Pinned) -> Option<Value> {
    let mut info = pinned.catalogue.server.get("serverInfo")?.clone();
    scopewell_policy::clean(&mut info);
    Some(info)
}

pub(super) fn permit(judge: Judge<'_>, message: &Message) -> Result<Permit, Failure> {
    let method = if message.method().ends_with("subscribe") { "resources/read" } else { message.method() };
    judge.request(method, &message.params).map_err(|refusal| {
        let outcome = if matches!(refusal, Refusal::NotPinned | Refusal::BadUri(_)) {
            Outcome::NotFound
        } else {
            Outcome::Denied
        };
        match (refusal, method) {
            (Refusal::Forbidden(text), _) => Failure::Refused(Outcome::Denied, "policy", format!("Refused: {text}.")),
            (Refusal::Invalid(text), _) => {
                Failure::Refused(Outcome::Invalid, "arguments", format!("Invalid arguments: {text}."))
            }
            (_, "tools/call") => Failure::UnknownTool(outcome),
            (_, "prompts/get") => Failure::UnknownPrompt(outcome),
            _ => no_such_resource(outcome, message),
        }
    })
}

pub(super) fn no_such_resource(outcome: Outcome, message: &Message) -> Failure {
    Failure::NoSuchResource(outcome, message.text("uri").unwrap_or_default().to_owned())
}
